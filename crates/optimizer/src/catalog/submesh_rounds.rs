//! The second and third rounds: submeshes that are rigid copies, then anything that is stretched.

use meshtwin_core::{Class, Search, Subject, find_twins};

use super::alignment::Alignment;
use super::classes::{Catalog, Level, Submesh, SubmeshClass};
use crate::index::{IndexVec, SubmeshId, filled};
use crate::progress::{Cancelled, Progress};

type Submeshes<'a> = IndexVec<SubmeshId, Submesh<'a>>;

/// The result of the rigid round.
struct RigidClasses {
    /// In order.
    prototypes: Vec<SubmeshId>,
    /// For each prototype, its rigid copies.
    copies: IndexVec<SubmeshId, Vec<SubmeshId>>,
    /// The prototypes whose search hit a limit, in order.
    cut_short: Vec<SubmeshId>,
}

/// Gives every submesh its class and its alignment.
pub(super) fn classify(catalog: &mut Catalog, progress: Progress) -> Result<(), Cancelled> {
    let rigid = match_rigidly(&mut catalog.submeshes);
    progress.reach(0.5)?;
    match_under_stretch(catalog, &rigid);
    progress.reach(1.0)
}

fn match_rigidly(submeshes: &mut Submeshes) -> RigidClasses {
    // The first round has matched the whole meshes with each other.
    let (mut prototypes, smaller): (Vec<SubmeshId>, Vec<SubmeshId>) =
        submeshes.indices().partition(|&id| submeshes[id].level == Level::Whole);
    let mut copies: IndexVec<SubmeshId, Vec<SubmeshId>> = filled(Vec::new(), submeshes.len());
    let mut cut_short = Vec::new();
    for class in search(submeshes, &smaller, Search::Rigid) {
        let prototype = smaller[class.prototype];
        for twin in &class.twins {
            let (copy, alignment) = (smaller[twin.subject], Alignment::from(twin));
            let limits = submeshes[copy].limits;
            submeshes[prototype].limits.narrow_for(&limits, &alignment);
            submeshes[copy].alignment = alignment;
            copies[prototype].push(copy);
        }
        prototypes.push(prototype);
        cut_short.extend(class.cut_short.then_some(prototype));
    }
    prototypes.sort_unstable();
    RigidClasses { prototypes, copies, cut_short }
}

/// Matches the rigid prototypes with each other. Each brings its rigid copies into its new class.
fn match_under_stretch(catalog: &mut Catalog, rigid: &RigidClasses) {
    let Catalog { submeshes, submesh_classes, .. } = catalog;
    for Class { prototype, twins, axes, cut_short, .. } in
        search(submeshes, &rigid.prototypes, Search::Stretch)
    {
        let prototype = rigid.prototypes[prototype];
        let cut_short = cut_short || rigid.cut_short.binary_search(&prototype).is_ok();
        let class = submesh_classes.push(SubmeshClass { prototype, axes, size: 0, cut_short });
        let twins = twins.iter().map(|twin| (rigid.prototypes[twin.subject], twin.into()));
        for (matched, alignment) in twins.chain([(prototype, Alignment::default())]) {
            for &id in rigid.copies[matched].iter().chain([&matched]) {
                submeshes[id].class = class;
                submeshes[id].alignment = submeshes[id].alignment.after(&alignment);
                submesh_classes[class].size += 1;
            }
        }
    }
}

fn search(submeshes: &Submeshes, among: &[SubmeshId], search: Search) -> Vec<Class> {
    let subjects: Vec<Subject> = among.iter().map(|&id| submeshes[id].subject()).collect();
    find_twins(&subjects, search)
}
