//! Rules out shapes that a viewer would blend in different orders.

use glam::{DAffine3, DMat3};
use rustc_hash::FxHashMap;

use super::face_list::WeldedFace;
use crate::geometry::Bounds;
use crate::mesh::{Primitive, Shape};
use crate::subject::PrimitiveSet;

/// The centre by which a primitive is sorted may move by this share of its shape's radius.
const CENTRE_SHIFT: f64 = 0.01;

/// Whether `transform` takes the centre of each `sorted` primitive's box to that of the copy's. A stretched
/// prototype is stored along its `axes`, so its box along those must agree too.
pub(crate) fn centres_agree(
    prototype: &Shape,
    copy: &Shape,
    transform: &DAffine3,
    axes: Option<DMat3>,
    sorted: PrimitiveSet,
) -> bool {
    let centre = |primitive: &Primitive, axes: DMat3| {
        axes * Bounds::of(primitive.corner_positions().map(|position| axes.transpose() * position))
            .centre()
    };
    let pairs = prototype.primitives.iter().zip(&copy.primitives).enumerate();
    pairs.filter(|&(index, _)| sorted.contains(index)).all(|(_, (ours, theirs))| {
        let target = centre(theirs, DMat3::IDENTITY);
        let mut frames = [DMat3::IDENTITY].into_iter().chain(axes);
        frames.all(|frame| {
            transform.transform_point3(centre(ours, frame)).distance(target)
                <= CENTRE_SHIFT * copy.radius
        })
    })
}

/// Whether some pairing of the points could put the faces of each `ordered` primitive in one order.
///
/// Blended copies of a round part often differ in nothing else. Their points then pair under every
/// rotation of the part, and each would be fitted only for its faces to be refused.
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
