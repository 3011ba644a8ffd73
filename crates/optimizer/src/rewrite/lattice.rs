//! Rounds every merged copy to the lattice of its static root.

use meshtwin_core::Deviation;
use meshtwin_rounding::{Lattice, MergedBudget, PreciseNeeds, PrecisePoint, Rounded, UnitChoice};
use rayon::prelude::*;

use super::prepared::{PreparedShape, after_preparing, detail_limits};
use super::shapes::BuiltShape;
use crate::index::{IndexVec, PartId, RootId, ShapeId, filled};
use crate::options::Settings;
use crate::plan::{MergedSection, Placement, Plan, ShapeCopy};
use crate::scene::{Part, Scene};
use crate::survey::{Precision, Survey};

/// A little of each budget is kept in hand for what preparing its shape uses.
const AFTER_PREPARING: f64 = 0.99;

/// The merged copies of a plan, rounded.
pub(super) struct MergedCopies {
    /// The unit of each static root's lattice.
    pub units: IndexVec<RootId, f64>,
    copies: Vec<RoundedCopy>,
    /// For each group of each shape, the index of its first copy if it is merged.
    starts: IndexVec<ShapeId, Vec<usize>>,
}

pub(super) struct RoundedCopy {
    /// The copy, with what preparing its shape has used of its budget.
    pub copy: ShapeCopy,
    /// Its points, in units of the lattice.
    pub points: Rounded,
    /// What rounding did to it, in the units of its static root.
    pub rounding: Deviation,
}

impl MergedCopies {
    pub fn new(
        scene: &Scene,
        survey: &Survey,
        plan: &Plan,
        built: &IndexVec<ShapeId, BuiltShape>,
        settings: &Settings,
    ) -> Self {
        let units = choose_units(scene, plan, built, settings);
        let (mut merged, mut starts) =
            (Vec::<(&PreparedShape, &ShapeCopy)>::new(), IndexVec::new());
        for (shape, built) in plan.shapes.iter().zip(built) {
            let mut of_groups = Vec::with_capacity(shape.groups.len());
            for group in &shape.groups {
                of_groups.push(merged.len());
                if let (Some(prepared), Placement::Merged(_)) = (&built.prepared, group.placement) {
                    merged.extend(group.copies.iter().map(|copy| (prepared, copy)));
                }
            }
            starts.push(of_groups);
        }

        let is_merged = wholly_merged_parts(scene, plan);
        let may_move = |point: &PrecisePoint| {
            let root = |&part: &u32| scene.root_under(PartId::from_raw(part));
            point
                .seam_of
                .iter()
                .all(|part| is_merged.raw[*part as usize] && root(part) == root(&point.seam_of[0]))
        };
        let budgets = merged.par_iter().map(|&(prepared, copy)| {
            let copy = after_preparing(copy, prepared.deviation);
            (
                &prepared.geometry,
                budget(scene, survey, &copy, units[scene.root_under(copy.part)], settings),
            )
        });
        let rounded = Lattice { precise: &survey.points, may_move: &may_move }.round(budgets);

        let measured = |(points, &(prepared, copy)): (Rounded, &(&PreparedShape, &ShapeCopy))| {
            let (copy, mut rounding) =
                (after_preparing(copy, prepared.deviation), Deviation::default());
            rounding.distance = points.furthest * units[scene.root_under(copy.part)];
            if prepared.has_flat_faces {
                rounding.angle = copy.remaining_in_root(scene, &settings.can).angle;
            }
            RoundedCopy { copy, points, rounding }
        };
        let copies = rounded.into_par_iter().zip(&merged).map(measured).collect();
        Self { units, copies, starts }
    }

    pub fn copy(&self, merged: MergedSection) -> &RoundedCopy {
        &self.copies[self.starts[merged.shape][merged.group] + merged.copy]
    }
}

fn budget<'s>(
    scene: &'s Scene,
    survey: &Survey,
    copy: &ShapeCopy,
    unit: f64,
    settings: &Settings,
) -> MergedBudget<'s> {
    let (budget, precision) = (&scene.parts[copy.part].budget, survey.precision[copy.part]);
    let remaining = copy.remaining_in_root(scene, &settings.can);
    let moved = budget.mesh_to_world.apply(copy.deviation).distance;
    MergedBudget {
        to_lattice: copy.in_root(scene),
        to_world: &scene.hierarchy.roots[scene.root_under(copy.part)].world,
        world_scale: budget.root_to_world.distance,
        unit,
        distance: remaining.distance,
        limits: detail_limits(scene, copy, settings, remaining.angle),
        limits_scale: budget.mesh_to_world.distance,
        noise: budget.rule_noise(),
        precise: (precision != Precision::NONE).then(|| PreciseNeeds {
            moved,
            overall_cap: precision.overall_cap(moved, &survey.points),
        }),
    }
}

fn choose_units(
    scene: &Scene,
    plan: &Plan,
    built: &IndexVec<ShapeId, BuiltShape>,
    settings: &Settings,
) -> IndexVec<RootId, f64> {
    let mut choices: IndexVec<RootId, UnitChoice> =
        filled(UnitChoice::default(), scene.hierarchy.roots.len());
    for merge in &plan.merges {
        for &section in &merge.sections {
            let Some(prepared) = &built[section.shape].prepared else { continue };
            let remaining = plan.copy(section).remaining_in_root(scene, &settings.can);
            let vertices =
                prepared.sections[section.section].iter().map(|surface| surface.points.len()).sum();
            choices[merge.root].add(vertices, remaining.distance * AFTER_PREPARING);
        }
    }
    choices.iter().map(UnitChoice::best).collect()
}

/// Whether all of each part that lies near a seam is merged. Only a seam between such parts may move.
fn wholly_merged_parts(scene: &Scene, plan: &Plan) -> IndexVec<PartId, bool> {
    let has_nothing_left =
        |part: &Part| part.unique_mesh.is_ok_and(|mesh| plan.left[mesh].is_empty());
    let mut is_merged: IndexVec<PartId, bool> = scene.parts.iter().map(has_nothing_left).collect();
    let groups = plan.shapes.iter().flat_map(|shape| &shape.groups);
    for group in groups.filter(|group| !matches!(group.placement, Placement::Merged(_))) {
        let near_seams = group.copies.iter().filter(|copy| copy.cap.is_finite());
        near_seams.for_each(|copy| is_merged[copy.part] = false);
    }
    is_merged
}
