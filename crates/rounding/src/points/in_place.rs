//! Rounds a mesh that must keep its frame, such as a skin, to nested grids in that frame.

use glam::DVec3;

use super::geometry::{Component, DetailLimits, Geometry};
use super::grids::{
    CoordinateLevels, LatticeLevel, MOST_HALVINGS, coarsest_that, finest_in_component, grid_step,
    level_of, on_grid, step_of, steps_of,
};
use super::rounded::{Rounded, Steps};

/// The error that the nodes which draw a mesh allow, in the units of the mesh.
pub struct InPlaceBudget<'b> {
    /// How far a point may move.
    pub distance: f64,
    /// The limits for the mesh's thin components and flat faces.
    pub limits: DetailLimits,
    /// The most that its nodes make it thinner, as compared with its length.
    pub anisotropy: f64,
    /// The distinct scales at which the mesh is drawn, each relative to its longest axis. If this
    /// is `None`, only a step that needs no checking is taken.
    pub proportions: Option<&'b [DVec3]>,
}

/// One grid for all points of a mesh, so that vertices which were equal stay so.
#[derive(Clone, Copy)]
pub struct EvenGrid(LatticeLevel);

impl EvenGrid {
    /// Rounds any of the mesh's lists of positions.
    pub fn round(self, points: &[DVec3]) -> Rounded {
        let rounded = points.iter().map(|&point| on_grid(point, [self.0; 3])).collect();
        Rounded::measured(points, rounded, Steps::Floats(steps_of([self.0; 3])))
    }
}

impl InPlaceBudget<'_> {
    /// Rounds each component as coarsely as its own details allow. Returns `None` if some detail cannot
    /// be kept at all.
    pub fn round(&self, geometry: &Geometry) -> Option<Rounded> {
        let (points, limits) = (&geometry.points, &self.limits);
        let exact = |point: u32| points[point as usize];
        let mut of_component = vec![level_of(grid_step(self.distance)); geometry.components.len()];
        for _ in 0..MOST_HALVINGS {
            let mut coordinates = CoordinateLevels::new(points, geometry, &of_component);
            coordinates.keep_slopes(points, geometry, &of_component, limits);
            let rounded = |point: u32| on_grid(exact(point), coordinates.at(point as usize));
            let mut is_spoiled = false;
            for (component, level) in geometry.components.iter().zip(&mut of_component) {
                if !self.keeps_section(component, exact, rounded, step_of(*level))
                    || !component.keeps_slopes(exact, rounded, limits)
                {
                    *level =
                        (*level - 1).min(level_of(component.coarsest_step().max(limits.noise)));
                    is_spoiled = true;
                }
            }
            if !is_spoiled {
                let levels = finest_in_component(geometry, |point| coordinates.at(point));
                let rounded = (0..points.len() as u32).map(rounded).collect();
                return Some(Rounded::measured(points, rounded, Steps::Levels(levels)));
            }
        }
        None
    }

    /// The coarsest grid that keeps every component, for a mesh whose vertices are not welded.
    pub fn even_grid(&self, geometry: &Geometry) -> EvenGrid {
        let exact = |point: u32| geometry.points[point as usize];
        EvenGrid(coarsest_that(level_of(grid_step(self.distance)), |level| {
            let rounded = |point| on_grid(exact(point), [level; 3]);
            let mut components = geometry.components.iter();
            components
                .all(|component| self.keeps_section(component, exact, rounded, step_of(level)))
        }))
    }

    /// Whether a component keeps its section wherever it is drawn, once it is rounded to `step`.
    fn keeps_section(
        &self,
        component: &Component,
        exact: impl Fn(u32) -> DVec3,
        rounded: impl Fn(u32) -> DVec3,
        step: f64,
    ) -> bool {
        let noise = self.limits.noise;
        let is_kept_at = |&scale: &DVec3| {
            component.keeps_section(
                |point| exact(point) * scale,
                |point| rounded(point) * scale,
                noise,
            )
        };
        step <= (component.safe_step() / self.anisotropy).max(noise)
            || step <= component.coarsest_step()
                && self.proportions.is_some_and(|all| all.iter().all(is_kept_at))
    }
}
