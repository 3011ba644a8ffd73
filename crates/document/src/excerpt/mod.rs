//! Copies some nodes of a model, with all that they need, into a GLB of their own.
//!
//! The work follows the size of the excerpt, and the bytes depend on nothing that it leaves out.
//! Compressed data is copied in its decoded form.

mod animations;
mod combined_scene;
mod data;
mod meshes;
mod new_meshes;
mod objects;
mod obstacle;
mod textures;

use std::borrow::Cow;
use std::ops::Range;

use gltf::binary::{Glb, Header};
use rustc_hash::FxHashMap;

pub use self::combined_scene::CombinedScene;
use self::data::ExcerptViews;
pub use self::new_meshes::{NewAttribute, NewPrimitive};
pub(crate) use self::obstacle::obstacle;
pub(crate) use self::textures::{images_of_material, images_of_texture};
use crate::error::Error;
use crate::json::{Object, minified};
use crate::model::Model;
use crate::model::extensions::{Declared, names};
use crate::model::kind::{Kind, PerKind};

/// Extensions of the root that matter only to objects which carry one of these extensions.
const NEEDED_BY: [(&str, &[&str]); 3] = [
    (names::LIGHTS, &[names::LIGHTS]),
    (names::VARIANTS, &[names::VARIANTS]),
    (names::METADATA, &[names::METADATA, names::MESH_FEATURES, names::INSTANCE_FEATURES]),
];

/// Consecutive faces of one primitive, counted after strips and fans have been expanded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaceRun {
    /// The primitive's index in its mesh.
    pub primitive: u32,
    /// The indices of the faces in that primitive.
    pub faces: Range<u32>,
}

/// What to copy of the default scene. Ancestors come along, without their meshes, cameras and lights.
#[derive(Debug, Default)]
pub struct Excerpt<'e> {
    /// Nodes that draw all of their mesh.
    pub whole: Vec<u32>,
    /// Nodes that draw only these faces.
    pub partial: FxHashMap<u32, Vec<FaceRun>>,
    /// Nodes that draw these primitives in place of their mesh's.
    pub replaced: FxHashMap<u32, Vec<NewPrimitive<'e>>>,
    /// Nodes that are wanted for something else: as a camera, a light, a joint or a marker.
    pub others: Vec<u32>,
    /// For each image, the file that takes the place of its data. An image that was replaced must have one.
    pub image_files: &'e [Option<ImageFile>],
    /// Whether to copy what describes the file as a whole, such as its extras.
    pub describes_file: bool,
}

/// An image that an excerpt only names.
#[derive(Clone, Debug)]
pub struct ImageFile {
    /// Where it is.
    pub uri: String,
    /// Its media type, if it was encoded again.
    pub new_type: Option<&'static str>,
}

/// An excerpt under construction. Objects are copied when they are first referred to.
struct Copier<'c> {
    model: &'c Model<'c>,
    excerpt: &'c Excerpt<'c>,
    /// Maps an index in the model to the index of its copy. Accessors are listed by their slots.
    new_indices: PerKind<FxHashMap<usize, usize>>,
    lists: &'c mut PerKind<List>,
    views: &'c mut ExcerptViews,
}

/// The objects and the data of a file so far.
#[derive(Default)]
struct ExcerptDraft {
    lists: PerKind<List>,
    views: ExcerptViews,
}

/// The JSON of the objects of one kind, divided by commas.
#[derive(Default)]
struct List {
    text: String,
    count: usize,
}

impl List {
    fn push(&mut self, object: &str) -> usize {
        if self.count > 0 {
            self.text.push(',');
        }
        self.text += object;
        self.count += 1;
        self.count - 1
    }
}

/// An excerpt as a file.
pub struct ExcerptFile {
    /// The bytes of the file.
    pub glb: Vec<u8>,
    /// The model's images that it has, in order.
    pub images: Vec<usize>,
}

/// The model must have no [`obstacle`].
pub(crate) fn copy(model: &Model, scene: usize, excerpt: &Excerpt) -> Result<ExcerptFile, Error> {
    let mut draft = ExcerptDraft::default();
    let mut copier = Copier::new(model, excerpt, &mut draft);
    copier.copy_scene(scene);
    copier.copy_animations();
    let root = copier.root();
    let mut images: Vec<usize> = copier.new_indices[Kind::Image].keys().copied().collect();
    images.sort_unstable();
    Ok(ExcerptFile { glb: draft.finish(root)?, images })
}

impl<'c> Copier<'c> {
    fn new(model: &'c Model<'c>, excerpt: &'c Excerpt<'c>, draft: &'c mut ExcerptDraft) -> Self {
        let ExcerptDraft { lists, views } = draft;
        Self { model, excerpt, new_indices: PerKind::default(), lists, views }
    }

    fn mentions(&self, extension: &str) -> bool {
        Kind::all().any(|kind| self.lists[kind].text.contains(extension))
    }

    fn root(&mut self) -> String {
        let original = &self.model.objects.root;
        let mut root = original.clone();
        root.remove("scene");
        if !self.excerpt.describes_file {
            // Exporters stamp these with the time, which would change every excerpt of a revision.
            root.remove("extras");
            root.edit(&["asset"], |asset| {
                ["generator", "extras"].iter().for_each(|key| asset.remove(key))
            });
        }
        let mut extensions = original.object("extensions");
        for (name, carriers) in NEEDED_BY {
            if !carriers.iter().any(|carrier| self.mentions(carrier)) {
                extensions.remove(name);
            }
        }
        set_extensions(&mut root, &extensions);

        let is_decoded = |name| [names::DRACO, names::MESHOPT, names::MESHOPT_KHR].contains(&name);
        let of_root = ["asset", "extensions"].map(|key| root.text(key).unwrap_or("")).concat();
        for name in &Declared::Used.names(original) {
            let is_used =
                name == names::QUANTIZATION || of_root.contains(name) || self.mentions(name);
            if !is_used || is_decoded(name) {
                Declared::remove(&mut root, name);
            }
        }
        let is_now_webp = |&texture: &usize| self.as_webp_texture(texture).is_some();
        if self.new_indices[Kind::Texture].keys().any(is_now_webp) {
            Declared::Required.add(&mut root, names::WEBP);
        }
        self.renumbered(None, &minified(&root.to_string()))
    }
}

impl ExcerptDraft {
    /// `json` is the text of the root's other members.
    fn finish(mut self, mut json: String) -> Result<Vec<u8>, Error> {
        /// The GLB's header and that of its first chunk.
        const BEFORE_JSON: usize = 20;
        let bin = std::mem::take(&mut self.views).finish(&mut self.lists);
        json.pop();
        json += r#","scene":0"#;
        for kind in Kind::all().filter(|&kind| self.lists[kind].count > 0) {
            json.extend([",\"", kind.key(), "\":[", &self.lists[kind].text, "]"]);
        }
        json.push('}');
        drop(self);
        let padding = (BEFORE_JSON + json.len()).next_multiple_of(data::ALIGNMENT) - BEFORE_JSON;
        json.extend(std::iter::repeat_n(' ', padding - json.len()));

        let bytes = (BEFORE_JSON + json.len() + data::ALIGNMENT) as u64 + bin.len() as u64;
        let too_large = || Error::TooLargeForGlb { bytes };
        let length = u32::try_from(bytes).map_err(|_| too_large())?;
        let file = Glb {
            header: Header { magic: *b"glTF", version: 2, length },
            json: Cow::Owned(json.into_bytes()),
            bin: (!bin.is_empty()).then_some(Cow::Owned(bin)),
        };
        file.to_vec().map_err(|_| too_large())
    }
}

fn set_extensions(owner: &mut Object, extensions: &Object) {
    match extensions.is_empty() {
        true => owner.remove("extensions"),
        false => owner.set_text("extensions", extensions.to_string()),
    }
}
