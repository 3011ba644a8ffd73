//! The faces of both sides in and around one box of space, paired and ready to be searched.

use std::cell::OnceCell;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::agreement::could_become;
use super::box_tree::{BoxTree, TreeEntry};
use super::pairs::{Pairing, Partner, pair_faces};
use crate::geometry::Bounds;
use crate::limits::Limits;
use crate::sides::{Both, Side};
use crate::world::Face;

/// A face that is drawn over and over is counted up to this many times.
pub(super) const MOST_LAYERS: usize = 16;
/// [`Region::counterparts`] looks at no more faces than this.
const MOST_COUNTERPARTS: usize = 4096;

pub(crate) struct Region<'a> {
    /// The region answers for the points in this box. Its faces go on some way beyond.
    pub bounds: Bounds,
    pub faces: Both<Vec<Face<'a>>>,
    pub limits: &'a Limits,
    pairing: Pairing,
    unpaired: Both<Vec<usize>>,
    unpaired_trees: Both<OnceCell<BoxTree>>,
    whole_trees: Both<OnceCell<BoxTree>>,
}

/// Which faces of a side a search covers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Among {
    Unpaired,
    All,
}

impl<'a> Region<'a> {
    pub(super) fn new(bounds: Bounds, faces: Both<Vec<Face<'a>>>, limits: &'a Limits) -> Self {
        let pairing = pair_faces(faces.as_ref().map(Vec::as_slice), limits);
        let unpaired = Both::from_fn(|side| {
            let is_unpaired = |&index: &usize| match side {
                Side::Old => pairing.partners[index].is_none(),
                Side::New => pairing.originals[index].is_none(),
            };
            let mut passes = without_excess(0);
            (0..faces[side].len())
                .filter(is_unpaired)
                .filter(|&face| passes(&faces[side][face]))
                .collect()
        });
        let (unpaired_trees, whole_trees) = Default::default();
        Self { bounds, faces, limits, pairing, unpaired, unpaired_trees, whole_trees }
    }

    /// The partner of an old face.
    #[inline]
    pub fn partner(&self, old: usize) -> Option<&Partner> {
        self.pairing.partners[old].as_ref()
    }

    /// The indices of a face and its partner, if it has one.
    #[inline]
    pub fn pair_of(&self, side: Side, face: usize) -> Option<Both<usize>> {
        let other = match side {
            Side::Old => self.partner(face)?.face,
            Side::New => self.pairing.originals[face]? as usize,
        };
        Some(Both::seen_from(side, face, other))
    }

    /// The faces without a partner that reach into the region.
    pub fn unpaired(&self, side: Side) -> impl Iterator<Item = &Face<'a>> {
        let faces = self.unpaired[side].iter().map(move |&index| &self.faces[side][index]);
        faces.filter(|face| face.bounds().meets(&self.bounds))
    }

    #[inline]
    pub fn may_be_simplified(&self, face: &Face) -> bool {
        self.limits.simplification.is_some() && face.can_be_simplified()
    }

    /// Each face has its own reach in the tree.
    pub fn tree(&self, side: Side, among: Among) -> &BoxTree {
        let entry = |id: usize| {
            let face = &self.faces[side][id];
            TreeEntry { bounds: face.bounds(), reach: face.reach(), id }
        };
        match among {
            Among::Unpaired => self.unpaired_trees[side]
                .get_or_init(|| BoxTree::new(self.unpaired[side].iter().copied().map(entry))),
            Among::All => self.whole_trees[side].get_or_init(|| {
                let (faces, mut passes) =
                    (&self.faces[side], without_excess(self.faces[side].len()));
                BoxTree::new((0..faces.len()).filter(|&face| passes(&faces[face])).map(entry))
            }),
        }
    }

    /// The faces whose boxes come within `radius` of a point, or within that and their own bound.
    pub fn near(
        &self,
        side: Side,
        among: Among,
        point: DVec3,
        radius: f64,
    ) -> impl Iterator<Item = &Face<'a>> {
        self.tree(side, among).reaching(point, radius).map(move |index| &self.faces[side][index])
    }

    /// The faces of the other side that may stand for `face` at one of its points. If some have
    /// its name, they are the only ones.
    pub fn counterparts(
        &self,
        side: Side,
        face: &Face,
        among: Among,
        point: DVec3,
    ) -> Vec<&Face<'a>> {
        let near = self.near(side.other(), among, point, face.reach()).take(MOST_COUNTERPARTS);
        let is_counterpart = |other: &&Face| {
            let faces = Both::seen_from(side, face, *other);
            could_become(faces, self.limits) && other.nearest(point).distance <= faces.old.reach()
        };
        let mut found: Vec<&Face> = near.filter(is_counterpart).collect();
        let has_its_name = |other: &&Face| {
            let names = Both::seen_from(side, face.name, other.name);
            names.old.lives_on_as(names.new)
        };
        if found.iter().any(has_its_name) {
            found.retain(has_its_name);
        }
        found
    }
}

/// A filter that lets the same face pass up to [`MOST_LAYERS`] times. Every search would wade
/// through the rest. It starts with room for the `expected` number of faces.
pub(super) fn without_excess(expected: usize) -> impl FnMut(&Face) -> bool {
    let mut counts = FxHashMap::<_, u32>::with_capacity_and_hasher(expected, Default::default());
    move |face| {
        let count = counts.entry(face.vertex_key()).or_default();
        *count += 1;
        *count as usize <= MOST_LAYERS
    }
}
