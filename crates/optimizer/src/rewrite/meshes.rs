//! The JSON of new meshes.

use meshtwin_document::{Edit, Kind, Object, Raw, names};
use rustc_hash::FxHashMap;

use crate::index::{Lookup, MaterialId, MaterialKeyId, MeshId, PrimitiveId};
use crate::scene::{Scene, labels, whitened};

/// The material of a new primitive.
#[derive(Clone, Copy)]
pub(super) struct MaterialChoice {
    pub key: MaterialKeyId,
    /// Whether the key's base colour is left out, because the geometry carries several.
    pub is_white: bool,
}

impl MaterialChoice {
    pub fn plain(key: MaterialKeyId) -> Self {
        Self { key, is_white: false }
    }

    /// For a primitive that draws these keys, which are of one colour family.
    pub fn of(mut keys: impl Iterator<Item = MaterialKeyId>) -> Self {
        let key = keys.next().expect("a primitive draws something");
        Self { key, is_white: keys.any(|other| other != key) }
    }
}

/// Writes meshes from the input's primitives, or from new geometry.
pub(super) struct MeshTexts<'m, 'a> {
    scene: &'m Scene<'a>,
    /// The texts of each mesh's primitives, parsed once.
    parsed: FxHashMap<MeshId, Vec<Raw<'a>>>,
    /// By colour family.
    white_materials: FxHashMap<MaterialKeyId, usize>,
}

impl<'m, 'a> MeshTexts<'m, 'a> {
    pub fn new(scene: &'m Scene<'a>) -> Self {
        Self { scene, parsed: FxHashMap::default(), white_materials: FxHashMap::default() }
    }

    /// The attributes of a primitive of the input that are to be dropped.
    pub fn unread(
        &self,
        mesh: MeshId,
        source: PrimitiveId,
    ) -> impl Iterator<Item = &'a str> + use<'a, 'm> {
        let (scene, key) = (self.scene, self.scene.materials.of_primitive(mesh, source));
        let names =
            scene.document.primitive(mesh, source).attributes.iter().map(|attribute| attribute.0);
        names.filter(move |name| !scene.materials.keeps_attribute(key, name))
    }

    /// A primitive of the input, without the attributes that are to be dropped.
    pub fn original(&mut self, mesh: MeshId, source: PrimitiveId) -> Object<'a> {
        #[derive(serde::Deserialize)]
        struct PrimitiveTexts<'a> {
            #[serde(borrow)]
            primitives: Vec<Raw<'a>>,
        }
        let parse = || {
            serde_json::from_str::<PrimitiveTexts>(
                self.scene.document.text(Kind::Mesh, mesh.index()),
            )
        };
        let texts = self
            .parsed
            .entry(mesh)
            .or_insert_with(|| parse().expect("it was parsed before").primitives);
        let mut primitive = Object::parse(texts[source.index()].get());
        self.unread(mesh, source).for_each(|name| remove_attribute(&mut primitive, name));
        primitive
    }

    /// A mesh of the input with only these of its primitives.
    pub fn subset(&mut self, mesh: MeshId, sources: impl Iterator<Item = PrimitiveId>) -> String {
        let primitives: Vec<String> =
            sources.map(|primitive| self.original(mesh, primitive).to_string()).collect();
        self.with_primitives(mesh, &primitives)
    }

    /// A mesh of the input with these texts for its primitives.
    pub fn with_primitives(&self, mesh: MeshId, primitives: &[String]) -> String {
        let mut text = Object::parse(self.scene.document.text(Kind::Mesh, mesh.index()));
        text.set_text("primitives", format!("[{}]", primitives.join(",")));
        text.to_string()
    }

    /// A mesh of these geometries. It has the labels of `labelled_like`, unless its keys name a mesh.
    pub fn mesh<'t>(
        &mut self,
        edit: &mut Edit,
        name: &str,
        mut labelled_like: Option<MeshId>,
        primitives: impl Iterator<Item = (Object<'t>, MaterialChoice)>,
    ) -> String {
        let (document, mut text, mut texts) = (self.scene.document, Object::default(), Vec::new());
        for (primitive, material_choice) in primitives {
            labelled_like =
                self.scene.materials.get(material_choice.key).labelled_like.or(labelled_like);
            texts.push(self.with_material(edit, primitive, material_choice));
        }
        if !name.is_empty() {
            text.set("name", name);
        }
        text.set_text("primitives", format!("[{}]", texts.join(",")));
        if let Some(mesh) = labelled_like {
            labels::of_mesh(document, document.mesh(mesh)).write(document, &mut text);
        }
        text.to_string()
    }

    fn with_material(
        &mut self,
        edit: &mut Edit,
        mut primitive: Object,
        material_choice: MaterialChoice,
    ) -> String {
        let (document, materials) = (self.scene.document, &self.scene.materials);
        let key = materials.get(material_choice.key);
        let white = |material: MaterialId| {
            let add = || {
                edit.add(Kind::Material, whitened(document.text(Kind::Material, material.index())))
            };
            *self
                .white_materials
                .entry(materials.colour_family(material_choice.key))
                .or_insert_with(add)
        };
        match if material_choice.is_white {
            key.material.map(white)
        } else {
            key.material.map(MaterialId::index)
        } {
            Some(material) => primitive.set("material", material),
            None => primitive.remove("material"),
        }
        primitive.edit(&["extensions"], |extensions| match &key.variants {
            Some(variants) => extensions.set_text(names::VARIANTS, variants.clone()),
            None => extensions.remove(names::VARIANTS),
        });
        key.labels.write(document, &mut primitive);
        primitive.to_string()
    }
}

fn remove_attribute(primitive: &mut Object, name: &str) {
    primitive.edit(&["attributes"], |attributes| attributes.remove(name));
    if primitive.object("extensions").text(names::DRACO).is_some() {
        primitive.edit(&["extensions", names::DRACO, "attributes"], |attributes| {
            attributes.remove(name)
        });
    }
    let Some(targets) = primitive.get::<Vec<Raw>>("targets") else { return };
    let without = |target: Raw| {
        let mut target = Object::of(Some(target));
        target.remove(name);
        target.to_string()
    };
    let targets: Vec<String> = targets.into_iter().map(without).collect();
    primitive.set_text("targets", format!("[{}]", targets.join(",")));
}
