//! Chooses a level of the lattice for each component of one merged copy, and rounds it.

use glam::DVec3;
use meshtwin_core::Deviation;

use super::details::{Component, DetailLimits};
use super::prepared::{PreparedShape, after_preparing, detail_limits};
use crate::budget::{grid_step, share};
use crate::index::{IndexVec, PrecisePointId};
use crate::plan::ShapeCopy;
use crate::scene::{Care, Scene};
use crate::settings::Settings;
use crate::transform::{column_lengths, exponent, largest_stretch, power_of_two};

/// A component is refined at most this many times, by when its step is below any noise.
const MOST_REFINEMENTS: i32 = 16;

/// The exponent of a step of the lattice.
pub(super) type LatticeLevel = i32;

/// The level of each seam point. It is `None` for one that cannot move.
pub(super) type SeamLevels = IndexVec<PrecisePointId, Option<LatticeLevel>>;

/// A merged copy's points, on the lattice.
pub(super) struct RoundedCopy {
    /// With what preparing its shape has used.
    pub copy: ShapeCopy,
    /// In units of the lattice.
    pub points: Vec<DVec3>,
    /// For each point, a level that it is on.
    pub levels: Vec<LatticeLevel>,
    /// In the units of its static root.
    pub rounding: Deviation,
}

/// A merged copy that is not rounded yet. Lengths are in units of the lattice.
pub(super) struct Draft<'d> {
    prepared: &'d PreparedShape<'d>,
    copy: ShapeCopy,
    unit: f64,
    /// A point that is rounded on its own, and that the others are rounded relative to. Copies that
    /// differ only in that then repeat byte for byte, which a server's compression all but removes.
    anchor: DVec3,
    /// Relative to the anchor.
    points: Vec<DVec3>,
    /// The least length here of a unit of the shape as it was prepared.
    per_stored_unit: f64,
    limits: DetailLimits,
    /// For each component.
    levels: Vec<LatticeLevel>,
    /// For each point, the coarsest level that its layer allows. Empty if none has a layer.
    layer_levels: Vec<LatticeLevel>,
    seams: Vec<SeamPoint>,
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
}

fn on_lattice(point: DVec3, level: LatticeLevel) -> DVec3 {
    let step = power_of_two(level);
    (point / step + 0.5).floor() * step
}

impl<'d> Draft<'d> {
    /// `repeats` says whether another copy differs from it only by a translation.
    pub fn new(
        scene: &Scene,
        settings: &Settings,
        prepared: &'d PreparedShape<'d>,
        copy: &ShapeCopy,
        unit: f64,
        repeats: bool,
    ) -> Self {
        let (copy, part) = (after_preparing(copy, prepared.deviation), &scene.parts[copy.part]);
        let (in_root, remaining) = (
            copy.in_root(scene),
            part.budget.in_root(copy.remaining_if_merged(scene, &settings.can)),
        );
        let own = detail_limits(scene, &copy, settings, remaining.angle);
        let per_mesh_unit = largest_stretch(scene.hierarchy.to_root(part.node).matrix3) / unit;
        let mut this = Self {
            prepared,
            copy,
            unit,
            anchor: DVec3::ZERO,
            points: prepared.points.iter().map(|&it| in_root.transform_point3(it) / unit).collect(),
            per_stored_unit: column_lengths(in_root.matrix3).min_element() / unit,
            limits: DetailLimits {
                noise: own.noise * per_mesh_unit,
                sliver_width: own.sliver_width * per_mesh_unit,
                ..own
            },
            levels: Vec::new(),
            layer_levels: Vec::new(),
            seams: Vec::new(),
            sound_at: None,
        };
        let components = &prepared.details.components;
        let mut distances =
            vec![remaining.distance / unit * share::MERGED_VERTICES; components.len()];
        if part.care != Care::NONE {
            this.heed_precise_points(scene, &mut distances);
        }
        if repeats && this.seams.is_empty() {
            for (point, level) in std::mem::take(&mut this.layer_levels).into_iter().enumerate() {
                let distance = &mut distances[this.component_of(point)];
                if level != LatticeLevel::MAX {
                    *distance = distance.min(power_of_two(level) / grid_step(1.0));
                }
            }
            this.anchor = in_root.translation / unit;
            this.points.iter_mut().for_each(|point| *point -= this.anchor);
            // The anchor and the points are both rounded.
            distances.iter_mut().for_each(|distance| *distance /= 2.0);
        }
        this.levels = components
            .iter()
            .zip(distances)
            .map(|(it, distance)| this.coarsest_level(it, distance))
            .collect();
        this
    }

    pub fn has_precise_points(&self) -> bool {
        !self.seams.is_empty() || !self.layer_levels.is_empty()
    }

    fn level_of(&self, point: usize) -> LatticeLevel {
        let of_layer = self.layer_levels.get(point).copied().unwrap_or(LatticeLevel::MAX);
        self.levels[self.component_of(point)].min(of_layer)
    }

    fn component_of(&self, point: usize) -> usize {
        self.prepared.details.component_of_point[point] as usize
    }

    /// Finds its seams and its layers, and takes from each component's distance what snapping to
    /// the seams uses.
    fn heed_precise_points(&mut self, scene: &Scene, distances: &mut [f64]) {
        let part = &scene.parts[self.copy.part];
        let world = scene.hierarchy.roots[scene.root_under(self.copy.part)].world;
        let per_world_unit = (part.budget.root_to_world.distance * self.unit).recip();
        let moved = part.budget.mesh_to_world.apply(self.copy.deviation).distance;
        let capped = |cap: f64| (cap - moved).max(0.0) * per_world_unit * share::MERGED_VERTICES;
        let overall = capped(part.care.overall_cap(moved, &scene.precise));
        distances.iter_mut().for_each(|it| *it = it.min(overall));

        let mut snaps = vec![0.0_f64; distances.len()];
        for point in 0..self.points.len() {
            let position = world.transform_point3(self.points[point] * self.unit);
            let Some(precise) = scene.precise.find(position) else { continue };
            let (found, component) = (&scene.precise.points[precise], self.component_of(point));
            let mut distance = distances[component].min(capped(found.cap));
            // A tiny part cannot go all the way to the seam. Its own step is then below the noise.
            let snap = found.position.distance(position) * per_world_unit;
            if found.is_seam() && snap <= distance / 2.0 {
                snaps[component] = snaps[component].max(snap);
                self.seams.push(SeamPoint { point, precise });
                distance -= snap;
            }
            if capped(found.cap) < distances[component] {
                self.layer_levels.resize(self.points.len(), LatticeLevel::MAX);
                self.layer_levels[point] = exponent(grid_step(distance));
            }
        }
        distances
            .iter_mut()
            .zip(snaps)
            .for_each(|(distance, snap)| *distance = (*distance - snap).max(0.0));
    }

    /// A step that surely keeps a component's section.
    fn safe_step(&self, component: &Component) -> f64 {
        (component.safe_step() * self.per_stored_unit).max(self.limits.noise)
    }

    fn keeps_details(
        &self,
        component: &Component,
        level: LatticeLevel,
        rounded: impl Fn(u32) -> DVec3,
    ) -> bool {
        let exact = |point: u32| self.points[point as usize];
        (power_of_two(level) <= self.safe_step(component)
            || component.keeps_section(exact, &rounded, self.limits.noise))
            && component.keeps_slopes(exact, &rounded, &self.limits)
    }

    /// The coarsest level that keeps a component's details, and moves it no further than `distance`.
    fn coarsest_level(&self, component: &Component, distance: f64) -> LatticeLevel {
        let worth_trying =
            (component.coarsest_step() * self.per_stored_unit).max(self.safe_step(component));
        let coarsest = exponent(grid_step(distance).min(worth_trying));
        let keeps = |&level: &LatticeLevel| {
            self.keeps_details(component, level, |it| on_lattice(self.points[it as usize], level))
        };
        let finest = coarsest - MOST_REFINEMENTS;
        (finest..=coarsest).rev().find(keeps).unwrap_or(finest)
    }

    /// Makes each of its seam points at least as fine as its component.
    pub fn narrow(&self, seam_levels: &mut SeamLevels) {
        for seam in &self.seams {
            let own = self.level_of(seam.point);
            seam_levels[seam.precise] = seam_levels[seam.precise].map(|it| it.min(own));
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
        for index in self.components_with_precise_points() {
            let (component, level) = (&self.prepared.details.components[index], self.levels[index]);
            if refinement != Refinement::SafeRegardless
                && self.keeps_details(component, level, |it| rounded[it as usize])
            {
                continue;
            }
            let for_slopes =
                component.safe_step_for_slopes(|it| self.points[it as usize], &self.limits);
            let safe = exponent(self.safe_step(component).min(for_slopes));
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
        let of_layers =
            (0..self.layer_levels.len()).filter(|&it| self.layer_levels[it] != LatticeLevel::MAX);
        let points = self.seams.iter().map(|it| it.point).chain(of_layers);
        let mut components: Vec<usize> = points.map(|it| self.component_of(it)).collect();
        components.sort_unstable();
        components.dedup();
        components
    }

    /// Each point on the lattice, and a level that it is on.
    fn on_lattice(
        &self,
        scene: &Scene,
        seam_levels: &SeamLevels,
    ) -> (Vec<DVec3>, Vec<LatticeLevel>) {
        let place = |(index, &point): (usize, &DVec3)| {
            let level = self.level_of(index);
            on_lattice(point, level) + on_lattice(self.anchor, level)
        };
        let mut points: Vec<DVec3> = self.points.iter().enumerate().map(place).collect();
        // Neighbouring points compress best at one level, so a component is stored at its finest.
        let mut stored = self.levels.clone();
        for (point, &level) in self.layer_levels.iter().enumerate() {
            let own = &mut stored[self.component_of(point)];
            *own = level.min(*own);
        }
        for seam in &self.seams {
            let own = &mut stored[self.component_of(seam.point)];
            *own = seam_levels[seam.precise].map_or(*own, |level| level.min(*own));
        }
        let mut levels: Vec<LatticeLevel> =
            (0..points.len()).map(|it| stored[self.component_of(it)]).collect();
        if !self.seams.is_empty() {
            let budget = &scene.parts[self.copy.part].budget;
            let to_root = scene.hierarchy.roots[scene.root_under(self.copy.part)].world.inverse();
            let noise = share::MATCHED_CAP * budget.rule_noise() / budget.root_to_world.distance;
            let pinned = exponent(grid_step(noise) / self.unit);
            for &SeamPoint { point, precise } in &self.seams {
                let level = seam_levels[precise].unwrap_or(pinned.min(levels[point]));
                let agreed =
                    to_root.transform_point3(scene.precise.points[precise].position) / self.unit;
                (points[point], levels[point]) =
                    (on_lattice(agreed, level), levels[point].min(level));
            }
        }
        (points, levels)
    }

    pub fn rounded(self, scene: &Scene, seam_levels: &SeamLevels) -> RoundedCopy {
        let (points, levels) = self.on_lattice(scene, seam_levels);
        let moves = self
            .points
            .iter()
            .zip(&points)
            .map(|(from, to)| (from + self.anchor).distance_squared(*to));
        let mut rounding = Deviation::default();
        rounding.distance = moves.fold(0.0, f64::max).sqrt() * self.unit;
        rounding.angle = if self.prepared.has_flat_faces { self.limits.tilt as f32 } else { 0.0 };
        RoundedCopy { copy: self.copy, points, levels, rounding }
    }
}
