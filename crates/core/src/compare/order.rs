//! Rules out shapes that draw their faces in different orders, before any transform is sought.
//!
//! Blended copies of a round part often differ in nothing else. Their points then pair under every
//! rotation of the part, and each would be fitted only for its faces to be refused.

use rustc_hash::FxHashMap;

use super::face_list::WeldedFace;
use crate::mesh::Shape;
use crate::subject::PrimitiveSet;

/// Whether some pairing of the points could put the faces of each `ordered` primitive in one order.
pub(crate) fn orders_could_agree(ours: &Shape, theirs: &Shape, ordered: PrimitiveSet) -> bool {
    let shared = 0..ours.primitives.len().min(theirs.primitives.len());
    let mut primitives = shared.filter(|&primitive| ordered.contains(primitive));
    primitives
        .all(|primitive| reuse_of_points(ours, primitive).eq(reuse_of_points(theirs, primitive)))
}

/// For each face, the earliest and the latest of the faces that first drew one of its points. That
/// does not depend on how the points are numbered, nor on which corner comes first.
fn reuse_of_points(shape: &Shape, primitive: usize) -> impl Iterator<Item = [usize; 2]> {
    let (map, primitive) = (&shape.weld.maps[primitive], &shape.primitives[primitive]);
    let mut first_faces = FxHashMap::default();
    WeldedFace::all_of(primitive, map).flatten().enumerate().map(move |(index, face)| {
        let [a, b, c] = face.points.map(|point| *first_faces.entry(point).or_insert(index));
        [a.min(b).min(c), a.max(b).max(c)]
    })
}
