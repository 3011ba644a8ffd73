//! Carries `CESIUM_primitive_outline` over to new vertices.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::codec::draco::{Attribute, DracoMesh};

/// The ends of the same edges, each once, among the vertices of some new `triangles`. The two functions
/// give an old and a new vertex the same number if one stands for the other. The result is `None` if an
/// edge is no longer that of a triangle.
pub fn moved_outline(
    ends: &[u32],
    triangles: impl Iterator<Item = [u32; 3]>,
    of_old: impl Fn(u32) -> Option<u32>,
    of_new: impl Fn(u32) -> Option<u32>,
) -> Option<Vec<u32>> {
    let edge = |from: u32, to: u32| [from.min(to), from.max(to)];
    let outlined =
        ends.as_chunks().0.iter().map(|&[from, to]| Some(edge(of_old(from)?, of_old(to)?)));
    let outlined: FxHashSet<[u32; 2]> = outlined.collect::<Option<_>>()?;
    let numbered = |&[from, to]: &[u32; 2]| Some(edge(of_new(from)?, of_new(to)?));
    let all = triangles.flat_map(|[a, b, c]| [edge(a, b), edge(b, c), edge(c, a)]);
    let mut edges: Vec<[u32; 2]> =
        all.filter(|ends| numbered(ends).is_some_and(|edge| outlined.contains(&edge))).collect();
    edges.sort_unstable();
    edges.dedup();
    let found: FxHashSet<_> = edges.iter().map(numbered).collect();
    (found.len() == outlined.len()).then(|| edges.into_flattened())
}

/// The same for the mesh that a Draco stream decodes to. Draco reorders, joins and splits vertices, so a
/// vertex is recognised by its attributes.
pub(super) fn moved(
    ends: &[u32],
    attributes: &[Attribute],
    decoded: &DracoMesh,
) -> Option<Vec<u32>> {
    let as_decoded = |(attribute, id): (&Attribute<'_>, u32)| {
        let bytes = decoded.attribute(id, attribute.format)?.bytes;
        Some(Attribute { name: "", format: attribute.format, bytes })
    };
    let new_attributes: Vec<Attribute> =
        attributes.iter().zip(0..).map(as_decoded).collect::<Option<_>>()?;
    let mut kinds = FxHashMap::default();
    let [old, new] = [attributes, &new_attributes].map(|all| kinds_of_vertices(all, &mut kinds));
    let kind = |kinds: &[u32], vertex: u32| kinds.get(vertex as usize).copied();
    moved_outline(
        ends,
        decoded.triangles(),
        |vertex| kind(&old, vertex),
        |vertex| kind(&new, vertex),
    )
}

/// A number for each vertex, which is the same for vertices with equal attributes.
fn kinds_of_vertices(attributes: &[Attribute], known: &mut FxHashMap<Vec<u8>, u32>) -> Vec<u32> {
    let mut vertices = vec![Vec::new(); attributes[0].elements().len()];
    for attribute in attributes {
        vertices
            .iter_mut()
            .zip(attribute.elements())
            .for_each(|(vertex, element)| vertex.extend(element));
    }
    let kind = |vertex| {
        let next = known.len() as u32;
        *known.entry(vertex).or_insert(next)
    };
    vertices.into_iter().map(kind).collect()
}
