//! Chooses how to cut each mesh class: not at all, into sections, or into components and a
//! remainder.
//!
//! What a submesh costs depends on how many others share its shape and its batch. So each mesh
//! class chooses at its fair share of the costs, the sharers are counted again, and after a few
//! rounds only the cuts that pay are left.

use meshtwin_core::grouping::grouped;
use rayon::prelude::*;

use super::candidates::Candidate;
use super::fair_share::{FairShares, PartGroups};
use super::planner::Planner;
use crate::catalog::{MeshClass, Section};
use crate::cost::GeometrySize;
use crate::index::SubmeshId;

const ROUNDS: usize = 5;
/// The fewest components to price in one parallel task.
const COMPONENTS_PER_TASK: usize = 256;

/// Submeshes and remainders that together are all of a mesh.
#[derive(Default, PartialEq)]
struct Cut {
    submeshes: Vec<SubmeshId>,
    remainders: Vec<Remainder>,
}

/// What is left of a section that is split but not used up.
#[derive(PartialEq)]
struct Remainder {
    section: usize,
    /// The components that stay in it.
    staying: Vec<SubmeshId>,
}

/// The shapes that the cheapest cuts need.
pub(super) fn candidates<'c>(planner: &Planner<'_, 'c>) -> Vec<Candidate<'c>> {
    let catalog = planner.catalog;
    let classes = || catalog.mesh_classes.raw.par_iter();
    let mut cuts: Vec<Cut> = classes().map(every_submesh).collect();
    if classes().any(can_be_cut) {
        let part_groups = PartGroups::new(planner);
        for _ in 0..ROUNDS {
            let chosen = cuts.iter().flat_map(|cut| cut.submeshes.iter().copied());
            let shares = FairShares::new(planner, &part_groups, chosen);
            let cheapest = classes().map(|class| cheapest_cut(planner, &shares, class)).collect();
            if std::mem::replace(&mut cuts, cheapest) == cuts {
                break;
            }
        }
    }

    let chosen = cuts.iter().flat_map(|cut| &cut.submeshes).map(|&id| &catalog.submeshes[id]);
    let by_class = grouped(chosen.map(|submesh| (submesh.class, submesh)));
    let mut candidates: Vec<Candidate> =
        by_class.values().map(|submeshes| Candidate::of_class(catalog, submeshes)).collect();
    candidates.par_extend(classes().zip(&cuts).flat_map_iter(|(class, cut)| {
        let candidate = |remainder: &Remainder| {
            Candidate::of_remainder(catalog, &class.sections[remainder.section], &remainder.staying)
        };
        cut.remainders.iter().map(candidate)
    }));
    candidates
}

fn can_be_cut(class: &MeshClass) -> bool {
    !matches!(class.sections.as_slice(), [only] if only.components.is_empty())
}

/// The first round hopes for the best: that everything which could be shared will be.
fn every_submesh(class: &MeshClass) -> Cut {
    let smaller = class
        .sections
        .iter()
        .flat_map(|section| section.components.iter().copied().chain([section.submesh]));
    let submeshes = smaller.filter(|&id| id != class.whole).chain([class.whole]).collect();
    Cut { submeshes, remainders: Vec::new() }
}

fn cheapest_cut(planner: &Planner, shares: &FairShares, class: &MeshClass) -> Cut {
    let whole = Cut { submeshes: vec![class.whole], remainders: Vec::new() };
    if !can_be_cut(class) {
        return whole;
    }
    let (mut cut, mut cost) = (Cut::default(), 0.0);
    for (index, section) in class.sections.iter().enumerate() {
        cost += cut_section(planner, shares, section, index, &mut cut);
    }
    if cost < shares.of_submesh(class.whole) { cut } else { whole }
}

struct PricedComponent {
    id: SubmeshId,
    price: f64,
    size: GeometrySize,
}

/// Adds the cheapest cut of a section to `cut`, and returns its cost.
fn cut_section(
    planner: &Planner,
    shares: &FairShares,
    section: &Section,
    index: usize,
    cut: &mut Cut,
) -> f64 {
    let Planner { catalog, prices, .. } = planner;
    let priced = |&id: &SubmeshId| PricedComponent {
        id,
        price: shares.of_submesh(id),
        size: GeometrySize::of(&catalog.submeshes[id].shape),
    };
    let components: Vec<PricedComponent> =
        section.components.par_iter().with_min_len(COMPONENTS_PER_TASK).map(priced).collect();
    let all = &catalog.submeshes[section.submesh];
    let (size, unsplit) = (GeometrySize::of(&all.shape), shares.of_submesh(section.submesh));

    // What one more byte in the remainder costs. It is more than one if the remainder is merged,
    // since it is then stored once for each part.
    let half = size.scaled(0.5);
    let rate =
        (shares.of_remainder(all, &size) - shares.of_remainder(all, &half)) / prices.data(&half);
    let (leaving, staying): (Vec<&PricedComponent>, Vec<&PricedComponent>) = components
        .iter()
        .partition(|component| component.price < rate * prices.data(&component.size));
    let remainder = leaving.iter().fold(size, |remainder, component| remainder - component.size);
    let with_remainder = leaving.iter().map(|component| component.price).sum::<f64>()
        + shares.of_remainder(all, &remainder);

    let is_all_components = !components.is_empty() && section.remainder.iter().all(Vec::is_empty);
    let without_remainder = match is_all_components {
        true => components.iter().map(|component| component.price).sum(),
        false => f64::INFINITY,
    };

    if without_remainder < unsplit && without_remainder <= with_remainder {
        cut.submeshes.extend(&section.components);
        without_remainder
    } else if with_remainder < unsplit && !leaving.is_empty() {
        cut.submeshes.extend(leaving.iter().map(|component| component.id));
        let staying = staying.iter().map(|component| component.id).collect();
        cut.remainders.push(Remainder { section: index, staying });
        with_remainder
    } else {
        cut.submeshes.push(section.submesh);
        unsplit
    }
}
