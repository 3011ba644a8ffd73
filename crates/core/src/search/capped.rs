//! Says where the cap on a unit cloud's tolerance may have hidden a copy.
//!
//! Thin or dense shapes reach the cap even under a fine tolerance, and most of them resemble
//! nothing. So a class is cut short only if another prototype's descriptor agrees with its own
//! within the tolerance that was asked for, or if too many near misses prevent ruling that out.

use rayon::prelude::*;

use super::descriptor::Descriptor;
use super::limits::MOST_FALSE_HITS;
use crate::align::proportions_agree;
use crate::class::Class;
use crate::math::box_tree::{Box4Tree, Next};
use crate::subject::{Search, Subject};

/// `classes` are all those of one kind, and `capped` the subjects that reached the cap, in order.
pub(super) fn mark_cut_short(
    subjects: &[Subject],
    classes: &mut [Class],
    capped: &[usize],
    search: Search,
) {
    let is_capped: Vec<bool> =
        classes.iter().map(|class| capped.binary_search(&class.prototype).is_ok()).collect();
    if classes.len() < 2 || !is_capped.contains(&true) {
        return;
    }
    let prototypes: Vec<&Subject> =
        classes.iter().map(|class| &subjects[class.prototype]).collect();
    let descriptors: Vec<Descriptor> =
        prototypes.par_iter().map(|prototype| Descriptor::uncapped(prototype, search)).collect();
    let entries = descriptors.iter().map(Descriptor::reach).zip(0_usize..);
    let mut all = Box4Tree::new(entries.clone().collect());
    let mut only_capped = Box4Tree::new(entries.filter(|(_, index)| is_capped[*index]).collect());

    let could_be_copy = |copy: usize, of: usize| {
        (search == Search::Stretch || proportions_agree(prototypes[of], prototypes[copy]))
            && descriptors[copy].could_be_copy_of(&descriptors[of])
    };
    for (own, class) in classes.iter_mut().enumerate().filter(|(_, class)| !class.cut_short) {
        // Two shapes below the cap have been searched in full.
        let others = if is_capped[own] { &mut all } else { &mut only_capped };
        let mut false_hits = 0;
        let look_up = others.find(descriptors[own].reach(), &mut |other| {
            if other != own && (could_be_copy(own, other) || could_be_copy(other, own)) {
                return Next::Stop;
            }
            false_hits += 1;
            if false_hits > MOST_FALSE_HITS { Next::Stop } else { Next::Keep }
        });
        class.cut_short = look_up.is_break();
    }
}
