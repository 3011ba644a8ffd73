//! Grids whose steps are powers of two, so that each coarser one is part of every finer one.
//!
//! A component is rounded to one grid, but for the few coordinates that a layer or a narrow flat
//! face needs finer. Refining only those costs far fewer bits than refining all.

use glam::DVec3;
use meshtwin_core::geometry::thickness::doubled_area;
use meshtwin_core::geometry::{exponent, power_of_two};
use rustc_hash::FxHashMap;

use super::geometry::{DetailLimits, Geometry, keeps_slope};

/// A grid is halved at most this many times, by when its step is below any noise.
pub const MOST_HALVINGS: LatticeLevel = 16;
/// Coordinates count as equal if they agree on a grid this many levels finer than their own.
const LEVELS_TO_AGREE: LatticeLevel = 6;

/// The exponent of a grid's step.
pub type LatticeLevel = i16;

/// A level for each axis.
pub type AxisLevels = [LatticeLevel; 3];

/// The level of the widest step that is no wider than `step`.
pub fn level_of(step: f64) -> LatticeLevel {
    exponent(step) as LatticeLevel
}

pub fn step_of(level: LatticeLevel) -> f64 {
    power_of_two(level.into())
}

pub fn steps_of([x, y, z]: AxisLevels) -> DVec3 {
    DVec3::new(step_of(x), step_of(y), step_of(z))
}

pub fn finer(a: AxisLevels, b: AxisLevels) -> AxisLevels {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].min(b[2])]
}

pub fn on_grid(point: DVec3, levels: AxisLevels) -> DVec3 {
    let steps = steps_of(levels);
    (point / steps + 0.5).floor() * steps
}

/// The step of the widest cubic grid on which rounding moves no point by more than `distance`.
pub fn grid_step(distance: f64) -> f64 {
    distance * 2.0 / 3_f64.sqrt()
}

/// The first level from `coarsest` down that `suits`, or else one that is below any noise.
pub fn coarsest_that(coarsest: LatticeLevel, suits: impl Fn(LatticeLevel) -> bool) -> LatticeLevel {
    let finest = coarsest - MOST_HALVINGS;
    (finest..=coarsest).rev().find(|&level| suits(level)).unwrap_or(finest)
}

/// Gives each point the finest levels in its component, since neighbouring points compress best on
/// one grid.
pub fn finest_in_component(
    geometry: &Geometry,
    level_at: impl Fn(usize) -> AxisLevels,
) -> Vec<AxisLevels> {
    let mut finest = vec![[LatticeLevel::MAX; 3]; geometry.components.len()];
    for (point, &component) in geometry.component_of_point.iter().enumerate() {
        finest[component as usize] = finer(finest[component as usize], level_at(point));
    }
    geometry.component_of_point.iter().map(|&component| finest[component as usize]).collect()
}

/// A level for each coordinate of each point. Points of a component that agree in a coordinate
/// share its level, so that they still agree once rounded, and their difference costs nothing.
pub struct CoordinateLevels {
    /// For each point and axis, an index into `levels`.
    of_point: Vec<[u32; 3]>,
    levels: Vec<LatticeLevel>,
}

impl CoordinateLevels {
    /// Starts each coordinate at the level of its component.
    pub fn new(points: &[DVec3], geometry: &Geometry, of_component: &[LatticeLevel]) -> Self {
        let (mut numbers, mut levels) = (FxHashMap::default(), Vec::new());
        let of_point =
            points.iter().zip(&geometry.component_of_point).map(|(&point, &component)| {
                let level = of_component[component as usize];
                let value = on_grid(point, [level - LEVELS_TO_AGREE; 3]);
                [0, 1, 2].map(|axis| {
                    *numbers.entry((component, axis, value[axis].to_bits())).or_insert_with(|| {
                        levels.push(level);
                        levels.len() as u32 - 1
                    })
                })
            });
        Self { of_point: of_point.collect(), levels }
    }

    pub fn at(&self, point: usize) -> AxisLevels {
        self.of_point[point].map(|index| self.levels[index as usize])
    }

    /// Makes a point at least this fine.
    pub fn limit(&mut self, point: usize, level: LatticeLevel) {
        for coordinate in self.of_point[point] {
            self.levels[coordinate as usize] = self.levels[coordinate as usize].min(level);
        }
    }

    /// Refines coordinates until no flat face tilts too far.
    pub fn keep_slopes(
        &mut self,
        points: &[DVec3],
        geometry: &Geometry,
        of_component: &[LatticeLevel],
        limits: &DetailLimits,
    ) {
        for (component, level) in geometry.components.iter().zip(of_component) {
            // Refining a coordinate moves it, which may spoil a face that has been seen already.
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for corners in
                    component.flat.iter().map(|triangle| triangle.map(|point| point as usize))
                {
                    while let Some(worst) =
                        self.worst_coordinate(corners, points, level - MOST_HALVINGS, limits)
                    {
                        self.levels[worst] -= 1;
                        has_changed = true;
                    }
                }
            }
        }
    }

    /// If a face tilts too far, the coordinate above the `finest` level that lifts it most.
    fn worst_coordinate(
        &self,
        corners: [usize; 3],
        points: &[DVec3],
        finest: LatticeLevel,
        limits: &DetailLimits,
    ) -> Option<usize> {
        let exact = corners.map(|point| points[point]);
        let rounded = corners.map(|point| on_grid(points[point], self.at(point)));
        if keeps_slope(exact, rounded, limits) {
            return None;
        }
        // A narrow face also turns over when its corners only move within its plane.
        let weights = doubled_area(exact).normalize_or_zero().abs() + limits.tilt;
        let harms = (0..3).flat_map(|k| {
            let harm = (rounded[k] - exact[k]).abs() * weights;
            self.of_point[corners[k]].map(|index| index as usize).into_iter().zip(harm.to_array())
        });
        let refinable = harms.filter(|&(coordinate, _)| self.levels[coordinate] > finest);
        refinable.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(coordinate, _)| coordinate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_ramp_refines_its_heights_and_leaves_the_wide_faces_coarse() {
        let profile = [(0.0, 0.0), (40.3, 0.3), (44.4, 0.7), (90.2, 0.7)];
        let across = |&(x, z): &(f64, f64)| [DVec3::new(x, 0.0, z), DVec3::new(x, 50.4, z)];
        let points: Vec<DVec3> = profile.iter().flat_map(across).collect();
        let triangles: Vec<[u32; 3]> = [0, 2, 4]
            .iter()
            .flat_map(|&first| [[first, first + 2, first + 1], [first + 1, first + 2, first + 3]])
            .collect();
        let geometry = Geometry::new(points.clone(), &triangles, &triangles, 0.0);
        let limits = DetailLimits { noise: 0.0, tilt: 0.03, sliver_width: 2.0 };

        let mut levels = CoordinateLevels::new(&points, &geometry, &[0, 0]);
        levels.keep_slopes(&points, &geometry, &[0, 0], &limits);
        let rounded = |point: u32| on_grid(points[point as usize], levels.at(point as usize));
        assert!(geometry.components[1].keeps_slopes(
            |point| points[point as usize],
            rounded,
            &limits
        ));
        assert!(levels.at(4)[2] < 0 && (0..8).all(|point| levels.at(point)[1] == 0));
        assert_eq!((levels.at(0), rounded(4).z), ([0; 3], rounded(7).z));
    }
}
