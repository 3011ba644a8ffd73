//! Chooses a level of the lattice for each component of one merged copy, and rounds it.

use glam::{DAffine3, DMat3, DVec3};
use meshtwin_core::geometry::{largest_stretch, least_stretch};

use super::geometry::{Component, DetailLimits, Geometry};
use super::grids::{
    AxisLevels, CoordinateLevels, LatticeLevel, coarsest_that, finer, finest_in_component,
    grid_step, level_of, on_grid, step_of,
};
use super::precise::PrecisePoints;
use super::rounded::{Rounded, Steps};

/// The share of its distance that a vertex may use. The rest covers the rounding of this arithmetic.
const MERGED_VERTICES: f64 = 0.999;
/// The share of the noise by which a point of a thin component may snap to its seam.
const SNAPPED_SEAM: f64 = 0.5;
/// The share of the noise by which a seam's point may be rounded if it does not snap.
const UNSNAPPED_SEAM: f64 = 0.2;
/// The share of the noise by which a seam's point may be rounded if the seam cannot move.
const PINNED_SEAM: f64 = 0.5;

/// The level of each precise point that is on a seam. It is `None` for one that cannot move.
pub(super) type SeamLevels = Vec<Option<LatticeLevel>>;

/// Where a copy is merged, and what it allows.
pub struct MergedBudget<'b> {
    /// The transform from the copy's geometry to the frame of its lattice.
    pub to_lattice: DAffine3,
    /// The transform from the frame of the lattice to the world.
    pub to_world: &'b DAffine3,
    /// The most that `to_world` lengthens anything.
    pub world_scale: f64,
    /// The lattice's unit, in its frame.
    pub unit: f64,
    /// How far a point may move, in the frame of the lattice.
    pub distance: f64,
    /// The limits for the copy's thin components and flat faces, in units of `limits_scale`.
    pub limits: DetailLimits,
    /// The length in the world of the unit in which `limits` are given.
    pub limits_scale: f64,
    /// The distance, in world units, that is put down to the exporter's rounding at seams.
    pub noise: f64,
    /// The needs of the copy's seams and layers, or `None` if it has no precise points.
    pub precise: Option<PreciseNeeds>,
}

/// The limits on a copy that has seams or layers. Both distances are in world units.
#[derive(Clone, Copy)]
pub struct PreciseNeeds {
    /// How far the copy has been moved before rounding.
    pub moved: f64,
    /// How far any of its points may move in all. It is infinite if only the precise ones are capped.
    pub overall_cap: f64,
}

/// A merged copy whose levels are being chosen. Lengths are in units of the lattice.
pub(super) struct LatticeCopy<'g> {
    geometry: &'g Geometry,
    to_world: &'g DAffine3,
    unit: f64,
    /// The level for the points of seams that cannot move.
    pinned_level: LatticeLevel,
    points: Vec<DVec3>,
    /// Takes the points to the proportions that they have in the world, and makes nothing longer.
    as_drawn: DMat3,
    /// The least length, as drawn, of one unit of the geometry.
    per_stored_unit: f64,
    limits: DetailLimits,
    /// The level of each component.
    levels: Vec<LatticeLevel>,
    /// The levels of single coordinates, if layers or flat faces need some finer than their components.
    coordinates: Option<CoordinateLevels>,
    seams: Vec<SeamPoint>,
    /// The components that had a seam or a finer coordinate at first. They must be checked again
    /// after each refinement, even one that leaves them a single level.
    precise_components: Vec<usize>,
    /// The sum of its seams' levels when it was last found unspoiled. Levels only fall, so the same
    /// sum means the same levels.
    sound_at: Option<i64>,
}

/// How much finer a component becomes if its precise points have spoiled a detail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refinement {
    /// A spoiled component halves its step.
    OneLevel,
    /// A spoiled component takes a level that needs no checking.
    Safe,
    /// Every component with a precise point takes such a level, even if nothing is spoiled.
    SafeRegardless,
}

#[derive(Clone, Copy)]
struct SeamPoint {
    point: usize,
    /// The index of its precise point.
    precise: usize,
    /// Whether it moves to the precise point. If not, it and the seam both stay close to where
    /// they are.
    snaps: bool,
}

/// A corner of a layer or of a seam that does not snap, and the coarsest level that keeps it.
struct FinePoint {
    point: usize,
    level: LatticeLevel,
}

impl<'g> LatticeCopy<'g> {
    pub fn new(geometry: &'g Geometry, budget: &MergedBudget<'g>, precise: &PrecisePoints) -> Self {
        let MergedBudget { to_lattice, to_world, world_scale, unit, limits: own, .. } = *budget;
        let per_mesh_unit = budget.limits_scale * (world_scale * unit).recip();
        let as_drawn = to_world.matrix3 / largest_stretch(to_world.matrix3);
        let mut this = Self {
            geometry,
            to_world,
            unit,
            pinned_level: level_of(grid_step(PINNED_SEAM * budget.noise / world_scale) / unit),
            points: geometry
                .points
                .iter()
                .map(|&point| to_lattice.transform_point3(point) / unit)
                .collect(),
            as_drawn,
            per_stored_unit: least_stretch(as_drawn * to_lattice.matrix3) / unit,
            limits: DetailLimits {
                noise: own.noise * per_mesh_unit,
                sliver_width: own.sliver_width * per_mesh_unit,
                ..own
            },
            levels: Vec::new(),
            coordinates: None,
            seams: Vec::new(),
            precise_components: Vec::new(),
            sound_at: None,
        };
        let components = &geometry.components;
        let mut distances = vec![budget.distance / unit * MERGED_VERTICES; components.len()];
        let heed = |needs| this.heed_precise_points(budget, needs, precise, &mut distances);
        let fine = budget.precise.map(heed).unwrap_or_default();
        this.levels = components
            .iter()
            .zip(distances)
            .map(|(component, distance)| this.coarsest_level(component, distance))
            .collect();
        this.coordinates = this.refined_coordinates(&fine);
        if this.has_precise_points() {
            this.precise_components = this.components_with_precise_points();
        }
        this
    }

    pub fn has_precise_points(&self) -> bool {
        !self.seams.is_empty() || self.coordinates.is_some()
    }

    fn refined_coordinates(&self, fine: &[FinePoint]) -> Option<CoordinateLevels> {
        let (geometry, exact) = (self.geometry, |point: u32| self.points[point as usize]);
        let keeps_slopes = |(component, &level): (&Component, &LatticeLevel)| {
            component.keeps_slopes(exact, |point| on_grid(exact(point), [level; 3]), &self.limits)
        };
        if fine.is_empty() && geometry.components.iter().zip(&self.levels).all(keeps_slopes) {
            return None;
        }
        let mut coordinates = CoordinateLevels::new(&self.points, geometry, &self.levels);
        fine.iter().for_each(|fine| coordinates.limit(fine.point, fine.level));
        coordinates.keep_slopes(&self.points, geometry, &self.levels, &self.limits);
        Some(coordinates)
    }

    fn levels_at(&self, point: usize) -> AxisLevels {
        let of_component = [self.levels[self.component_of(point)]; 3];
        self.coordinates
            .as_ref()
            .map_or(of_component, |coordinates| finer(coordinates.at(point), of_component))
    }

    fn component_of(&self, point: usize) -> usize {
        self.geometry.component_of_point[point] as usize
    }

    /// Finds the copy's seams, takes from each component's distance what snapping to them uses, and
    /// returns the points that must be finer than their components.
    fn heed_precise_points(
        &mut self,
        budget: &MergedBudget,
        needs: PreciseNeeds,
        all: &PrecisePoints,
        distances: &mut [f64],
    ) -> Vec<FinePoint> {
        let (per_world_unit, moved) = ((budget.world_scale * self.unit).recip(), needs.moved);
        let capped = |cap: f64| (cap - moved).max(0.0) * per_world_unit * MERGED_VERTICES;
        let overall = capped(needs.overall_cap);
        distances.iter_mut().for_each(|distance| *distance = distance.min(overall));

        let (mut snaps, mut fine) = (vec![0.0_f64; distances.len()], Vec::new());
        let mut harmless_snaps: Vec<Option<f64>> = vec![None; distances.len()];
        let noise = budget.noise * per_world_unit;
        for point in 0..self.points.len() {
            let position = self.to_world.transform_point3(self.points[point] * self.unit);
            let Some(precise) = all.find(position) else { continue };
            let (found, component) = (&all.points[precise], self.component_of(point));
            let mut distance = distances[component].min(capped(found.cap));
            let mut is_finer = capped(found.cap) < distances[component];
            if found.is_seam() {
                // The precise point may be that of a far noisier part, and out of this one's reach.
                let snap = found.position.distance(position) * per_world_unit;
                let harmless = harmless_snaps[component]
                    .get_or_insert_with(|| self.harmless_snap(component, noise));
                let may_snap = snap <= harmless.min(distance / 2.0);
                self.seams.push(SeamPoint { point, precise, snaps: may_snap });
                if may_snap {
                    snaps[component] = snaps[component].max(snap);
                    distance -= snap;
                } else {
                    distance = distance.min(UNSNAPPED_SEAM * noise);
                    is_finer = true;
                }
            }
            if is_finer {
                fine.push(FinePoint { point, level: level_of(grid_step(distance)) });
            }
        }
        distances
            .iter_mut()
            .zip(snaps)
            .for_each(|(distance, snap)| *distance = (*distance - snap).max(0.0));
        fine
    }

    /// How far a component's points may snap to seams. No refinement could mend what that spoils.
    fn harmless_snap(&self, component: usize, noise: f64) -> f64 {
        let component = &self.geometry.components[component];
        let exact = |point: u32| self.points[point as usize];
        let for_section = self.safe_step(component).max(SNAPPED_SEAM * noise);
        for_section.min(component.safe_step_for_slopes(exact, &self.limits))
    }

    /// A step that surely keeps a component's section.
    fn safe_step(&self, component: &Component) -> f64 {
        (component.safe_step() * self.per_stored_unit).max(self.limits.noise)
    }

    fn keeps_section(
        &self,
        component: &Component,
        level: LatticeLevel,
        rounded: impl Fn(u32) -> DVec3,
    ) -> bool {
        let exact = |point: u32| self.as_drawn * self.points[point as usize];
        step_of(level) <= self.safe_step(component)
            || component.keeps_section(
                exact,
                |point| self.as_drawn * rounded(point),
                self.limits.noise,
            )
    }

    /// The coarsest level that keeps a component's section, and moves it no further than `distance`.
    fn coarsest_level(&self, component: &Component, distance: f64) -> LatticeLevel {
        let worth_trying =
            (component.coarsest_step() * self.per_stored_unit).max(self.safe_step(component));
        coarsest_that(level_of(grid_step(distance).min(worth_trying)), |level| {
            self.keeps_section(component, level, |point| {
                on_grid(self.points[point as usize], [level; 3])
            })
        })
    }

    /// Refines `seam_levels` until each seam point of this copy is at least as fine as its
    /// component.
    pub fn narrow(&self, seam_levels: &mut SeamLevels) {
        for seam in &self.seams {
            let own = self.levels_at(seam.point).into_iter();
            seam_levels[seam.precise] =
                seam_levels[seam.precise].map(|agreed| own.fold(agreed, LatticeLevel::min));
        }
    }

    /// Refines the components whose precise points, at these levels, spoil a detail. Returns
    /// whether that changed any.
    pub fn refine_if_spoiled(
        &mut self,
        all: &PrecisePoints,
        seam_levels: &SeamLevels,
        refinement: Refinement,
    ) -> bool {
        let of_seams = self.seams.iter().filter_map(|seam| seam_levels[seam.precise]);
        let sum = Some(of_seams.map(i64::from).sum());
        if self.sound_at == sum && refinement != Refinement::SafeRegardless {
            return false;
        }
        let (rounded, _) = self.on_lattice(all, seam_levels);
        let mut has_changed = false;
        for &index in &self.precise_components {
            let (component, level) = (&self.geometry.components[index], self.levels[index]);
            let (exact, rounded) =
                (|point| self.points[point as usize], |point| rounded[point as usize]);
            if refinement != Refinement::SafeRegardless
                && self.keeps_section(component, level, rounded)
                && component.keeps_slopes(exact, rounded, &self.limits)
            {
                continue;
            }
            let for_slopes = component.safe_step_for_slopes(exact, &self.limits);
            let safe = level_of(self.safe_step(component).min(for_slopes));
            if safe < level {
                self.levels[index] =
                    if refinement == Refinement::OneLevel { level - 1 } else { safe };
                has_changed = true;
            }
        }
        self.sound_at = sum.filter(|_| !has_changed);
        has_changed
    }

    fn components_with_precise_points(&self) -> Vec<usize> {
        let is_refined =
            |&point: &usize| self.levels_at(point) != [self.levels[self.component_of(point)]; 3];
        let refined = (0..self.points.len()).filter(is_refined);
        let points = self.seams.iter().map(|seam| seam.point).chain(refined);
        let mut components: Vec<usize> = points.map(|point| self.component_of(point)).collect();
        components.sort_unstable();
        components.dedup();
        components
    }

    /// Rounds each point to the lattice, and also returns the levels of the grids that it then lies
    /// on.
    fn on_lattice(
        &self,
        all: &PrecisePoints,
        seam_levels: &SeamLevels,
    ) -> (Vec<DVec3>, Vec<AxisLevels>) {
        let mut levels: Vec<AxisLevels> =
            (0..self.points.len()).map(|point| self.levels_at(point)).collect();
        let mut points: Vec<DVec3> = self
            .points
            .iter()
            .zip(&levels)
            .map(|(&point, &levels)| on_grid(point, levels))
            .collect();
        if !self.has_precise_points() {
            return (points, levels);
        }
        for seam in &self.seams {
            let own = &mut levels[seam.point];
            *own = seam_levels[seam.precise].map_or(*own, |level| finer(*own, [level; 3]));
        }
        let mut levels = finest_in_component(self.geometry, |point| levels[point]);

        let (to_root, pinned) = (self.to_world.inverse(), [self.pinned_level; 3]);
        for &SeamPoint { point, precise, .. } in self.seams.iter().filter(|seam| seam.snaps) {
            let agreed =
                seam_levels[precise].map_or(finer(pinned, levels[point]), |level| [level; 3]);
            let position = to_root.transform_point3(all.points[precise].position);
            points[point] = on_grid(position / self.unit, agreed);
            levels[point] = finer(levels[point], agreed);
        }
        (points, levels)
    }

    pub fn rounded(self, all: &PrecisePoints, seam_levels: &SeamLevels) -> Rounded {
        let (points, levels) = self.on_lattice(all, seam_levels);
        Rounded::measured(&self.points, points, Steps::Levels(levels))
    }
}
