//! Joins components that always repeat together, such as a bolt with its nut and two washers.
//!
//! 1. Only classes that are spread over the sections in the same proportions can belong together.
//! 2. Among those, the rarest class is the *anchor*: each assembly will hold one of its copies.
//! 3. Another class is a *companion* if its copies can be dealt out to the anchors so that each
//!    anchor gets as many, at the same distances.
//! 4. The matcher then checks that all these assemblies are one shape.

use std::cell::OnceCell;

use meshtwin_core::grouping::grouped;
use meshtwin_core::{Class, Search, Subject, find_twins};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::classes::{Catalog, Level, Submesh, SubmeshClass};
use super::cutting::ComponentMaker;
use crate::cost::GeometrySize;
use crate::index::{IndexVec, PrimitiveId, SubmeshId, filled};
use crate::options::Settings;

/// The search for an anchor's companions ends after this many classes in a row that are none.
const MOST_MISSES: usize = 16;
/// If all companions together do not repeat, this many are tried one at a time.
const MOST_RETRIES: usize = 8;
/// Sections lie this far apart along a fourth axis, so that the nearest anchor is always in the
/// component's own section.
const SECTION_SPACING: f64 = 1e50;
/// Distances from an anchor count as equal within this many tolerances: two centres in each of
/// two copies may each be off by one.
const DISTANCE_TOLERANCES: f64 = 4.0;
/// They may also differ by this share, since the anchor's scale is known only roughly.
const DISTANCE_SHARE: f64 = 1e-3;

/// A component, and the section that it lies in.
#[derive(Clone, Copy)]
struct Located {
    section: SubmeshId,
    component: SubmeshId,
}

/// All copies of one class of components, in order.
type ClassCopies = Vec<Located>;

/// For each copy of the anchor, the components that were dealt to it.
type Deal = Vec<Vec<SubmeshId>>;

/// Finds the nearest copy of an anchor.
type AnchorTree = RTree<GeomWithData<[f64; 4], usize>>;

struct Companion {
    /// Its place among the classes that are still free.
    position: usize,
    deal: Deal,
}

struct Assembly<'a> {
    copies: Vec<AssemblyCopy<'a>>,
    /// Which of the copies is the prototype.
    prototype: usize,
}

struct AssemblyCopy<'a> {
    section: SubmeshId,
    replaces: Vec<SubmeshId>,
    joined: Submesh<'a>,
}

/// Adds each assembly to the catalog as one component, in the place of those that it joins.
pub(super) fn join(catalog: &mut Catalog, settings: &Settings) {
    let finder = Finder { catalog, settings };
    let groups = finder.classes_by_spread().into_par_iter();
    let assemblies: Vec<Assembly> = groups.flat_map_iter(|group| finder.assemble(group)).collect();

    let mut is_replaced: IndexVec<SubmeshId, bool> = filled(false, catalog.submeshes.len());
    for Assembly { copies, prototype } in assemblies {
        let class = catalog.submesh_classes.push(SubmeshClass {
            prototype: catalog.submeshes.next_idx() + prototype,
            axes: None,
            size: copies.len(),
            cut_short: false,
        });
        for AssemblyCopy { section, replaces, joined } in copies {
            replaces.iter().for_each(|&component| is_replaced[component] = true);
            let sections = &mut catalog.mesh_classes[joined.mesh_class].sections;
            let position = sections.partition_point(|entry| entry.submesh < section);
            sections[position].components.push(catalog.submeshes.push(Submesh { class, ..joined }));
        }
    }
    is_replaced.resize(catalog.submeshes.len(), false);
    for section in catalog.mesh_classes.iter_mut().flat_map(|class| &mut class.sections) {
        section.components.retain(|&component| !is_replaced[component]);
    }
}

struct Finder<'c, 'a> {
    catalog: &'c Catalog<'a>,
    settings: &'c Settings,
}

impl<'a> Finder<'_, 'a> {
    fn submesh(&self, id: SubmeshId) -> &Submesh<'a> {
        &self.catalog.submeshes[id]
    }

    /// The classes of rigid components, grouped by the share of their copies in each section.
    fn classes_by_spread(&self) -> Vec<Vec<ClassCopies>> {
        let sections = self.catalog.mesh_classes.iter().flat_map(|class| &class.sections);
        let components = sections.flat_map(|section| {
            let located = |&component: &SubmeshId| Located { section: section.submesh, component };
            section.components.iter().map(located)
        });
        let by_class =
            grouped(components.map(|located| (self.submesh(located.component).class, located)));
        let spreads = by_class.into_iter().filter_map(|(class, copies)| {
            // Some of a class may be whole meshes or sections, which have no neighbours to join.
            let are_all_components = copies.len() == self.catalog.submesh_classes[class].size;
            let is_rigid =
                copies.iter().all(|located| !self.submesh(located.component).alignment.stretched);
            let spread: Vec<(SubmeshId, u64)> = copies
                .chunk_by(|a, b| a.section == b.section)
                .map(|run| (run[0].section, (run.len() as f64 / copies.len() as f64).to_bits()))
                .collect();
            (are_all_components && is_rigid).then_some((spread, copies))
        });
        grouped(spreads).into_values().filter(|classes| classes.len() > 1).collect()
    }

    /// The rarest class that is still free anchors each assembly.
    fn assemble(&self, mut free: Vec<ClassCopies>) -> Vec<Assembly<'a>> {
        free.sort_by_key(Vec::len);
        // Taking the rarest from the end is cheap.
        free.reverse();
        let mut assemblies = Vec::new();
        while let Some(anchor) = free.pop() {
            let companions = self.companions(&anchor, &free);
            if let Some((assembly, joined)) = self.largest_that_repeats(&anchor, companions) {
                // The positions descend, so each removal leaves the later ones valid.
                joined.iter().for_each(|companion| _ = free.remove(companion.position));
                assemblies.push(assembly);
            }
        }
        assemblies
    }

    /// Searches `free` from its end.
    fn companions(&self, anchor: &ClassCopies, free: &[ClassCopies]) -> Vec<Companion> {
        let (tree, mut companions, mut misses) = (OnceCell::new(), Vec::new(), 0);
        for (position, class) in free.iter().enumerate().rev() {
            match self.deal(anchor, &tree, class) {
                Some(deal) => {
                    companions.push(Companion { position, deal });
                    misses = 0;
                }
                None => misses += 1,
            }
            if misses == MOST_MISSES {
                break;
            }
        }
        companions
    }

    /// An assembly, and the companions that it holds: all of them or, failing that, as many as can
    /// be added one at a time.
    fn largest_that_repeats(
        &self,
        anchor: &ClassCopies,
        companions: Vec<Companion>,
    ) -> Option<(Assembly<'a>, Vec<Companion>)> {
        if companions.is_empty() {
            return None;
        }
        if let Some(assembly) = self.verified(anchor, &companions) {
            return Some((assembly, companions));
        }
        let (mut best, mut joined) = (None, Vec::new());
        for companion in companions.into_iter().take(MOST_RETRIES) {
            joined.push(companion);
            match self.verified(anchor, &joined) {
                Some(assembly) => best = Some(assembly),
                None => _ = joined.pop(),
            }
        }
        Some((best?, joined))
    }

    /// Deals the copies of `class` out to those of `anchor`, in order or else by distance, if that
    /// gives every anchor the same neighbourhood and storing them with it pays.
    fn deal(
        &self,
        anchor: &ClassCopies,
        tree: &OnceCell<AnchorTree>,
        class: &ClassCopies,
    ) -> Option<Deal> {
        let each = class.len() / anchor.len();
        let size = GeometrySize::of(&self.submesh(class[0].component).shape);
        if each * anchor.len() != class.len()
            || !self.settings.prices().joining_pays(&size, each, class.len())
        {
            return None;
        }
        let in_order: Deal = class
            .chunks(each)
            .map(|run| run.iter().map(|located| located.component).collect())
            .collect();
        if self.is_regular(anchor, &in_order) {
            return Some(in_order);
        }

        let tree = tree.get_or_init(|| {
            let entry = |(copy, located): (usize, &Located)| {
                GeomWithData::new(self.position(located), copy)
            };
            RTree::bulk_load(anchor.iter().enumerate().map(entry).collect())
        });
        let mut by_distance: Deal = vec![Vec::new(); anchor.len()];
        for located in class {
            let nearest: usize = tree.nearest_neighbor(self.position(located))?.data;
            if by_distance[nearest].len() == each {
                return None;
            }
            by_distance[nearest].push(located.component);
        }
        self.is_regular(anchor, &by_distance).then_some(by_distance)
    }

    fn position(&self, located: &Located) -> [f64; 4] {
        let fourth = f64::from(located.section.raw()) * SECTION_SPACING;
        self.submesh(located.component).shape.centre().extend(fourth).to_array()
    }

    /// Whether every anchor has its components at the same distances. This only spares the matcher
    /// hopeless work.
    fn is_regular(&self, anchor: &ClassCopies, deal: &Deal) -> bool {
        let distances = |copy: usize| {
            let anchor = self.submesh(anchor[copy].component);
            let distance = |&component: &SubmeshId| {
                let apart = self.submesh(component).shape.centre().distance(anchor.shape.centre());
                apart / anchor.alignment.scale()
            };
            let mut distances: Vec<f64> = deal[copy].iter().map(distance).collect();
            distances.sort_unstable_by(f64::total_cmp);
            distances
        };
        let (expected, first) = (distances(0), self.submesh(anchor[0].component));
        let margin =
            DISTANCE_TOLERANCES * first.limits.tolerance.distance / first.alignment.scale();
        let agrees = |(found, expected): (&f64, &f64)| {
            (found - expected).abs() <= margin + DISTANCE_SHARE * expected
        };
        (1..deal.len()).all(|copy| distances(copy).iter().zip(&expected).all(agrees))
    }

    /// The assembly, if the matcher finds all its copies to be one shape.
    fn verified(&self, anchor: &ClassCopies, companions: &[Companion]) -> Option<Assembly<'a>> {
        let copy = |(copy, located): (usize, &Located)| {
            let others =
                companions.iter().flat_map(|companion| companion.deal[copy].iter().copied());
            let mut replaces: Vec<SubmeshId> = others.chain([located.component]).collect();
            replaces.sort();
            AssemblyCopy { section: located.section, joined: self.joined(&replaces), replaces }
        };
        let mut copies: Vec<AssemblyCopy> = anchor.par_iter().enumerate().map(copy).collect();
        let subjects: Vec<Subject> = copies.iter().map(|copy| copy.joined.subject()).collect();
        let [class]: [Class; 1] = find_twins(&subjects, Search::Rigid).try_into().ok()?;
        class.twins.iter().for_each(|twin| copies[twin.subject].joined.alignment = twin.into());
        Some(Assembly { copies, prototype: class.prototype })
    }

    /// One submesh with the faces of all these components, which are in order.
    fn joined(&self, components: &[SubmeshId]) -> Submesh<'a> {
        let components: Vec<&Submesh> = components.iter().map(|&id| self.submesh(id)).collect();
        debug_assert!(components.iter().all(|component| component.level == Level::Component));
        let by_source = components.chunk_by(|a, b| a.sources == b.sources).map(|run| {
            let corners =
                run.iter().flat_map(|component| component.shape.primitives()[0].corners());
            (run[0].sources[0], run[0].shape.primitives()[0].with_indices(corners.collect()))
        });
        let (sources, primitives): (Vec<PrimitiveId>, Vec<_>) = by_source.unzip();
        // What its components were granted for the step of their positions, it is granted too.
        let widest = components
            .iter()
            .map(|component| component.limits.tolerance.distance)
            .fold(0.0, f64::max);
        let id = components[0].mesh_class;
        let maker =
            ComponentMaker { class: &self.catalog.mesh_classes[id], id, settings: self.settings };
        maker.component(sources.into(), primitives, widest / 2.0)
    }
}
