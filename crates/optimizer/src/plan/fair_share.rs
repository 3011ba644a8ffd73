//! What one submesh would cost if it were chosen, given who else shares its shape and its batches.

use meshtwin_core::geometry::mirrors;
use meshtwin_core::grouping::{OrderedMap, stable_hash};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::planner::{Planner, RootSide};
use crate::catalog::{Level, MeshClass, SHAPES_PER_TASK, Submesh};
use crate::cost::{CopyGroup, DrawMethod, GeometrySize};
use crate::index::{
    IndexVec, MaterialKeyId, MeshClassId, PrimitiveId, RootId, SubmeshClassId, SubmeshId, filled,
};
use crate::scene::MaterialKeys;

/// What the parts whose submeshes would go into the same batches have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PartKey<'p> {
    /// One for each primitive of the mesh.
    keys: &'p [MaterialKeyId],
    /// `None` if they must stay on their nodes.
    root: Option<RootId>,
    mirrored: bool,
}

struct PartGroup<'p> {
    key: PartKey<'p>,
    parts: f64,
}

/// The parts of each mesh class, counted by their keys.
pub(super) struct PartGroups<'p>(IndexVec<MeshClassId, Vec<PartGroup<'p>>>);

impl<'p> PartGroups<'p> {
    pub fn new(planner: &Planner<'p, '_>) -> Self {
        let scene = planner.scene;
        let of_class = |class: &MeshClass| {
            let mut counts = OrderedMap::<PartKey, f64>::default();
            for member in class.parts(scene) {
                let to_root = scene.hierarchy.to_root(member.part.node);
                let key = PartKey {
                    keys: scene.materials.of_mesh(member.part.mesh),
                    root: scene.root_of(member.part).ok().filter(|_| planner.settings.can.batch),
                    mirrored: mirrors(&to_root) != mirrors(&member.alignment.transform),
                };
                *counts.entry(key).or_default() += 1.0;
            }
            counts.into_iter().map(|(key, parts)| PartGroup { key, parts }).collect()
        };
        let classes = planner.catalog.mesh_classes.raw.par_iter().with_max_len(SHAPES_PER_TASK);
        Self(classes.map(of_class).collect::<Vec<_>>().into())
    }
}

/// Whom some geometry would share its costs with.
#[derive(Clone, Copy)]
enum Sharers {
    /// Those that were counted, and it is one of them.
    Counted,
    /// Those that were counted, and it would be one more.
    CountedAndItself,
    /// Nobody, for it is a remainder, which has no class.
    Nobody,
}

impl Sharers {
    fn number(self, counted: f64, own: f64) -> f64 {
        match self {
            Self::Counted => counted,
            Self::CountedAndItself => counted + own,
            Self::Nobody => own,
        }
    }
}

/// What drawing some geometry in all parts of a mesh class costs.
#[derive(Default)]
struct DrawingCost {
    /// With each group of parts drawn in its cheapest way.
    cheapest: f64,
    /// Whether any of those ways needs the shape to be stored.
    needs_storing: bool,
    /// With all of them merged. It is infinite if one cannot be.
    all_merged: f64,
}

/// Who shares what, given the last round's choices.
pub(super) struct FairShares<'s, 'p, 'c> {
    planner: &'s Planner<'p, 'c>,
    part_groups: &'s PartGroups<'p>,
    is_chosen: IndexVec<SubmeshId, bool>,
    chosen_of_class: IndexVec<SubmeshClassId, f64>,
    /// For each would-be batch, by a hash of what it holds, its copies.
    copies_in_batch: FxHashMap<u64, f64>,
}

impl<'s, 'p, 'c> FairShares<'s, 'p, 'c> {
    pub fn new(
        planner: &'s Planner<'p, 'c>,
        part_groups: &'s PartGroups<'p>,
        chosen: impl Iterator<Item = SubmeshId>,
    ) -> Self {
        let (catalog, materials) = (planner.catalog, &planner.scene.materials);
        let mut this = Self {
            planner,
            part_groups,
            is_chosen: filled(false, catalog.submeshes.len()),
            chosen_of_class: filled(0.0, catalog.submesh_classes.len()),
            copies_in_batch: FxHashMap::default(),
        };
        for id in chosen {
            let submesh = &catalog.submeshes[id];
            this.is_chosen[id] = true;
            this.chosen_of_class[submesh.class] += 1.0;
            for group in &part_groups.0[submesh.mesh_class] {
                *this.copies_in_batch.entry(batch_hash(materials, submesh, group)).or_default() +=
                    group.parts;
            }
        }
        this
    }

    /// A submesh's share of the cost of its class, or the cost of leaving it if that is less.
    pub fn of_submesh(&self, id: SubmeshId) -> f64 {
        let Planner { scene, catalog, prices, input_cost, .. } = self.planner;
        let submesh = &catalog.submeshes[id];
        let sharers = if self.is_chosen[id] { Sharers::Counted } else { Sharers::CountedAndItself };
        let share = self.share(submesh, &GeometrySize::of(&submesh.shape), sharers);
        if submesh.level == Level::Component {
            return share;
        }
        let parts: f64 =
            self.part_groups.0[submesh.mesh_class].iter().map(|group| group.parts).sum();
        let class = &catalog.mesh_classes[submesh.mesh_class];
        let bytes =
            input_cost.of_meshes(scene, class.meshes().map(|member| member.0), &submesh.sources);
        share.min(bytes + prices.draws(parts * submesh.sources.len() as f64))
    }

    /// The cost of a remainder of this size, of the `section`.
    pub fn of_remainder(&self, section: &Submesh, size: &GeometrySize) -> f64 {
        self.share(section, size, Sharers::Nobody)
    }

    /// The cost of geometry of this `size` in the place of `submesh`: of drawing it in every part,
    /// and its share of storing it.
    fn share(&self, submesh: &Submesh, size: &GeometrySize, sharers: Sharers) -> f64 {
        let Planner { catalog, prices, .. } = self.planner;
        let class = &catalog.mesh_classes[submesh.mesh_class];
        let draws =
            if submesh.level == Level::Whole { &class.draws } else { &submesh.sources[..1] };
        let users = sharers.number(self.chosen_of_class[submesh.class], 1.0);
        let is_moved = users > 1.0 || class.size() > 1;
        let drawing = self.drawing_cost(submesh, size, draws, sharers, is_moved);
        if !drawing.needs_storing {
            return drawing.cheapest;
        }
        let accessors = prices.accessors(&submesh.shape.primitives()[0], draws.len());
        drawing.all_merged.min(drawing.cheapest + (prices.data(size) + accessors) / users)
    }

    fn drawing_cost(
        &self,
        submesh: &Submesh,
        size: &GeometrySize,
        draws: &[PrimitiveId],
        sharers: Sharers,
        is_moved: bool,
    ) -> DrawingCost {
        let materials = &self.planner.scene.materials;
        let mut cost = DrawingCost::default();
        for group in &self.part_groups.0[submesh.mesh_class] {
            let PartKey { keys, root, mirrored } = group.key;
            let counted = self.copies_in_batch.get(&batch_hash(materials, submesh, group));
            let copies = sharers.number(counted.copied().unwrap_or(0.0), group.parts);
            // A frame can be batched although its glass cannot, so the two are priced apart.
            for can_batch in [true, false] {
                let keys = draws.iter().map(|source| keys[source.index()]);
                let keys = keys.filter(|&key| materials.batch_obstacle(key).is_none() == can_batch);
                let count = keys.clone().count() as f64;
                if count == 0.0 {
                    continue;
                }
                let merged = root.and_then(|root| {
                    let (size, side) =
                        (size.scaled(count / draws.len() as f64), RootSide { root, mirrored });
                    self.planner.merge_cost(submesh.shape.primitives(), &size, keys, side)
                });
                let can_batch = can_batch && root.is_some();
                let copy_group = CopyGroup {
                    copies,
                    draws: count,
                    is_moved,
                    can_batch,
                    merged,
                    seam_points: 0.0,
                };
                let priced = self.planner.prices.cheapest(&copy_group);
                cost.cheapest += priced.cost * group.parts / copies;
                cost.all_merged += merged.map_or(f64::INFINITY, |each| each * group.parts);
                cost.needs_storing |= priced.method != DrawMethod::Merge;
            }
        }
        cost
    }
}

/// Equal for the copies that could be one batch. A collision only makes an estimate worse.
fn batch_hash(materials: &MaterialKeys, submesh: &Submesh, group: &PartGroup) -> u64 {
    let PartKey { keys, root, mirrored } = group.key;
    let mirrored = mirrored != mirrors(&submesh.alignment.transform);
    let keys =
        submesh.sources.iter().map(|source| materials.colour_family(keys[source.index()]).raw());
    let root = root.map_or(u32::MAX, RootId::raw);
    stable_hash([submesh.class.raw(), root, mirrored.into()].into_iter().chain(keys))
}
