//! An output under construction, and how its pieces are laid out in each container.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::mem::take;
use std::path::Path;

use md5::{Digest, Md5};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::category::Category;
use super::glb;
use super::output::{Container, Output};
use super::segments::{Segment, Segments};
use crate::error::Error;
use crate::files::outdated::HASH_DIGITS;
use crate::files::resources::quoted_data_uri;
use crate::json::{Object, minified};
use crate::model::extensions::Declared;
use crate::model::kind::{Kind, PerKind};
use crate::model::{Chunk, Model};

pub(crate) const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(crate) struct FileDraft<'a> {
    pub container: Container,
    /// For each kind but buffers, JSON texts to be joined by commas.
    pub lists: PerKind<Vec<String>>,
    pub warnings: Vec<String>,
    unknown_chunks: &'a [Chunk<'a>],
    /// The JSON of each buffer, which may hold its data.
    buffers: Vec<Segments<'a>>,
    binary_chunk: Option<Segments<'a>>,
    files: BTreeMap<String, Segments<'a>>,
    kept_images: BTreeMap<&'a Path, &'a [u8]>,
}

impl<'a> FileDraft<'a> {
    pub fn new(model: &'a Model<'a>, container: &Container, warnings: Vec<String>) -> Self {
        Self {
            container: container.clone(),
            lists: PerKind::default(),
            warnings,
            unknown_chunks: model.glb.as_ref().map_or(&[], |glb| &glb.unknown_chunks),
            buffers: Vec::new(),
            binary_chunk: None,
            files: BTreeMap::new(),
            kept_images: BTreeMap::new(),
        }
    }

    /// Adds the next buffer, with its text as it is.
    pub fn add_buffer_text(&mut self, text: &str) {
        self.buffers.push(json_text(minified(text)));
    }

    /// Adds the next buffer, and gives its data a place.
    pub fn add_buffer(&mut self, mut buffer: Object, data: Segments<'a>) {
        buffer.remove("uri");
        match self.container.clone() {
            Container::Glb if self.buffers.is_empty() => self.binary_chunk = Some(data),
            Container::Separate { stem, .. } => {
                buffer.set("uri", self.add_file(&stem, "bin", data))
            }
            _ => return self.buffers.push(with_data_uri(&buffer, &data)),
        }
        self.add_buffer_text(&buffer.to_string());
    }

    /// Copies an image's file to beside the output, and returns its URI.
    pub fn copy_image(&mut self, path: &Path, bytes: &'a [u8]) -> String {
        let [stem, ending] = [path.file_stem(), path.extension()]
            .map(|part| part.unwrap_or_default().to_string_lossy());
        self.add_file(&stem, &ending, Segments::borrowing(bytes).marked(Category::Images))
    }

    /// Counts an image's file that stays where it is as a part of the output.
    pub fn keep_image(&mut self, path: &'a Path, bytes: &'a [u8]) {
        self.kept_images.insert(path, bytes);
    }

    fn add_file(&mut self, stem: &str, ending: &str, data: Segments<'a>) -> String {
        struct Hashing(Md5);
        impl Write for Hashing {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.update(bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        let mut hashing = Hashing(Md5::new());
        data.write_to(&mut hashing).expect("hashing does not fail");
        let hash = format!("{:032x}", u128::from_be_bytes(hashing.0.finalize().into()));
        let hash = &hash[..HASH_DIGITS];
        let stem = stem.strip_suffix(&format!(".{hash}")).unwrap_or(stem).replace(['/', '\\'], "_");
        let name = format!("{stem}.{hash}.{ending}");
        let uri = utf8_percent_encode(&name, ESCAPED_IN_URIS).to_string();
        self.files.insert(name, data);
        uri
    }

    /// `root` is the minified text of the top-level members other than the lists.
    pub fn finish(mut self, mut root: String) -> Result<Output<'a>, Error> {
        let required_extensions = Declared::Required.names(&Object::parse(&root));
        root.pop();
        let mut json = json_text(root);
        for kind in Kind::all() {
            let element = |text: String| match kind == Kind::Image && text.contains("\"data:") {
                true => json_text(text).marked(Category::Images),
                false => json_text(text),
            };
            let elements = match kind {
                Kind::Buffer => take(&mut self.buffers),
                _ => take(&mut self.lists[kind]).into_iter().map(element).collect(),
            };
            append_list(&mut json, kind, elements);
        }
        json.append(json_text("}".to_owned()), 1);

        let main = match self.container {
            Container::Glb => glb::assemble(json, self.binary_chunk, self.unknown_chunks)?,
            _ => json,
        };
        let kept_image = |bytes| Segments::borrowing(bytes).marked(Category::Images);
        let kept_files = self.kept_images.into_values().map(kept_image).collect();
        Ok(Output {
            main,
            files: self.files,
            kept_files,
            required_extensions,
            warnings: self.warnings,
        })
    }
}

fn json_text(text: String) -> Segments<'static> {
    Segments::owning(text.into_bytes()).marked(Category::Json)
}

/// Appends a top-level array, unless it is empty.
fn append_list<'a>(json: &mut Segments<'a>, kind: Kind, elements: Vec<Segments<'a>>) {
    if elements.is_empty() {
        return;
    }
    json.append(json_text(format!(",\"{}\":[", kind.key())), 1);
    for (index, element) in elements.into_iter().enumerate() {
        if index > 0 {
            json.push(Segment::Borrowed(b","));
        }
        json.append(element, 1);
    }
    json.push(Segment::Borrowed(b"]"));
}

fn with_data_uri(buffer: &Object, data: &Segments) -> Segments<'static> {
    let mut opening = minified(&buffer.to_string());
    opening.pop();
    opening += if buffer.is_empty() { "\"uri\":" } else { ",\"uri\":" };
    let uri = quoted_data_uri("application/octet-stream", &data.to_vec());
    let mut text = json_text(opening);
    text.append(Segments::owning(uri.into_bytes()).marked_like(data), 1);
    text.append(json_text("}".to_owned()), 1);
    text
}
