//! Sorts the copies of one shape into draw groups, and draws each group in its cheapest way.

use glam::{DAffine3, DVec3};
use meshtwin_core::geometry::{Bounds, Trs};
use meshtwin_core::grouping::{OrderedMap, OrderedSet, grouped};
use meshtwin_report::Reason;

use super::batch_bounds::divide_by_size;
use super::candidates::Candidate;
use super::data::{BatchOrigin, DrawGroup, DrawnSection, Placement, ShapeCopy};
use super::eligibility::{CopyInspector, Eligibility, StoredForm};
use super::origins;
use super::origins::{OriginGroup, OriginRange};
use super::planner::{Planner, RootSide};
use crate::cost::{CopyGroup, DrawMethod, PricedMethod};
use crate::index::RootId;

/// How all copies of a shape are drawn.
pub(super) struct PricedGroups {
    pub groups: Vec<DrawGroup>,
    /// Of everything, the stored shape and the draw calls included.
    pub cost: f64,
    pub draws: f64,
}

/// What the copies of a draw group have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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

pub(super) fn cheapest_drawing<'c>(
    planner: &Planner<'_, 'c>,
    candidate: &Candidate<'c>,
    form: &StoredForm,
) -> PricedGroups {
    let inspector = CopyInspector::new(planner, candidate, form);
    let SortedCopies { section_lists, groups } = sort_copies(&inspector);
    let copy_group = |(key, copies): (&GroupKey, &Vec<ShapeCopy>)| {
        let sections = &section_lists[key.sections];
        let merged = key.side.filter(|_| key.may_merge).and_then(|side| {
            let size = candidate.size.scaled(sections.len() as f64 / form.sections.len() as f64);
            planner.merge_cost(
                &candidate.primitives,
                &size,
                sections.iter().map(|section| section.key),
                side,
            )
        });
        CopyGroup {
            copies: copies.len() as f64,
            draws: sections.len() as f64,
            is_moved: candidate.is_moved(planner.catalog),
            can_batch: key.side.is_some() && key.batch_obstacle.is_none(),
            merged,
            seam_points: merged.map_or(0.0, |_| inspector.seam_points(&copies[0]) as f64),
        }
    };
    let copy_groups: Vec<CopyGroup> = groups.iter().map(copy_group).collect();
    // If every copy is merged, the shape need not be stored at all.
    let stored_once = form.cost
        + copy_groups.iter().map(|group| planner.prices.cheapest(group).cost).sum::<f64>();
    let all_merged: Option<f64> =
        copy_groups.iter().map(|group| Some(group.merged? * group.copies)).sum();
    let merges_all = all_merged.is_some_and(|cost| cost <= stored_once);

    let cost = if merges_all { 0.0 } else { form.cost };
    let mut drawing = PricedGroups { groups: Vec::new(), cost, draws: 0.0 };
    for ((key, copies), copy_group) in groups.into_iter().zip(copy_groups) {
        let cheapest = |copies: usize, can_batch: bool| match copy_group.merged {
            Some(each) if merges_all => {
                PricedMethod { method: DrawMethod::Merge, cost: each * copies as f64 }
            }
            _ => planner.prices.cheapest(&CopyGroup {
                copies: copies as f64,
                can_batch,
                ..copy_group
            }),
        };
        let clusters = match key.side {
            Some(side)
                if cheapest(copies.len(), copy_group.can_batch).method == DrawMethod::Batch =>
            {
                batches_of(planner, side.root, &form.bounds, copies)
            }
            _ => vec![OriginGroup { origin: DVec3::ZERO, items: copies }],
        };
        for cluster in clusters {
            let (mut key, mut priced) = (key, cheapest(cluster.items.len(), copy_group.can_batch));
            if priced.method == DrawMethod::Batch && !inspector.has_usable_bounds(&cluster.items) {
                key.batch_obstacle = Some(Reason::OffCentre);
                priced = cheapest(cluster.items.len(), false);
            }
            drawing.add(planner, &key, &section_lists[key.sections], priced, cluster);
        }
    }
    drawing
}

/// The copies of a draw group, in as many batches as they need.
pub(super) fn batches_of(
    planner: &Planner,
    root: RootId,
    bounds: &Bounds,
    copies: Vec<ShapeCopy>,
) -> Vec<OriginGroup<ShapeCopy>> {
    let by_size = match planner.settings.can.outgrow_bare_mesh {
        true => vec![copies],
        false => divide_by_size(planner.scene, bounds, copies),
    };
    let by_origin = |copies: Vec<ShapeCopy>| {
        let with_ranges =
            copies.into_iter().map(|copy| (OriginRange::of_instance(planner, &copy), copy));
        origins::divide(planner, root, with_ranges.collect())
    };
    by_size.into_iter().flat_map(by_origin).collect()
}

impl PricedGroups {
    /// What keeps every copy out of a batch, whatever a draw call costs.
    pub fn common_obstacle(&self) -> Option<Reason> {
        let obstacle = |group: &DrawGroup| match group.placement {
            Placement::Shared(reason) => reason.filter(|&reason| reason != Reason::FewCopies),
            Placement::Batched(_) | Placement::Merged(_) => None,
        };
        let first = obstacle(self.groups.first()?)?;
        self.groups.iter().all(|group| obstacle(group) == Some(first)).then_some(first)
    }

    fn add(
        &mut self,
        planner: &Planner,
        key: &GroupKey,
        sections: &[DrawnSection],
        priced: PricedMethod,
        cluster: OriginGroup<ShapeCopy>,
    ) {
        let (can, mut copies) = (&planner.settings.can, cluster.items);
        self.cost += priced.cost;
        let placement = match (priced.method, key.side) {
            (DrawMethod::Batch, Some(RootSide { root, mirrored })) => {
                if can.encoding.compresses() {
                    copies.sort_by_cached_key(|copy| {
                        (copy.key, compression_order(&copy.in_root(planner.scene)))
                    });
                }
                self.draws += sections.len() as f64;
                Placement::Batched(BatchOrigin { root, position: cluster.origin, mirrored })
            }
            (DrawMethod::Merge, _) => {
                Placement::Merged(key.batch_obstacle.unwrap_or(Reason::FewCopies))
            }
            _ => {
                self.draws += sections.len() as f64 * copies.len() as f64;
                let reason = can.batch.then_some(key.batch_obstacle.unwrap_or(Reason::FewCopies));
                return self.groups.extend(shared(sections, copies, reason));
            }
        };
        self.groups.push(DrawGroup { sections: sections.to_vec(), placement, copies });
    }
}

/// The groups for copies that stay on their nodes. A node has no colour, so each keeps its own key.
pub(super) fn shared(
    sections: &[DrawnSection],
    copies: Vec<ShapeCopy>,
    reason: Option<Reason>,
) -> Vec<DrawGroup> {
    let placement = Placement::Shared(reason);
    match *sections {
        [only] if copies.iter().any(|copy| copy.key != only.key) => {
            let by_key = grouped(copies.into_iter().map(|copy| (copy.key, copy))).into_iter();
            let group = |(key, copies)| DrawGroup {
                sections: vec![DrawnSection { key, ..only }],
                placement,
                copies,
            };
            by_key.map(group).collect()
        }
        _ => vec![DrawGroup { sections: sections.to_vec(), placement, copies }],
    }
}

/// Instances compress best in runs of one rotation. Within a run they keep the order of their
/// parts, which exporters tend to list row by row.
fn compression_order(transform: &DAffine3) -> [i8; 4] {
    /// Rotations that agree to two decimals count as one.
    const STEPS: f64 = 100.0;
    Trs::nearest(transform).rotation.to_array().map(|component| (component * STEPS).round() as i8)
}

/// A copy is in two groups when only some of its sections can be batched, unless they share seams.
fn sort_copies(inspector: &CopyInspector) -> SortedCopies {
    let CopyInspector { planner, candidate, form, .. } = *inspector;
    let materials = &planner.scene.materials;
    let (mut sorted, mut sections) = (SortedCopies::default(), Vec::new());
    for (location, part) in candidate.parts(planner) {
        let copy = inspector.copy(location, part);
        let Eligibility { side, mut obstacle, may_merge } = inspector.eligibility(&copy);
        let all = form.sections.iter().enumerate().map(|(section, primitives)| DrawnSection {
            section,
            key: materials.of_primitive(part.part.mesh, location.sources[primitives[0]]),
        });
        let own_obstacle = |drawn: &DrawnSection| side.and(materials.batch_obstacle(drawn.key));
        if planner.catalog.mesh_classes[location.mesh_class].has_seams() {
            obstacle = all.clone().find_map(|drawn| own_obstacle(&drawn)).or(obstacle);
        }
        let obstacle_of = |drawn: &DrawnSection| own_obstacle(drawn).or(obstacle);
        for can_batch in [true, false] {
            sections.clear();
            sections.extend(all.clone().filter(|drawn| obstacle_of(drawn).is_none() == can_batch));
            let Some(&first) = sections.first() else { continue };
            // An instance has one colour, so only a single section can take it from there.
            if let [only] = sections.as_mut_slice() {
                only.key = materials.colour_family(only.key);
            }
            let key = GroupKey {
                sections: sorted.number(&sections),
                side,
                batch_obstacle: obstacle_of(&first),
                may_merge,
            };
            let copies = sorted.groups.entry(key).or_insert_with(|| Vec::with_capacity(1));
            copies.push(ShapeCopy { key: first.key, ..copy });
        }
    }
    sorted
}

impl SortedCopies {
    fn number(&mut self, sections: &[DrawnSection]) -> usize {
        let known = self.section_lists.get_index_of(sections);
        known.unwrap_or_else(|| self.section_lists.insert_full(sections.to_vec()).0)
    }
}
