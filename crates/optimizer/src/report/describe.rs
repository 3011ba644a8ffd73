//! Reads a plan into a report.

use std::cmp::Reverse;

use meshtwin_core::geometry::mirrors;
use meshtwin_core::grouping::grouped;
use meshtwin_core::{Deviation, Topology};
use meshtwin_report::words::counted;
use meshtwin_report::{self as report, Reason, Viewer};
use rustc_hash::FxHashSet;

use super::brotli::download_size;
use super::contents::{Weighing, apportion, weigh};
use super::images::describe_images;
use super::names::PartNames;
use super::notes::notes;
use super::pictures::pictures;
use super::{FinishedRun, MatchKind, Outcome, ReasonCount, Report};
use crate::catalog::Level;
use crate::index::{IndexVec, PartId, ShapeId};
use crate::options::{Detail, Droppable, Options};
use crate::plan::{Placement, Plan, ShapeCopy, StoredShape};
use crate::scene::{Part, Scene};

const EXAMPLES: usize = 3;
/// What f32 cannot resolve in a direction that has been turned and normalized.
const UNRESOLVED_DEGREES: f64 = 1e-4;
/// The same for a colour.
const UNRESOLVED_COLOUR: f64 = 1e-6;

/// The caller adds the times and the advice.
pub(crate) fn describe(run: &FinishedRun) -> Report {
    let FinishedRun { options, scene, images, before, attempt } = *run;
    let plan = &attempt.plan;
    let savings = savings(plan, before.bytes.saturating_sub(attempt.after.bytes));
    let ranking = ranking(plan, &savings);
    let names = PartNames::new(scene, options);
    let describe =
        |&shape: &ShapeId| describe_shape(scene, &names, &plan.shapes[shape], savings[shape]);
    let fates = fates(scene, plan);
    let reasons = reasons(scene, &names, &fates);

    let mut warnings = warnings(scene, &reasons, options);
    warnings.extend(attempt.output.warnings().map(str::to_owned));
    warnings.extend(images.warnings(scene.document, options.keeps_names()));
    let images = describe_images(scene.document, images, options);
    let mut image_totals = report::ImageTotals::default();
    image_totals.add(&images);

    let input_extensions: Vec<String> =
        scene.document.root().get("extensionsRequired").unwrap_or_default();
    let needed_extensions: Vec<String> =
        attempt.output.required_extensions().map(str::to_owned).collect();
    let new_extensions = needed_extensions.iter().filter(|name| !input_extensions.contains(name));
    let Weighing { contents, download } =
        if options.wants_advice() { weigh(run) } else { Weighing::default() };

    let wants_download = options.compresses() && options.detail >= Detail::Summary;
    let weigh_output = || wants_download.then(|| download_size(&attempt.output.breakdown()))?;
    let output_download = download.map(|download| download.after).or_else(weigh_output);

    let column = |(key, id): (&str, String)| report::Column { key: key.to_owned(), id };
    let report = Report {
        version: report::VERSION,
        preset: options.preset,
        viewers: Viewer::ALL
            .iter()
            .copied()
            .filter(|viewer| options.viewers.contains(viewer))
            .collect(),
        ifc_bytes: None,
        before,
        after: attempt.after,
        changed: !plan.shapes.is_empty(),
        required_extensions: new_extensions.cloned().collect(),
        needed_extensions,
        input_extensions,
        largest_error: upper_bound(&attempt.deviation),
        image_totals,
        images,
        notes: Vec::new(),
        contents,
        download,
        output_download,
        advice: None,
        untried: Vec::new(),
        shapes: ranking.iter().map(describe).collect(),
        parts: if options.detail >= Detail::Parts {
            parts(scene, &names, plan, &fates, &ranking)
        } else {
            Vec::new()
        },
        columns: crate::scene::schema::column_ids(&options.columns)
            .into_iter()
            .map(column)
            .collect(),
        warnings,
        reasons,
        merge_reasons: count_reasons(scene, &names, &fates, |fate| {
            Some((Outcome::Merged, fate.merge_reason?))
        }),
        stages: Vec::new(),
        pictures: (options.detail >= Detail::Pictures).then(|| pictures(scene, plan, &ranking)),
    };
    Report { notes: notes(run, &report), ..report }
}

/// Rounds up, since whoever measures the output again rounds in another way.
fn upper_bound(error: &Deviation) -> report::Deviation {
    let margin = |is_needed: bool, size: f64| if is_needed { size } else { 0.0 };
    let may_have_turned = error.angle > 0.0 || error.distance > 0.0;
    report::Deviation {
        distance: error.distance,
        degrees: f64::from(error.angle).to_degrees() + margin(may_have_turned, UNRESOLVED_DEGREES),
        uv: error.uv.into(),
        colour: f64::from(error.colour) + margin(error.colour > 0.0, UNRESOLVED_COLOUR),
    }
}

/// The bytes that each shape saved. The plan's estimates can promise more than the `measured`
/// saving, as where the input shared its data already, and are then cut back in proportion.
fn savings(plan: &Plan, measured: u64) -> IndexVec<ShapeId, i64> {
    let estimates = plan.shapes.iter().map(|shape| shape.bytes_saved as i64);
    let gains: Vec<u64> =
        estimates.clone().map(|estimate| estimate.max(0).unsigned_abs()).collect();
    let shares = apportion(measured.min(gains.iter().sum()), &gains);
    estimates.zip(shares).map(|(estimate, share)| estimate.min(share as i64)).collect()
}

/// The shapes that have several copies, those that save most first.
fn ranking(plan: &Plan, savings: &IndexVec<ShapeId, i64>) -> Vec<ShapeId> {
    let repeats = |&shape: &ShapeId| plan.shapes[shape].copies().nth(1).is_some();
    let mut ranking: Vec<ShapeId> = plan.shapes.indices().filter(repeats).collect();
    ranking.sort_by_key(|&shape| Reverse(savings[shape]));
    ranking
}

/// The copy that gives a shape its name and its picture: a whole part, if any is one.
pub(super) fn example<'s>(shape: &'s StoredShape) -> &'s ShapeCopy {
    let first = shape.copies().min_by_key(|copy| (copy.level == Level::Component, copy.part));
    first.expect("a shape is stored for its copies")
}

fn describe_shape(
    scene: &Scene,
    names: &PartNames,
    shape: &StoredShape,
    bytes_saved: i64,
) -> report::Shape {
    let copies = shape.copies();
    let count = |test: fn(&ShapeCopy) -> bool| copies.clone().filter(|copy| test(copy)).count();
    let kinds = [
        // One copy is the prototype itself, which says nothing about how the others were found.
        (MatchKind::Rigid, count(|copy| !copy.stretched && !mirrors(&copy.transform)) > 1),
        (MatchKind::Mirrored, count(|copy| mirrors(&copy.transform)) > 0),
        (MatchKind::Stretched, count(|copy| copy.stretched) > 0),
        (MatchKind::Piece, count(|copy| copy.level == Level::Component) > 0),
    ];
    let triangles =
        shape.primitives.iter().filter(|primitive| primitive.topology == Topology::Triangles);
    report::Shape {
        name: names.name(scene.parts[example(shape).part].node).to_owned(),
        copies: copies.clone().count() as u64,
        parts: copies.clone().map(|copy| copy.part).collect::<FxHashSet<_>>().len() as u64,
        triangles: triangles.map(|primitive| primitive.face_count() as u64).sum(),
        kinds: kinds.into_iter().filter_map(|(kind, is_found)| is_found.then_some(kind)).collect(),
        bytes_saved,
    }
}

/// What became of one part.
#[derive(Clone, Copy, Default)]
struct Fate {
    /// One bit for each [`Outcome`].
    outcomes: u8,
    reason: Option<(Outcome, Reason)>,
    merge_reason: Option<Reason>,
}

fn fates(scene: &Scene, plan: &Plan) -> IndexVec<PartId, Fate> {
    let left = scene.parts.iter().map(|part| {
        let reason = match part.unique_mesh {
            Ok(unique) => plan.left[unique].iter().map(|left| left.reason).max(),
            Err(reason) => Some(reason),
        };
        Fate {
            outcomes: u8::from(reason.is_some()) << Outcome::Left as u8,
            reason: reason.map(|reason| (Outcome::Left, reason)),
            merge_reason: None,
        }
    });
    let mut fates: IndexVec<PartId, Fate> = left.collect();
    for shape in &plan.shapes {
        let is_unique = shape.copies().nth(1).is_none();
        let why_alone = is_unique.then(|| shape.shortfall.unwrap_or(Reason::Unique));
        for group in &shape.groups {
            let (outcome, reason, merge_reason) = match group.placement {
                Placement::Shared(Some(Reason::FewCopies)) if is_unique => {
                    (Outcome::Shared, why_alone, None)
                }
                Placement::Shared(reason) => (Outcome::Shared, reason, None),
                Placement::Batched(_) => (Outcome::Batched, None, None),
                Placement::Merged(reason) => (Outcome::Merged, None, why_alone.or(Some(reason))),
            };
            for copy in &group.copies {
                let fate = &mut fates[copy.part];
                fate.outcomes |= 1 << outcome as u8;
                fate.reason = fate.reason.or(reason.map(|reason| (outcome, reason)));
                fate.merge_reason = fate.merge_reason.or(merge_reason);
            }
        }
    }
    fates
}

pub(super) fn reasons_of(run: &FinishedRun) -> Vec<ReasonCount> {
    reasons(
        run.scene,
        &PartNames::new(run.scene, run.options),
        &fates(run.scene, &run.attempt.plan),
    )
}

fn reasons(scene: &Scene, names: &PartNames, fates: &IndexVec<PartId, Fate>) -> Vec<ReasonCount> {
    count_reasons(scene, names, fates, |fate| fate.reason)
}

fn count_reasons(
    scene: &Scene,
    names: &PartNames,
    fates: &IndexVec<PartId, Fate>,
    reason_of: fn(&Fate) -> Option<(Outcome, Reason)>,
) -> Vec<ReasonCount> {
    let by_reason = grouped(
        fates
            .iter()
            .zip(&scene.parts)
            .filter_map(|(fate, part)| Some((reason_of(fate)?, part.node))),
    );
    let counts = by_reason.into_iter().map(|((outcome, reason), nodes)| {
        let examples = nodes.iter().take(EXAMPLES).map(|&node| names.label(node)).collect();
        ReasonCount {
            reason,
            description: reason.description_for(outcome),
            flag: reason.flag(),
            outcome,
            parts: nodes.len() as u64,
            examples,
        }
    });
    let mut counts: Vec<ReasonCount> = counts.collect();
    counts.sort_by_key(|count| (count.outcome, Reverse(count.parts), count.reason));
    counts
}

fn parts(
    scene: &Scene,
    names: &PartNames,
    plan: &Plan,
    fates: &IndexVec<PartId, Fate>,
    ranking: &[ShapeId],
) -> Vec<report::Part> {
    let all = [Outcome::Left, Outcome::Shared, Outcome::Batched, Outcome::Merged];
    let part = |(part, fate): (&Part, &Fate)| report::Part {
        node: part.node.raw(),
        name: names.name(part.node).to_owned(),
        outcomes: all
            .into_iter()
            .filter(|&outcome| fate.outcomes >> outcome as u8 & 1 == 1)
            .collect(),
        shapes: Vec::new(),
        reason: fate.reason.map(|cause| cause.1),
        merge_reason: fate.merge_reason,
    };
    let mut parts: Vec<report::Part> = scene.parts.iter().zip(fates).map(part).collect();
    for (&shape, rank) in ranking.iter().zip(0..) {
        for copy in plan.shapes[shape].copies() {
            let shapes = &mut parts[copy.part.index()].shapes;
            if shapes.last() != Some(&rank) {
                shapes.push(rank);
            }
        }
    }
    parts.sort_by_key(|part| part.node);
    parts
}

fn warnings(scene: &Scene, reasons: &[ReasonCount], options: &Options) -> Vec<String> {
    let document = scene.document;
    let mut warnings = Vec::new();
    let unknown: Vec<&str> = document.unknown_extensions().collect();
    if let Some(name) = document.blocking_extension() {
        warnings.push(format!(
            "the file depends on {name}, which is unknown, so the scene is unchanged"
        ));
    } else if !unknown.is_empty() {
        let names = unknown.join(", ");
        warnings.push(format!("unknown extension {names}: every object keeps its index, equal materials stay apart, and what carries it is left alone"));
    }
    if let Some(node) = document.shared_node() {
        warnings.push(format!("nodes[{node}] hangs in more than one place, which glTF forbids, so the scene is unchanged"));
    }
    let unmatched = options.keep_rules().map_or(Vec::new(), |rules| rules.warnings(document));
    if unmatched.is_empty() || !options.drop.contains(&Droppable::Names) {
        warnings.extend(unmatched);
    } else {
        // A mistyped pattern is nearly a name.
        let patterns = counted(unmatched.len() as u64, "pattern");
        warnings.push(format!("no node matches {patterns} of --keep or --keep-where"));
    }
    for count in reasons.iter().filter(|count| count.reason == Reason::NotFinite) {
        warnings.push(format!(
            "positions that are NaN, infinite or huge, left as they are, in {}",
            count.examples.join(", ")
        ));
    }
    warnings.extend(
        document
            .remote_images()
            .take(1)
            .map(|uri| format!("images on a network are neither fetched nor embedded: {uri}")),
    );
    warnings
}
