//! Reads, edits and writes glTF 2.0 without losing what it does not understand.
//!
//! 1. A [`Source`] maps a file, or holds its bytes, and knows which other files it may open.
//! 2. A [`Document`] borrows the source. It keeps every object as its JSON text, lays thin typed
//!    views over the ones that geometry needs, decodes Draco and meshopt, and checks every index
//!    and range, so that nothing read from it later can be out of bounds.
//! 3. An [`Edit`] lists objects to add, replace and remove.
//! 4. [`Document::output`] drops what the edit orphaned, renumbers, and packs the data. The
//!    [`Output`] knows its size before a byte is written.
//!
//! ```
//! use meshtwin_document::{Container, Document, Edit, Kind, Object, Source};
//!
//! let text = r#"{"asset":{"version":"2.0"},"nodes":[{"translation":[6378137.123,0,0]}]}"#;
//! let source = Source::from_bytes(text.as_bytes());
//! let document = Document::read(&source)?;
//!
//! let mut edit = Edit::new(&document);
//! let mut node = Object::parse(document.text(Kind::Node, 0));
//! node.set("name", "survey point");
//! edit.replace(Kind::Node, 0, node.to_string());
//!
//! let mut written = Vec::new();
//! document.output(edit, &Container::Embedded)?.write_to(&mut written)?;
//! let written = String::from_utf8(written)?;
//! assert!(written.contains(r#"{"translation":[6378137.123,0,0],"name":"survey point"}"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module uses only those above it in this list:
//
// - `error`, `limits` and `json`, which holds JSON as text
// - `files`: the file system
// - `model`: what a file holds, as plain data
// - `references`: the table of the places where one object names another
// - `codec`: Draco and meshopt
// - `read` and `write`: from a source to a model, and from a model and an edit to an output
// - `excerpt`: from a model to a file of some of its nodes
// - `document`: the public front of all that

mod codec;
mod document;
mod error;
mod excerpt;
mod files;
mod json;
mod limits;
mod model;
mod read;
mod references;
mod write;

pub use codec::download::is_larger_download;
pub use codec::draco::{DRACO_NORMAL_BITS, nearest_draco_normals};
pub use codec::estimate::estimated_download;
pub use codec::filter::Filtered;
pub use codec::image::{MOST_TEXELS, PixelError, decode_image};
pub use document::Document;
pub use error::Error;
pub use excerpt::{
    CombinedScene, Excerpt, ExcerptFile, FaceRun, ImageFile, NewAttribute, NewPrimitive,
};
pub use files::disk::Disk;
pub use files::lock::{FolderLock, remove_abandoned_files};
pub use files::source::{Resolver, Source};
pub use files::staging::StagedFiles;
pub use files::system::{Contents, FileKind, FileSystem, FolderEntry, WriteContents};
pub use gltf_json::accessor::{ComponentType, Type};
pub use gltf_json::mesh::Mode;
pub use json::{Object, Raw, minified};
pub use model::elements::{Floats, IndexData};
pub use model::extensions::names;
pub use model::format::Format;
pub use model::kind::Kind;
pub use model::schema::{
    Animation, Attributes, Channel, Mesh, Node, Primitive, Sampler, Scene, Skin, Slot,
};
pub use references::is_known_extension;
pub use write::edit::{Codec, Edit};
pub use write::file::breakdown::Breakdown;
pub use write::file::category::Category;
pub use write::file::output::{Container, Output};
pub use write::new_accessor::{NewAccessor, Usage};

#[cfg(target_endian = "big")]
compile_error!("glTF data is little-endian, and this crate borrows it in place");
pub use write::prepare::outline::moved_outline;
