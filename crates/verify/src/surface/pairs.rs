//! Cancels the faces that both sides have, one against one.

use std::hash::BuildHasher;

use glam::DVec3;
use rustc_hash::FxBuildHasher;

use super::agreement::{Agreement, same_face};
use super::box_tree::{BoxTree, TreeEntry};
use crate::geometry::Bounds;
use crate::limits::{Limits, OWN_ROUNDING};
use crate::sides::Both;
use crate::world::Face;

/// A face that finds no partner among this many at one place is left to the probes.
const MOST_CANDIDATES: usize = 64;
/// A partner within this share of the bound is taken without looking for a nearer one.
const SURELY_THE_SAME: f64 = 1.0 / 64.0;

/// Gives a face a number that its partner most likely has too.
type Grouping = fn(&Face) -> u64;

const ONE_GROUP: Grouping = |_| 0;
/// Where many parts lie in one place, these tell their faces apart. Each is tried on the faces that
/// the ones before it have left.
const GROUPINGS_OF_A_CROWD: [Grouping; 4] =
    [|face| face.name.digest ^ look_of(face), |face| face.name.digest, look_of, ONE_GROUP];

/// A face's material and its rough colour, wherever that is stored.
fn look_of(face: &Face) -> u64 {
    const COLOUR_STEPS: f32 = 15.0;
    let steps = (face.colours()[0] * COLOUR_STEPS).round().to_array().map(|step| step as i32);
    FxBuildHasher.hash_one((face.primitive.appearance.key, steps))
}

#[derive(Clone, Copy)]
pub(crate) struct Partner {
    /// The index of the new face.
    pub face: usize,
    pub agreement: Agreement,
    has_other_name: bool,
}

impl Partner {
    /// A face of the same name is preferred even where names need not be kept, since the rules of
    /// the bound follow each part to where it went.
    fn is_better_than(&self, other: &Self) -> bool {
        let rank = |partner: &Self| (partner.has_other_name, partner.agreement.deviation.distance);
        rank(self) < rank(other)
    }
}

pub(super) struct Pairing {
    /// For each old face.
    pub partners: Vec<Option<Partner>>,
    /// For each new face, the index of the old one.
    pub originals: Vec<Option<u32>>,
}

pub(super) fn pair_faces(faces: Both<&[Face]>, limits: &Limits) -> Pairing {
    let pairing =
        Pairing { partners: vec![None; faces.old.len()], originals: vec![None; faces.new.len()] };
    let mut pairer = FacePairer { faces, limits, pairing };
    let cell_size = cell_size_for(faces.old);
    let mut grid = CentroidGrid::new(faces.new, &pairer.pairing.originals, cell_size, ONE_GROUP);
    let outbid = pairer.bid(&mut grid);
    for old in outbid {
        pairer.take_best(old, grid.near(&faces.old[old], &pairer.pairing.originals));
    }
    if grid.is_crowded {
        GROUPINGS_OF_A_CROWD
            .into_iter()
            .for_each(|grouping| pairer.pair_within_groups(cell_size, grouping));
    }
    pairer.pair_the_rest(grid.reach());
    pairer.pairing
}

struct FacePairer<'f> {
    faces: Both<&'f [Face<'f>]>,
    limits: &'f Limits,
    pairing: Pairing,
}

impl FacePairer<'_> {
    /// Gives each new face to the old one that it suits best, so that a damaged face cannot take
    /// its neighbour's partner and pass the damage on. Returns the old faces that were outbid.
    fn bid(&mut self, grid: &mut CentroidGrid) -> Vec<usize> {
        let mut bidders: Vec<Option<u32>> = vec![None; self.faces.new.len()];
        let mut outbid = Vec::new();
        for (old, face) in self.faces.old.iter().enumerate() {
            let Some(partner) = self.best(face, grid.near(face, &self.pairing.originals)) else {
                continue;
            };
            let partners = &mut self.pairing.partners;
            if let Some(rival) = bidders[partner.face].map(|bidder| bidder as usize) {
                if !partners[rival].is_some_and(|held| partner.is_better_than(&held)) {
                    outbid.push(old);
                    continue;
                }
                partners[rival] = None;
                outbid.push(rival);
            }
            (partners[old], bidders[partner.face]) = (Some(partner), Some(old as u32));
            if is_sure(face, &partner) {
                self.pairing.originals[partner.face] = Some(old as u32);
            }
        }
        self.pairing.originals = bidders;
        outbid
    }

    /// Looks again for the partner of each face that has none, among the free faces of its group.
    fn pair_within_groups(&mut self, cell_size: f64, grouping: Grouping) {
        let mut grid =
            CentroidGrid::new(self.faces.new, &self.pairing.originals, cell_size, grouping);
        for (old, face) in self.faces.old.iter().enumerate() {
            if self.pairing.partners[old].is_none() {
                self.take_best(old, grid.near(face, &self.pairing.originals));
            }
        }
    }

    /// The grid suits most faces. Those with a wider bound may have moved further than it looks.
    fn pair_the_rest(&mut self, grid_reach: f64) {
        let Both { old: olds, new: news } = self.faces;
        let is_hopeful =
            |&old: &usize| self.pairing.partners[old].is_none() && olds[old].bound() > grid_reach;
        let hopeful: Vec<usize> = (0..olds.len()).filter(is_hopeful).collect();
        if hopeful.is_empty() {
            return;
        }
        let free = (0..news.len()).filter(|&new| self.pairing.originals[new].is_none());
        let tree = BoxTree::new(free.map(|id| {
            let bounds = Bounds::of([news[id].centroid()]);
            TreeEntry { bounds, reach: 0.0, id }
        }));
        for old in hopeful {
            let near = tree.within(olds[old].centroid(), olds[old].bound()).take(MOST_CANDIDATES);
            let free: Vec<usize> =
                near.filter(|&new| self.pairing.originals[new].is_none()).collect();
            self.take_best(old, &free);
        }
    }

    fn take_best(&mut self, old: usize, candidates: &[usize]) {
        if let Some(partner) = self.best(&self.faces.old[old], candidates) {
            self.pairing.partners[old] = Some(partner);
            self.pairing.originals[partner.face] = Some(old as u32);
        }
    }

    #[inline]
    fn best(&self, old: &Face, candidates: &[usize]) -> Option<Partner> {
        let mut best: Option<Partner> = None;
        let centroid = old.centroid();
        let rounding = OWN_ROUNDING * old.bounds().reach().max_element().max(old.bound());
        for &face in candidates {
            let new = &self.faces.new[face];
            let has_other_name = !old.name.lives_on_as(new.name);
            let reach = match best {
                Some(best) if best.has_other_name == has_other_name => {
                    best.agreement.deviation.distance
                }
                _ => old.bound(),
            };
            // A centroid moves no further than its corners. Where faces are about as small as their
            // bound, this one test turns most candidates away.
            if centroid.distance_squared(new.centroid()) > (reach + rounding).powi(2) {
                continue;
            }
            let Some(agreement) = same_face(Both { old, new }, reach, self.limits) else {
                continue;
            };
            let partner = Partner { face, agreement, has_other_name };
            if is_sure(old, &partner) {
                return Some(partner);
            }
            if best.is_none_or(|best| partner.is_better_than(&best)) {
                best = Some(partner);
            }
        }
        best
    }
}

fn is_sure(old: &Face, partner: &Partner) -> bool {
    let distance = partner.agreement.deviation.distance;
    // In a face that is smaller than its bound, the next one is as near as that.
    let is_near = distance == 0.0
        || distance <= SURELY_THE_SAME * old.bound().min(old.corners[0].distance(old.corners[1]));
    is_near && !partner.has_other_name
}

/// The new faces in a hash table, by their group and the cell of their centroid.
struct CentroidGrid {
    cell_size: f64,
    grouping: Grouping,
    /// Whether a search has met more faces than it may look at.
    is_crowded: bool,
    /// For each bucket, its first face.
    first: Vec<u32>,
    /// For each face, the next in its bucket.
    next: Vec<u32>,
    found: Vec<usize>,
}

impl CentroidGrid {
    const END: u32 = u32::MAX;

    /// Holds the faces that have no original yet.
    fn new(faces: &[Face], originals: &[Option<u32>], cell_size: f64, grouping: Grouping) -> Self {
        let mut grid = Self {
            cell_size,
            grouping,
            is_crowded: false,
            first: vec![Self::END; (2 * faces.len()).next_power_of_two()],
            next: vec![Self::END; faces.len()],
            found: Vec::new(),
        };
        for (index, face) in
            faces.iter().enumerate().rev().filter(|&(index, _)| originals[index].is_none())
        {
            let bucket = grid.bucket(grouping(face), grid.cell_of(face.centroid()));
            grid.next[index] = std::mem::replace(&mut grid.first[bucket], index as u32);
        }
        grid
    }

    /// How far from a face's centroid [`Self::near`] looks, at most.
    fn reach(&self) -> f64 {
        self.cell_size / 2.0
    }

    #[inline]
    fn cell_of(&self, point: DVec3) -> [i64; 3] {
        (point / self.cell_size).to_array().map(|coordinate| coordinate as i64)
    }

    #[inline]
    fn bucket(&self, group: u64, [x, y, z]: [i64; 3]) -> usize {
        FxBuildHasher.hash_one((group, x, y, z)) as usize & (self.first.len() - 1)
    }

    /// The faces around an old one that have no original yet. The others leave the grid.
    #[inline]
    fn near(&mut self, face: &Face, originals: &[Option<u32>]) -> &[usize] {
        let (centroid, reach) = (face.centroid(), face.bound().min(self.reach()));
        let (low, high) = (self.cell_of(centroid - reach), self.cell_of(centroid + reach));
        // Far from the origin, rounding may put the two ends more than one cell apart.
        let cells = |axis: usize| low[axis]..=high[axis].min(low[axis].saturating_add(1));
        let group = (self.grouping)(face);
        self.found.clear();
        for x in cells(0) {
            for y in cells(1) {
                cells(2).for_each(|z| self.gather(self.bucket(group, [x, y, z]), originals));
            }
        }
        &self.found
    }

    #[inline]
    fn gather(&mut self, bucket: usize, originals: &[Option<u32>]) {
        let most = self.found.len() + MOST_CANDIDATES;
        let (mut previous, mut face) = (None::<usize>, self.first[bucket]);
        while face != Self::END && self.found.len() < most {
            let after = self.next[face as usize];
            if originals[face as usize].is_some() {
                *previous.map_or(&mut self.first[bucket], |entry| &mut self.next[entry]) = after;
            } else {
                self.found.push(face as usize);
                previous = Some(face as usize);
            }
            face = after;
        }
        self.is_crowded |= face != Self::END;
    }
}

/// A cell many times wider than the bound lets most searches look into one cell only. But where
/// faces are much smaller than their bound, such a cell would hold too many.
fn cell_size_for(faces: &[Face]) -> f64 {
    const SAMPLING_STEP: usize = 16;
    let suited = |face: &Face| {
        let extent = 2.0 * face.bounds().half().length();
        (16.0 * face.bound()).min(extent).max(face.bound() / 64.0)
    };
    let mut sizes: Vec<f64> = faces.iter().step_by(SAMPLING_STEP).map(suited).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.get(sizes.len() * 3 / 4).map_or(0.0, |&size| size).max(f64::MIN_POSITIVE)
}
