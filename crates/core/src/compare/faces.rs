//! Cancels the faces that a prototype and a copy both have, and hands the rest on as patches.

use std::cell::OnceCell;

use glam::DVec3;

use super::attributes::Vertex;
use super::face_list::{FaceList, WeldedFace};
use super::needles::compare_needles;
use super::outlines::{LooseTriangle, Owner, edges_could_cancel};
use super::paired_copy::PairedCopy;
use super::patches::PatchComparison;
use crate::deviation::Deviation;
use crate::mesh::{Primitive, Shape, Topology, VertexMap};

/// With this many faces, a look-up mostly waits for memory.
const OUTGROWS_CACHE: usize = 1 << 14;
/// The number of faces whose look-ups are read ahead together.
const PREFETCH_RUN: usize = 64;
/// Marks a vertex that has not been compared with any other.
const NO_VERTEX: u32 = u32::MAX;

/// A prototype's faces, ready to be compared with many copies.
pub(crate) struct FaceIndex<'a> {
    shape: &'a Shape<'a>,
    lists: Vec<FaceList>,
}

/// How well the faces of two shapes agree.
#[derive(Clone, Copy)]
pub(crate) struct FaceAgreement {
    pub gap: Deviation,
    /// See [`Twin::leeway`](crate::Twin::leeway).
    pub leeway: f64,
}

impl Default for FaceAgreement {
    fn default() -> Self {
        Self { gap: Deviation::default(), leeway: f64::INFINITY }
    }
}

impl<'a> FaceIndex<'a> {
    pub fn new(shape: &'a Shape<'a>) -> Self {
        let primitives = shape.primitives.iter().zip(&shape.weld.maps);
        Self {
            shape,
            lists: primitives.map(|(primitive, map)| FaceList::new(primitive, map)).collect(),
        }
    }

    /// How far the copy's faces and attributes differ, if that is within its limit.
    pub fn compare(&self, copy: &PairedCopy) -> Option<FaceAgreement> {
        let positions = OnceCell::new();
        let mut all = FaceAgreement::default();
        for (index, list) in self.lists.iter().enumerate() {
            let pair = PrimitivePair {
                ours: &self.shape.primitives[index],
                our_faces: list,
                theirs: &copy.shape.primitives[index],
                their_map: &copy.shape.weld.maps[index],
                is_ordered: copy.ordered.contains(index),
                copy,
            };
            let FaceAgreement { gap, leeway } = pair.compare(&positions)?;
            let gap = gap.max(compare_needles(self.shape, copy, index)?);
            all = FaceAgreement { gap: all.gap.max(gap), leeway: all.leeway.min(leeway) };
        }
        Some(all)
    }
}

/// A primitive of the prototype, which is ours, and the copy's at the same index.
struct PrimitivePair<'a> {
    ours: &'a Primitive<'a>,
    our_faces: &'a FaceList,
    theirs: &'a Primitive<'a>,
    their_map: &'a VertexMap,
    is_ordered: bool,
    copy: &'a PairedCopy<'a>,
}

/// What cancelling equal faces leaves.
struct Cancellation {
    /// The largest difference between the attributes of the faces that cancelled.
    gap: Deviation,
    left_over: Vec<(Owner, WeldedFace)>,
}

impl PrimitivePair<'_> {
    /// Faces that both shapes have cancel; what remains must be the same surface. `positions`
    /// keeps [`PairedCopy::positions_by_partner`] from one primitive to the next.
    fn compare(&self, positions: &OnceCell<Vec<DVec3>>) -> Option<FaceAgreement> {
        if self.is_ordered {
            return Some(FaceAgreement {
                gap: self.compare_in_order()?,
                ..FaceAgreement::default()
            });
        }
        let Cancellation { gap, left_over } = self.cancel_equal_faces()?;
        if left_over.is_empty() {
            return Some(FaceAgreement { gap, ..FaceAgreement::default() });
        }
        if self.ours.topology != Topology::Triangles || !edges_could_cancel(&left_over) {
            return None;
        }
        let positions = positions.get_or_init(|| self.copy.positions_by_partner());
        let loose =
            left_over.into_iter().map(|(side, WeldedFace { points, vertices })| LooseTriangle {
                side,
                points,
                vertices,
                corners: points.map(|point| positions[point.index()]),
            });
        let loose: Vec<LooseTriangle> = loose.collect();
        let patches = PatchComparison {
            prototype: self.ours,
            copy: self.theirs,
            transform: &self.copy.transform,
            resolution: self.copy.shape.resolution,
            limit: self.copy.limit,
        };
        Some(FaceAgreement {
            gap: gap.max(patches.deviation(&loose)?),
            leeway: patches.leeway(&loose),
        })
    }

    /// The gap between the attributes, if both shapes draw the same faces in the same order.
    fn compare_in_order(&self) -> Option<Deviation> {
        let mut gap = Deviation::default();
        let mut compared_with = vec![NO_VERTEX; self.their_map.len()];
        let mut our_faces = self.our_faces.faces.iter().flatten();
        for theirs in (0..self.theirs.face_count()).filter_map(|index| self.their_face(index)) {
            let ours = our_faces.next().filter(|ours| ours.points == theirs.points)?;
            gap = self.gap_with(gap, *ours, theirs, &mut compared_with)?;
        }
        our_faces.next().is_none().then_some(gap)
    }

    /// `None` if both shapes have a face on the same points, but shade it differently.
    fn cancel_equal_faces(&self) -> Option<Cancellation> {
        let our_faces = &self.our_faces.faces;
        let mut gap = Deviation::default();
        let mut cancelled = vec![false; our_faces.len()];
        let mut compared_with = vec![NO_VERTEX; self.their_map.len()];
        let mut left_over = Vec::new();

        let count = self.theirs.face_count();
        'faces: for index in 0..count {
            if count >= OUTGROWS_CACHE && index % PREFETCH_RUN == 0 {
                let coming = index..count.min(index + PREFETCH_RUN);
                self.our_faces.prefetch(coming.filter_map(|index| self.their_face(index)));
            }
            let Some(theirs) = self.their_face(index) else { continue };
            let mut is_shaded_otherwise = false;
            for other in self.our_faces.on(theirs.points, index) {
                let Some(ours) = our_faces[other].filter(|_| !cancelled[other]) else { continue };
                if let Some(widened) = self.gap_with(gap, ours, theirs, &mut compared_with) {
                    gap = widened;
                    cancelled[other] = true;
                    continue 'faces;
                }
                is_shaded_otherwise = true;
            }
            if is_shaded_otherwise {
                return None;
            }
            left_over.push((Owner::Copy, theirs));
        }

        let uncancelled = our_faces.iter().zip(cancelled).filter(|(_, cancelled)| !cancelled);
        left_over.extend(uncancelled.filter_map(|(face, _)| Some((Owner::Prototype, (*face)?))));
        Some(Cancellation { gap, left_over })
    }

    /// A face of the copy, in the prototype's points and winding.
    #[inline(always)]
    fn their_face(&self, index: usize) -> Option<WeldedFace> {
        let topology = self.ours.topology;
        let [a, b, c] = self.theirs.face(index);
        let is_reversed = self.copy.transform.mirrors() && topology == Topology::Triangles;
        let (b, c) = if is_reversed { (c, b) } else { (b, c) };
        let point = |vertex: u32| self.copy.partners[self.their_map.point(vertex).index()];
        WeldedFace::new(topology, [point(a), point(b), point(c)], [a, b, c])
    }

    /// `gap`, widened to cover the corners of two faces, if that is within the limit.
    ///
    /// A vertex is in about six faces. So `compared_with` remembers, for each of the copy's, the
    /// vertex of the prototype that `gap` already covers.
    #[inline(always)]
    fn gap_with(
        &self,
        mut gap: Deviation,
        ours: WeldedFace,
        theirs: WeldedFace,
        compared_with: &mut [u32],
    ) -> Option<Deviation> {
        for (from, to) in ours.vertices.into_iter().zip(theirs.vertices) {
            if std::mem::replace(&mut compared_with[self.their_map.slot(to)], from) != from {
                let from = Vertex { primitive: self.ours, index: from };
                let to = Vertex { primitive: self.theirs, index: to };
                self.copy.transform.compare(&mut gap, from, to);
            }
        }
        if gap.is_within(&self.copy.limit) {
            return Some(gap);
        }
        for to in theirs.vertices {
            compared_with[self.their_map.slot(to)] = NO_VERTEX;
        }
        None
    }
}
