//! Everything about a primitive but its geometry, and what that permits.

use meshtwin_core::{Freedom, Topology};
use meshtwin_document::{
    Document, Kind, Mesh, Object, Primitive, Raw, is_known_extension, minified, names,
};
use rustc_hash::FxHashMap;

use super::primitives::topology;
use crate::group::{OrderedMap, OrderedSet};
use crate::index::{IndexVec, MaterialKeyId, MeshId, PrimitiveId};
use crate::reason::Reason;
use crate::settings::Capabilities;

/// Primitives with one key can be drawn in one call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct MaterialKey<'a> {
    pub topology: Topology,
    pub material: Option<u32>,
    /// The text of `KHR_materials_variants`.
    pub variants: Option<String>,
    pub extras: Option<&'a str>,
    pub mesh_extras: Option<&'a str>,
}

/// What the materials of a key demand.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    is_blended: bool,
    /// Viewers disagree on how to shade these when they are mirrored.
    has_tangent_space: bool,
    has_volume: bool,
    is_unknown: bool,
}

pub(crate) struct MaterialKeys<'a> {
    keys: OrderedMap<MaterialKey<'a>, Traits>,
    /// Each distinct list of the keys of a mesh's primitives.
    lists: OrderedSet<Vec<MaterialKeyId>>,
    list_of: IndexVec<MeshId, usize>,
}

impl<'a> MaterialKeys<'a> {
    pub fn new(document: &'a Document<'a>, can: &Capabilities) -> Self {
        let materials = first_equal_materials(document, can);
        let (mut keys, mut lists) = (OrderedMap::default(), OrderedSet::default());
        let mut list = Vec::new();
        let list_of = document.meshes().iter().map(|mesh| {
            list.clear();
            for primitive in &mesh.primitives {
                let entry = keys.entry(MaterialKey::of(mesh, primitive, &materials));
                list.push(MaterialKeyId::new(entry.index()));
                entry.or_insert_with_key(|key| key.traits(document));
            }
            lists.get_index_of(&list).unwrap_or_else(|| lists.insert_full(list.clone()).0)
        });
        Self { list_of: list_of.collect(), keys, lists }
    }

    pub fn get(&self, key: MaterialKeyId) -> &MaterialKey<'a> {
        self.keys.get_index(key.index()).expect("keys are numbered by this map").0
    }

    fn traits(&self, key: MaterialKeyId) -> Traits {
        self.keys[key.index()]
    }

    /// The key of each primitive of a mesh.
    pub fn of_mesh(&self, mesh: MeshId) -> &[MaterialKeyId] {
        &self.lists[self.list_of[mesh]]
    }

    pub fn of_primitive(&self, mesh: MeshId, primitive: PrimitiveId) -> MaterialKeyId {
        self.of_mesh(mesh)[primitive.index()]
    }

    /// What a transform between copies may do without changing how a mesh is shaded.
    pub fn freedom(&self, mesh: MeshId) -> Freedom {
        let mut freedom = Freedom::FULL;
        for traits in self.of_mesh(mesh).iter().map(|&key| self.traits(key)) {
            freedom.mirror &= !traits.has_tangent_space && !traits.is_unknown;
            freedom.scale &= !traits.has_volume && !traits.is_unknown;
        }
        freedom
    }

    /// Whether a mesh with this key may be stored at another scale, to be quantized.
    pub fn allows_scaling(&self, key: MaterialKeyId) -> bool {
        let traits = self.traits(key);
        !traits.has_volume && !traits.is_unknown
    }

    pub fn batch_obstacle(&self, key: MaterialKeyId) -> Option<Reason> {
        let traits = self.traits(key);
        if traits.has_volume {
            Some(Reason::Volume)
        } else if traits.is_unknown {
            Some(Reason::UnknownMaterial)
        } else if self.get(key).topology != Topology::Triangles {
            Some(Reason::NotTriangles)
        } else {
            traits.is_blended.then_some(Reason::Blended)
        }
    }

    /// Whether a transform may be baked into the vertices.
    pub fn allows_merging(&self, key: MaterialKeyId, mirrored: bool) -> bool {
        self.allows_scaling(key) && !(mirrored && self.traits(key).has_tangent_space)
    }
}

impl<'a> MaterialKey<'a> {
    fn of(mesh: &Mesh<'a>, primitive: &Primitive<'a>, materials: &[u32]) -> Self {
        Self {
            topology: topology(primitive.mode),
            material: primitive.material.map(|material| materials[material as usize]),
            variants: Object::of(primitive.extensions).text(names::VARIANTS).map(minified),
            extras: primitive.extras.map(|raw| raw.get()),
            mesh_extras: mesh.extras.map(|raw| raw.get()),
        }
    }

    fn traits(&self, document: &Document) -> Traits {
        let variants = Object::parse(self.variants.as_deref().unwrap_or("{}"));
        let mappings = variants.get::<Vec<Raw>>("mappings").unwrap_or_default();
        let others =
            mappings.into_iter().filter_map(|it| Object::of(Some(it)).get::<f64>("material"));
        let mut traits = Traits::default();
        for index in others.map(|it| it as u32).chain(self.material) {
            let material = Object::parse(document.text(Kind::Material, index as usize));
            let extensions = material.object("extensions");
            traits.is_blended |=
                material.get::<String>("alphaMode").is_some_and(|mode| mode == "BLEND");
            traits.has_tangent_space |= material.text("normalTexture").is_some()
                || extensions
                    .object("KHR_materials_clearcoat")
                    .text("clearcoatNormalTexture")
                    .is_some()
                || extensions.text("KHR_materials_anisotropy").is_some();
            traits.has_volume |= extensions.text(names::VOLUME).is_some();
            traits.is_unknown |= !extensions.keys().all(is_known_extension);
        }
        traits
    }
}

/// For each material, the first that can be used in its place.
fn first_equal_materials(document: &Document, can: &Capabilities) -> Vec<u32> {
    let may_join = can.join_materials && document.unknown_extensions().next().is_none();
    let mut first_with: FxHashMap<String, u32> = FxHashMap::default();
    let first = |index: usize| {
        if !may_join
            || document.is_linked(Kind::Material, index)
            || document.is_animated(Kind::Material, index)
        {
            return index as u32;
        }
        let mut material = Object::parse(document.text(Kind::Material, index));
        if can.ignore_material_names {
            material.remove("name");
        }
        *first_with.entry(minified(&material.to_string())).or_insert(index as u32)
    };
    (0..document.count(Kind::Material)).map(first).collect()
}
