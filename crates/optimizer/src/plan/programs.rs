//! Saves shader programs. A viewer compiles one for each kind of shading with instancing, and
//! another without. So where nearly all copies of one shading are batched, the few that were to be
//! merged get batches too.
//!
//! Drawing a whole merged mesh as one instance would save more. But Babylon.js does not pick
//! instances by default, and released readers look for a batch's feature IDs only on its instances.

use meshtwin_core::Topology;
use meshtwin_core::geometry::mirrors;
use meshtwin_core::grouping::OrderedMap;
use meshtwin_report::Reason;

use super::data::{BatchOrigin, DrawGroup, DrawnSection, LeftPrimitives, Placement, StoredShape};
use super::groups::batches_of;
use super::planner::Planner;
use crate::cost::GeometrySize;
use crate::index::{IndexVec, Lookup, MaterialId, MaterialKeyId, MeshId, PrimitiveId, ShapeId};
use crate::scene::Scene;

/// The vertex attributes whose presence changes a program.
const ATTRIBUTES: [&str; 3] = ["NORMAL", "TANGENT", "COLOR_0"];

/// What tells the programs of three.js apart, besides instancing. It is an estimate, since flat
/// faces may yet lose their normals and merged meshes may gain colours.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shading {
    topology: Topology,
    shaded_like: Option<MaterialId>,
    attributes: [bool; ATTRIBUTES.len()],
    /// three.js draws a blended, double-sided material in two passes, with a program each.
    passes: u8,
}

/// What is drawn with one shading.
#[derive(Default)]
struct Uses {
    is_batched: bool,
    is_batched_with_colours: bool,
    is_on_nodes: bool,
    /// Each merged group's shape, and its index there.
    merged: Vec<(ShapeId, usize)>,
}

type UsesByShading = OrderedMap<Shading, Uses>;

/// A merged group as a batch.
struct NewBatch {
    origin: BatchOrigin,
    /// What it costs beyond the data of its merged copies.
    extra_cost: f64,
}

impl Shading {
    fn of(scene: &Scene, mesh: MeshId, source: PrimitiveId, key: MaterialKeyId) -> Self {
        let (primitive, traits) =
            (scene.document.primitive(mesh, source), scene.materials.traits(key));
        Self {
            topology: scene.materials.get(key).topology,
            shaded_like: scene.materials.shaded_like(key),
            attributes: ATTRIBUTES.map(|name| {
                primitive.attributes.get(name).is_some()
                    && scene.materials.keeps_attribute(key, name)
            }),
            passes: if traits.tint.is_some() && traits.is_double_sided { 2 } else { 1 },
        }
    }

    fn of_section(scene: &Scene, shape: &StoredShape, drawn: &DrawnSection) -> Self {
        Self::of(scene, shape.mesh, shape.source_of(drawn.section), drawn.key)
    }
}

/// Batches all merged copies of each shading for which that pays. Returns whether there was any.
pub(super) fn batch_the_rest(
    planner: &Planner,
    shapes: &mut IndexVec<ShapeId, StoredShape>,
    left: &LeftPrimitives,
) -> bool {
    // The tiles of a site share their programs, so one tile alone can save none.
    if !planner.settings.can.merge || planner.scene.site_columns.is_some() {
        return false;
    }
    let (by_shading, mut is_changed) = (find_uses(planner.scene, shapes, left), false);
    for (shading, uses) in by_shading.iter().filter(|(_, uses)| !uses.is_on_nodes) {
        let as_batch = |&(shape, group): &(ShapeId, usize)| {
            new_batch(planner, &by_shading, &shapes[shape], &shapes[shape].groups[group])
        };
        let Some(batches) = uses.merged.iter().map(as_batch).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let extra_cost = batches.iter().map(|batch| batch.extra_cost).sum();
        if !planner.prices.saving_programs_pays(shading.passes.into(), extra_cost) {
            continue;
        }
        for (&(shape, group), batch) in uses.merged.iter().zip(batches) {
            shapes[shape].groups[group].placement = Placement::Batched(batch.origin);
            is_changed = true;
        }
    }
    is_changed
}

fn find_uses(
    scene: &Scene,
    shapes: &IndexVec<ShapeId, StoredShape>,
    left: &LeftPrimitives,
) -> UsesByShading {
    let mut by_shading = UsesByShading::default();
    for (id, shape) in shapes.iter_enumerated() {
        for (index, group) in shape.groups.iter().enumerate() {
            for drawn in &group.sections {
                let uses = by_shading.entry(Shading::of_section(scene, shape, drawn)).or_default();
                match group.placement {
                    Placement::Shared(_) => uses.is_on_nodes = true,
                    Placement::Batched(_) if has_colours(group) => {
                        uses.is_batched_with_colours = true
                    }
                    Placement::Batched(_) => uses.is_batched = true,
                    Placement::Merged(_) if uses.merged.last() == Some(&(id, index)) => {}
                    Placement::Merged(_) => uses.merged.push((id, index)),
                }
            }
        }
    }
    for part in &scene.parts {
        let mut stay = |source: PrimitiveId| {
            let key = scene.materials.of_primitive(part.mesh, source);
            let shading = Shading::of(scene, part.mesh, source, key);
            by_shading.entry(shading).or_default().is_on_nodes = true;
        };
        match part.unique_mesh {
            Ok(mesh) => left[mesh].iter().for_each(|left| stay(left.source)),
            Err(_) => scene.document.primitive_ids(part.mesh).for_each(stay),
        }
    }
    by_shading
}

/// Whether the group's instances would carry colours, which takes another program.
fn has_colours(group: &DrawGroup) -> bool {
    group.sections.len() == 1 && group.copies.iter().any(|copy| copy.key != group.copies[0].key)
}

/// `None` unless the group can be a single batch that needs no new program.
fn new_batch(
    planner: &Planner,
    by_shading: &UsesByShading,
    shape: &StoredShape,
    group: &DrawGroup,
) -> Option<NewBatch> {
    let Planner { scene, survey, prices, .. } = planner;
    let first = &group.copies[0];
    let root = scene.root_of(&scene.parts[first.part]).ok()?;
    let has_program = |drawn: &DrawnSection| {
        let uses = &by_shading[&Shading::of_section(scene, shape, drawn)];
        if has_colours(group) { uses.is_batched_with_colours } else { uses.is_batched }
    };
    let may_change = match group.placement {
        // Any other reason forbids a batch.
        Placement::Merged(reason) => reason == Reason::FewCopies,
        // It has been batched for the shading of another section.
        Placement::Batched(origin) => return Some(NewBatch { origin, extra_cost: 0.0 }),
        Placement::Shared(_) => false,
    };
    let is_suited = may_change
        && group.sections.iter().all(has_program)
        // A shape is simplified to suit the way in which it is drawn.
        && shape.simplified.is_none()
        // CesiumJS frames the scene without its mirrored batches.
        && !mirrors(&first.in_root(scene))
        // Both sides of a seam would have to stay exact.
        && !group.copies.iter().any(|copy| survey.precision[copy.part].has_seams);
    let welded = shape.welded.filter(|_| is_suited)?;
    let data = prices.data(&GeometrySize::of(welded));
    // A batch is rounded in another way than a merged mesh, and may compress worse. Only for a small
    // shape is the difference sure to be small.
    if data > prices.draws(1.0) {
        return None;
    }
    let [batch] = &batches_of(planner, root, &shape.bounds, group.copies.clone())[..] else {
        return None;
    };

    let (copies, draws) = (group.copies.len() as f64, group.sections.len());
    let is_stored =
        shape.groups.iter().any(|group| !matches!(group.placement, Placement::Merged(_)));
    let storing =
        if is_stored { 0.0 } else { data + prices.accessors(&shape.primitives[0], draws) };
    let merged_data = copies * data * draws as f64 / shape.sections.len() as f64;
    Some(NewBatch {
        origin: BatchOrigin { root, position: batch.origin, mirrored: false },
        extra_cost: storing + prices.batch(copies, draws as f64) - merged_data,
    })
}
