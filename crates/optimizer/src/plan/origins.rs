//! Divides copies among batch origins: into the cells that the user asks for, and wherever f32
//! numbers relative to one origin would be too coarse.

use glam::DVec3;
use meshtwin_core::geometry::{Bounds, F32_ROUNDING, largest_stretch};
use meshtwin_core::grouping::grouped;

use super::data::ShapeCopy;
use super::planner::Planner;
use crate::budget;
use crate::index::RootId;

/// An origin counts as among some copies up to this share of their radius outside their box.
const NEAR_THE_COPIES: f64 = 0.05;

/// Where a copy stands in its static root, and how far from there its batch origin may be.
#[derive(Clone, Copy)]
pub(super) struct OriginRange {
    position: DVec3,
    length: f64,
}

impl OriginRange {
    /// An instance, whose translation is rounded.
    pub fn of_instance(planner: &Planner, copy: &ShapeCopy) -> Self {
        Self {
            position: copy.in_root(planner.scene).translation,
            length: planner.f32_budget(copy) / F32_ROUNDING,
        }
    }

    pub fn reaches(&self, origin: DVec3) -> bool {
        self.position.distance(origin) <= self.length
    }

    /// A merged copy, whose every vertex is rounded. `None` if no origin would do.
    pub fn of_vertices(planner: &Planner, copy: &ShapeCopy, bounds: &Bounds) -> Option<Self> {
        let transform = copy.in_root(planner.scene);
        let radius = bounds.half().length() * largest_stretch(transform.matrix3);
        let (scene, can) = (planner.scene, &planner.settings.can);
        let remaining = copy.remaining_in_root(scene, can);
        let length =
            budget::for_f32_transform(remaining.distance, 0.0, can) / F32_ROUNDING - radius;
        (length >= 0.0)
            .then(|| Self { position: transform.transform_point3(bounds.centre()), length })
    }
}

/// Items that share a batch origin.
pub(super) struct OriginGroup<T> {
    pub origin: DVec3,
    pub items: Vec<T>,
}

pub(super) fn divide<T>(
    planner: &Planner,
    root: RootId,
    items: Vec<(OriginRange, T)>,
) -> Vec<OriginGroup<T>> {
    let world = planner.scene.hierarchy.roots[root].world;
    let mut pending: Vec<Vec<(OriginRange, T)>> = match planner.settings.cell_size {
        Some(size) => {
            let cell = |range: &OriginRange| {
                (world.transform_point3(range.position) / size)
                    .floor()
                    .to_array()
                    .map(|coordinate| coordinate as i64)
            };
            let cells = grouped(items.into_iter().map(|item| (cell(&item.0), item)));
            cells.into_values().rev().collect()
        }
        None => vec![items],
    };
    // Halves each list across its longest side, until one origin suits all its items.
    let mut clusters = Vec::new();
    while let Some(items) = pending.pop() {
        let bounds = Bounds::of(items.iter().map(|(range, _)| range.position));
        let suits = |origin: &DVec3| items.iter().all(|(range, _)| range.reaches(*origin));
        // The shorter an origin is to write, the earlier it is tried. model-viewer frames the bare
        // mesh at the origin, so there it must be among the copies.
        let near = bounds.widened(bounds.half().length() * NEAR_THE_COPIES);
        let is_in_place =
            |origin: &DVec3| planner.settings.can.batch_outermost || near.holds(*origin);
        let origins = [DVec3::ZERO, bounds.centre().round(), bounds.centre()];
        let origin = origins.into_iter().filter(is_in_place).find(suits);
        let axis = bounds.half().max_position();
        let is_low = |(range, _): &(OriginRange, T)| range.position[axis] < bounds.centre()[axis];
        let can_halve = items.iter().any(is_low) && !items.iter().all(is_low);
        if origin.is_none() && can_halve {
            let (low, high) = items.into_iter().partition(is_low);
            pending.extend([high, low]);
        } else {
            let items = items.into_iter().map(|(_, item)| item).collect();
            clusters.push(OriginGroup { origin: origin.unwrap_or(bounds.centre()), items });
        }
    }
    clusters
}
