//! Sorts the copies of one shape into draw groups, and draws each group in its cheapest way.

use glam::{DAffine3, DVec3};

use super::candidates::{Candidate, Location};
use super::data::{BatchOrigin, DrawGroup, DrawnSection, Placement, ShapeCopy, Storage};
use super::origins::{self, Cluster, Tether};
use super::planner::{Planner, RootSide};
use crate::catalog::ClassPart;
use crate::cost::{Demand, Offer, Way};
use crate::group::{OrderedMap, OrderedSet};
use crate::reason::Reason;
use crate::transform::{Bounds, F32_ROUNDING, Trs, column_lengths, has_shear, mirrors};

/// One way to store a shape.
pub(super) struct StoredForm {
    pub storage: Storage,
    pub bounds: Bounds,
    pub sections: Vec<Vec<usize>>,
    pub cost: f64,
}

/// How all copies of a shape are drawn.
pub(super) struct Drawing {
    pub groups: Vec<DrawGroup>,
    /// Of everything, the stored shape and the draw calls included.
    pub cost: f64,
    pub draws: f64,
}

/// What the copies of a draw group have in common.
#[derive(PartialEq, Eq, Hash)]
struct GroupKey {
    /// An index into [`SortedCopies::section_lists`].
    sections: usize,
    /// `None` if the copies must stay on their nodes.
    side: Option<RootSide>,
    batch_obstacle: Option<Reason>,
    may_merge: bool,
}

#[derive(Default)]
struct SortedCopies {
    section_lists: OrderedSet<Vec<DrawnSection>>,
    groups: OrderedMap<GroupKey, Vec<ShapeCopy>>,
}

pub(super) fn draw(planner: &Planner, candidate: &Candidate, form: &StoredForm) -> Drawing {
    let SortedCopies { section_lists, groups } = sort_copies(planner, candidate, form);
    let demand = |(key, copies): (&GroupKey, &Vec<ShapeCopy>)| {
        let sections = &section_lists[key.sections];
        let merged = key.side.filter(|_| key.may_merge).and_then(|side| {
            let size = candidate.size.scaled(sections.len() as f64 / form.sections.len() as f64);
            planner.merge_cost(&candidate.primitives, &size, sections.iter().map(|it| it.key), side)
        });
        Demand {
            copies: copies.len() as f64,
            draws: sections.len() as f64,
            is_moved: candidate.is_moved(planner.catalog),
            can_batch: key.side.is_some() && key.batch_obstacle.is_none(),
            merged,
        }
    };
    let demands: Vec<Demand> = groups.iter().map(demand).collect();
    // If every copy is merged, the shape need not be stored at all.
    let stored_once =
        form.cost + demands.iter().map(|it| planner.prices.cheapest(it).cost).sum::<f64>();
    let all_merged: Option<f64> = demands.iter().map(|it| Some(it.merged? * it.copies)).sum();
    let merges_all = all_merged.is_some_and(|cost| cost <= stored_once);

    let cost = if merges_all { 0.0 } else { form.cost };
    let mut drawing = Drawing { groups: Vec::new(), cost, draws: 0.0 };
    for ((key, copies), demand) in groups.into_iter().zip(demands) {
        let cheapest = |copies: usize| match demand.merged {
            Some(each) if merges_all => Offer { way: Way::Merge, cost: each * copies as f64 },
            _ => planner.prices.cheapest(&Demand { copies: copies as f64, ..demand }),
        };
        let clusters = match key.side.filter(|_| cheapest(copies.len()).way == Way::Batch) {
            Some(side) => {
                let tethered = copies.into_iter().map(|it| (Tether::of_instance(planner, &it), it));
                origins::divide(planner, side.root, tethered.collect())
            }
            None => vec![Cluster { origin: DVec3::ZERO, items: copies }],
        };
        for cluster in clusters {
            let offer = cheapest(cluster.items.len());
            drawing.add(planner, &key, &section_lists[key.sections], offer, cluster);
        }
    }
    drawing
}

impl Drawing {
    fn add(
        &mut self,
        planner: &Planner,
        key: &GroupKey,
        sections: &[DrawnSection],
        offer: Offer,
        cluster: Cluster<ShapeCopy>,
    ) {
        let (can, mut copies) = (&planner.settings.can, cluster.items);
        let (placement, drawings) = match (offer.way, key.side) {
            (Way::Batch, Some(RootSide { root, mirrored })) => {
                if can.compress {
                    copies.sort_by_cached_key(|it| compression_order(&it.in_root(planner.scene)));
                }
                (Placement::Batched(BatchOrigin { root, position: cluster.origin, mirrored }), 1)
            }
            (Way::Merge, _) => (Placement::Merged, 0),
            _ => {
                let reason = key.batch_obstacle.unwrap_or(Reason::FewCopies);
                (Placement::Shared(can.batch.then_some(reason)), copies.len())
            }
        };
        self.cost += offer.cost;
        self.draws += sections.len() as f64 * drawings as f64;
        self.groups.push(DrawGroup { sections: sections.to_vec(), placement, copies });
    }
}

/// Instances compress best in runs of one rotation. Within a run they keep the order of their
/// parts, which exporters tend to list row by row.
fn compression_order(transform: &DAffine3) -> [i8; 4] {
    /// Rotations that agree to two decimals count as one.
    const STEPS: f64 = 100.0;
    Trs::nearest(transform).rotation.to_array().map(|it| (it * STEPS).round() as i8)
}

/// A copy is in two groups when only some of its sections can be batched.
fn sort_copies(planner: &Planner, candidate: &Candidate, form: &StoredForm) -> SortedCopies {
    let materials = &planner.scene.materials;
    let (mut sorted, mut sections) = (SortedCopies::default(), Vec::new());
    for (location, part) in candidate.parts(planner) {
        let copy = shape_copy(form, location, part);
        let Prospects { side, obstacle, may_merge } = prospects(planner, form, &copy);
        let obstacle_of =
            |it: &DrawnSection| side.and(materials.batch_obstacle(it.key)).or(obstacle);
        let all = form.sections.iter().enumerate().map(|(section, primitives)| DrawnSection {
            section,
            key: materials.of_primitive(part.part.mesh, location.sources[primitives[0]]),
        });
        for can_batch in [true, false] {
            sections.clear();
            sections.extend(all.clone().filter(|it| obstacle_of(it).is_none() == can_batch));
            let Some(first) = sections.first() else { continue };
            let lists = &mut sorted.section_lists;
            let list = lists
                .get_index_of(&sections)
                .unwrap_or_else(|| lists.insert_full(sections.clone()).0);
            let key =
                GroupKey { sections: list, side, batch_obstacle: obstacle_of(first), may_merge };
            sorted.groups.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(copy);
        }
    }
    sorted
}

fn shape_copy(form: &StoredForm, location: &Location, part: ClassPart) -> ShapeCopy {
    let (alignment, frame) = (part.alignment.after(&location.alignment), form.storage.frame());
    let (transform, mut deviation) = (alignment.transform * frame, alignment.deviation);
    if frame != DAffine3::IDENTITY {
        // In a new frame, the vertices are rounded to f32 again.
        let reach = form.bounds.reach() * column_lengths(transform.matrix3);
        deviation.distance += F32_ROUNDING * reach.length();
    }
    ShapeCopy {
        transform,
        deviation,
        leeway: alignment.leeway,
        part: part.id,
        level: location.level,
        stretched: alignment.stretched,
    }
}

/// The ways that are open to a copy, whatever its materials.
struct Prospects {
    /// `None` if it must stay on its node.
    side: Option<RootSide>,
    /// Why it cannot be batched, if batches were asked for.
    obstacle: Option<Reason>,
    may_merge: bool,
}

fn prospects(planner: &Planner, form: &StoredForm, copy: &ShapeCopy) -> Prospects {
    let (scene, can) = (planner.scene, &planner.settings.can);
    if !can.batch {
        return Prospects { side: None, obstacle: None, may_merge: false };
    }
    let may_merge = can.merge
        && matches!(form.storage, Storage::Rebuilt(_))
        && Tether::of_vertices(planner, copy, &form.bounds).is_some();
    match scene.root_of(&scene.parts[copy.part]) {
        Ok(root) => Prospects {
            side: Some(RootSide { root, mirrored: mirrors(&copy.in_root(scene)) }),
            obstacle: (!fits_instance(planner, form, copy)).then_some(Reason::Sheared),
            may_merge,
        },
        Err(reason) => Prospects { side: None, obstacle: Some(reason), may_merge },
    }
}

/// Whether an f32 rotation and scale leave most of the budget for the translation and vertices.
fn fits_instance(planner: &Planner, form: &StoredForm, copy: &ShapeCopy) -> bool {
    let exact = copy.in_root(planner.scene);
    let stored = Trs::nearest(&exact).with_f32_rotation_and_scale();
    !has_shear(exact.matrix3)
        && form.bounds.gap(&stored.matrix(), &exact) <= planner.f32_budget(copy)
}
