//! A parsed and checked glTF file.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess};

use crate::codec::draco::Decoded;
use crate::error::{Error, build_each};
use crate::files::source::Source;
use crate::json::{self, Key, Object, Raw, Whole};
use crate::limits;
use crate::model::extensions::is_known_extension;
use crate::model::hierarchy::Hierarchy;
use crate::model::kind::{Kind, PerKind};
use crate::model::schema::{Accessor, Animation, Mesh, Node, Scene, Skin, View};
use crate::read::buffers::Storage;
use crate::read::container::{self, VERSION_1};
use crate::read::validate;
use crate::references::{Role, Roles};

/// A glTF file whose indices and ranges have all been checked.
pub struct Document<'a> {
    pub(crate) source: &'a Source<'a>,
    pub(crate) is_glb: bool,
    /// The top-level members, less the arrays of objects.
    pub(crate) root: Object<'a>,
    pub(crate) texts: PerKind<Vec<Raw<'a>>>,
    pub(crate) roles: PerKind<Vec<Roles>>,
    pub(crate) scenes: Vec<Scene>,
    pub(crate) nodes: Vec<Node<'a>>,
    pub(crate) meshes: Vec<Mesh<'a>>,
    pub(crate) skins: Vec<Skin>,
    pub(crate) animations: Vec<Animation>,
    pub(crate) accessors: Vec<Accessor>,
    pub(crate) views: Vec<View>,
    pub(crate) storage: Storage<'a>,
    pub(crate) draco: Vec<Decoded>,
    /// For each slot, its data as 32-bit values, if it had to be converted. In most files none has.
    pub(crate) converted: OnceLock<Vec<OnceLock<Box<Converted>>>>,
    /// For each list of indices, its largest.
    pub(crate) largest_index: FxHashMap<u32, u32>,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) unknown_extensions: BTreeSet<String>,
}

#[derive(Default)]
pub(crate) struct Converted {
    pub floats: OnceLock<Vec<f32>>,
    pub integers: OnceLock<Vec<u32>>,
}

impl<'a> Document<'a> {
    /// Parses `source`, loads the files it refers to, decodes compressed data and checks it all.
    pub fn read(source: &'a Source<'a>) -> Result<Self, Error> {
        let chunks = container::split(&source.bytes)?;
        let (parsed, depth) = rayon::join(
            || serde_json::from_str::<TopLevel>(chunks.json),
            || json::depth(chunks.json),
        );
        limits::check(depth, limits::NESTING, "the nesting depth", || "the JSON".to_owned())?;
        let TopLevel { root, texts } = parsed.map_err(|error| explain(chunks.json, &error))?;
        check_version(&root)?;

        let (roles, mut extensions) = validate::references(&root, &texts)?;
        extensions.extend(extension_list(&root, "extensionsUsed"));
        extensions.extend(extension_list(&root, "extensionsRequired"));
        let mut document = Self {
            source,
            is_glb: chunks.is_glb,
            scenes: typed(&texts, Kind::Scene)?,
            nodes: typed(&texts, Kind::Node)?,
            meshes: typed(&texts, Kind::Mesh)?,
            skins: typed(&texts, Kind::Skin)?,
            animations: typed(&texts, Kind::Animation)?,
            accessors: typed(&texts, Kind::Accessor)?,
            views: typed(&texts, Kind::BufferView)?,
            root,
            texts,
            roles,
            storage: Storage::default(),
            draco: Vec::new(),
            converted: OnceLock::new(),
            largest_index: FxHashMap::default(),
            hierarchy: Hierarchy::default(),
            unknown_extensions: extensions
                .into_iter()
                .filter(|it| !is_known_extension(it))
                .collect(),
        };
        document.hierarchy = Hierarchy::new(&document)?;
        document.storage = Storage::load(&document, chunks.bin)?;
        if document.is_readable() {
            validate::accessors(&document)?;
            document.decode_draco()?;
            document.largest_index = validate::geometry(&document)?;
        }
        Ok(document)
    }

    /// The number of objects of a kind.
    pub fn count(&self, kind: Kind) -> usize {
        self.texts[kind].len()
    }

    /// The JSON of an object as the file spells it, or `{}` if there is no such object.
    pub fn text(&self, kind: Kind, index: usize) -> &'a str {
        self.texts[kind].get(index).map_or("{}", |raw| raw.get())
    }

    /// The top-level members other than the arrays of objects.
    pub fn root(&self) -> &Object<'a> {
        &self.root
    }

    /// The scenes.
    pub fn scenes(&self) -> &[Scene] {
        &self.scenes
    }

    /// The index of the scene that a viewer shows first, if there is a scene.
    pub fn default_scene(&self) -> Option<usize> {
        self.root.get("scene").map(|Whole(scene)| scene).or((!self.scenes.is_empty()).then_some(0))
    }

    /// The nodes. They form no cycle.
    pub fn nodes(&self) -> &[Node<'a>] {
        &self.nodes
    }

    /// The meshes.
    pub fn meshes(&self) -> &[Mesh<'a>] {
        &self.meshes
    }

    /// The skins.
    pub fn skins(&self) -> &[Skin] {
        &self.skins
    }

    /// The animations.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }

    /// Whether an extension refers to a node, mesh or material.
    pub fn is_linked(&self, kind: Kind, index: usize) -> bool {
        self.roles[kind].get(index).is_some_and(|roles| roles.has(Role::Link))
    }

    /// Whether an animation or a skin refers to the object.
    pub fn is_animated(&self, kind: Kind, index: usize) -> bool {
        self.roles[kind].get(index).is_some_and(|it| it.has(Role::Moved) || it.has(Role::Pointer))
    }

    /// The extensions in the file that are not understood. With any, every object keeps its index.
    pub fn unknown_extensions(&self) -> impl Iterator<Item = &str> {
        self.unknown_extensions.iter().map(String::as_str)
    }

    /// An unknown extension that forbids any change: one that the file requires, or one on a
    /// buffer or a view, where it may hold byte offsets.
    pub fn blocking_extension(&self) -> Option<&str> {
        let required = extension_list(&self.root, "extensionsRequired");
        self.unknown_extensions().find(|&name| {
            let carries = |kind: Kind, index: usize| {
                Object::parse(self.text(kind, index)).object("extensions").text(name).is_some()
            };
            let mut extended_views = (0..self.views.len()).filter(|&it| self.views[it].is_extended);
            required.iter().any(|other| other == name)
                || (0..self.count(Kind::Buffer)).any(|buffer| carries(Kind::Buffer, buffer))
                || extended_views.any(|view| carries(Kind::BufferView, view))
        })
    }

    /// Whether the file declares that it uses an extension.
    pub fn uses(&self, extension: &str) -> bool {
        extension_list(&self.root, "extensionsUsed").iter().any(|name| name == extension)
    }

    /// Whether the file cannot be shown without an extension.
    pub fn requires(&self, extension: &str) -> bool {
        extension_list(&self.root, "extensionsRequired").iter().any(|name| name == extension)
    }

    /// False if only a [blocking extension](Self::blocking_extension) could produce its data.
    /// Then all data reads as empty.
    pub fn is_readable(&self) -> bool {
        self.storage.is_complete
    }

    /// Fails unless [`Self::is_readable`].
    pub fn check_readable(&self) -> Result<(), Error> {
        match self.blocking_extension().filter(|_| !self.is_readable()) {
            Some(name) => Err(Error::invalid(
                "buffers",
                format!("only the unknown extension {name} can supply their data"),
            )),
            None => Ok(()),
        }
    }

    /// The bytes of the file and of every file that it refers to.
    pub fn size(&self) -> u64 {
        self.source.bytes.len() as u64 + self.storage.files().map(|(_, size)| size).sum::<u64>()
    }

    /// The canonical paths of the files that it refers to.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.storage.files().map(|(path, _)| path)
    }

    /// The container for an output at `path`: its ending decides between JSON and binary, and a
    /// JSON file is embedded only if the input was. With any other ending, the input decides.
    pub fn container_for(&self, path: &Path) -> crate::Container {
        crate::files::save::container_for(self.source, self.container(""), path)
    }
}

pub(crate) fn extension_list(root: &Object, key: &str) -> Vec<String> {
    root.get(key).unwrap_or_default()
}

fn typed<'a, T: Deserialize<'a> + Send>(
    texts: &PerKind<Vec<Raw<'a>>>,
    kind: Kind,
) -> Result<Vec<T>, Error> {
    build_each(texts[kind].len(), |index| json::parse(texts[kind][index].get(), || kind.at(index)))
}

fn check_version(root: &Object) -> Result<(), Error> {
    match root.object("asset").text("version").map(|version| version.trim_matches('"')) {
        Some(version) if version.split('.').next() == Some("2") => Ok(()),
        Some(version) if version.starts_with(['0', '1']) => Err(VERSION_1),
        Some(version) => Err(Error::invalid("asset.version", format!("{version:?} is not 2.x"))),
        None => Err(Error::NotGltf {
            found: "JSON without `asset.version`",
            advice: "check that this is the model, and export it again if it is",
        }),
    }
}

/// Valid JSON fails to parse when a list is no array, as in glTF 1.0.
fn explain(text: &str, error: &serde_json::Error) -> Error {
    let root = Object::parse(text);
    let is_array = |kind: &Kind| root.text(kind.key()).is_none_or(|list| list.starts_with('['));
    match (Kind::all().find(|kind| !is_array(kind)), check_version(&root)) {
        (Some(kind), Ok(())) => Error::invalid(kind.key(), "expected an array"),
        (Some(_), Err(_)) if root.text("techniques").is_some() => VERSION_1,
        (Some(_), Err(version)) => version,
        (None, _) => Error::Syntax { problem: error.to_string() },
    }
}

struct TopLevel<'a> {
    root: Object<'a>,
    texts: PerKind<Vec<Raw<'a>>>,
}

impl<'de> Deserialize<'de> for TopLevel<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self { root: Object::default(), texts: PerKind::default() })
    }
}

impl<'de> de::Visitor<'de> for TopLevel<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a glTF object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = map.next_key()? {
            match Kind::from_key(&key) {
                Some(kind) => self.texts[kind] = map.next_value::<Option<_>>()?.unwrap_or_default(),
                None => self.root.0.push((key, map.next_value::<Raw>()?.get().into())),
            }
        }
        Ok(self)
    }
}
