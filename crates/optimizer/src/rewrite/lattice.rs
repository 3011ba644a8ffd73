//! Rounds every merged copy to one lattice for each static root.
//!
//! The lattice's steps are powers of two of one unit, so each coarser one is part of every finer
//! one. Each component takes the coarsest that keeps its budget and its details. The parts that
//! share a seam then agree on the finest of their steps there, and so on one position.

use rayon::prelude::*;

use super::grids::LatticeLevel;
use super::levels::{Draft, Refinement, RoundedCopy, SeamLevels};
use super::shapes::BuiltShape;
use crate::budget::grid_step;
use crate::index::{IndexVec, PartId, RootId, ShapeId, filled};
use crate::plan::{MergedSection, Placement, Plan, ShapeCopy};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::transform::{exponent, power_of_two};

/// The units to choose from. They are about evenly spread over one doubling, and short to write.
const UNITS: [f64; 8] = [1.0, 1.09, 1.19, 1.3, 1.41, 1.54, 1.68, 1.83];
/// A little of each budget is kept in hand for what preparing its shape uses.
const AFTER_PREPARING: f64 = 0.99;
/// Agreeing on seams can spoil a detail, and mending that can change other seams. For this many
/// rounds, it is mended a level at a time.
const GENTLE_ROUNDS: usize = 12;
/// After this many, every component with a precise point takes a step that needs no checking.
const MOST_ROUNDS: usize = 24;

pub(super) struct Lattice {
    pub units: IndexVec<RootId, f64>,
    /// By shape, group and copy. Groups that are not merged have none.
    copies: IndexVec<ShapeId, Vec<Vec<RoundedCopy>>>,
}

impl Lattice {
    pub fn new(
        scene: &Scene,
        plan: &Plan,
        built: &IndexVec<ShapeId, BuiltShape>,
        settings: &Settings,
    ) -> Self {
        let units = choose_units(scene, plan, built, settings);
        let shapes = plan.shapes.raw.par_iter().zip(&built.raw).map(|(shape, built)| {
            let groups =
                shape.groups.iter().map(|group| match (&built.prepared, group.placement) {
                    (Some(prepared), Placement::Merged) => {
                        let unit = |copy: &ShapeCopy| units[scene.root_under(copy.part)];
                        let draft = |copy| Draft::new(scene, settings, prepared, copy, unit(copy));
                        group.copies.par_iter().map(draft).collect()
                    }
                    _ => Vec::new(),
                });
            groups.collect()
        });
        let mut drafts: Vec<Vec<Vec<Draft>>> = shapes.collect();
        let precise = drafts.iter_mut().flatten().flatten().filter(|it| it.has_precise_points());
        let seam_levels = agree_on_seams(scene, plan, precise.collect());
        let rounded = |drafts: Vec<Draft>| {
            drafts.into_par_iter().map(|it| it.rounded(scene, &seam_levels)).collect()
        };
        let copies = drafts.into_par_iter().map(|groups| groups.into_iter().map(rounded).collect());
        Self { units, copies: copies.collect::<Vec<_>>().into() }
    }

    pub fn copy(&self, merged: MergedSection) -> &RoundedCopy {
        &self.copies[merged.shape][merged.group][merged.copy]
    }
}

/// For each static root, the unit that wastes the fewest bits on rounding steps down.
fn choose_units(
    scene: &Scene,
    plan: &Plan,
    built: &IndexVec<ShapeId, BuiltShape>,
    settings: &Settings,
) -> IndexVec<RootId, f64> {
    let mut waste: IndexVec<RootId, [f64; UNITS.len()]> =
        filled([0.0; UNITS.len()], scene.hierarchy.roots.len());
    for merge in &plan.merges {
        for &section in &merge.sections {
            let Some(prepared) = &built[section.shape].prepared else { continue };
            let copy = plan.copy(section);
            let remaining = scene.parts[copy.part]
                .budget
                .in_root(copy.remaining_if_merged(scene, &settings.can));
            let step = grid_step(remaining.distance * AFTER_PREPARING);
            let vertices =
                prepared.sections[section.section].iter().map(|it| it.points.len()).sum::<usize>();
            for (waste, unit) in waste[merge.root].iter_mut().zip(UNITS) {
                *waste += vertices as f64 * step / unit / power_of_two(exponent(step / unit));
            }
        }
    }
    let best =
        |waste: [f64; UNITS.len()]| waste.into_iter().zip(UNITS).min_by(|a, b| a.0.total_cmp(&b.0));
    waste.into_iter().map(|it| best(it).map_or(1.0, |it| it.1)).collect()
}

/// Settles the level of each seam point, and refines the drafts that those levels would spoil.
fn agree_on_seams(scene: &Scene, plan: &Plan, mut drafts: Vec<&mut Draft>) -> SeamLevels {
    if drafts.is_empty() {
        return IndexVec::new();
    }
    let free = free_seams(scene, plan);
    for round in 1.. {
        let mut levels = free.clone();
        drafts.iter().for_each(|draft| draft.narrow(&mut levels));
        let refinement = match round {
            ..=GENTLE_ROUNDS => Refinement::OneLevel,
            MOST_ROUNDS => Refinement::SafeRegardless,
            _ => Refinement::Safe,
        };
        let refined =
            drafts.par_iter_mut().map(|draft| draft.refine_if_spoiled(scene, &levels, refinement));
        if refined.filter(|&has_changed| has_changed).count() == 0 {
            return levels;
        }
    }
    unreachable!("after the last round nothing is left to refine")
}

/// The coarsest level for each seam point that may move: one whose sides are all merged into the
/// same static root.
fn free_seams(scene: &Scene, plan: &Plan) -> SeamLevels {
    let mut is_merged: IndexVec<PartId, bool> = scene
        .parts
        .iter()
        .map(|part| part.unique_mesh.is_ok_and(|it| plan.left[it].is_empty()))
        .collect();
    let groups = plan.shapes.iter().flat_map(|shape| &shape.groups);
    for group in groups.filter(|it| !matches!(it.placement, Placement::Merged)) {
        let near_seams = group.copies.iter().filter(|copy| copy.cap.is_finite());
        near_seams.for_each(|copy| is_merged[copy.part] = false);
    }
    let may_move = |sides: &[PartId]| {
        sides
            .iter()
            .all(|&part| is_merged[part] && scene.root_under(part) == scene.root_under(sides[0]))
    };
    let points = scene.precise.points.iter();
    points.map(|it| (!it.is_pinned && may_move(&it.seam_of)).then_some(LatticeLevel::MAX)).collect()
}
