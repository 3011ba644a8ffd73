//! Simplifies a shape that is to be stored, within what every one of its copies allows.

use std::borrow::Cow;

use glam::{DAffine3, DMat3, DVec3};
use meshtwin_core::geometry::{anisotropy, is_stretched, largest_stretch};
use meshtwin_core::grouping::OrderedSet;
use meshtwin_core::{Deviation, Primitive, Shape};
use meshtwin_rounding::SRGB_SLOPE;
use meshtwin_simplify::{Layer, Limits, simplify};

use crate::budget::shares;
use crate::plan::candidates::Candidate;
use crate::plan::data::{DrawGroup, Placement, ShapeCopy};
use crate::plan::planner::Planner;
use crate::survey::Precision;

/// A shape's box is held by its furthest points along its axes, tilted by this much so that a corner
/// of a flat side wins over the middle of it.
const TILT: DVec3 = DVec3::new(1.1e-3, 0.7e-3, 1.7e-3);

/// Proportions that agree to one part in this many are checked as one.
const PROPORTION_STEPS: f64 = 16.0;

pub(super) struct SimplifiedShape<'c> {
    pub primitives: Vec<Primitive<'c>>,
    /// How far its surface has moved, in the units of the shape as stored.
    pub distance: f64,
}

/// `frame` takes the shape as it will be stored to the candidate's primitives. The result is `None` if
/// no triangle can go.
pub(super) fn simplified<'c>(
    planner: &Planner,
    candidate: &Candidate<'c>,
    frame: DAffine3,
    groups: &[DrawGroup],
) -> Option<SimplifiedShape<'c>> {
    let copies = || groups.iter().flat_map(|group| &group.copies);
    let shape = match candidate.shape {
        Some(shape) => Cow::Borrowed(shape),
        None => {
            let budgets = copies().map(|copy| &planner.scene.parts[copy.part].budget);
            let resolution = budgets.map(|budget| budget.resolution).fold(f64::INFINITY, f64::min);
            Cow::Owned(Shape::new(candidate.primitives.to_vec(), resolution).ok()?)
        }
    };

    let mut limits = Limits::new(Deviation::allowing(f64::INFINITY));
    limits.thickness = shares::SIMPLIFIED_THICKNESS;
    limits.pinned = vec![false; shape.points().len()];
    limits.fixed_primitives = sorted_primitives(planner, candidate);
    let to_stored = frame.inverse();
    limits.stretches = distinct_stretches(planner, copies(), to_stored);
    let is_alone = candidate.parts(planner).nth(1).is_none();
    for group in groups {
        // The lattice holds a close layer by the corners that it has in that one copy.
        let pins_close_layers = !is_alone && matches!(group.placement, Placement::Merged(_));
        for copy in &group.copies {
            let to_mesh = copy.transform * to_stored;
            narrow(&mut limits, planner, copy, to_mesh);
            add_seams_and_layers(&mut limits, planner, &shape, copy, to_mesh, pins_close_layers);
        }
    }
    // Viewers cull a batch by its shape's box, which the plan has counted on.
    if groups.iter().any(|group| matches!(group.placement, Placement::Batched(_))) {
        outermost_points(&shape, to_stored).for_each(|point| limits.pinned[point] = true);
    }

    let result = match candidate.shape {
        Some(shape) => planner.catalog.simplified.get(shape, limits)?,
        None => simplify(&shape, &limits)?,
    };
    let lists = candidate.primitives.iter().zip(result.indices);
    Some(SimplifiedShape {
        primitives: lists.map(|(primitive, indices)| primitive.with_indices(indices)).collect(),
        distance: result.distance * largest_stretch(to_stored.matrix3),
    })
}

/// From the shape to the world, for one copy of each proportion that is not the shape's own.
fn distinct_stretches<'s>(
    planner: &Planner,
    copies: impl Iterator<Item = &'s ShapeCopy>,
    to_stored: DAffine3,
) -> Vec<DMat3> {
    let scene = planner.scene;
    let to_world = copies.map(|copy| {
        (scene.hierarchy.world(scene.parts[copy.part].node) * copy.transform * to_stored).matrix3
    });
    let mut known = OrderedSet::default();
    let is_new = |linear: &DMat3| {
        // This is the same for transforms that differ only by a turn and an even scale.
        let metric = linear.transpose() * *linear / libm::cbrt(linear.determinant().powi(2));
        known.insert(
            metric.to_cols_array().map(|element| (element * PROPORTION_STEPS).round() as i64),
        )
    };
    to_world.filter(|&linear| is_stretched(anisotropy(linear))).filter(is_new).collect()
}

/// The primitives that some copy blends in an order that shows.
fn sorted_primitives(planner: &Planner, candidate: &Candidate) -> Vec<usize> {
    let materials = &planner.scene.materials;
    let is_sorted = |&primitive: &usize| {
        candidate.parts(planner).any(|(location, member)| {
            let key = materials.of_primitive(member.part.mesh, location.sources[primitive]);
            materials.needs_own_draw(key)
        })
    };
    (0..candidate.primitives.len()).filter(is_sorted).collect()
}

/// Tightens the limits to those of one copy, which `to_mesh` lays over its part's mesh.
fn narrow(limits: &mut Limits, planner: &Planner, copy: &ShapeCopy, to_mesh: DAffine3) {
    let Planner { scene, settings, .. } = planner;
    let (budget, stretch) = (&scene.parts[copy.part].budget, largest_stretch(to_mesh.matrix3));
    let mut own = budget.for_matching();
    own.distance = budget.for_simplifying(&settings.can) / stretch;
    own.angle /= anisotropy(to_mesh.matrix3) as f32;
    own.colour /= SRGB_SLOPE;
    limits.deviation = limits.deviation.min(own);
    limits.moved = limits.moved.max((copy.deviation.distance - budget.noise) / stretch);
}

/// Adds what one copy's neighbours ask of the shape.
fn add_seams_and_layers(
    limits: &mut Limits,
    planner: &Planner,
    shape: &Shape,
    copy: &ShapeCopy,
    to_mesh: DAffine3,
    pins_close_layers: bool,
) {
    let Planner { scene, survey, settings, .. } = planner;
    let (part, stretch) = (&scene.parts[copy.part], largest_stretch(to_mesh.matrix3));
    let (budget, total) = (&part.budget, part.budget.total(&settings.can));
    let Some(wide_layers) = &survey.wide_layers else { return };
    let (precise, wide) = (survey.precision[copy.part], wide_layers.precision[copy.part]);
    if precise == Precision::NONE && wide == Precision::NONE {
        return;
    }
    // Rounding may use its whole budget on a face of a wide layer.
    let after_rounding =
        |cap: f64| (cap / budget.mesh_to_world.distance - total.distance) / stretch;
    let moved = budget.mesh_to_world.apply(copy.deviation).distance;
    let overall = after_rounding(wide.overall_cap(moved, &wide_layers.points));
    limits.deviation.distance = limits.deviation.distance.min(overall);

    let to_world = scene.hierarchy.world(part.node) * to_mesh;
    limits.layers.resize_with(shape.points().len(), Default::default);
    for (index, point) in shape.points().iter().enumerate() {
        let position = to_world.transform_point3(point.as_dvec3());
        if let Some(precise) = survey.points.find(position).filter(|_| precise != Precision::NONE) {
            limits.pinned[index] |= pins_close_layers || survey.points.points[precise].is_seam();
        }
        for Layer { normal, room } in wide_layers.at(position) {
            let normal = (to_world.matrix3.transpose() * normal).normalize_or_zero();
            limits.layers[index].add(Layer { normal, room: after_rounding(room) });
        }
    }
}

fn outermost_points(shape: &Shape, to_stored: DAffine3) -> impl Iterator<Item = usize> {
    let directions = DVec3::AXES.into_iter().flat_map(|axis| [axis + TILT, -axis - TILT]);
    directions.filter_map(move |direction| {
        let direction = to_stored.matrix3.transpose() * direction;
        let reaches = shape.points().iter().map(|point| point.as_dvec3().dot(direction));
        reaches.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(point, _)| point)
    })
}
