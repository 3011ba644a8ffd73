//! Finds the coarsest rounding of a stored shape that suits every copy that is shared or batched.

use glam::{DMat3, DVec3};
use meshtwin_core::Deviation;

use super::accessors::{Encoded, Positions, short_floats};
use super::details::{DetailLimits, Details};
use super::prepared::{PreparedShape, after_preparing, detail_limits};
use super::surface::Surface;
use crate::budget::{self, share};
use crate::group::{OrderedMap, OrderedSet};
use crate::plan::{DrawGroup, NormalTilt, Placement, ShapeCopy, StoredShape};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::transform::{
    column_lengths, exponent, is_visibly_sheared, largest_stretch, least_stretch, power_of_two,
    short_step,
};

/// A grid that spoils a detail is tried again this much finer.
const REFINEMENT: f64 = 0.75;
/// After so many times it is finer than any float.
const MOST_REFINEMENTS: usize = 48;
/// From the origin, in 16 bits, with room for the steps to be shortened.
const MOST_WHOLE_STEPS: f64 = 32000.0;
/// Copies whose scales agree to about three digits are checked as one.
const SCALE_BITS: u32 = 0xFFFF_E000;

pub(super) struct Quantizer {
    steps: DVec3,
    /// Whether the positions become whole numbers of steps. Otherwise they are short floats.
    is_whole: bool,
    /// For the attributes.
    limit: Deviation,
    /// The distinct proportions in which the stored shape is drawn.
    stretches: Vec<DVec3>,
}

/// The scale of some copies, and the strictest of their limits.
struct CopySize {
    scale: DVec3,
    /// The least that they scale any direction by, if they are sheared so that `scale` does not tell.
    sheared_scale: Option<f64>,
    limits: DetailLimits,
}

impl Quantizer {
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
            .flat_map(|it| &it.copies)
            .map(|it| after_preparing(it, prepared.deviation));
        let mut keys = groups.iter().flat_map(|it| &it.sections).map(|it| it.key);
        let (may_scale, is_batched) = (
            keys.clone().all(|key| materials.allows_scaling(key)),
            groups.iter().any(|it| matches!(it.placement, Placement::Batched(_))),
        );
        let limits = copies.clone().map(|copy| copy.remaining(scene, can));
        let mut limit = limits.reduce(Deviation::min).unwrap_or_default();
        limit.angle *= share::DIRECTIONS;

        // The grid is folded into each copy's scale, so its steps may differ by axis only where
        // copies may be stretched.
        let mut steps = widest_steps(scene, shape, copies.clone(), settings);
        if !copies.clone().any(|it| it.stretched) || !keys.all(|it| materials.allows_stretching(it))
        {
            steps = DVec3::splat(steps.min_element());
        } else if is_batched && !can.stretch_instances {
            steps = NormalTilt::of(&shape.primitives, shape.storage.frame().matrix3).evened(steps);
        }

        let sizes = distinct_sizes(scene, copies.clone(), limit.angle, settings);
        let mut this = Self { steps, is_whole: false, limit, stretches: Vec::new() };
        for _ in 0..MOST_REFINEMENTS {
            this.is_whole = may_scale
                && (shape.bounds.reach() / steps).cmplt(DVec3::splat(MOST_WHOLE_STEPS)).all();
            this.steps = steps
                .map(|it| if this.is_whole { short_step(it) } else { power_of_two(exponent(it)) });
            if this.keeps_details(&prepared.points, &prepared.details, &sizes) {
                break;
            }
            steps *= REFINEMENT;
        }

        let proportions = copies.map(|copy| column_lengths(copy.transform.matrix3) * this.grid());
        // A viewer that ignores an instance's scale shows the normals as they are stored.
        let ignored = (is_batched && !can.stretch_instances).then_some(DVec3::ONE);
        let distinct: OrderedSet<[u32; 3]> = proportions
            .chain(ignored)
            .map(|it| (it / it.max_element()).as_vec3().to_array().map(f32::to_bits))
            .collect();
        this.stretches = distinct
            .into_iter()
            .map(|it| it.map(|bits| f32::from_bits(bits).into()).into())
            .collect();
        this
    }

    fn keeps_details(&self, points: &[DVec3], details: &Details, sizes: &[CopySize]) -> bool {
        // Whole numbers and short floats break ties differently, so only the real thing will do.
        let (stored, grid) = (self.stored_points(points), self.grid());
        let exact = |point: u32| points[point as usize];
        let rounded = |point: u32| stored[point as usize] * grid;
        let least_step = self.steps.min_element();
        details.components.iter().all(|component| {
            sizes.iter().all(|CopySize { scale, sheared_scale, limits }| {
                let (exact, rounded) = (|it| exact(it) * scale, |it| rounded(it) * scale);
                // A copy that is squeezed along one axis may be that much thinner.
                let safe_step =
                    component.safe_step() * sheared_scale.unwrap_or(scale.min_element());
                let is_safe = (self.steps * scale).max_element() <= safe_step.max(limits.noise);
                let keeps_section = || {
                    sheared_scale.is_none()
                        && least_step <= component.coarsest_step()
                        && component.keeps_section(exact, rounded, limits.noise)
                };
                (is_safe || keeps_section()) && component.keeps_slopes(exact, rounded, limits)
            })
        })
    }

    /// The size of one stored unit along each axis.
    pub fn grid(&self) -> DVec3 {
        if self.is_whole { self.steps } else { DVec3::ONE }
    }

    /// How far flat faces may have tilted.
    pub fn tilt(&self) -> f32 {
        self.limit.angle
    }

    /// The points as they will be stored.
    pub fn stored_points(&self, points: &[DVec3]) -> Vec<DVec3> {
        match self.is_whole {
            true => points.iter().map(|point| (point / self.steps + 0.5).floor()).collect(),
            false => short_floats(points, self.steps),
        }
    }

    /// The most that storing has moved a point along each axis.
    pub fn moved(&self, points: &[DVec3], stored: &[DVec3]) -> DVec3 {
        let errors =
            points.iter().zip(stored).map(|(point, stored)| (stored * self.grid() - point).abs());
        errors.fold(DVec3::ZERO, DVec3::max)
    }

    pub fn encode<'a>(
        &self,
        mut surface: Surface<'a>,
        stored: &[DVec3],
        is_glossy: bool,
    ) -> Encoded<'a> {
        let (own, grid) = (surface.positions(stored), self.grid());
        let positions = match self.is_whole {
            true => Positions::whole(&own),
            false => Positions::short(&own, std::iter::repeat(self.steps)),
        };
        if grid.min_element() < grid.max_element() {
            surface.turn(DMat3::from_diagonal(grid.recip()));
        }
        let mut limit = self.limit;
        if is_glossy {
            limit.angle = limit.angle.min(budget::GLOSSY_ANGLE);
        }
        Encoded::quantized(surface, positions.accessor, limit, &self.stretches)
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
    let faces = shape.primitives.iter().map(|it| it.face_count()).sum::<usize>() as f64;
    let vertices = (faces / (faces + copies.clone().count() as f64))
        .clamp(share::LEAST_FOR_VERTICES, share::MOST_FOR_VERTICES);
    let steps = copies.map(|copy| {
        let (remaining, scales) =
            (copy.remaining(scene, &settings.can).distance, column_lengths(copy.transform.matrix3));
        // A small component of a large part is held to its own radius.
        let own = remaining.min(budget::ceiling((shape.bounds.half() * scales).length()));
        let distance = (vertices * own)
            .min(remaining - 2.0 * copy.f32_budget(remaining, scene, &settings.can));
        budget::grid_step(distance) / scales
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
        let key = scale.as_vec3().to_array().map(|it| it.to_bits() & SCALE_BITS);
        let known = sizes.entry(key).or_insert(CopySize { scale, sheared_scale: None, limits });
        known.limits.noise = known.limits.noise.min(limits.noise);
        known.limits.sliver_width = known.limits.sliver_width.min(limits.sliver_width);
        if is_visibly_sheared(drawn) {
            let least = least_stretch(drawn);
            known.sheared_scale = Some(known.sheared_scale.map_or(least, |it| it.min(least)));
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
