//! What the geometry of the input costs where it is, and so what replacing it would save.

use meshtwin_document::{ComponentType, Document, Primitive, Slot};

use super::data::LeftPrimitives;
use crate::cost::Prices;
use crate::index::{IndexVec, Lookup, MeshId, PrimitiveId, UniqueMeshId, filled};
use crate::scene::{Part, Scene, UniqueMesh};

/// Writing narrows indices whatever else happens.
const INDEX_BYTES: usize = 2;

pub(super) struct InputCost {
    /// For each slot, what one primitive pays for it. Those that share it share its cost.
    shares: Vec<f32>,
    /// The meshes that hold each unique mesh, less those that a part which is left alone also draws.
    meshes: IndexVec<UniqueMeshId, Vec<MeshId>>,
    /// The cost of a primitive without its accessors.
    primitive: f64,
}

impl InputCost {
    pub fn new(scene: &Scene, prices: &Prices) -> Self {
        let document = scene.document;
        let mut is_counted: IndexVec<MeshId, bool> = filled(false, document.meshes().len());
        left_alone(scene).for_each(|part| is_counted[part.mesh] = true);
        let uncounted = |unique: &UniqueMesh| {
            let meshes = unique.parts.iter().map(|&part| scene.parts[part].mesh);
            meshes.filter(|&mesh| !std::mem::replace(&mut is_counted[mesh], true)).collect()
        };
        let primitives = document.meshes().iter().flat_map(|mesh| &mesh.primitives);
        Self {
            shares: shares(document, prices, primitives),
            meshes: scene.unique_meshes.iter().map(uncounted).collect(),
            primitive: prices.untouched_primitive(),
        }
    }

    /// The same when only the primitives that are `left` still share the accessors. `None` if no
    /// cost rises.
    pub fn among(&self, scene: &Scene, prices: &Prices, left: &LeftPrimitives) -> Option<Self> {
        let document = scene.document;
        let held = left_alone(scene).flat_map(|part| &document.mesh(part.mesh).primitives);
        let staying = self.meshes.iter().zip(left).flat_map(|(meshes, left)| {
            let of_mesh =
                move |&mesh| left.iter().map(move |left| document.primitive(mesh, left.source));
            meshes.iter().flat_map(of_mesh)
        });
        let shares = shares(document, prices, held.chain(staying));
        let has_risen = shares.iter().zip(&self.shares).any(|(now, before)| now > before);
        has_risen.then(|| Self { shares, meshes: self.meshes.clone(), primitive: self.primitive })
    }

    /// The cost of these primitives in every mesh that holds one of these unique meshes.
    pub fn of_meshes(
        &self,
        scene: &Scene,
        unique: impl Iterator<Item = UniqueMeshId>,
        sources: &[PrimitiveId],
    ) -> f64 {
        let meshes = unique.flat_map(|unique| &self.meshes[unique]);
        let primitives = meshes.flat_map(|&mesh| primitives(scene.document, mesh, sources));
        primitives.map(|primitive| self.primitive + self.of_slots(slots(primitive))).sum()
    }

    /// The cost of keeping the accessors of these primitives.
    pub fn of_accessors(&self, document: &Document, mesh: MeshId, sources: &[PrimitiveId]) -> f64 {
        self.of_slots(primitives(document, mesh, sources).flat_map(slots))
    }

    fn of_slots(&self, slots: impl Iterator<Item = Slot>) -> f64 {
        slots.map(|slot| f64::from(self.shares[slot.index()])).sum()
    }
}

fn left_alone<'s>(scene: &'s Scene) -> impl Iterator<Item = &'s Part> {
    scene.parts.iter().filter(|part| !part.may_change())
}

/// Whether these primitives are quantized or compressed, so that floats would be larger.
pub(super) fn is_packed(document: &Document, mesh: MeshId, sources: &[PrimitiveId]) -> bool {
    let mut positions = primitives(document, mesh, sources)
        .filter_map(|primitive| primitive.attributes.get("POSITION"));
    positions.any(|slot| {
        document.compressed_size(slot).is_some()
            || document.format(slot).component != ComponentType::F32
    })
}

fn primitives<'a>(
    document: &'a Document,
    mesh: MeshId,
    sources: &[PrimitiveId],
) -> impl Iterator<Item = &'a Primitive<'a>> {
    sources.iter().map(move |&source| document.primitive(mesh, source))
}

fn slots(primitive: &Primitive) -> impl Iterator<Item = Slot> {
    primitive.attributes.iter().map(|(_, slot)| slot).chain(primitive.indices)
}

/// For each slot, its cost divided among those of these primitives that use it.
fn shares<'a>(
    document: &Document,
    prices: &Prices,
    primitives: impl Iterator<Item = &'a Primitive<'a>>,
) -> Vec<f32> {
    #[derive(Clone, Copy, Default)]
    struct Use {
        cost: f32,
        users: u32,
    }
    let mut uses = vec![Use::default(); document.slot_count()];
    for primitive in primitives {
        for slot in slots(primitive) {
            let size = match Some(slot) == primitive.indices {
                true => INDEX_BYTES,
                false => document.format(slot).size().next_multiple_of(4),
            };
            let plain = size.saturating_mul(document.len(slot));
            uses[slot.index()].cost =
                prices.untouched(plain, document.compressed_size(slot)) as f32;
            uses[slot.index()].users += 1;
        }
    }
    uses.into_iter().map(|usage| usage.cost / usage.users.max(1) as f32).collect()
}
