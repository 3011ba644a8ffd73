//! The other options that are worth a run, as far as cheap facts can tell.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use meshtwin_core::Primitive;
use meshtwin_core::geometry::Bounds;
use meshtwin_document::{Category, Object};
use meshtwin_report::pictures::bounds_without_strays;
use meshtwin_report::words::{list, size, viewer_name};
use meshtwin_report::{Preset, Reason, Viewer};

use super::{LEAST_BYTES_PERCENT, LEAST_DRAW_CALLS};
use crate::index::{IndexVec, MeshId};
use crate::options::{Codec, Distance, Droppable, Options};
use crate::plan::Placement;
use crate::report::{FinishedRun, ReasonCount, Report};
use crate::scene::{Part, Scene, core_primitives};

/// So wide that only the absolute limit beside it counts.
const WIDEST_TOLERANCE: f64 = 0.1;
/// Two millimetres, which suit scenes whose diagonal is that of a room or of a plant, in metres.
const BUILDING_ERROR: f64 = 0.002;
const BUILDING_DIAGONALS: std::ops::Range<f64> = 5.0..1000.0;
/// Any other scene is offered the power of ten nearest to this share of its diagonal.
const ERROR_PER_DIAGONAL: f64 = 1e-4;
/// How many of the viewers' rules get a run of their own.
const RULES_TO_LIFT: usize = 2;
/// A higher price for a draw call is this many times the present one.
const PRICE_STEP: u64 = 10;

/// Simplifying is offered at about a pixel of a view that frames the scene, from this many triangles.
const MODEST_DISTANCE: Distance = Distance::Percent(0.1);
const MANY_TRIANGLES: u64 = 20_000;

/// Options to try, and how to present them.
pub(crate) struct Alternative {
    pub(super) options: Options,
    pub(super) flags: String,
    pub(super) effect: String,
    pub(super) risk: String,
    /// The flags of an earlier alternative that it adds to, and so has to beat too.
    pub(super) extends: Option<String>,
    /// Whether it is meant for a server that does not compress, and so is judged by its file.
    pub(super) is_for_plain_server: bool,
}

impl Alternative {
    pub(super) fn new(base: &Options, flags: &str, change: impl FnOnce(&mut Options)) -> Self {
        let mut options = base.clone();
        change(&mut options);
        let (flags, effect, risk) = (flags.to_owned(), String::new(), String::new());
        Self { options, flags, effect, risk, extends: None, is_for_plain_server: false }
    }

    pub(super) fn explained(self, effect: impl Into<String>, risk: impl Into<String>) -> Self {
        Self { effect: effect.into(), risk: risk.into(), ..self }
    }
}

/// The most promising first, since a large model gets only the first few runs.
pub(crate) fn alternatives(run: &FinishedRun, report: &Report) -> Vec<Alternative> {
    let (options, after) = (run.options, &report.after);
    let other_than_images = after.bytes - run.attempt.output.breakdown().size(Category::Images);
    let could_shrink = other_than_images * 100 >= after.bytes * LEAST_BYTES_PERCENT;
    let could_quicken = after.draw_calls > LEAST_DRAW_CALLS;
    let is_frozen = |reason| matches!(reason, Reason::BlockingExtension | Reason::SharedNode);
    if report.reasons.iter().any(|count| is_frozen(count.reason)) {
        return Vec::new();
    }
    let for_images = super::images::alternatives(options, report);
    if !could_shrink && !could_quicken {
        return for_images;
    }
    let trades = options.preset != Preset::Share;
    let presets = [
        label_extensions(run),
        web(options),
        web_with(options, one_viewer),
        web_with(options, other_codec).or_else(|| other_codec(options)).filter(|_| could_shrink),
        instance(options).filter(|_| could_quicken),
    ];
    let others = [
        simplified(options).filter(|_| after.drawn_triangles >= MANY_TRIANGLES),
        without_blend_order(run),
        without_unused_attributes(run),
        without_names(run).filter(|_| could_shrink),
        wider_tolerance(run),
        dearer_draw_calls(options).filter(|_| trades && could_quicken),
        free_draw_calls(options).filter(|_| trades && could_shrink),
        without_keep(options, report).filter(|_| could_quicken),
    ];
    let presets = presets.into_iter().flatten().chain(for_images);
    presets.chain(viewer_choices(options, report)).chain(others.into_iter().flatten()).collect()
}

fn label_extensions(run: &FinishedRun) -> Option<Alternative> {
    let document = run.scene.document;
    // A name goes into a command that people paste into a shell.
    let is_plain =
        |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let unknown: BTreeSet<&str> = document.unknown_extensions().filter(is_plain).collect();
    let mut on_nodes: BTreeSet<&str> = BTreeSet::new();
    for node in document.nodes().iter().filter(|_| !unknown.is_empty()) {
        on_nodes.extend(Object::of(node.extensions).keys().filter_map(|name| unknown.get(name)));
    }
    let flags: Vec<String> =
        on_nodes.iter().map(|name| format!("--label-extension {name}")).collect();
    let alternative = Alternative::new(run.options, &flags.join(" "), |options| {
        options.label_extensions.extend(on_nodes.iter().map(|&name| name.to_owned()));
    });
    (!on_nodes.is_empty()).then_some(alternative.explained(
        "Treats the extension as a label, and keeps it in the table of names.",
        "Right only if it holds plain data. An index in it would point at the wrong object.",
    ))
}

fn web(options: &Options) -> Option<Alternative> {
    let alternative =
        Alternative::new(options, "--preset web", |changed| changed.preset = Preset::Web);
    (options.preset != Preset::Web).then_some(alternative.explained(
        "Rounds and compresses the geometry and any images, and merges parts that never move.",
        "The viewer needs the meshopt decoder, and points move by up to 1/32,768 of the scene's \
         size. An app that moves parts by name needs meshtwin/three, or --keep.",
    ))
}

fn instance(options: &Options) -> Option<Alternative> {
    let alternative =
        Alternative::new(options, "--preset instance", |changed| changed.preset = Preset::Instance);
    (options.preset == Preset::Share).then_some(alternative.explained(
        "Draws all copies of a shape in one draw call.",
        "The viewer needs EXT_mesh_gpu_instancing. An app that moves parts by name needs \
         meshtwin/three, or --keep.",
    ))
}

/// The first viewer that is named. three.js, where it is, allows the most.
fn one_viewer(options: &Options) -> Option<Alternative> {
    let first = Viewer::ALL.iter().find(|viewer| options.viewers.contains(viewer))?;
    fewer_viewers(options, |viewer| viewer == *first)
}

/// For a viewer's rule, the `--for` that lifts it and gives up no other viewer.
fn lifting(options: &Options, reason: Reason) -> Option<Alternative> {
    let names = reason.flag()?.strip_prefix("--for ")?;
    fewer_viewers(options, |viewer| names.split(',').any(|name| name == viewer.to_string()))
}

fn fewer_viewers(options: &Options, stays: impl Fn(Viewer) -> bool) -> Option<Alternative> {
    let named = Viewer::ALL.iter().copied().filter(|viewer| options.viewers.contains(viewer));
    let (kept, lost): (Vec<Viewer>, Vec<Viewer>) = named.partition(|&viewer| stays(viewer));
    if kept.is_empty() || lost.is_empty() {
        return None;
    }
    let values: Vec<String> = kept.iter().map(ToString::to_string).collect();
    let names = |viewers: &[Viewer]| list(viewers.iter().copied().map(viewer_name));
    let flags = format!("--for {}", values.join(","));
    let mut risk = format!("It may look wrong, or not open, in {}.", names(&lost));
    if options.preset == Preset::Web && lost.contains(&Viewer::Cesium) {
        risk += " An app that replaces the materials must turn flat shading on.";
    }
    let alternative = Alternative::new(options, &flags, |changed| changed.viewers = kept.clone());
    Some(alternative.explained(format!("Uses all that {} can do.", names(&kept)), risk))
}

/// What lifts the viewers' rules that hold most parts back, and then a single viewer.
fn viewer_choices(options: &Options, report: &Report) -> Vec<Alternative> {
    let mut reasons: Vec<&ReasonCount> = report.reasons.iter().collect();
    reasons.sort_by_key(|count| Reverse(count.parts));
    let for_rules =
        reasons.iter().filter_map(|count| lifting(options, count.reason)).take(RULES_TO_LIFT);
    let mut seen = BTreeSet::new();
    for_rules
        .chain(one_viewer(options))
        .filter(|alternative| seen.insert(alternative.flags.clone()))
        .collect()
}

/// `--preset web` with a further flag that does little or nothing without it.
fn web_with(
    options: &Options,
    further: fn(&Options) -> Option<Alternative>,
) -> Option<Alternative> {
    let web = web(options)?;
    let further = further(&web.options)?;
    let with_web = |of_web: &str, own: &str| match further.options.codec {
        Some(Codec::Draco) => own.to_owned(),
        _ => format!("{of_web} {own}"),
    };
    Some(Alternative {
        flags: format!("{} {}", web.flags, further.flags),
        effect: with_web(&web.effect, &further.effect),
        risk: with_web(&web.risk, &further.risk),
        extends: Some(web.flags),
        ..further
    })
}

fn other_codec(options: &Options) -> Option<Alternative> {
    let with =
        |flags, codec| Alternative::new(options, flags, |changed| changed.codec = Some(codec));
    let alternative = match options.codec {
        Some(Codec::Draco) => with("--codec meshopt", Codec::Meshopt).explained(
            "Makes the smaller download, and decodes faster.",
            "It suits a server that compresses .glb files. The viewer needs the meshopt decoder.",
        ),
        _ => Alternative { is_for_plain_server: true, ..with("--codec draco", Codec::Draco) }
            .explained(
                "Makes the smallest file.",
                "It suits a server that does not compress .glb files. The viewer needs the Draco decoder, \
             which is larger and slower than meshopt's. Points move as they do under --preset web.",
            ),
    };
    (options.preset == Preset::Web).then_some(alternative)
}

fn dropping(options: &Options, what: Droppable) -> Option<Alternative> {
    (!options.drop.contains(&what)).then(|| {
        Alternative::new(options, &format!("--drop {what}"), |changed| changed.drop.push(what))
    })
}

fn without_unused_attributes(run: &FinishedRun) -> Option<Alternative> {
    let mut primitives = run.scene.document.meshes().iter().flat_map(|mesh| &mesh.primitives);
    let is_droppable = |name: &str| name == "TANGENT" || name.starts_with("TEXCOORD_");
    let has_any =
        primitives.any(|primitive| primitive.attributes.iter().any(|(name, _)| is_droppable(name)));
    Some(dropping(run.options, Droppable::UnusedAttributes).filter(|_| has_any)?.explained(
        "Leaves out texture coordinates and tangents that no material reads.",
        "An app can no longer put a texture or a lightmap on those parts.",
    ))
}

fn without_blend_order(run: &FinishedRun) -> Option<Alternative> {
    let is_sorted = |part: &Part| run.scene.materials.has_sorted_primitive(part.mesh);
    let has_sorted = run.scene.parts.iter().any(is_sorted);
    Some(dropping(run.options, Droppable::BlendOrder).filter(|_| has_sorted)?.explained(
        "Merges, batches and reorders see-through parts like any others.",
        "A far see-through part may be drawn over a near one, which changes their mixed colour.",
    ))
}

fn simplified(options: &Options) -> Option<Alternative> {
    let flags = format!("--simplify {MODEST_DISTANCE}");
    let alternative =
        Alternative::new(options, &flags, |changed| changed.simplify = Some(MODEST_DISTANCE));
    options.simplify.is_none().then_some(alternative.explained(
        "Removes the triangles that hardly change the surface.",
        format!(
            "Surfaces move by up to {MODEST_DISTANCE} of the scene's size, which shows from close by."
        ),
    ))
}

fn without_names(run: &FinishedRun) -> Option<Alternative> {
    let mut groups = run.attempt.plan.shapes.iter().flat_map(|shape| &shape.groups);
    let has_table = groups.any(|group| !matches!(group.placement, Placement::Shared(_)));
    Some(dropping(run.options, Droppable::Names).filter(|_| has_table)?.explained(
        "Leaves out the table of names.",
        "An app can no longer tell which batched or merged part was clicked, or find one by name.",
    ))
}

fn wider_tolerance(run: &FinishedRun) -> Option<Alternative> {
    let options = run.options;
    if options.tolerance >= WIDEST_TOLERANCE
        || !run.scene.parts.iter().any(|part| part.may_change())
    {
        return None;
    }
    let distance = options.max_error.or_else(|| scene_diagonal(run.scene).map(modest_error))?;
    let flags = format!("--tolerance {WIDEST_TOLERANCE} --max-error {distance}");
    let alternative = Alternative::new(options, &flags, |options| {
        options.tolerance = WIDEST_TOLERANCE;
        options.max_error = Some(distance);
    });
    Some(alternative.explained(
        "Counts parts as copies although they differ a little.",
        format!(
            "Points move by up to {distance} scene units, which is {} mm in a model in metres.",
            (distance * 1e12).round() / 1e9
        ),
    ))
}

fn modest_error(diagonal: f64) -> f64 {
    if BUILDING_DIAGONALS.contains(&diagonal) {
        return BUILDING_ERROR;
    }
    let exponent = libm::log10(diagonal * ERROR_PER_DIAGONAL).round();
    // Dividing gives the double nearest to 0.001, which prints as that.
    if exponent < 0.0 { 1.0 / libm::exp10(-exponent) } else { libm::exp10(exponent) }
}

fn scene_diagonal(scene: &Scene) -> Option<f64> {
    let mesh_box = |mesh: usize| {
        let primitives = core_primitives(scene.document, MeshId::new(mesh));
        Bounds::of(primitives.iter().flat_map(Primitive::corner_positions))
    };
    let mesh_boxes: IndexVec<MeshId, Bounds> =
        (0..scene.document.meshes().len()).map(mesh_box).collect();
    let boxes: Vec<Bounds> = (scene.parts.iter().filter(|part| part.may_change()))
        .map(|part| mesh_boxes[part.mesh].transformed(&scene.hierarchy.world(part.node)))
        .collect();
    let whole = boxes.iter().copied().reduce(Bounds::union)?;
    let diagonal = bounds_without_strays(&boxes, &whole).unwrap_or(whole).diagonal();
    diagonal.is_normal().then_some(diagonal)
}

fn dearer_draw_calls(options: &Options) -> Option<Alternative> {
    let price = options.draw_call_cost.checked_mul(PRICE_STEP)?;
    let price = price.max(Options::default().draw_call_cost);
    let flags = format!("--draw-call-cost {price}");
    Some(Alternative::new(options, &flags, |changed| changed.draw_call_cost = price).explained(
        format!("Spends up to {} to save a draw call.", size(price)),
        "The file may grow.",
    ))
}

fn free_draw_calls(options: &Options) -> Option<Alternative> {
    let alternative =
        Alternative::new(options, "--draw-call-cost 0", |changed| changed.draw_call_cost = 0);
    (options.draw_call_cost > 0).then_some(alternative.explained(
        "Makes the smallest file, however many draw calls it takes.",
        "More draw calls slow the picture down, on phones first.",
    ))
}

fn without_keep(options: &Options, report: &Report) -> Option<Alternative> {
    let alternative = Alternative::new(options, "without --keep", |options| {
        options.keep.clear();
        options.keep_where.clear();
    });
    report.reasons.iter().any(|count| count.reason == Reason::Kept).then_some(
        alternative.explained(
            "Lets the parts that --keep and --keep-where name be batched too.",
            "An app can no longer move them as nodes.",
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offered_error_follows_the_size_of_the_scene() {
        let offered = [0.1, 30.0, 30_000.0].map(|diagonal| modest_error(diagonal).to_string());
        assert_eq!(offered, ["0.00001", "0.002", "1"]);
    }
}
