//! Sees to it that a viewer which overlooks some batches still frames the whole scene.
//!
//! CesiumJS overlooks mirrored batches. model-viewer overlooks all instances, and sees only each
//! batch's bare mesh at its origin. So two origins go to opposite corners of the scene, which is
//! free. Only where that is not enough do the outermost copies leave their batches.

use glam::{BVec3, DVec3};
use meshtwin_core::geometry::Bounds;
use meshtwin_report::Reason;
use rayon::prelude::*;

use super::data::{DrawGroup, Placement, ShapeCopy, StoredShape};
use super::eligibility::may_merge;
use super::groups::shared;
use super::origins::OriginRange;
use super::planner::{Planner, has_feature_ids};
use crate::cost::floats_per_vertex;
use crate::index::{IndexVec, Lookup, ShapeId};
use crate::scene::Part;

/// What a viewer sees must have at least this share of the scene's diagonal.
const LEAST_DIAGONAL: f64 = 0.8;
/// And no copy may reach further from its centre than this many times its radius, which is about
/// the margin that viewers leave around a model.
const MOST_REACH: f64 = 1.1;
/// A bare mesh may stick out of the scene by this share of the scene's radius.
const MOST_OVERHANG: f64 = 0.5;
/// The origins of this many batches are tried for the corners.
const MOST_ORIGINS: usize = 8;

type PlannedShapes<'c> = IndexVec<ShapeId, StoredShape<'c>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GroupIndex {
    shape: ShapeId,
    group: usize,
}

/// A copy, and its box in the world.
struct PlacedCopy {
    group: GroupIndex,
    copy: usize,
    bounds: Bounds,
}

/// The default scene as one viewer measures it, in the world.
struct Framing {
    seen: Bounds,
    /// The copies that the viewer overlooks.
    overlooked: Vec<PlacedCopy>,
    whole: Bounds,
}

pub(super) fn unbatch(planner: &Planner, shapes: &mut PlannedShapes) {
    let can = &planner.settings.can;
    if !can.outgrow_bare_mesh
        && let Some(view) = Framing::of(
            planner,
            shapes,
            |placement| matches!(placement, Placement::Batched(placement) if placement.mirrored),
        )
    {
        view.take_out_until_framed(planner, shapes, Reason::OutermostMirrored);
    }
    if !can.batch_outermost
        && let Some(mut view) =
            Framing::of(planner, shapes, |placement| matches!(placement, Placement::Batched(_)))
    {
        view.move_origins(planner, shapes);
        view.take_out_until_framed(planner, shapes, Reason::Outermost);
    }
}

impl Framing {
    /// `None` if it is framed well as it is.
    fn of(
        planner: &Planner,
        shapes: &PlannedShapes,
        overlooks: fn(Placement) -> bool,
    ) -> Option<Self> {
        if !shapes.iter().flat_map(|shape| &shape.groups).any(|group| overlooks(group.placement)) {
            return None;
        }
        let (scene, hierarchy) = (planner.scene, &planner.scene.hierarchy);
        let default_scene = scene.document.default_scene();
        let is_shown =
            |part: &Part| hierarchy.is_in_scene(hierarchy.nodes[part.node].root, default_scene);
        let (mut copies, mut is_stored) = (Vec::new(), vec![false; scene.parts.len()]);
        for (shape, stored) in shapes.iter_enumerated() {
            for (group, drawn) in stored.groups.iter().enumerate() {
                for (index, copy) in drawn.copies.iter().enumerate() {
                    is_stored[copy.part.index()] = true;
                    copies.push((GroupIndex { shape, group }, index, copy));
                }
            }
        }
        let place = |(group, index, copy): (GroupIndex, usize, &ShapeCopy)| {
            let part = Some(&scene.parts[copy.part]).filter(|part| is_shown(part))?;
            let to_world = hierarchy.world(part.node) * copy.transform;
            let bounds = shapes[group.shape].bounds.transformed(&to_world);
            Some(PlacedCopy { group, copy: index, bounds })
        };
        let mut overlooked: Vec<PlacedCopy> = copies.into_par_iter().filter_map(place).collect();
        let is_seen = |PlacedCopy { group, .. }: &mut PlacedCopy| {
            !overlooks(shapes[group.shape].groups[group.group].placement)
        };
        let mut seen: Bounds = overlooked.extract_if(.., is_seen).map(|copy| copy.bounds).collect();
        for (part, _) in scene.parts.iter().zip(is_stored).filter(|(_, is_stored)| !is_stored) {
            let is_batch = scene.document.node(part.node).instances().is_some();
            if is_shown(part) && part.has_budget() && !is_batch {
                seen = seen
                    .union(scene.mesh_bounds[part.mesh].transformed(&hierarchy.world(part.node)));
            }
        }
        let whole = overlooked.iter().fold(seen, |all, copy| all.union(copy.bounds));
        Some(Self { seen, overlooked, whole }).filter(|view| !view.is_framed())
    }

    fn is_framed(&self) -> bool {
        let (centre, radius) = (self.seen.centre(), self.seen.half().length());
        let reach = |copy: &PlacedCopy| {
            copy.bounds.centre().distance(centre) + copy.bounds.half().max_element()
        };
        self.overlooked.is_empty()
            || radius >= LEAST_DIAGONAL * self.whole.half().length()
                && self.overlooked.iter().all(|copy| reach(copy) <= MOST_REACH * radius)
    }

    /// How far a box falls short of the scene's, over all six sides.
    fn missing(&self, seen: Bounds) -> f64 {
        let sides = [seen.low - self.whole.low, self.whole.high - seen.high];
        sides
            .map(|side| side.clamp(DVec3::ZERO, 2.0 * self.whole.half()).element_sum())
            .iter()
            .sum()
    }

    /// The copy that adds most to what is `seen`, and what would still be missing.
    fn best_copy(&self, seen: Bounds) -> Option<(f64, &PlacedCopy)> {
        let gains =
            self.overlooked.iter().map(|copy| (self.missing(seen.union(copy.bounds)), copy));
        gains.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The first origin goes to the corner that best suits the copy which may have to leave after
    /// all, and the second to the opposite one.
    fn move_origins(&mut self, planner: &Planner, shapes: &mut PlannedShapes) {
        let corners = (0..8)
            .into_par_iter()
            .map(|corner| BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0));
        let with_corner = |corner: BVec3| {
            self.seen.union(Bounds::of([DVec3::select(corner, self.whole.high, self.whole.low)]))
        };
        let with_shortfall = |corner: BVec3| {
            let seen = with_corner(corner);
            (corner, self.missing(seen) + self.best_copy(seen).map_or(0.0, |best| best.0))
        };
        let least = corners.map(with_shortfall).min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((best, _)) = least else { return };
        let mut corners = vec![!best, best];
        let batches = self.overlooked.chunk_by(|a, b| a.group == b.group).take(MOST_ORIGINS);
        for copies in batches {
            let Some(&corner) = corners.last() else { break };
            // The bare mesh is to end at the corner. It is about as large as a copy, but may be
            // scaled up as far as the largest, so that its bounds hold them all.
            let (first, halves) = (&copies[0], copies.iter().map(|copy| copy.bounds.half()));
            let overhang = MOST_OVERHANG * self.whole.half().length();
            let inset = halves.fold(first.bounds.half(), |inset, half| inset.max(half - overhang));
            let inset = inset.min(self.whole.half());
            let origin = DVec3::select(corner, self.whole.high - inset, self.whole.low + inset);
            if move_origin(
                planner,
                &mut shapes[first.group.shape].groups[first.group.group],
                origin,
            ) {
                self.seen = self.seen.union(Bounds::around(origin, first.bounds.half()));
                corners.pop();
            }
        }
    }

    fn take_out_until_framed(
        mut self,
        planner: &Planner,
        shapes: &mut PlannedShapes,
        reason: Reason,
    ) {
        let mut chosen = Vec::new();
        while !self.is_framed() {
            let best = self.best_copy(self.seen).filter(|best| best.0 < self.missing(self.seen));
            let Some((_, best)) = best else { break };
            chosen.push((best.group, best.copy));
            self.seen = self.seen.union(best.bounds);
        }
        // From the back, so that each removal leaves the earlier indices valid.
        chosen.sort();
        for &(GroupIndex { shape, group }, copy) in chosen.iter().rev() {
            take_out(planner, &mut shapes[shape], group, copy, reason);
        }
        chosen.iter().for_each(|choice| {
            shapes[choice.0.shape].groups.retain(|group| !group.copies.is_empty())
        });
    }
}

/// Moves a batch's origin to a point of the world, unless its f32 translations would be too coarse.
fn move_origin(planner: &Planner, group: &mut DrawGroup, to: DVec3) -> bool {
    let Placement::Batched(origin) = &mut group.placement else { return false };
    let position = planner.scene.hierarchy.roots[origin.root].world.inverse().transform_point3(to);
    let reaches =
        group.copies.iter().all(|copy| OriginRange::of_instance(planner, copy).reaches(position));
    if reaches {
        origin.position = position;
    }
    reaches
}

/// Merges the copy where that is cheaper than a draw call, and otherwise leaves it on its node.
fn take_out(planner: &Planner, shape: &mut StoredShape, group: usize, copy: usize, reason: Reason) {
    let (materials, group) = (&planner.scene.materials, &mut shape.groups[group]);
    let copy: ShapeCopy = group.copies.remove(copy);
    let Placement::Batched(origin) = group.placement else { return };
    let sections = group.sections.clone();
    let floats = shape
        .primitives
        .iter()
        .map(|primitive| primitive.corner_count() * floats_per_vertex(primitive));
    let is_merged = may_merge(planner, shape.storage, &shape.bounds, &copy)
        && sections.iter().all(|section| materials.allows_merging(section.key, origin.mirrored))
        && !has_feature_ids(&shape.primitives)
        && planner.prices.floats(floats.sum()) < planner.prices.draws(sections.len() as f64);
    match is_merged {
        true => shape.groups.push(DrawGroup {
            sections,
            placement: Placement::Merged(reason),
            copies: vec![copy],
        }),
        false => shape.groups.extend(shared(&sections, vec![copy], Some(reason))),
    }
}
