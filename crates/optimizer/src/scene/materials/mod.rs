//! Everything about a primitive but its geometry, and what that permits.

mod blending;
mod palette;
mod roughness;
mod traits;

use meshtwin_core::grouping::{OrderedMap, OrderedSet};
use meshtwin_core::{Freedom, Topology};
use meshtwin_document::{Document, Kind, Object, Primitive, minified, names};
use meshtwin_report::Reason;

use self::blending::{BlendOrder, Blending};
use self::palette::Palette;
use crate::index::{AppearanceId, IndexVec, MaterialId, MaterialKeyId, MeshId, PrimitiveId};
use crate::options::Capabilities;
use crate::scene::hierarchy::Hierarchy;
use crate::scene::labels;
use crate::scene::labels::Labels;
use crate::scene::primitives::topology;

pub(crate) use self::blending::Tints;
pub(crate) use self::palette::whitened;
pub(crate) use self::traits::Traits;

/// Primitives with one key can be drawn in one call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct MaterialKey {
    pub topology: Topology,
    pub material: Option<MaterialId>,
    /// The text of `KHR_materials_variants`.
    pub variants: Option<String>,
    /// Whether it has tangents that its material reads.
    has_tangents: bool,
    blend_order: BlendOrder,
    /// The labels of the primitive, where they must stay in the JSON.
    pub labels: Labels,
    /// Likewise the first mesh with the labels of its mesh.
    pub labelled_like: Option<MeshId>,
}

struct KeyFacts {
    traits: Traits,
    /// The first key that differs from it in base colour alone, if such may be drawn together.
    colour_family: MaterialKeyId,
}

/// What must stay in the JSON of a mesh.
#[derive(Clone, Copy, Default)]
pub(in crate::scene) struct MeshNeeds {
    /// Its labels, since some part that draws it cannot have them in the identity table.
    pub labels: bool,
    /// Its own materials, since the user has asked to keep some part that draws it.
    pub materials: bool,
}

pub(crate) struct MaterialKeys {
    can: Capabilities,
    palette: Palette,
    /// The blended colours of the model and of its surroundings.
    pub tints: Tints,
    keys: OrderedMap<MaterialKey, KeyFacts>,
    /// Each distinct list of the keys of a mesh's primitives.
    lists: OrderedSet<Vec<MaterialKeyId>>,
    list_of: IndexVec<MeshId, usize>,
}

impl MaterialKeys {
    pub(in crate::scene) fn new(
        document: &Document,
        hierarchy: &Hierarchy,
        needs: &IndexVec<MeshId, MeshNeeds>,
        &can: &Capabilities,
        surrounding_tints: Tints,
    ) -> Self {
        let palette = Palette::new(document, &can);
        // Under a blocking extension the data may mean anything, and nothing changes anyway.
        let minds_order = !can.drop_blend_order && document.blocking_extension().is_none();
        let Blending { orders, tints } = Blending::new(
            document,
            hierarchy,
            |primitive| palette.traits_of(primitive).tint.filter(|_| minds_order),
            surrounding_tints,
        );
        let mut this = Self {
            can,
            palette,
            tints,
            keys: OrderedMap::default(),
            lists: OrderedSet::default(),
            list_of: IndexVec::with_capacity(needs.len()),
        };
        let mut first_labelled = OrderedMap::<Labels, MeshId>::default();
        let mut families = OrderedMap::<MaterialKey, MaterialKeyId>::default();
        let mut list = Vec::new();
        for (mesh, (id, &needs)) in document.meshes().iter().zip(needs.iter_enumerated()) {
            let labels = needs.labels.then(|| labels::of_mesh(document, mesh));
            let labels = labels.filter(|labels| !labels.is_empty());
            let labelled_like = labels.map(|labels| *first_labelled.entry(labels).or_insert(id));
            list.clear();
            for (index, primitive) in mesh.primitives.iter().enumerate() {
                let blend_order = orders[id].get(index).copied().unwrap_or(BlendOrder::Free);
                let (key, traits) =
                    this.key_of(document, primitive, needs, labelled_like, blend_order);
                list.push(this.number(key, traits, &mut families));
            }
            let known = this.lists.get_index_of(&list);
            let index = known.unwrap_or_else(|| this.lists.insert_full(list.clone()).0);
            this.list_of.push(index);
        }
        this
    }

    fn key_of(
        &self,
        document: &Document,
        primitive: &Primitive,
        needs: MeshNeeds,
        labelled_like: Option<MeshId>,
        blend_order: BlendOrder,
    ) -> (MaterialKey, Traits) {
        let own = primitive.material.map(MaterialId::from_raw);
        let variants = Object::of(primitive.extensions).text(names::VARIANTS).map(minified);
        let traits = self.palette.traits_of(primitive);
        let key = MaterialKey {
            topology: topology(primitive.mode),
            material: own.map(|material| {
                if needs.materials { material } else { self.palette.materials[material].joined }
            }),
            variants,
            has_tangents: traits.has_tangent_space && primitive.attributes.get("TANGENT").is_some(),
            blend_order,
            labels: match needs.labels {
                true => labels::of_primitive(document, primitive),
                false => Labels::default(),
            },
            labelled_like,
        };
        (key, traits)
    }

    fn number(
        &mut self,
        key: MaterialKey,
        traits: Traits,
        families: &mut OrderedMap<MaterialKey, MaterialKeyId>,
    ) -> MaterialKeyId {
        let entry = self.keys.entry(key);
        let id = MaterialKeyId::new(entry.index());
        entry.or_insert_with_key(|key| {
            let tintable = key.material.filter(|_| self.can.join_colours && traits.is_tintable);
            let colour_family = tintable.map_or(id, |material| {
                let material = Some(self.palette.materials[material].colour_family);
                *families.entry(MaterialKey { material, ..key.clone() }).or_insert(id)
            });
            KeyFacts { traits, colour_family }
        });
        id
    }

    pub fn get(&self, key: MaterialKeyId) -> &MaterialKey {
        self.keys.get_index(key.index()).expect("keys are numbered by this map").0
    }

    pub fn traits(&self, key: MaterialKeyId) -> Traits {
        self.keys[key.index()].traits
    }

    /// The same for all keys that can be drawn in one call with their colours on the geometry.
    pub fn colour_family(&self, key: MaterialKeyId) -> MaterialKeyId {
        self.keys[key.index()].colour_family
    }

    pub fn base_colour(&self, key: MaterialKeyId) -> [f32; 3] {
        self.get(key)
            .material
            .map_or([1.0; 3], |material| self.palette.materials[material].base_colour)
    }

    /// The same for keys whose materials need the same shader code.
    pub fn shaded_like(&self, key: MaterialKeyId) -> Option<MaterialId> {
        self.get(key).material.map(|material| self.palette.materials[material].shaded_like)
    }

    /// The same for keys that look the same.
    pub fn appearance(&self, key: MaterialKeyId) -> AppearanceId {
        let MaterialKey { material, variants, .. } = self.get(key);
        let after_materials = self.palette.materials.len();
        AppearanceId::new(match (variants, material) {
            (Some(_), _) => after_materials + 1 + key.index(),
            (None, Some(material)) => self.palette.materials[*material].first_alike.index(),
            (None, None) => after_materials,
        })
    }

    pub fn has_several_appearances(&self) -> bool {
        let mut all = (0..self.keys.len()).map(|key| self.appearance(MaterialKeyId::new(key)));
        all.next().is_some_and(|first| all.any(|other| other != first))
    }

    pub fn has_textures(&self) -> bool {
        self.keys.values().any(|facts| facts.traits.is_textured())
    }

    /// The key of each primitive of a mesh.
    pub fn of_mesh(&self, mesh: MeshId) -> &[MaterialKeyId] {
        &self.lists[self.list_of[mesh]]
    }

    pub fn of_primitive(&self, mesh: MeshId, primitive: PrimitiveId) -> MaterialKeyId {
        self.of_mesh(mesh)[primitive.index()]
    }

    fn traits_in(&self, mesh: MeshId) -> impl Iterator<Item = Traits> {
        self.of_mesh(mesh).iter().map(|&key| self.traits(key))
    }

    pub fn uv_gain(&self, mesh: MeshId) -> f32 {
        self.traits_in(mesh).map(|traits| traits.uv_gain).fold(1.0, f32::max)
    }

    pub fn colour_gain(&self, mesh: MeshId) -> f32 {
        self.traits_in(mesh).map(|traits| traits.colour_gain).fold(1.0, f32::max)
    }

    /// Whether an attribute of a primitive with this key goes into the output.
    pub fn keeps_attribute(&self, key: MaterialKeyId, name: &str) -> bool {
        !self.can.drop_unused_attributes
            || self.palette.has_hidden_readers
            || self.traits(key).reads(name)
    }

    /// Whether viewers must be able to sort it by itself, so that it is neither joined nor split.
    pub fn needs_own_draw(&self, key: MaterialKeyId) -> bool {
        self.get(key).blend_order >= BlendOrder::OwnDraw
    }

    /// Whether the order of its triangles shows, and must stay.
    pub fn needs_order(&self, key: MaterialKeyId) -> bool {
        self.get(key).blend_order == BlendOrder::OwnDrawInOrder
    }

    /// Whether any primitive of a mesh [needs its own draw call](Self::needs_own_draw).
    pub fn has_sorted_primitive(&self, mesh: MeshId) -> bool {
        self.of_mesh(mesh).iter().any(|&key| self.needs_own_draw(key))
    }

    /// Whether indices would make a viewer sort a primitive of a mesh that it does not sort now.
    pub fn must_stay_unindexed(&self, document: &Document, mesh: MeshId) -> bool {
        let mut primitives =
            document.meshes()[mesh.index()].primitives.iter().zip(self.of_mesh(mesh));
        !self.can.index_sorted_primitives
            && primitives
                .any(|(primitive, &key)| primitive.indices.is_none() && self.needs_own_draw(key))
    }

    /// The materials of the input whose triangles may be drawn in any order, wherever they are used.
    pub fn in_any_order(&self, document: &Document) -> impl Iterator<Item = usize> {
        let mut is_ordered = vec![false; document.count(Kind::Material)];
        for (mesh, own) in document.meshes().iter().enumerate() {
            let primitives = own.primitives.iter().zip(self.of_mesh(MeshId::new(mesh)));
            for (primitive, &key) in primitives.filter(|&(_, &key)| self.needs_order(key)) {
                let joined = self.get(key).material.map(MaterialId::raw);
                primitive
                    .material
                    .into_iter()
                    .chain(joined)
                    .for_each(|material| is_ordered[material as usize] = true);
            }
        }
        (0..is_ordered.len()).filter(move |&material| !is_ordered[material])
    }

    /// What a transform between copies may do without changing how a mesh is shaded.
    pub fn freedom(&self, mesh: MeshId) -> Freedom {
        let mut freedom = Freedom::FULL;
        let keys = self.of_mesh(mesh);
        freedom.ordered =
            (0..keys.len()).filter(|&primitive| self.needs_order(keys[primitive])).collect();
        freedom.sorted =
            (0..keys.len()).filter(|&primitive| self.needs_own_draw(keys[primitive])).collect();
        for &key in keys {
            let traits = self.traits(key);
            freedom.mirror &= !traits.has_tangent_space && !traits.is_unknown;
            freedom.scale &= self.allows_scaling(key);
        }
        freedom
    }

    /// Whether a mesh with this key may be stored at another scale, to be quantized.
    pub fn allows_scaling(&self, key: MaterialKeyId) -> bool {
        let traits = self.traits(key);
        !traits.has_volume && !traits.is_unknown
    }

    /// Whether its flat faces may lose their normals, and be shaded by their planes.
    pub fn allows_dropping_normals(&self, key: MaterialKeyId) -> bool {
        let traits = self.traits(key);
        self.can.drop_flat_normals && !traits.has_tangent_space && !traits.is_unknown
    }

    /// Whether it may be drawn under a stretch that the input does not have.
    pub fn allows_stretching(&self, key: MaterialKeyId) -> bool {
        self.can.stretch_tangents || !self.traits(key).has_tangent_space
    }

    /// Whether a viewer shades it differently when its node is mirrored.
    pub fn minds_mirrored_nodes(&self, key: MaterialKeyId) -> bool {
        !self.can.mirror_double_sided && self.traits(key).is_double_sided
    }

    /// Why several copies with this key cannot be drawn as one batch.
    pub fn batch_obstacle(&self, key: MaterialKeyId) -> Option<Reason> {
        self.needs_own_draw(key)
            .then_some(Reason::Blended)
            .or_else(|| self.instancing_obstacle(key))
    }

    /// Why not even one copy with this key can be drawn as an instance.
    pub fn instancing_obstacle(&self, id: MaterialKeyId) -> Option<Reason> {
        let (key, traits) = (self.get(id), self.traits(id));
        if traits.has_volume {
            Some(Reason::Volume)
        } else if traits.is_unknown {
            Some(Reason::UnknownMaterial)
        } else if key.topology != Topology::Triangles {
            Some(Reason::NotTriangles)
        } else if key.has_tangents {
            (!self.can.batch_tangents).then_some(Reason::Tangents)
        } else {
            (traits.has_tangent_space && !self.can.batch_normal_maps).then_some(Reason::NormalMap)
        }
    }

    /// Whether a transform may be baked into the vertices.
    pub fn allows_merging(&self, key: MaterialKeyId, mirrored: bool) -> bool {
        self.allows_scaling(key)
            && !self.needs_own_draw(key)
            && !(mirrored && self.traits(key).has_tangent_space)
    }
}
