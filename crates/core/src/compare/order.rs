//! Rules out shapes that a viewer would blend in different orders.

use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;

use super::face_list::WeldedFace;
use crate::geometry::Bounds;
use crate::mesh::Shape;
use crate::subject::PrimitiveSet;

/// The centre by which a primitive is sorted may move by this share of its shape's radius.
const CENTRE_SHIFT: f64 = 0.01;

/// The centres of the boxes by which a viewer sorts the primitives of a prototype and of its copy.
pub(crate) struct SortingCentres {
    /// Each centre of the prototype, and the centre of the copy that it must be taken to.
    pairs: Vec<[DVec3; 2]>,
    limit: f64,
}

impl SortingCentres {
    /// Measures the `sorted` primitives. A stretched prototype is stored along its `axes`, so its
    /// box along those counts too.
    pub fn new(prototype: &Shape, copy: &Shape, axes: Option<DMat3>, sorted: PrimitiveSet) -> Self {
        let centre = |shape: &Shape, primitive: usize, axes: DMat3| {
            let (positions, into_axes) = (shape.primitives[primitive].positions, axes.transpose());
            let vertices = shape.weld.maps[primitive].used();
            let turned = vertices.map(|(vertex, _)| into_axes * positions.vec3(vertex).as_dvec3());
            axes * Bounds::of(turned).centre()
        };
        let mut pairs = Vec::new();
        for primitive in (0..copy.primitives.len()).filter(|&index| sorted.contains(index)) {
            let target = centre(copy, primitive, DMat3::IDENTITY);
            let frames = [DMat3::IDENTITY].into_iter().chain(axes);
            pairs.extend(frames.map(|frame| [centre(prototype, primitive, frame), target]));
        }
        Self { pairs, limit: CENTRE_SHIFT * copy.radius }
    }

    /// Whether `transform` takes each centre of the prototype to that of the copy.
    pub fn agree_under(&self, transform: &DAffine3) -> bool {
        let mut pairs = self.pairs.iter();
        pairs.all(|&[ours, theirs]| transform.transform_point3(ours).distance(theirs) <= self.limit)
    }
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
