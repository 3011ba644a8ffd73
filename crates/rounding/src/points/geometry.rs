//! What rounding must not spoil although each point stays within its budget: the section of a thin
//! component, and the slope of a flat face that has no normals.
//!
//! A grid that is sure to keep them is several bits finer than one that usually does. So the
//! callers try a coarse grid, measure here what it did, and refine it only where they must.

use glam::DVec3;
use meshtwin_core::Shape;
use meshtwin_core::geometry::thickness::{
    Bulk, Components, Triangle, doubled_area, joined_pieces, width,
};

/// The share of its thickness by which rounding may change a component. Matching may use the rest of
/// the tenth that the rule for thin parts allows.
const ROUNDED_THICKNESS: f64 = 0.055;
/// The share of its area by which rounding may change a component.
const ROUNDED_AREA: f64 = 0.07;
/// No grid is tried whose step is more than this share of a solid's thickness. On such a grid its
/// mean thickness could be right by chance.
const COARSEST_STEP: f64 = 0.4;
/// Rounding to a grid with this many steps across a component always keeps its thickness within the
/// rule.
const STEPS_ACROSS: f64 = 2.0 / ROUNDED_THICKNESS;

/// The limits that thin components and flat faces must keep to, in the units of the positions that
/// are measured.
#[derive(Clone, Copy)]
pub struct DetailLimits {
    /// Changes below this are put down to the exporter's own rounding.
    pub noise: f64,
    /// How far a flat face may tilt, in radians.
    pub tilt: f64,
    /// A narrower face may tilt any amount.
    pub sliver_width: f64,
}

/// Points to be rounded, with the details that their triangles form.
#[derive(Default)]
pub struct Geometry {
    /// The exact positions.
    pub points: Vec<DVec3>,
    pub(super) component_of_point: Vec<u32>,
    /// The connected components. The first holds the points of lines and point clouds.
    pub(super) components: Vec<Component>,
}

#[derive(Default)]
pub(super) struct Component {
    whole: Body,
    /// The pieces of the component that only welding has joined to the rest.
    pieces: Vec<Body>,
    /// The triangles of the component that have lost their normals.
    pub flat: Vec<Triangle>,
}

/// Triangles that must keep their section together.
#[derive(Default)]
struct Body {
    triangles: Vec<Triangle>,
    is_solid: bool,
    thickness: f64,
}

impl Geometry {
    /// Finds the components of `triangles`. `flat` lists those that have no normals, and so must
    /// keep their slope.
    pub fn new(points: Vec<DVec3>, triangles: &[Triangle], flat: &[Triangle], noise: f64) -> Self {
        let connected = Components::of_list(points.len(), triangles);
        let (mut numbers, mut components) = (vec![0; connected.count], vec![Component::default()]);
        for &triangle in triangles {
            let number = &mut numbers[connected.of(triangle)];
            if *number == 0 {
                *number = components.len();
                components.push(Component::default());
            }
            components[*number].whole.triangles.push(triangle);
        }
        flat.iter()
            .for_each(|&triangle| components[numbers[connected.of(triangle)]].flat.push(triangle));
        let component_of_point: Vec<u32> = connected
            .of_point
            .iter()
            .map(|&component| numbers[component as usize] as u32)
            .collect();
        for component in &mut components {
            component.whole =
                Body::new(std::mem::take(&mut component.whole.triangles), &points, noise);
        }
        Self { points, component_of_point, components }
    }

    /// Adds the [`joined_pieces`] of the shape whose points these are.
    #[must_use]
    pub fn with_pieces_of(mut self, shape: &Shape, noise: f64) -> Self {
        for piece in joined_pieces(shape) {
            let component = self.component_of_point[piece[0][0] as usize];
            self.components[component as usize].pieces.push(Body::new(piece, &self.points, noise));
        }
        self
    }
}

impl Body {
    fn new(triangles: Vec<Triangle>, points: &[DVec3], noise: f64) -> Self {
        let bulk = Bulk::of(&triangles, |point| points[point as usize]);
        Self { triangles, is_solid: bulk.is_solid(noise), thickness: bulk.thickness(noise) }
    }

    fn keeps_section(
        &self,
        exact: impl Fn(u32) -> DVec3,
        rounded: impl Fn(u32) -> DVec3,
        noise: f64,
    ) -> bool {
        let (before, after) =
            (Bulk::of(&self.triangles, exact), Bulk::of(&self.triangles, rounded));
        let keeps_area =
            (after.area - before.area).abs() <= ROUNDED_AREA * before.area + noise * before.length;
        let [was, now] = [before, after].map(|bulk| 2.0 * bulk.volume / bulk.area);
        keeps_area && (!self.is_solid || (now - was).abs() <= ROUNDED_THICKNESS * was.abs() + noise)
    }
}

impl Component {
    fn bodies(&self) -> impl Iterator<Item = &Body> {
        std::iter::once(&self.whole).chain(&self.pieces)
    }

    /// The widest step that is worth trying, in the units of the points as they were given.
    pub fn coarsest_step(&self) -> f64 {
        let solids = self.bodies().filter(|body| body.is_solid);
        COARSEST_STEP * solids.map(|body| body.thickness).fold(f64::INFINITY, f64::min)
    }

    /// A step that surely keeps the component's section, in the units of the points as they were
    /// given.
    pub fn safe_step(&self) -> f64 {
        self.bodies().map(|body| body.thickness).fold(f64::INFINITY, f64::min) / STEPS_ACROSS
    }

    /// A step that surely keeps the slope of its flat faces.
    pub fn safe_step_for_slopes(&self, exact: impl Fn(u32) -> DVec3, limits: &DetailLimits) -> f64 {
        let widths = self.flat.iter().map(|triangle| width(triangle.map(&exact)));
        let narrowest = widths
            .filter(|&width| width >= limits.sliver_width / 2.0)
            .fold(f64::INFINITY, f64::min);
        // Two corners may move apart by the diagonal of a cell: along the normal, which tilts a
        // face, or across a sliver, which must remain one.
        let for_slivers =
            if self.flat.is_empty() { f64::INFINITY } else { limits.sliver_width / 4.0 };
        (narrowest * limits.tilt / 2.0).min(for_slivers)
    }

    pub fn keeps_section(
        &self,
        exact: impl Fn(u32) -> DVec3,
        rounded: impl Fn(u32) -> DVec3,
        noise: f64,
    ) -> bool {
        self.bodies().all(|body| body.keeps_section(&exact, &rounded, noise))
    }

    pub fn keeps_slopes(
        &self,
        exact: impl Fn(u32) -> DVec3,
        rounded: impl Fn(u32) -> DVec3,
        limits: &DetailLimits,
    ) -> bool {
        self.flat
            .iter()
            .all(|triangle| keeps_slope(triangle.map(&exact), triangle.map(&rounded), limits))
    }
}

pub fn keeps_slope(exact: [DVec3; 3], rounded: [DVec3; 3], limits: &DetailLimits) -> bool {
    let normal = |corners| doubled_area(corners).normalize_or_zero();
    // So small an angle is as long as its chord.
    normal(exact).distance_squared(normal(rounded)) <= limits.tilt * limits.tilt
        || width(exact).max(width(rounded)) < limits.sliver_width
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tetrahedron that is 1 wide and `height` high.
    fn flake(height: f64) -> (Vec<DVec3>, Geometry) {
        let points = vec![DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::new(0.3, 0.3, height)];
        let triangles = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];
        let geometry = Geometry::new(points.clone(), &triangles, &triangles, 1e-9);
        (points, geometry)
    }

    fn on_grid(points: &[DVec3], step: f64) -> impl Fn(u32) -> DVec3 {
        move |point| (points[point as usize] / step).round() * step
    }

    #[test]
    fn a_grid_that_thins_a_flake_is_refused() {
        let (points, geometry) = flake(0.012);
        let (flake, exact) = (&geometry.components[1], |point: u32| points[point as usize]);
        assert!(!flake.keeps_section(exact, on_grid(&points, 0.01), 0.0));
        assert!(flake.keeps_section(exact, on_grid(&points, 0.004), 0.0));
        assert!(flake.keeps_section(exact, on_grid(&points, flake.safe_step()), 0.0));
    }

    #[test]
    fn a_grid_that_tilts_a_flat_face_is_refused_unless_that_is_a_sliver() {
        let (points, geometry) = flake(0.14);
        let (flake, exact) = (&geometry.components[1], |point: u32| points[point as usize]);
        let limits = DetailLimits { noise: 0.0, tilt: 0.03, sliver_width: 0.01 };
        assert!(!flake.keeps_slopes(exact, on_grid(&points, 0.1), &limits));
        assert!(flake.keeps_slopes(
            exact,
            on_grid(&points, 0.1),
            &DetailLimits { sliver_width: 1.0, ..limits }
        ));
        assert!(flake.keeps_slopes(
            exact,
            on_grid(&points, flake.safe_step_for_slopes(exact, &limits)),
            &limits
        ));
    }
}
