//! Sorts one cluster into classes: each shape that is still free becomes a prototype in turn, and
//! claims all its copies.

use rustc_hash::FxHashSet;

use super::claim::claim;
use super::descriptor::{Cluster, Descriptor};
use super::limits::FailureLimit;
use super::pool::Pool;
use super::slab::Slab;
use crate::align::Prototype;
use crate::class::Class;
use crate::subject::{Search, Subject};

/// A long cluster is cut by a [`Slab`]. The shapes in it go first, then the two sides in parallel.
pub(super) fn classify(subjects: &[Subject], mut cluster: Cluster, search: Search) -> Vec<Class> {
    let Some(slab) = Slab::across(&cluster) else {
        return claim_in_turn(subjects, cluster, search, |_| true);
    };
    let near = cluster.iter().filter(|shape| slab.reaches(&shape.descriptor)).cloned().collect();
    let mut classes = claim_in_turn(subjects, near, search, |descriptor| slab.holds(descriptor));
    let copies = classes.iter().flat_map(|class| &class.twins).map(|twin| twin.subject);
    let done: FxHashSet<usize> =
        copies.chain(classes.iter().map(|class| class.prototype)).collect();
    cluster.retain(|shape| !done.contains(&shape.subject));

    let below = cluster.extract_if(.., |shape| slab.has_below(&shape.descriptor)).collect();
    cluster.shrink_to_fit();
    let (below, above) =
        rayon::join(|| classify(subjects, below, search), || classify(subjects, cluster, search));
    classes.extend(below.into_iter().chain(above));
    classes
}

/// A shape that may not be a prototype, and that none claims, is in none of the classes.
fn claim_in_turn(
    subjects: &[Subject],
    cluster: Cluster,
    search: Search,
    may_be_prototype: impl Fn(&Descriptor) -> bool,
) -> Vec<Class> {
    let eligible: Vec<bool> =
        cluster.iter().map(|shape| may_be_prototype(&shape.descriptor)).collect();
    let points = match cluster.as_slice() {
        [] => return Vec::new(),
        [only] if eligible[0] => return vec![Class::unique(only.subject)],
        [first, ..] => subjects[first.subject].shape.points.len(),
    };
    let (mut pool, shapes) = Pool::new(cluster);
    let mut limit = FailureLimit::new(points);
    let mut classes = Vec::new();
    for (shape, is_eligible) in shapes.into_iter().zip(eligible) {
        if is_eligible && pool.take(shape) {
            let prototype = Prototype::new(&subjects[shape.subject], search);
            let (class, tally) = claim(subjects, &mut pool, shape, &prototype, limit.current());
            limit.record(tally);
            classes.push(class);
        }
    }
    classes
}
