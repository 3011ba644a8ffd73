//! Cancels the faces that a prototype and a copy both have, and hands the rest on as patches.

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
        let mut all = FaceAgreement::default();
        let mut recut = Vec::new();
        for (index, list) in self.lists.iter().enumerate() {
            let pair = PrimitivePair {
                ours: &self.shape.primitives[index],
                our_map: &self.shape.weld.maps[index],
                our_faces: list,
                theirs: &copy.shape.primitives[index],
                their_map: &copy.shape.weld.maps[index],
                is_ordered: copy.ordered.contains(index),
                copy,
            };
            let Cancellation { gap, left_over } = pair.cancel()?;
            all.gap = all.gap.max(gap).max(compare_needles(self.shape, copy, index)?);
            if !left_over.is_empty() {
                recut.push((pair, left_over));
            }
        }

        // Patches cost the most, so they wait until no primitive has a cheaper reason to refuse.
        let positions = if recut.is_empty() { Vec::new() } else { copy.positions_by_partner() };
        for (pair, left_over) in recut {
            let FaceAgreement { gap, leeway } = pair.compare_patches(left_over, &positions)?;
            all = FaceAgreement { gap: all.gap.max(gap), leeway: all.leeway.min(leeway) };
        }
        Some(all)
    }
}

/// A primitive of the prototype, which is ours, and the copy's at the same index.
struct PrimitivePair<'a> {
    ours: &'a Primitive<'a>,
    our_map: &'a VertexMap,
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
    /// Cancels the faces that both shapes have. `None` if what remains cannot be the same surface.
    fn cancel(&self) -> Option<Cancellation> {
        let all_cancel = |gap| Cancellation { gap, left_over: Vec::new() };
        if let Some(gap) = self.compare_vertex_by_vertex() {
            return Some(all_cancel(gap));
        }
        if self.is_ordered {
            return self.compare_in_order().map(all_cancel);
        }
        self.cancel_equal_faces().filter(|Cancellation { left_over, .. }| {
            left_over.is_empty()
                || self.ours.topology == Topology::Triangles && edges_could_cancel(left_over)
        })
    }

    /// The gap between the attributes, if the copy lists the same vertices and faces in the same
    /// order, as most do. Then no face needs to be looked up.
    fn compare_vertex_by_vertex(&self) -> Option<Deviation> {
        if !self.copy.keeps_order || self.copy.transform.mirrors() {
            return None;
        }
        let shift = (self.our_map.shift_to(self.their_map))
            .filter(|&shift| self.ours.has_shifted_indices(self.theirs, shift))?;
        let vertices = self.our_faces.drawn_vertices(self.our_map).iter();
        let pairs = vertices.map(|&vertex| [vertex, vertex.wrapping_add(shift)]);
        let gap = self.copy.transform.compare_all([self.ours, self.theirs], pairs);
        gap.is_within(&self.copy.limit).then_some(gap)
    }

    /// Compares the faces that did not cancel as surfaces. `positions` are those of
    /// [`PairedCopy::positions_by_partner`].
    fn compare_patches(
        &self,
        left_over: Vec<(Owner, WeldedFace)>,
        positions: &[DVec3],
    ) -> Option<FaceAgreement> {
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
        Some(FaceAgreement { gap: patches.deviation(&loose)?, leeway: patches.leeway(&loose) })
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
        let mut coming: Vec<Option<WeldedFace>> = Vec::new();
        'faces: for index in 0..count {
            if index % PREFETCH_RUN == 0 {
                let run = index..count.min(index + PREFETCH_RUN);
                coming.clear();
                coming.extend(run.map(|index| self.their_face(index)));
                if count >= OUTGROWS_CACHE {
                    self.our_faces.prefetch(&coming);
                }
            }
            let Some(theirs) = coming[index % PREFETCH_RUN] else { continue };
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
