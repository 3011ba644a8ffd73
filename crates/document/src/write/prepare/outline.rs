//! Carries `CESIUM_primitive_outline` over to the vertices that a Draco stream decodes to.
//!
//! Draco reorders, joins and splits vertices, so a vertex is recognised by its attributes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::codec::draco::{Attribute, DracoMesh};

/// The ends of the same edges in the `decoded` mesh. `None` if one of them is not an edge there.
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

    let between = |kinds: &[u32], [from, to]: [u32; 2]| {
        Some(edge(*kinds.get(from as usize)?, *kinds.get(to as usize)?))
    };
    let outlined: FxHashSet<[u32; 2]> =
        ends.as_chunks().0.iter().map(|&ends| between(&old, ends)).collect::<Option<_>>()?;
    let all = decoded.triangles().flat_map(|[a, b, c]| [edge(a, b), edge(b, c), edge(c, a)]);
    let mut edges: Vec<[u32; 2]> = all
        .filter(|&ends| between(&new, ends).is_some_and(|edge| outlined.contains(&edge)))
        .collect();
    edges.sort_unstable();
    edges.dedup();
    let found: FxHashSet<_> = edges.iter().map(|&ends| between(&new, ends)).collect();
    (found.len() == outlined.len()).then(|| edges.into_flattened())
}

fn edge(from: u32, to: u32) -> [u32; 2] {
    [from.min(to), from.max(to)]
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
