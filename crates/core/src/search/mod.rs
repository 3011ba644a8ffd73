//! Sorts shapes into match classes without comparing every pair.
//!
//! Shapes of one [`ShapeKind`] get a [`descriptor`], which divides them into [`clusters`]. Within a
//! cluster, [`classify`] makes each free shape a prototype in turn, which [`claim`]s its copies
//! from the [`pool`]. The [`limits`] keep that work linear.
//!
//! For stretched copies, the points are first whitened by their covariance, which gives a descriptor
//! that stretch does not change. The scales of one copy may differ by 10,000 times at most. Copies
//! must weld into the same number of points, which a cloud as dense as its own rounding may not.

mod capped;
mod claim;
mod classify;
mod clusters;
mod descriptor;
mod limits;
mod pool;
mod slab;

use std::cmp::Reverse;

use rayon::prelude::*;

use self::classify::classify;
use self::clusters::clusters;
use self::descriptor::{Cluster, DescribedShape, Descriptor};
use crate::class::Class;
use crate::subject::{Search, Subject};

/// Precision is ranked in steps this coarse, so that rounding noise does not decide which of
/// several true copies becomes the prototype.
const PRECISION_STEPS_PER_DOUBLING: f64 = 4.0;
/// Clusters differ widely in cost, so a thread takes no more than this many at a time.
const MOST_CLUSTERS_PER_TASK: usize = 8;

/// Puts every subject into exactly one class. The classes come in the order of their prototypes.
pub fn find_twins(subjects: &[Subject], search: Search) -> Vec<Class> {
    let mut ranked: Vec<RankedSubject> = (subjects.par_iter().enumerate())
        .map(|(index, subject)| RankedSubject::new(index, subject, search))
        .collect();
    ranked.par_sort_unstable();
    let mut classes: Vec<Class> = ranked
        .par_chunk_by(|a, b| a.kind == b.kind)
        .flat_map(|shapes| classify_kind(subjects, shapes, search))
        .collect();
    classes.par_sort_unstable_by_key(|class| class.prototype);
    classes
}

/// What two shapes must have in common to match.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ShapeKind {
    layout: u64,
    points: usize,
    /// Whitening treats flat and solid shapes differently, so a stretch search keeps them apart.
    /// A rigid search sets only single points apart.
    rank: usize,
}

/// A subject that sorts by kind, and within its kind by how good a prototype it would be.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RankedSubject {
    kind: ShapeKind,
    priority: Reverse<u32>,
    precision: Reverse<i32>,
    subject: usize,
}

impl RankedSubject {
    fn new(index: usize, Subject { shape, priority, .. }: &Subject, search: Search) -> Self {
        let rank = match search {
            Search::Rigid => shape.rank().min(1),
            Search::Stretch => shape.rank(),
        };
        Self {
            kind: ShapeKind { layout: shape.layout_hash(), points: shape.points.len(), rank },
            priority: Reverse(*priority),
            precision: Reverse(
                (libm::log2(shape.precision()) * PRECISION_STEPS_PER_DOUBLING) as i32,
            ),
            subject: index,
        }
    }
}

fn classify_kind(subjects: &[Subject], shapes: &[RankedSubject], search: Search) -> Vec<Class> {
    let indices = shapes.par_iter().map(|shape| shape.subject);
    if shapes.len() == 1 || shapes[0].kind.rank == 0 {
        return indices.map(Class::unique).collect();
    }
    let described = indices.map(|subject| DescribedShape {
        subject,
        descriptor: Descriptor::new(&subjects[subject], search),
    });
    let described: Cluster = described.collect();
    let mut capped: Vec<usize> = described
        .iter()
        .filter(|shape| shape.descriptor.is_capped)
        .map(|shape| shape.subject)
        .collect();
    capped.sort_unstable();

    let mut classes: Vec<Class> = (clusters(described).into_par_iter())
        .with_max_len(MOST_CLUSTERS_PER_TASK)
        .flat_map_iter(|cluster| classify(subjects, cluster, search))
        .collect();
    capped::mark_cut_short(subjects, &mut classes, &capped, search);
    classes
}
