//! The JSON of new meshes.

use meshtwin_document::{Document, Kind, Object, Raw, names};
use rustc_hash::FxHashMap;

use crate::index::{MeshId, PrimitiveId};
use crate::scene::MaterialKey;

/// The texts of the input's primitives. Each mesh is parsed once.
pub(super) struct Originals<'a> {
    document: &'a Document<'a>,
    parsed: FxHashMap<MeshId, Vec<Raw<'a>>>,
}

impl<'a> Originals<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self { document, parsed: FxHashMap::default() }
    }

    pub fn primitive(&mut self, mesh: MeshId, source: PrimitiveId) -> &'a str {
        #[derive(serde::Deserialize)]
        struct Mesh<'a> {
            #[serde(borrow)]
            primitives: Vec<Raw<'a>>,
        }
        let parse = || serde_json::from_str::<Mesh>(self.document.text(Kind::Mesh, mesh.index()));
        self.parsed.entry(mesh).or_insert_with(|| parse().expect("it was parsed before").primitives)
            [source.index()]
        .get()
    }

    /// A mesh with only some of its primitives.
    pub fn subset(&mut self, mesh: MeshId, sources: impl Iterator<Item = PrimitiveId>) -> String {
        let mut text = Object::parse(self.document.text(Kind::Mesh, mesh.index()));
        let primitives: Vec<&str> = sources.map(|source| self.primitive(mesh, source)).collect();
        text.set_text("primitives", format!("[{}]", primitives.join(",")));
        text.to_string()
    }
}

/// A mesh of these geometries, each with its material key. The keys all come from one mesh.
pub(super) fn mesh<'t>(
    name: &str,
    primitives: impl Iterator<Item = (Object<'t>, &'t MaterialKey<'t>)>,
) -> String {
    let (mut text, mut extras) = (Object::default(), None);
    let texts: Vec<String> =
        primitives.inspect(|(_, key)| extras = key.mesh_extras).map(with_material).collect();
    if !name.is_empty() {
        text.set("name", name);
    }
    text.set_text("primitives", format!("[{}]", texts.join(",")));
    if let Some(extras) = extras {
        text.set_text("extras", extras);
    }
    text.to_string()
}

fn with_material<'t>((mut primitive, key): (Object<'t>, &'t MaterialKey<'t>)) -> String {
    let mut extensions = primitive.object("extensions");
    extensions.remove(names::VARIANTS);
    if let Some(variants) = &key.variants {
        extensions.set_text(names::VARIANTS, variants.as_str());
    }
    let members = [
        ("material", key.material.map(|material| material.to_string())),
        ("extensions", (!extensions.is_empty()).then(|| extensions.to_string())),
        ("extras", key.extras.map(str::to_owned)),
    ];
    for (name, text) in members {
        match text {
            Some(text) => primitive.set_text(name, text),
            None => primitive.remove(name),
        }
    }
    primitive.to_string()
}
