//! The connected faces of one primitive, placed in the world.

use meshtwin_core::geometry::Bounds;
use meshtwin_core::geometry::thickness::{Components, doubled_area, triangles};
use meshtwin_core::grouping::grouped;
use meshtwin_layout::FACES_OF_A_BOX;
use rayon::prelude::*;

use super::WIDTH_PER_GAP;
use crate::scene::Scene;
use crate::survey::layers::bundle::PlacedPrimitive;
use crate::survey::layers::near_other_colours;

/// No tile is truer than its rounding, which may move a point by the scene's radius divided by this. So
/// a sheet that is narrower than that is not searched.
const FINEST_STEPS: f64 = 16384.0;

pub(super) struct Sheet<'s> {
    pub surface: &'s PlacedPrimitive<'s>,
    /// Their indices in the primitive.
    pub faces: Vec<u32>,
    pub area: f64,
    pub bounds: Bounds,
    /// It is false for a component with no more faces than a box, which stays as it is or in its plane.
    pub may_be_simplified: bool,
    /// The distance of the finest level that keeps its overlays.
    pub finest_level: f64,
}

/// The width of a strip that has this area and runs across this box. It is too large for one that winds.
pub(super) fn width_of(area: f64, bounds: &Bounds) -> f64 {
    area / bounds.diagonal().max(f64::MIN_POSITIVE)
}

impl<'s> Sheet<'s> {
    /// The sheets of those primitives whose boxes meet one that may have another colour.
    pub fn near_other_colours(scene: &Scene, surfaces: &'s [PlacedPrimitive<'s>]) -> Vec<Self> {
        let near =
            near_other_colours(surfaces, |surface| surface.bounds, PlacedPrimitive::may_differ);
        let of_drawing = |surfaces: &[&'s PlacedPrimitive<'s>]| {
            let drawing = surfaces[0].drawing;
            let components =
                Components::new(drawing.shape.points().len(), triangles(drawing.shape));
            let mut sizes = vec![0; components.count];
            triangles(drawing.shape).for_each(|face| sizes[components.of(face)] += 1);
            let finest_level = scene.parts[drawing.part].budget.scene_radius() / FINEST_STEPS;
            let mut sheets = Vec::new();
            for &surface in surfaces {
                let faces = drawing.shape.faces(surface.index).map(|face| components.of(face));
                for (component, faces) in grouped(faces.zip(0..)) {
                    let (area, bounds) = area_and_bounds(surface, &faces);
                    let may_be_simplified = sizes[component] > FACES_OF_A_BOX;
                    sheets.push(Self {
                        surface,
                        faces,
                        area,
                        bounds,
                        may_be_simplified,
                        finest_level,
                    });
                }
            }
            sheets.retain(|sheet| sheet.width() > finest_level);
            sheets
        };
        let drawings: Vec<_> = near.chunk_by(|a, b| a.drawing_index == b.drawing_index).collect();
        drawings.into_par_iter().flat_map_iter(of_drawing).collect()
    }

    fn width(&self) -> f64 {
        width_of(self.area, &self.bounds)
    }

    /// The widest gap that an overlay of this sheet can have.
    pub fn widest_gap(&self) -> f64 {
        self.width() / WIDTH_PER_GAP
    }

    /// The box around all that lies within that gap.
    pub fn reach(&self) -> Bounds {
        self.bounds.widened(self.widest_gap())
    }
}

fn area_and_bounds(surface: &PlacedPrimitive, faces: &[u32]) -> (f64, Bounds) {
    let (mut area, mut bounds) = (0.0, Bounds::EMPTY);
    for corners in faces.iter().map(|&face| surface.corners(face)) {
        area += doubled_area(corners).length() / 2.0;
        bounds = bounds.union(Bounds::of(corners));
    }
    (area, bounds)
}
