//! Chooses a level of the lattice for each component of one merged copy, and rounds it.

use glam::{DMat3, DVec3};
use meshtwin_core::Deviation;

use super::details::{Component, DetailLimits};
use super::grids::{
    AxisLevels, CoordinateLevels, LatticeLevel, coarsest_that, finer, finest_in_component,
    furthest_move, level_of, on_grid, step_of,
};
use super::prepared::{PreparedShape, after_preparing, detail_limits};
use crate::budget::{grid_step, share};
use crate::index::{IndexVec, PrecisePointId};
use crate::plan::ShapeCopy;
use crate::scene::{Care, Scene};
use crate::settings::Settings;
use crate::transform::{largest_stretch, least_stretch};

/// The level of each seam point. It is `None` for one that cannot move.
pub(super) type SeamLevels = IndexVec<PrecisePointId, Option<LatticeLevel>>;

/// A merged copy's points, on the lattice.
pub(super) struct RoundedCopy {
    /// With what preparing its shape has used.
    pub copy: ShapeCopy,
    /// In units of the lattice.
    pub points: Vec<DVec3>,
    /// For each point, levels that it is on.
    pub levels: Vec<AxisLevels>,
    /// In the units of its static root.
    pub rounding: Deviation,
}

/// A merged copy that is not rounded yet. Lengths are in units of the lattice.
pub(super) struct Draft<'d> {
    prepared: &'d PreparedShape<'d>,
    copy: ShapeCopy,
    unit: f64,
    points: Vec<DVec3>,
    /// Takes the points to the proportions that they have in the world, and makes nothing longer.
    as_drawn: DMat3,
    /// The least length, as drawn, of a unit of the shape as it was prepared.
    per_stored_unit: f64,
    limits: DetailLimits,
    /// For each component.
    levels: Vec<LatticeLevel>,
    /// `None` unless its layers or its flat faces need some finer than their components.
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
    OneLevel,
    /// To a level that needs no checking.
    Safe,
    /// Likewise, even if nothing is spoiled.
    SafeRegardless,
}

#[derive(Clone, Copy)]
struct SeamPoint {
    point: usize,
    precise: PrecisePointId,
    /// Whether it moves to the precise point. If not, it and the seam both stay close to where
    /// they are.
    snaps: bool,
}

/// A corner of a layer or of a seam that does not snap, and the coarsest level that keeps it.
struct FinePoint {
    point: usize,
    level: LatticeLevel,
}

impl<'d> Draft<'d> {
    pub fn new(
        scene: &Scene,
        settings: &Settings,
        prepared: &'d PreparedShape<'d>,
        copy: &ShapeCopy,
        unit: f64,
    ) -> Self {
        let (copy, part) = (after_preparing(copy, prepared.deviation), &scene.parts[copy.part]);
        let (in_root, remaining) = (
            copy.in_root(scene),
            part.budget.in_root(copy.remaining_if_merged(scene, &settings.can)),
        );
        let own = detail_limits(scene, &copy, settings, remaining.angle);
        let per_world_unit = (part.budget.root_to_world.distance * unit).recip();
        let per_mesh_unit = part.budget.mesh_to_world.distance * per_world_unit;
        let root = scene.hierarchy.roots[scene.root_under(copy.part)].world.matrix3;
        let as_drawn = root / largest_stretch(root);
        let mut this = Self {
            prepared,
            copy,
            unit,
            points: prepared.points.iter().map(|&it| in_root.transform_point3(it) / unit).collect(),
            as_drawn,
            per_stored_unit: least_stretch(as_drawn * in_root.matrix3) / unit,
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
        let components = &prepared.details.components;
        let mut distances =
            vec![remaining.distance / unit * share::MERGED_VERTICES; components.len()];
        let fine = match part.care {
            Care::NONE => Vec::new(),
            _ => this.heed_precise_points(scene, &mut distances),
        };
        this.levels = components
            .iter()
            .zip(distances)
            .map(|(it, distance)| this.coarsest_level(it, distance))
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
        let (details, exact) = (&self.prepared.details, |it: u32| self.points[it as usize]);
        let keeps_slopes = |(component, &level): (&Component, &LatticeLevel)| {
            component.keeps_slopes(exact, |it| on_grid(exact(it), [level; 3]), &self.limits)
        };
        if fine.is_empty() && details.components.iter().zip(&self.levels).all(keeps_slopes) {
            return None;
        }
        let mut coordinates = CoordinateLevels::new(&self.points, details, &self.levels);
        fine.iter().for_each(|it| coordinates.limit(it.point, it.level));
        coordinates.keep_slopes(&self.points, details, &self.levels, &self.limits);
        Some(coordinates)
    }

    fn levels_at(&self, point: usize) -> AxisLevels {
        let of_component = [self.levels[self.component_of(point)]; 3];
        self.coordinates.as_ref().map_or(of_component, |it| finer(it.at(point), of_component))
    }

    fn component_of(&self, point: usize) -> usize {
        self.prepared.details.component_of_point[point] as usize
    }

    /// Finds its seams, takes from each component's distance what snapping to those uses, and
    /// returns the points that must be finer than their components.
    fn heed_precise_points(&mut self, scene: &Scene, distances: &mut [f64]) -> Vec<FinePoint> {
        let part = &scene.parts[self.copy.part];
        let world = scene.hierarchy.roots[scene.root_under(self.copy.part)].world;
        let per_world_unit = (part.budget.root_to_world.distance * self.unit).recip();
        let moved = part.budget.mesh_to_world.apply(self.copy.deviation).distance;
        let capped = |cap: f64| (cap - moved).max(0.0) * per_world_unit * share::MERGED_VERTICES;
        let overall = capped(part.care.overall_cap(moved, &scene.precise));
        distances.iter_mut().for_each(|it| *it = it.min(overall));

        let (mut snaps, mut fine) = (vec![0.0_f64; distances.len()], Vec::new());
        let mut harmless_snaps: Vec<Option<f64>> = vec![None; distances.len()];
        let noise = part.budget.rule_noise() * per_world_unit;
        for point in 0..self.points.len() {
            let position = world.transform_point3(self.points[point] * self.unit);
            let Some(precise) = scene.precise.find(position) else { continue };
            let (found, component) = (&scene.precise.points[precise], self.component_of(point));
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
                    distance = distance.min(share::UNSNAPPED_SEAM * noise);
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
        let component = &self.prepared.details.components[component];
        let exact = |point: u32| self.points[point as usize];
        let for_section = self.safe_step(component).max(share::SNAPPED_SEAM * noise);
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
            || component.keeps_section(exact, |it| self.as_drawn * rounded(it), self.limits.noise)
    }

    /// The coarsest level that keeps a component's section, and moves it no further than `distance`.
    fn coarsest_level(&self, component: &Component, distance: f64) -> LatticeLevel {
        let worth_trying =
            (component.coarsest_step() * self.per_stored_unit).max(self.safe_step(component));
        coarsest_that(level_of(grid_step(distance).min(worth_trying)), |level| {
            self.keeps_section(component, level, |it| on_grid(self.points[it as usize], [level; 3]))
        })
    }

    /// Makes each of its seam points at least as fine as its component.
    pub fn narrow(&self, seam_levels: &mut SeamLevels) {
        for seam in &self.seams {
            let own = self.levels_at(seam.point).into_iter();
            seam_levels[seam.precise] =
                seam_levels[seam.precise].map(|it| own.fold(it, LatticeLevel::min));
        }
    }

    /// Refines the components whose precise points, at these levels, spoil a detail. Returns
    /// whether that changed any.
    pub fn refine_if_spoiled(
        &mut self,
        scene: &Scene,
        seam_levels: &SeamLevels,
        refinement: Refinement,
    ) -> bool {
        let of_seams = self.seams.iter().filter_map(|it| seam_levels[it.precise]);
        let sum = Some(of_seams.map(i64::from).sum());
        if self.sound_at == sum && refinement != Refinement::SafeRegardless {
            return false;
        }
        let (rounded, _) = self.on_lattice(scene, seam_levels);
        let mut has_changed = false;
        for &index in &self.precise_components {
            let (component, level) = (&self.prepared.details.components[index], self.levels[index]);
            let (exact, rounded) = (|it| self.points[it as usize], |it| rounded[it as usize]);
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
            |&it: &usize| self.levels_at(it) != [self.levels[self.component_of(it)]; 3];
        let refined = (0..self.points.len()).filter(is_refined);
        let points = self.seams.iter().map(|it| it.point).chain(refined);
        let mut components: Vec<usize> = points.map(|it| self.component_of(it)).collect();
        components.sort_unstable();
        components.dedup();
        components
    }

    /// Each point on the lattice, and levels that it is on.
    fn on_lattice(&self, scene: &Scene, seam_levels: &SeamLevels) -> (Vec<DVec3>, Vec<AxisLevels>) {
        let mut levels: Vec<AxisLevels> =
            (0..self.points.len()).map(|it| self.levels_at(it)).collect();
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
        let mut levels = finest_in_component(&self.prepared.details, |it| levels[it]);

        let budget = &scene.parts[self.copy.part].budget;
        let to_root = scene.hierarchy.roots[scene.root_under(self.copy.part)].world.inverse();
        let noise = share::MATCHED_CAP * budget.rule_noise() / budget.root_to_world.distance;
        let pinned = [level_of(grid_step(noise) / self.unit); 3];
        for &SeamPoint { point, precise, .. } in self.seams.iter().filter(|it| it.snaps) {
            let agreed = seam_levels[precise].map_or(finer(pinned, levels[point]), |it| [it; 3]);
            let position = to_root.transform_point3(scene.precise.points[precise].position);
            points[point] = on_grid(position / self.unit, agreed);
            levels[point] = finer(levels[point], agreed);
        }
        (points, levels)
    }

    pub fn rounded(self, scene: &Scene, seam_levels: &SeamLevels) -> RoundedCopy {
        let (points, levels) = self.on_lattice(scene, seam_levels);
        let mut rounding = Deviation::default();
        rounding.distance = furthest_move(&self.points, &points) * self.unit;
        rounding.angle = if self.prepared.has_flat_faces { self.limits.tilt as f32 } else { 0.0 };
        RoundedCopy { copy: self.copy, points, levels, rounding }
    }
}
