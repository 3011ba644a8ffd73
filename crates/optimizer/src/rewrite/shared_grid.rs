//! Finds the coarsest rounding of a stored shape that suits every copy that is shared or batched.

use glam::{DMat3, DVec3};
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{column_lengths, is_visibly_sheared, largest_stretch, least_stretch};
use meshtwin_core::grouping::{OrderedMap, OrderedSet};
use meshtwin_document::Codec;
use meshtwin_rounding::{AttributeBudget, CopySize, Encoded, Rounded, SharedBudget, Surface};

use super::prepared::{PreparedShape, after_preparing, detail_limits};
use crate::budget;
use crate::budget::shares;
use crate::options::Settings;
use crate::plan::{DrawGroup, NormalTilt, Placement, ShapeCopy, StoredShape};
use crate::scene::Scene;

/// Copies whose scales agree to about three digits are checked as one.
const SCALE_BITS: u32 = 0xFFFF_E000;

/// A stored shape's rounded points, and what its attributes may do on them.
pub(super) struct SharedGrid {
    pub rounded: Rounded,
    /// How far the attributes may change. Flat faces may tilt by its angle too.
    pub limit: Deviation,
    /// The distinct proportions in which the stored shape is drawn.
    stretches: Vec<DVec3>,
    codec: Codec,
}

impl SharedGrid {
    pub fn new(
        scene: &Scene,
        shape: &StoredShape,
        prepared: &PreparedShape,
        groups: &[&DrawGroup],
        settings: &Settings,
    ) -> Self {
        let (can, materials) = (&settings.can, &scene.materials);
        let copies = groups
            .iter()
            .flat_map(|group| &group.copies)
            .map(|copy| after_preparing(copy, prepared.deviation));
        let mut keys = groups.iter().flat_map(|group| &group.sections).map(|drawn| drawn.key);
        let (may_scale, is_batched) = (
            keys.clone().all(|key| materials.allows_scaling(key)),
            groups.iter().any(|group| matches!(group.placement, Placement::Batched(_))),
        );
        let limits = copies.clone().map(|copy| copy.remaining(scene, can));
        let mut limit = limits.reduce(Deviation::min).unwrap_or_default();
        limit.angle *= shares::DIRECTIONS;

        // The grid is folded into each copy's scale, so its steps may differ by axis only where
        // copies may be stretched.
        let mut steps = widest_steps(scene, shape, copies.clone(), settings);
        if !copies.clone().any(|copy| copy.stretched)
            || !keys.all(|key| materials.allows_stretching(key))
        {
            steps = DVec3::splat(steps.min_element());
        } else if is_batched && !can.stretch_instances {
            steps = NormalTilt::of(&shape.primitives, shape.storage.frame().matrix3).evened(steps);
        }

        let sizes = distinct_sizes(scene, copies.clone(), limit.angle, settings);
        let rounded = SharedBudget { steps, reach: shape.bounds.reach(), may_scale, sizes }
            .round(&prepared.geometry);
        let proportions =
            copies.map(|copy| column_lengths(copy.transform.matrix3) * rounded.unit());
        // A viewer that ignores an instance's scale shows the normals as they are stored.
        let ignored = (is_batched && !can.stretch_instances).then_some(DVec3::ONE);
        let distinct: OrderedSet<[u32; 3]> = proportions
            .chain(ignored)
            .map(|scale| (scale / scale.max_element()).as_vec3().to_array().map(f32::to_bits))
            .collect();
        let stretches = distinct
            .into_iter()
            .map(|stretch| stretch.map(|bits| f32::from_bits(bits).into()).into())
            .collect();
        Self { rounded, limit, stretches, codec: can.encoding.codec() }
    }

    pub fn encode<'a>(&self, mut surface: Surface<'a>, is_glossy: bool) -> Encoded<'a> {
        let (positions, grid) = (self.rounded.positions(&surface.points), self.rounded.unit());
        if grid.min_element() < grid.max_element() {
            surface.turn(DMat3::from_diagonal(grid.recip()));
        }
        let mut limit = self.limit;
        if is_glossy {
            limit.angle = limit.angle.min(budget::GLOSSY_ANGLE);
        }
        let budget = AttributeBudget { limit, stretches: &self.stretches, codec: self.codec };
        Encoded::quantized(surface, positions.accessor, budget)
    }
}

/// The widest step along each axis that keeps every copy within its budget.
fn widest_steps(
    scene: &Scene,
    shape: &StoredShape,
    copies: impl Iterator<Item = ShapeCopy> + Clone,
    settings: &Settings,
) -> DVec3 {
    // The budget goes where it saves most bits: to the vertices, or to the copies' transforms.
    let faces =
        shape.primitives.iter().map(|primitive| primitive.face_count()).sum::<usize>() as f64;
    let vertices = (faces / (faces + copies.clone().count() as f64))
        .clamp(shares::LEAST_FOR_VERTICES, shares::MOST_FOR_VERTICES);
    let steps = copies.map(|copy| {
        let (remaining, scales) =
            (copy.remaining(scene, &settings.can).distance, column_lengths(copy.transform.matrix3));
        // A small component of a large part is held to its own radius.
        let own = remaining.min(budget::ceiling((shape.bounds.half() * scales).length()));
        let distance = (vertices * own)
            .min(remaining - 2.0 * copy.f32_budget(remaining, scene, &settings.can));
        meshtwin_rounding::grid_step(distance) / scales
    });
    steps.fold(DVec3::INFINITY, DVec3::min)
}

/// The scales at which the copies are drawn.
fn distinct_sizes(
    scene: &Scene,
    copies: impl Iterator<Item = ShapeCopy>,
    tilt: f32,
    settings: &Settings,
) -> Vec<CopySize> {
    let mut sizes = OrderedMap::<[u32; 3], CopySize>::default();
    for copy in copies {
        let (drawn, limits) = (as_drawn(scene, &copy), detail_limits(scene, &copy, settings, tilt));
        let scale = column_lengths(drawn);
        let key = scale.as_vec3().to_array().map(|factor| factor.to_bits() & SCALE_BITS);
        let known = sizes.entry(key).or_insert(CopySize { scale, sheared_scale: None, limits });
        known.limits.noise = known.limits.noise.min(limits.noise);
        known.limits.sliver_width = known.limits.sliver_width.min(limits.sliver_width);
        if is_visibly_sheared(drawn) {
            let least = least_stretch(drawn);
            known.sheared_scale =
                Some(known.sheared_scale.map_or(least, |earlier| earlier.min(least)));
        }
    }
    sizes.into_values().collect()
}

/// A copy's axes in the units of its part's mesh, and in the proportions that it has in the world.
/// Errors along two axes that cancel in the mesh may add up under a stretched node.
fn as_drawn(scene: &Scene, copy: &ShapeCopy) -> DMat3 {
    let node = scene.hierarchy.world(scene.parts[copy.part].node).matrix3;
    node * copy.transform.matrix3 / largest_stretch(node)
}
