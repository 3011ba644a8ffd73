//! What a glTF file holds once it has been read. Nothing here checks, decodes or writes.

pub(crate) mod compression;
pub(crate) mod data;
pub(crate) mod draco;
pub(crate) mod elements;
pub(crate) mod extensions;
pub(crate) mod format;
pub(crate) mod hierarchy;
pub(crate) mod kind;
pub(crate) mod new_images;
pub(crate) mod objects;
pub(crate) mod roles;
pub(crate) mod schema;
pub(crate) mod storage;

use crate::files::source::Source;
use data::Data;
use extensions::Extensions;
use hierarchy::NodeTree;
use objects::Objects;
use roles::RoleTable;
use schema::{Animation, Mesh, Node, Scene, Skin};

/// A file whose indices and ranges have all been checked.
pub(crate) struct Model<'a> {
    pub source: &'a Source<'a>,
    /// What a GLB holds besides its JSON, or `None` for a `.gltf` file.
    pub glb: Option<GlbRest<'a>>,
    pub objects: Objects<'a>,
    pub roles: RoleTable,
    pub extensions: Extensions,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node<'a>>,
    pub meshes: Vec<Mesh<'a>>,
    pub skins: Vec<Skin>,
    pub animations: Vec<Animation>,
    pub hierarchy: NodeTree,
    pub data: Data<'a>,
    /// For each slot that a primitive takes its indices from, the largest of them. Other slots have
    /// `u32::MAX`.
    pub largest_index: Vec<u32>,
}

/// What follows the JSON in a GLB.
pub(crate) struct GlbRest<'a> {
    pub unknown_chunks: Vec<Chunk<'a>>,
    /// The bytes after the last whole chunk, unless they are only padding.
    pub trailing_bytes: usize,
    pub binary_chunk: &'a [u8],
}

#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub tag: [u8; 4],
    pub data: &'a [u8],
}

impl Model<'_> {
    /// The bytes of the file and of every file that it refers to.
    pub fn size(&self) -> u64 {
        self.source.bytes.len() as u64 + self.data.storage.size_of_files()
    }
}
