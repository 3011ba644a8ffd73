//! `meshtwin-optimizer` 0.1.0.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use meshtwin_optimizer::report::{
    Deviation, MatchKind, Outcome, Part, ReasonCount, Shape, StageTime, Totals,
};
use meshtwin_optimizer::*;
use serde::Serialize;

implements!(Change: Copy + Debug + Display + Ord);
implements!(Comparison: Clone + Debug + Default);
implements!(Detail: Copy + Debug + Default + Ord);
implements!(Deviation: Copy + Debug + Default + PartialEq + Serialize);
implements!(Difference: Clone + Debug);
implements_only!(Error: Send + Sync + Unpin + std::error::Error);
implements!(Input: Copy + Debug);
implements!(MatchKind: Copy + Debug + Display + Eq + Serialize);
implements!(Options: Clone + Debug + Default);
implements!(Outcome: Copy + Debug + Ord + Hash + Serialize);
implements!(Part: Clone + Debug + Serialize);
implements!(Preset: Copy + Debug + Default + Display + Eq + Serialize);
implements!(Reason: Copy + Debug + Ord + Hash + Serialize);
implements!(ReasonCount: Clone + Debug + Serialize);
implements!(Report: Clone + Debug + Serialize);
implements!(Shape: Clone + Debug + Serialize);
implements!(Stage: Copy + Debug + Display + Eq + Serialize);
implements!(StageTime: Copy + Debug + Serialize);
implements_only!(Target: Unpin);
implements!(Totals: Copy + Debug + Default + Eq + Serialize);

variants!(Change: Added, Missing, Facing, Material, Layout, Name, Normal, Tangent, Uv, Colour);
variants!(Change: Attribute, Doubled, CameraOrLight, Structure);
variants!(Detail: Summary, Parts, Pictures);
variants!(MatchKind: Rigid, Mirrored, Stretched, Piece);
variants!(Outcome: Left, Shared, Batched, Merged);
variants!(Preset: Share, Instance, Web);
variants!(Reason: BlockingExtension, SharedNode, Skinned, Morphed, AlreadyInstanced, HasFeatureIds);
variants!(Reason: Extension, Linked, NotFinite, UnusualData, Collapsed, Unique, SearchLimit);
variants!(Reason: NoGain, Animated, Kept, Blended, NotTriangles, Volume, UnknownMaterial, Sheared);
variants!(Reason: NotInScene, ForeignSchema, FewCopies);
variants!(Stage: Read, Parts, Match, Plan, Rewrite, Write, Report);

fn options(options: &Options) -> Result<(), Error> {
    fields!(options { preset: Preset, tolerance: f64, max_error: Option<f64>, keep: Vec<String> });
    fields!(options { draw_call_cost: u64, cell_size: Option<f64>, resource_root: Option<PathBuf> });
    fields!(options { detail: Detail, verify_names: bool });
    options.validate()
}

fn running(path: &Path, bytes: &[u8], out: &mut dyn Write, options: &Options) -> Result<(), Error> {
    let _: report::Report = optimize_file("model.glb", path, options)?;
    let _: (Vec<u8>, Report) = optimize_bytes(bytes, options)?;
    for target in [Target::Path(path), Target::Writer(out), Target::Nowhere] {
        // The callback may change what it borrows, and need not be `Send`.
        let mut stages: Vec<Rc<report::Stage>> = Vec::new();
        let _: Report =
            optimize(Input::Path(path), target, options, |it| stages.push(Rc::new(it)))?;
    }
    let _: Comparison = verify(Input::Path(path), Input::Bytes(bytes), options)?;
    Ok(())
}

fn reports(report: &Report, reason: Reason) {
    fields!(report { version: u32, preset: Preset, before: Totals, after: Totals, changed: bool });
    fields!(report { required_extensions: Vec<String>, largest_error: Deviation, shapes: Vec<Shape> });
    fields!(report { reasons: Vec<ReasonCount>, parts: Vec<Part>, warnings: Vec<String> });
    fields!(report { stages: Vec<StageTime> });
    let _: [String; 2] = [report.to_json(), report.to_html("title")];
    let _: (&'static str, Option<&'static str>) = (reason.description(), reason.flag());
}

fn report_entries(
    totals: Totals,
    deviation: Deviation,
    shape: &Shape,
    count: &ReasonCount,
    part: &Part,
    time: StageTime,
) {
    fields!(totals { bytes: u64, stored_triangles: u64, meshes: u64, nodes: u64, batches: u64 });
    fields!(totals { draw_calls: u64 });
    fields!(deviation { distance: f64, degrees: f64, uv: f64, colour: f64 });
    fields!(shape { name: String, copies: u64, triangles: u64, kinds: Vec<MatchKind>, bytes_saved: i64 });
    fields!(count { reason: Reason, description: &'static str, flag: Option<&'static str> });
    fields!(count { outcome: Outcome, parts: u64, examples: Vec<String> });
    fields!(part { node: u32, name: String, outcomes: Vec<Outcome>, shapes: Vec<u32> });
    fields!(part { reason: Option<Reason> });
    fields!(time { stage: Stage, seconds: f64 });
}

fn comparisons(comparison: &Comparison, difference: &Difference) -> bool {
    fields!(comparison { largest_deviation: Deviation, differences: Vec<Difference> });
    fields!(difference { name: String, change: Change, position: Option<[f64; 3]>, scene: usize });
    fields!(difference { moment: Option<(usize, f32)> });
    comparison.is_same()
}

fn errors(error: Error, cause: io::Error) -> Error {
    match error {
        Error::Options { option, problem, .. } => {
            let _: (&'static str, String) = (option, problem);
        }
        Error::Model { path, cause, .. } => {
            let (_, cause): (Option<PathBuf>, ModelError) = (path, cause);
            let _: meshtwin_document::Error = cause;
        }
        _ => {}
    }
    Error::Stream(cause)
}
