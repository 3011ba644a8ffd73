//! The crate's front: a model that has been read, and everything that can be asked of it.

use std::path::Path;
use std::sync::Arc;

use crate::error::Error;
use crate::excerpt::{self, CombinedScene, Excerpt, ExcerptFile};
use crate::files::resources::{image_type, is_remote};
use crate::files::source::Source;
use crate::json::{Object, Whole};
use crate::model::Model;
use crate::model::elements::{Floats, IndexData};
use crate::model::extensions::Declared;
use crate::model::format::Format;
use crate::model::kind::Kind;
use crate::model::roles::Role;
use crate::model::schema::{Animation, Mesh, Node, Primitive, Scene, Skin, Slot};
use crate::model::storage::Image;
use crate::write::edit::Edit;
use crate::write::file::breakdown::Breakdown;
use crate::write::file::output::{Container, Output};
use crate::write::file::save;
use crate::{read, write};

/// A glTF file whose indices and ranges have all been checked.
pub struct Document<'a> {
    model: Model<'a>,
}

/// # Reading and writing
impl<'a> Document<'a> {
    /// Parses `source`, loads the files it refers to, decodes compressed data and checks it all.
    pub fn read(source: &'a Source<'a>) -> Result<Self, Error> {
        Self::read_with_labels(source, &[])
    }

    /// Like [`Self::read`], but also treats `labels` as
    /// [label extensions](Self::is_label_extension).
    pub fn read_with_labels(source: &'a Source<'a>, labels: &[String]) -> Result<Self, Error> {
        read::model(source, labels).map(|model| Self { model })
    }

    /// Applies `edit`, drops what it orphans, and packs the data that is left.
    ///
    /// With a [blocking extension](Self::blocking_extension), this is [`Self::unchanged`].
    pub fn output(&'a self, edit: Edit<'a>, container: &Container) -> Result<Output<'a>, Error> {
        write::edited(&self.model, edit, container)
    }

    /// The document as it is, with nothing moved, dropped or replaced. Only URIs change, where the
    /// container needs them to.
    pub fn unchanged(&'a self, container: &Container) -> Result<Output<'a>, Error> {
        write::unchanged(&self.model, container)
    }

    /// The container that the document came in. Separate files are named after `stem`.
    pub fn container(&self, stem: &str) -> Container {
        write::own_container(&self.model, stem)
    }

    /// The container for an output at `path`: its ending decides between JSON and binary, and a
    /// JSON file is embedded only if the input was. With any other ending, the input decides.
    pub fn container_for(&self, path: &Path) -> Container {
        save::container_for(self.model.source, self.container(""), path)
    }

    /// Like [`Self::container_for`], for an output that stays in memory and so holds all its files.
    pub fn container_named(&self, name: &str) -> Container {
        save::container_named(self.container(""), Path::new(name))
    }

    /// Whether `container` is of the kind that the document came in.
    pub fn is_in(&self, container: &Container) -> bool {
        write::is_in(&self.model, container)
    }

    /// The bytes of the file and of every file that it refers to.
    pub fn size(&self) -> u64 {
        self.model.size()
    }

    /// What the bytes of [`Self::size`] are for. It reads none of the data.
    pub fn breakdown(&self) -> Breakdown<'_> {
        Breakdown::owning(write::input::all_files(&self.model))
    }

    /// The canonical paths of the files that it refers to, or that an unknown extension seems to.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let guessed = self.model.extensions.guessed_paths.iter().map(AsRef::as_ref);
        self.model.data.storage.files().map(|(path, _)| path).chain(guessed)
    }

    /// Lowers the memory in use between two passes over a large mapped file. Everything can still
    /// be read.
    pub fn release_pages(&self) {
        self.model.source.bytes.release();
        for buffer in self.model.data.storage.buffers.iter().flatten() {
            buffer.resource.bytes.release();
        }
    }
}

/// # Objects
impl<'a> Document<'a> {
    /// The number of objects of a kind.
    pub fn count(&self, kind: Kind) -> usize {
        self.model.objects.count(kind)
    }

    /// The JSON of an object as the file spells it, or `{}` if there is no such object.
    pub fn text(&self, kind: Kind, index: usize) -> &'a str {
        self.model.objects.text(kind, index)
    }

    /// The top-level members other than the arrays of objects.
    pub fn root(&self) -> &Object<'a> {
        &self.model.objects.root
    }

    /// The scenes.
    pub fn scenes(&self) -> &[Scene] {
        &self.model.scenes
    }

    /// The index of the scene that a viewer shows first, if there is a scene.
    pub fn default_scene(&self) -> Option<usize> {
        let first = (!self.scenes().is_empty()).then_some(0);
        self.root().get("scene").map(|Whole(scene)| scene).or(first)
    }

    /// The nodes. They form no cycle.
    pub fn nodes(&self) -> &[Node<'a>] {
        &self.model.nodes
    }

    /// The meshes.
    pub fn meshes(&self) -> &[Mesh<'a>] {
        &self.model.meshes
    }

    /// The skins.
    pub fn skins(&self) -> &[Skin] {
        &self.model.skins
    }

    /// The animations.
    pub fn animations(&self) -> &[Animation] {
        &self.model.animations
    }

    /// Each node's parent.
    pub fn parents(&self) -> &[Option<u32>] {
        &self.model.hierarchy.parents
    }

    /// Every node, each after its parent.
    pub fn nodes_from_the_top(&self) -> &[u32] {
        &self.model.hierarchy.from_the_top
    }

    /// A node that hangs in more than one place in a scene, which glTF forbids. If there is one,
    /// [`Self::parents`] has only the first parent of each node.
    pub fn shared_node(&self) -> Option<u32> {
        self.model.hierarchy.shared_node
    }

    /// Whether an extension refers to a node, mesh or material.
    pub fn is_linked(&self, kind: Kind, index: usize) -> bool {
        self.model.roles.has(kind, index, Role::Link)
    }

    /// Whether an identity table names the node as that of one of its rows. An edit may change
    /// such a node, but must not remove it.
    pub fn is_listed_in_table(&self, node: usize) -> bool {
        self.model.roles.has(Kind::Node, node, Role::Listed)
    }

    /// Whether an animation or a skin refers to the object.
    pub fn is_animated(&self, kind: Kind, index: usize) -> bool {
        [Role::Moved, Role::Pointer].into_iter().any(|role| self.model.roles.has(kind, index, role))
    }
}

/// # Extensions
impl Document<'_> {
    /// Whether the file declares that it uses an extension.
    pub fn uses(&self, extension: &str) -> bool {
        Declared::Used.has(self.root(), extension)
    }

    /// Whether the file cannot be shown without an extension.
    pub fn requires(&self, extension: &str) -> bool {
        Declared::Required.has(self.root(), extension)
    }

    /// Whether an extension only describes what carries it, and refers to nothing. It does not
    /// count as unknown, and an output that no longer holds it does not declare it.
    pub fn is_label_extension(&self, name: &str) -> bool {
        self.model.extensions.labels.contains(name)
    }

    /// The extensions in the file that are not understood. With any, every object keeps its index.
    /// A later version of glTF counts as one, under a name such as `glTF 2.1`.
    pub fn unknown_extensions(&self) -> impl Iterator<Item = &str> {
        self.model.extensions.unknown.iter().map(String::as_str)
    }

    /// An unknown extension that forbids any change: one that the file requires, or one on a
    /// buffer or a view, where it may hold byte offsets. A `minVersion` above 2.0 counts as one.
    pub fn blocking_extension(&self) -> Option<&str> {
        self.model.extensions.blocking.as_deref()
    }

    /// False if only a [blocking extension](Self::blocking_extension) explains its data.
    /// Then all data reads as empty.
    pub fn is_readable(&self) -> bool {
        self.model.data.is_readable
    }

    /// Fails unless [`Self::is_readable`].
    pub fn check_readable(&self) -> Result<(), Error> {
        match self.blocking_extension().filter(|_| !self.is_readable()) {
            Some(name) => Err(Error::invalid(
                "buffers",
                format!("their data cannot be read without {name}, which is unknown"),
            )),
            None => Ok(()),
        }
    }
}

/// # Data
impl Document<'_> {
    /// The number of distinct slots.
    pub fn slot_count(&self) -> usize {
        self.model.data.slot_count()
    }

    /// The slot of an accessor that the JSON names by its index, if there is such an accessor.
    pub fn slot(&self, accessor: usize) -> Option<Slot> {
        (accessor < self.count(Kind::Accessor)).then_some(Slot(accessor as u32))
    }

    /// The number of elements.
    pub fn len(&self, slot: Slot) -> usize {
        self.model.data.len(slot)
    }

    /// How the elements are stored.
    pub fn format(&self, slot: Slot) -> Format {
        self.model.data.format(slot)
    }

    /// The elements as floats. Plain float data is borrowed; the rest is converted once.
    pub fn floats(&self, slot: Slot) -> Floats<'_> {
        self.model.data.floats(slot)
    }

    /// The elements as indices.
    pub fn indices(&self, slot: Slot) -> IndexData<'_> {
        self.model.data.indices(slot)
    }

    /// The vertex at each corner of each face, with strips, fans and loops expanded into lists.
    /// `None` if [`Self::indices`], or the order of the vertices, is such a list already.
    pub fn expanded_indices(&self, primitive: &Primitive) -> Option<Vec<u32>> {
        self.model.data.expanded_indices(primitive)
    }

    /// The bytes that the slot takes in the file, if it is compressed there.
    pub fn compressed_size(&self, slot: Slot) -> Option<f64> {
        self.model.data.compressed_size(slot)
    }

    /// Whether the slot is an accessor of nothing but zeros, or one that carries an extension.
    pub fn is_unusual(&self, slot: Slot) -> bool {
        self.model.data.accessor(slot).is_some_and(|accessor| {
            let is_all_zeros = accessor.buffer_view.is_none() && accessor.sparse.is_none();
            is_all_zeros || accessor.is_extended
        })
    }

    /// The bytes of a buffer view, decoded if it is compressed.
    pub fn view(&self, index: usize) -> &[u8] {
        self.model.data.storage.view(index)
    }

    /// The encoded bytes of an image, or its URI if it is on a network.
    pub fn image(&self, index: usize) -> &[u8] {
        self.model.data.storage.image(index)
    }

    /// Gives an image a new PNG, JPEG or WebP file in every [`Self::output`] and excerpt, with the
    /// textures and the extension that the format needs. [`Self::image`] still returns the original.
    pub fn replace_image(&mut self, index: usize, bytes: Arc<[u8]>) {
        self.model.data.storage.new_images.0.insert(index, bytes);
    }

    /// Whether any image has been replaced.
    pub fn has_new_images(&self) -> bool {
        !self.model.data.storage.new_images.0.is_empty()
    }

    /// The bytes that an output holds for an image: its replacement, or else its own.
    pub fn written_image(&self, index: usize) -> &[u8] {
        self.model.data.storage.written_image(index)
    }

    /// The URIs of the images that are on a network. They are never fetched, and stay as they are.
    pub fn remote_images(&self) -> impl Iterator<Item = &str> {
        self.model.data.storage.images.iter().filter_map(|image| match image {
            Image::Elsewhere(uri) => uri.as_deref().filter(|uri| is_remote(uri)),
            _ => None,
        })
    }
}

/// # Excerpts
impl Document<'_> {
    /// The reason why the document cannot be cut into excerpts, if any, worded as a clause.
    pub fn obstacle_to_excerpts(&self) -> Option<String> {
        excerpt::obstacle(&self.model)
    }

    /// The warning about files that were found under other names than their URIs give. An excerpt
    /// holds their data, and so cannot give it.
    pub fn warning_of_misnamed_files(&self) -> Option<String> {
        write::warnings::of_misnamed_files(&self.model)
    }

    /// Copies part of the default scene into a file of its own. Call it only if
    /// [`Self::obstacle_to_excerpts`] finds none.
    pub fn excerpt(&self, excerpt: &Excerpt) -> Result<ExcerptFile, Error> {
        excerpt::copy(&self.model, self.default_scene().unwrap_or(0), excerpt)
    }

    /// Adds some meshes to `scene`, each with its world matrix.
    pub fn add_to_combined_scene(
        &self,
        scene: &mut CombinedScene,
        drawings: Vec<(usize, [f64; 16])>,
    ) {
        scene.add(&self.model, drawings);
    }

    /// The images that a material reads.
    pub fn images_of_material(&self, material: usize) -> Vec<usize> {
        excerpt::images_of_material(&self.model, material)
    }

    /// The images of a texture: its own source, and those that its extensions offer in other formats.
    pub fn images_of_texture(&self, texture: usize) -> Vec<usize> {
        excerpt::images_of_texture(&self.model, texture)
    }

    /// The media type of [`Self::written_image`], unless its data is not at hand.
    pub fn written_image_type(&self, index: usize) -> Option<&'static str> {
        self.model.data.storage.new_images.media_type(index).or(self.image_type(index))
    }

    /// The media type of an image, unless its data is not at hand.
    pub fn image_type(&self, index: usize) -> Option<&'static str> {
        let is_here = !matches!(self.model.data.storage.images.get(index)?, Image::Elsewhere(_));
        is_here.then(|| image_type(self.image(index)).unwrap_or("application/octet-stream"))
    }
}

impl<'a> Edit<'a> {
    /// No change yet.
    pub fn new(document: &Document<'a>) -> Self {
        Self::of(&document.model.objects)
    }
}
