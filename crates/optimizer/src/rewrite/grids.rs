//! Grids whose steps are powers of two, so that each coarser one is part of every finer one.
//!
//! A component is rounded to one grid, but for the few coordinates that a layer or a narrow flat
//! face needs finer. Refining only those costs far fewer bits than refining all.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::details::{DetailLimits, Details, keeps_slope};
use crate::thickness::doubled_area;
use crate::transform::{exponent, power_of_two};

/// A grid is halved at most this many times, by when its step is below any noise.
pub(super) const MOST_HALVINGS: LatticeLevel = 16;
/// Coordinates count as equal if they agree on a grid this many levels finer than their own.
const LEVELS_TO_AGREE: LatticeLevel = 6;

/// The exponent of a grid's step.
pub(super) type LatticeLevel = i16;

/// A level for each axis.
pub(super) type AxisLevels = [LatticeLevel; 3];

/// That of the widest step which is no wider than this.
pub(super) fn level_of(step: f64) -> LatticeLevel {
    exponent(step) as LatticeLevel
}

pub(super) fn step_of(level: LatticeLevel) -> f64 {
    power_of_two(level.into())
}

pub(super) fn steps_of([x, y, z]: AxisLevels) -> DVec3 {
    DVec3::new(step_of(x), step_of(y), step_of(z))
}

pub(super) fn finer(a: AxisLevels, b: AxisLevels) -> AxisLevels {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].min(b[2])]
}

pub(super) fn on_grid(point: DVec3, levels: AxisLevels) -> DVec3 {
    let steps = steps_of(levels);
    (point / steps + 0.5).floor() * steps
}

pub(super) fn furthest_move(exact: &[DVec3], rounded: &[DVec3]) -> f64 {
    exact
        .iter()
        .zip(rounded)
        .map(|(from, to)| from.distance_squared(*to))
        .fold(0.0, f64::max)
        .sqrt()
}

/// The first level from `coarsest` down that `suits`, or else one that is below any noise.
pub(super) fn coarsest_that(
    coarsest: LatticeLevel,
    suits: impl Fn(LatticeLevel) -> bool,
) -> LatticeLevel {
    let finest = coarsest - MOST_HALVINGS;
    (finest..=coarsest).rev().find(|&level| suits(level)).unwrap_or(finest)
}

/// For each point, the finest levels of its component. Neighbouring points compress best at one.
pub(super) fn finest_in_component(
    details: &Details,
    level_at: impl Fn(usize) -> AxisLevels,
) -> Vec<AxisLevels> {
    let mut finest = vec![[LatticeLevel::MAX; 3]; details.components.len()];
    for (point, &component) in details.component_of_point.iter().enumerate() {
        finest[component as usize] = finer(finest[component as usize], level_at(point));
    }
    details.component_of_point.iter().map(|&it| finest[it as usize]).collect()
}

/// A level for each coordinate of each point. Points of a component that agree in a coordinate
/// share its level, so that they still agree once rounded, and their difference costs nothing.
pub(super) struct CoordinateLevels {
    /// For each point and axis, an index into `levels`.
    of_point: Vec<[u32; 3]>,
    levels: Vec<LatticeLevel>,
}

impl CoordinateLevels {
    /// Each coordinate starts at the level of its component.
    pub fn new(points: &[DVec3], details: &Details, of_component: &[LatticeLevel]) -> Self {
        let (mut numbers, mut levels) = (FxHashMap::default(), Vec::new());
        let of_point =
            points.iter().zip(&details.component_of_point).map(|(&point, &component)| {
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
        self.of_point[point].map(|it| self.levels[it as usize])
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
        details: &Details,
        of_component: &[LatticeLevel],
        limits: &DetailLimits,
    ) {
        for (component, level) in details.components.iter().zip(of_component) {
            // Refining a coordinate moves it, which may spoil a face that has been seen already.
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for corners in component.flat.iter().map(|it| it.map(|point| point as usize)) {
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
        let exact = corners.map(|it| points[it]);
        let rounded = corners.map(|it| on_grid(points[it], self.at(it)));
        if keeps_slope(exact, rounded, limits) {
            return None;
        }
        // A narrow face also turns over when its corners only move within its plane.
        let weights = doubled_area(exact).normalize_or_zero().abs() + limits.tilt;
        let harms = (0..3).flat_map(|k| {
            let harm = (rounded[k] - exact[k]).abs() * weights;
            self.of_point[corners[k]].map(|it| it as usize).into_iter().zip(harm.to_array())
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
            .flat_map(|&it| [[it, it + 2, it + 1], [it + 1, it + 2, it + 3]])
            .collect();
        let details = Details::new(&points, &triangles, &triangles, 0.0);
        let limits = DetailLimits { noise: 0.0, tilt: 0.03, sliver_width: 2.0 };

        let mut levels = CoordinateLevels::new(&points, &details, &[0, 0]);
        levels.keep_slopes(&points, &details, &[0, 0], &limits);
        let rounded = |it: u32| on_grid(points[it as usize], levels.at(it as usize));
        assert!(details.components[1].keeps_slopes(|it| points[it as usize], rounded, &limits));
        assert!(levels.at(4)[2] < 0 && (0..8).all(|it| levels.at(it)[1] == 0));
        assert_eq!((levels.at(0), rounded(4).z), ([0; 3], rounded(7).z));
    }
}
