//! What viewers still draw of a part that is too unsound to change. Its neighbours must keep their
//! seams and layers with that, and it counts towards the size of its scene.

use glam::{DAffine3, DVec3};
use meshtwin_core::geometry::Bounds;
use meshtwin_document::{Document, Primitive};
use rustc_hash::FxHashMap;

use super::eligibility::is_comparable;
use super::primitives::core_primitive;
use super::range::{LARGEST_NUMBER, is_too_large};
use crate::index::{IndexVec, Lookup, MeshId};

/// The box around what shows of each mesh whose faces are not sound.
pub(super) struct UnsoundBounds(FxHashMap<MeshId, Bounds>);

impl UnsoundBounds {
    /// `sound` has an empty box for each such mesh.
    pub fn new(document: &Document, sound: &IndexVec<MeshId, Bounds>) -> Self {
        // Under a blocking extension the data may mean anything.
        let may_read = document.blocking_extension().is_none();
        let unsound = sound.iter_enumerated().filter(|(_, bounds)| may_read && bounds.is_empty());
        let measure = |(mesh, _): (MeshId, _)| {
            let primitives = document.mesh(mesh).primitives.iter();
            let visible = primitives.filter_map(|primitive| visible_faces(document, primitive));
            (mesh, visible.map(|faces| Bounds::of(faces.corner_positions())).collect())
        };
        Self(unsound.map(measure).collect())
    }

    pub fn get(&self, mesh: MeshId) -> Option<Bounds> {
        self.0.get(&mesh).copied()
    }
}

/// What a viewer can show of a primitive, however unsound the rest of it is: the faces whose
/// positions are in range, with their colours. `None` if there are none.
pub(super) fn visible_faces<'a>(
    document: &'a Document,
    primitive: &'a Primitive,
) -> Option<meshtwin_core::Primitive<'a>> {
    let colours = primitive.attributes.get("COLOR_0");
    let has_colours = colours.is_some_and(|slot| is_comparable(document, "COLOR_0", slot));
    let all = core_primitive(document, primitive, |name| has_colours && name == "COLOR_0")?;
    let is_in_range = |&vertex: &u32| {
        let position = all.positions.get(vertex);
        position.is_some_and(|coordinates| {
            coordinates.iter().all(|&coordinate| f64::from(coordinate).abs() <= LARGEST_NUMBER)
        })
    };
    let visible = if all.corners().all(|vertex| is_in_range(&vertex)) {
        all
    } else {
        let corners: Vec<u32> = all.corners().collect();
        let faces = corners.chunks(all.topology.corners());
        all.with_indices(
            faces.filter(|face| face.iter().all(is_in_range)).flatten().copied().collect(),
        )
    };
    (visible.face_count() > 0).then_some(visible)
}

/// Whether faces can still show under a transform. One that flattens its mesh into a plane is not
/// sound, but is drawn.
pub(crate) fn is_visible(world: &DAffine3) -> bool {
    let [x, y, z] = [0, 1, 2].map(|axis| world.matrix3.col(axis));
    !is_too_large(*world) && [x.cross(y), y.cross(z), z.cross(x)] != [DVec3::ZERO; 3]
}
