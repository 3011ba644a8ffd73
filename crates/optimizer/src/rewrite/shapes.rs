//! Builds the geometry of each stored shape.

use glam::{DAffine3, DVec3, Vec3};
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{Bounds, column_lengths};
use meshtwin_core::grouping::OrderedSet;
use meshtwin_rounding::{Encoded, Surface};

use super::prepared::{PreparedShape, after_preparing};
use super::shared_grid::SharedGrid;
use crate::budget;
use crate::options::Settings;
use crate::plan::{DrawGroup, Placement, ShapeCopy, Storage, StoredShape};
use crate::scene::Scene;

/// The geometry of a stored shape.
pub(super) struct BuiltShape<'a> {
    /// The primitives of each section that is rebuilt, and shared or batched.
    pub encoded: Vec<Vec<Encoded<'a>>>,
    /// What its merged copies are made from, if it has any.
    pub prepared: Option<PreparedShape<'a>>,
    pub rounding: Rounding,
}

/// What building did to a shape.
#[derive(Clone)]
pub(super) struct Rounding {
    /// The size of one stored unit along each axis.
    grid: DVec3,
    preparing: Deviation,
    /// The most that quantizing moved a vertex along each axis.
    moved: DVec3,
    attributes: Deviation,
    /// The part of each copy's remaining angle that a glossy surface does not have.
    pub held_back: f32,
    /// The bounds that its primitives declare, in stored units.
    pub boxes: Vec<Bounds>,
}

impl Rounding {
    fn none(boxes: Vec<Bounds>) -> Self {
        let (preparing, attributes) = Default::default();
        Self { grid: DVec3::ONE, preparing, moved: DVec3::ZERO, attributes, held_back: 0.0, boxes }
    }

    /// A copy of the shape as it was encoded.
    pub fn encoded(&self, copy: &ShapeCopy) -> ShapeCopy {
        let mut copy = after_preparing(copy, self.preparing);
        copy.deviation = copy.deviation + self.attributes;
        copy.deviation.distance += (self.moved * column_lengths(copy.transform.matrix3)).length();
        ShapeCopy { transform: copy.transform * DAffine3::from_scale(self.grid), ..copy }
    }

    /// The box around the shape as it was encoded.
    pub fn bounds(&self, shape: &StoredShape) -> Bounds {
        let half = shape.bounds.half() + self.moved + self.preparing.distance;
        Bounds::around(shape.bounds.centre() / self.grid, half / self.grid)
    }
}

pub(super) fn build<'a>(
    scene: &Scene<'a>,
    shape: &StoredShape,
    settings: &Settings,
) -> BuiltShape<'a> {
    let is_batched =
        shape.groups.iter().any(|group| matches!(group.placement, Placement::Batched(_)));
    // A viewer that culls by the bare mesh does so for each primitive on its own.
    let needs_boxes = is_batched && !settings.can.outgrow_bare_mesh;
    match shape.storage {
        Storage::Original => {
            let primitives = shape.primitives.iter().filter(|_| needs_boxes);
            let boxes =
                primitives.map(|primitive| Bounds::of(primitive.corner_positions())).collect();
            BuiltShape { encoded: Vec::new(), prepared: None, rounding: Rounding::none(boxes) }
        }
        Storage::Rebuilt(frame) if settings.can.quantize => quantized(
            scene,
            shape,
            PreparedShape::new(scene, shape, frame, settings),
            needs_boxes,
            settings,
        ),
        Storage::Rebuilt(frame) => exact(scene, shape, frame, needs_boxes),
    }
}

fn exact<'a>(
    scene: &Scene<'a>,
    shape: &StoredShape,
    frame: DAffine3,
    needs_boxes: bool,
) -> BuiltShape<'a> {
    let (to_stored, mut points) = (frame.inverse(), Vec::new());
    let surface = |(index, section): (usize, &Vec<usize>)| {
        let layout = scene.layout(shape.mesh, shape.source_of(index));
        let mut surface = Surface::empty(shape.primitives[section[0]].topology, layout.columns());
        for primitive in section.iter().map(|&index| &shape.primitives[index]) {
            surface.gather(primitive, |vertex, _| {
                let position = primitive.positions.get(vertex).map_or(Vec3::ZERO, Vec3::from_slice);
                points.push(to_stored.transform_point3(position.into()));
                points.len() as u32 - 1
            });
        }
        surface.turn(to_stored.matrix3);
        surface.weld(&points, 0.0);
        vec![surface]
    };
    let mut sections: Vec<Vec<Surface>> = shape.sections.iter().enumerate().map(surface).collect();
    let boxes = if needs_boxes {
        vec![pad_to_one_box(shape, &mut sections, &mut points)]
    } else {
        Vec::new()
    };
    let encode = |surfaces: Vec<Surface<'a>>| {
        surfaces.into_iter().map(|surface| Encoded::exact(surface, &points)).collect()
    };
    BuiltShape {
        encoded: sections.into_iter().map(encode).collect(),
        prepared: None,
        rounding: Rounding::none(boxes),
    }
}

fn quantized<'a>(
    scene: &Scene<'a>,
    shape: &StoredShape,
    mut prepared: PreparedShape<'a>,
    needs_boxes: bool,
    settings: &Settings,
) -> BuiltShape<'a> {
    let mut rounding = Rounding { preparing: prepared.deviation, ..Rounding::none(Vec::new()) };
    let (merged, drawn): (Vec<&DrawGroup>, Vec<&DrawGroup>) =
        shape.groups.iter().partition(|group| matches!(group.placement, Placement::Merged(_)));
    if drawn.is_empty() {
        return BuiltShape { encoded: Vec::new(), prepared: Some(prepared), rounding };
    }
    let mut grid = SharedGrid::new(scene, shape, &prepared, &drawn, settings);
    let mut sections = match merged.is_empty() {
        true => std::mem::take(&mut prepared.sections),
        false => prepared.sections.clone(),
    };
    if needs_boxes {
        rounding.boxes.push(pad_to_one_box(shape, &mut sections, &mut grid.rounded.points));
    }
    let mut is_drawn = vec![false; sections.len()];
    drawn.iter().flat_map(|group| &group.sections).for_each(|drawn| is_drawn[drawn.section] = true);

    let mut encoded = Vec::new();
    for (index, surfaces) in sections.into_iter().enumerate() {
        let surfaces = surfaces.into_iter().filter(|_| is_drawn[index]);
        let encode = |surface| grid.encode(surface, prepared.is_glossy[index]);
        encoded.push(surfaces.map(encode).collect::<Vec<Encoded>>());
    }
    let worst = encoded
        .iter()
        .flatten()
        .map(|encoded| encoded.deviation)
        .fold(Deviation::default(), Deviation::max);
    (rounding.grid, rounding.moved) = (grid.rounded.unit(), grid.rounded.moved);
    rounding.attributes = worst;
    if prepared.has_flat_faces {
        rounding.attributes.angle = worst.angle.max(grid.limit.angle);
    }
    if prepared.is_glossy.contains(&true) {
        rounding.held_back = budget::NOT_FOR_GLOSSY;
    }
    BuiltShape { encoded, prepared: (!merged.is_empty()).then_some(prepared), rounding }
}

/// Gives every batched surface the box of the whole shape, by two vertices that no face uses. The box
/// of a small section would be off centre, and no scale could make it cover its turned instances.
fn pad_to_one_box(
    shape: &StoredShape,
    sections: &mut [Vec<Surface>],
    points: &mut Vec<DVec3>,
) -> Bounds {
    let whole = Bounds::of(points.iter().copied());
    let first_corner = points.len() as u32;
    points.extend([whole.low, whole.high]);
    let batches =
        shape.groups.iter().filter(|group| matches!(group.placement, Placement::Batched(_)));
    let batched: OrderedSet<usize> =
        batches.flat_map(|group| &group.sections).map(|drawn| drawn.section).collect();
    let sections = sections.iter_mut().enumerate().filter(|(index, _)| batched.contains(index));
    for surface in sections.flat_map(|(_, surfaces)| surfaces) {
        let own = Bounds::of(surface.points.iter().map(|&point| points[point as usize]));
        if own.low != whole.low || own.high != whole.high {
            surface.pad(first_corner);
            surface.pad(first_corner + 1);
        }
    }
    whole
}
