//! A list of changes to a document.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::new_accessor::NewAccessor;
use crate::json::Object;
use crate::model::extensions::Declared;
use crate::model::kind::{Kind, PerKind};
use crate::model::objects::Objects;
use crate::model::schema::Slot;

/// Objects to add, replace and remove.
///
/// All text uses the document's indices and those that the `add` methods return; writing
/// renumbers them. Meshes, materials and data that the edit leaves unreferenced are dropped.
pub struct Edit<'a> {
    pub(crate) root: Object<'a>,
    /// How many objects of each kind the document has.
    pub(crate) counts: PerKind<usize>,
    pub(crate) replaced: PerKind<FxHashMap<usize, String>>,
    pub(crate) added: PerKind<Vec<String>>,
    pub(crate) removed_nodes: FxHashSet<usize>,
    pub(crate) accessors: Vec<NewAccessor>,
    pub(crate) views: Vec<NewView>,
    pub(crate) replaced_slots: BTreeMap<Slot, NewAccessor>,
    pub(crate) deduplicates: bool,
    pub(crate) codec: Codec,
    /// The blended materials whose triangles a codec may reorder.
    pub(crate) unordered_materials: FxHashSet<usize>,
}

/// How the output's accessors are compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codec {
    /// Data that stays keeps its codec. New data is compressed only if the input needs meshopt anyway.
    #[default]
    AsInput,
    /// Everything uses `EXT_meshopt_compression`, so that the output needs no other decoder. Members
    /// of accessors and primitives that are at their default are left out.
    Meshopt,
    /// Triangles use `KHR_draco_mesh_compression` where that makes them smaller, with every number
    /// kept. All else is stored plainly, so that the output needs no other decoder. Defaults are
    /// left out likewise.
    Draco,
}

/// A view that holds no accessors.
pub(crate) enum NewView {
    Bytes(Vec<u8>),
    /// Numbers, in elements of `stride` bytes.
    Compressible {
        bytes: Vec<u8>,
        stride: usize,
    },
    /// The bytes of one of the model's images.
    Image(usize),
}

impl<'a> Edit<'a> {
    pub(crate) fn of(objects: &Objects<'a>) -> Self {
        Self {
            root: objects.root.clone(),
            counts: PerKind::from_fn(|kind| objects.count(kind)),
            replaced: PerKind::default(),
            added: PerKind::default(),
            removed_nodes: FxHashSet::default(),
            accessors: Vec::new(),
            views: Vec::new(),
            replaced_slots: BTreeMap::new(),
            deduplicates: false,
            codec: Codec::default(),
            unordered_materials: FxHashSet::default(),
        }
    }

    /// The top-level members other than the arrays of objects.
    pub fn root(&mut self) -> &mut Object<'a> {
        &mut self.root
    }

    /// How many objects of a kind the document has, with those that [`Self::add`] has added.
    pub fn count(&self, kind: Kind) -> usize {
        self.counts[kind] + self.added[kind].len()
    }

    /// The text of an object that the edit has added or replaced.
    pub fn changed_text(&self, kind: Kind, index: usize) -> Option<&str> {
        let changed = match index.checked_sub(self.counts[kind]) {
            Some(position) => self.added[kind].get(position),
            None => self.replaced[kind].get(&index),
        };
        changed.map(String::as_str)
    }

    /// The number of elements of an accessor that the edit has added.
    pub fn added_accessor_len(&self, index: usize) -> Option<usize> {
        Some(self.accessors.get(index.checked_sub(self.counts[Kind::Accessor])?)?.count)
    }

    /// Gives a new text to an object of the document, or to one that [`Self::add`] has added.
    /// Accessors, views and buffers are rebuilt on writing, and cannot be replaced in this way.
    pub fn replace(&mut self, kind: Kind, index: usize, text: String) {
        match index.checked_sub(self.counts[kind]) {
            Some(position) => self.added[kind][position] = text,
            None => _ = self.replaced[kind].insert(index, text),
        }
    }

    /// Adds an object other than an accessor, a view or a buffer, and returns its index.
    pub fn add(&mut self, kind: Kind, text: String) -> usize {
        self.added[kind].push(text);
        self.count(kind) - 1
    }

    /// Removes a node that nothing refers to any more.
    pub fn remove_node(&mut self, index: usize) {
        self.removed_nodes.insert(index);
    }

    /// Adds an accessor and returns its index.
    pub fn add_accessor(&mut self, accessor: NewAccessor) -> usize {
        self.accessors.push(accessor);
        self.counts[Kind::Accessor] + self.accessors.len() - 1
    }

    /// Gives a slot new data, in any format, for everything that refers to it. The accessor keeps
    /// its index, name and extras, and gets new bounds if glTF requires them.
    ///
    /// A slot that Draco decoded takes its primitives out of Draco.
    pub fn replace_accessor(&mut self, slot: Slot, accessor: NewAccessor) {
        self.replaced_slots.insert(slot, accessor);
    }

    /// Stores equal images once, and likewise the equal accessors that the edit adds or replaces.
    pub fn deduplicate(&mut self) {
        self.deduplicates = true;
    }

    /// Adds a buffer view that is never compressed, and returns its index.
    pub fn add_view(&mut self, bytes: Vec<u8>) -> usize {
        self.push_view(NewView::Bytes(bytes))
    }

    /// Adds a buffer view of whole elements of `stride` bytes, and returns its index. It is
    /// compressed under [`Codec::Meshopt`] if that makes it smaller. The codec
    /// takes a stride of 2, or a multiple of 4.
    pub fn add_compressed_view(&mut self, bytes: Vec<u8>, stride: usize) -> usize {
        self.push_view(NewView::Compressible { bytes, stride })
    }

    pub(crate) fn push_view(&mut self, view: NewView) -> usize {
        self.views.push(view);
        self.counts[Kind::BufferView] + self.views.len() - 1
    }

    /// Chooses how the output's accessors are compressed.
    pub fn set_codec(&mut self, codec: Codec) {
        self.codec = codec;
    }

    /// Lets Draco reorder the triangles of a material even if it is blended.
    pub fn allow_any_face_order(&mut self, material: usize) {
        self.unordered_materials.insert(material);
    }

    /// Whether all data is encoded anew, and not only what the edit changes.
    pub(crate) fn recodes(&self) -> bool {
        self.codec != Codec::AsInput
    }

    /// Lists an extension as used.
    pub fn use_extension(&mut self, name: &str) {
        Declared::Used.add(&mut self.root, name);
    }

    /// Lists an extension as used and required.
    pub fn require_extension(&mut self, name: &str) {
        Declared::Required.add(&mut self.root, name);
    }
}

/// The objects of a model with an edit laid over them, as one list of each kind.
#[derive(Clone, Copy)]
pub(crate) struct Edited<'e> {
    pub objects: &'e Objects<'e>,
    pub edit: &'e Edit<'e>,
}

impl<'e> Edited<'e> {
    pub fn count(self, kind: Kind) -> usize {
        let added = match kind {
            Kind::Accessor => self.edit.accessors.len(),
            Kind::BufferView => self.edit.views.len(),
            _ => self.edit.added[kind].len(),
        };
        self.objects.count(kind) + added
    }

    /// New accessors and views have no text yet, and give `{}`.
    pub fn text(self, kind: Kind, index: usize) -> &'e str {
        self.edit.changed_text(kind, index).unwrap_or(self.objects.text(kind, index))
    }
}
