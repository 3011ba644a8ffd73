//! Gathers the parts whose meshes hold exactly the same numbers, which need no matching.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use meshtwin_document::{Document, IndexData, Mesh, Primitive, Slot};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHasher};

use super::materials::MaterialKeys;
use super::part::Part;
use crate::index::{IndexVec, Lookup, MeshId, PartId, PrimitiveId, UniqueMeshId, filled};

/// Geometry that one or more meshes hold, number for number.
pub(crate) struct UniqueMesh {
    /// One of those meshes.
    pub mesh: MeshId,
    /// Never empty.
    pub parts: Vec<PartId>,
}

/// Gives each part that may change its unique mesh.
pub(super) fn assign(
    document: &Document,
    materials: &MaterialKeys,
    parts: &mut IndexVec<PartId, Part>,
) -> IndexVec<UniqueMeshId, UniqueMesh> {
    let mut is_used: IndexVec<MeshId, bool> = filled(false, document.meshes().len());
    parts.iter().filter(|part| part.may_change()).for_each(|part| is_used[part.mesh] = true);
    let first_equal = first_equal_meshes(document, materials, &is_used);

    let mut unique_of: IndexVec<MeshId, Option<UniqueMeshId>> = filled(None, is_used.len());
    let mut unique_meshes = IndexVec::new();
    for (id, part) in parts.iter_mut_enumerated().filter(|(_, part)| part.may_change()) {
        let mesh = first_equal[part.mesh];
        let unique = *unique_of[mesh].get_or_insert_with(|| {
            unique_meshes.push(UniqueMesh { mesh, parts: Vec::with_capacity(1) })
        });
        unique_meshes[unique].parts.push(id);
        part.unique_mesh = Ok(unique);
    }
    unique_meshes
}

/// Baked copies differ in their first vertex, so only meshes that agree there are hashed in full.
fn first_equal_meshes(
    document: &Document,
    materials: &MaterialKeys,
    is_used: &IndexVec<MeshId, bool>,
) -> IndexVec<MeshId, MeshId> {
    let used = (0..is_used.len()).into_par_iter().map(MeshId::new).filter(|&mesh| is_used[mesh]);
    let mut keyed: Vec<(u64, MeshId)> =
        used.map(|mesh| (hash_first_vertex(document, document.mesh(mesh)), mesh)).collect();
    keyed.par_sort_unstable();

    let contents = MeshContents {
        document,
        materials,
        hashes: (0..document.slot_count()).map(|_| AtomicU64::new(0)).collect(),
    };
    let alike = keyed.par_chunk_by_mut(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
    let equal = alike.flat_map_iter(|run| {
        run.par_iter_mut().for_each(|(key, mesh)| *key = contents.hash_mesh(*mesh));
        run.sort();
        let pairs = run
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|same| same[1..].iter().map(|copy| (copy.1, same[0].1)));
        pairs.filter(|&(copy, first)| contents.are_equal(copy, first))
    });
    let mut first_equal: IndexVec<MeshId, MeshId> = is_used.indices().collect();
    for (copy, first) in equal.collect::<Vec<_>>() {
        first_equal[copy] = first;
    }
    first_equal
}

fn hash_first_vertex(document: &Document, mesh: &Mesh) -> u64 {
    let positions =
        mesh.primitives[0].attributes.get("POSITION").map(|slot| document.floats(slot).data);
    FxBuildHasher.hash_one(positions.map(|data| bits(&data[..data.len().min(3)])))
}

fn bits(floats: &[f32]) -> &[u32] {
    bytemuck::cast_slice(floats)
}

/// Hashes each accessor once, however many meshes share it.
struct MeshContents<'a> {
    document: &'a Document<'a>,
    materials: &'a MaterialKeys,
    hashes: Vec<AtomicU64>,
}

impl MeshContents<'_> {
    /// The attributes that go into the output.
    fn attributes(
        &self,
        mesh: MeshId,
        id: PrimitiveId,
    ) -> impl Iterator<Item = (&str, Slot)> + Clone {
        let (key, all) =
            (self.materials.of_primitive(mesh, id), &self.document.primitive(mesh, id).attributes);
        all.iter().filter(move |(name, _)| self.materials.keeps_attribute(key, name))
    }

    fn are_equal(&self, a: MeshId, b: MeshId) -> bool {
        let document = self.document;
        let same_values = |a: Slot, b: Slot| {
            let values = |slot: Slot| document.floats(slot).iter().map(bits);
            a == b || document.format(a) == document.format(b) && values(a).eq(values(b))
        };
        let same_primitive = |id: PrimitiveId| {
            let (ours, theirs) = (self.attributes(a, id), self.attributes(b, id));
            let (a, b) = (document.primitive(a, id), document.primitive(b, id));
            let indices =
                |primitive: &Primitive| primitive.indices.map(|slot| index_bytes(document, slot));
            a.mode == b.mode
                && (a.indices == b.indices || indices(a) == indices(b))
                && ours
                    .clone()
                    .map(|attribute| attribute.0)
                    .eq(theirs.clone().map(|attribute| attribute.0))
                && ours.zip(theirs).all(|(a, b)| same_values(a.1, b.1))
        };
        document.primitive_ids(a).len() == document.primitive_ids(b).len()
            && document.primitive_ids(a).all(same_primitive)
    }

    fn hash_mesh(&self, mesh: MeshId) -> u64 {
        let mut hasher = FxHasher::default();
        for id in self.document.primitive_ids(mesh) {
            let primitive = self.document.primitive(mesh, id);
            for (name, slot) in self.attributes(mesh, id) {
                let elements = |state: &mut FxHasher| {
                    self.document.floats(slot).iter().for_each(|element| bits(element).hash(state))
                };
                (name, self.cached(slot, elements)).hash(&mut hasher);
            }
            let indices = primitive.indices.map(|slot| {
                self.cached(slot, |state| index_bytes(self.document, slot).hash(state))
            });
            (primitive.mode as u8, indices).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn cached(&self, slot: Slot, feed: impl FnOnce(&mut FxHasher)) -> u64 {
        let cell = &self.hashes[slot.index()];
        if cell.load(Ordering::Relaxed) == 0 {
            let mut hasher = FxHasher::default();
            feed(&mut hasher);
            cell.store(hasher.finish() | 1, Ordering::Relaxed);
        }
        cell.load(Ordering::Relaxed)
    }
}

fn index_bytes<'a>(document: &'a Document, slot: Slot) -> (usize, &'a [u8]) {
    match document.indices(slot) {
        IndexData::U16(indices) => (indices.len(), bytemuck::cast_slice(indices)),
        IndexData::U32(indices) => (indices.len(), bytemuck::cast_slice(indices)),
    }
}
