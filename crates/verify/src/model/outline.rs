//! Reads the edges of `CESIUM_primitive_outline`, so that they can be compared as lines.

use meshtwin_document::{Document, Object, Primitive, names};
use rustc_hash::FxHashSet;

/// Two vertices for each outlined edge, or `None` if there is no outline. An edge is outlined or it
/// is not, so each comes once, however many vertices lie at its ends.
pub(super) fn outlined_edges(document: &Document, primitive: &Primitive) -> Option<Vec<u32>> {
    let extensions = Object::of(primitive.extensions);
    let slot = document.slot(extensions.object(names::OUTLINE).get("indices")?)?;
    // An outline that names anything but indices draws no edges that could be compared.
    if !document.format(slot).can_be_indices() {
        return None;
    }
    let listed = document.indices(slot).to_vec();
    let positions = document.floats(primitive.attributes.get("POSITION")?);
    let point = |vertex: u32| {
        let coordinates: [f32; 3] = positions.get(vertex as usize)?.try_into().ok()?;
        Some(coordinates.map(|coordinate| (coordinate + 0.0).to_bits()))
    };
    let mut known = FxHashSet::default();
    let is_new = |&&[from, to]: &&[u32; 2]| {
        point(from).zip(point(to)).is_some_and(|(a, b)| known.insert([a.min(b), a.max(b)]))
    };
    Some(listed.as_chunks().0.iter().filter(is_new).flatten().copied().collect())
}
