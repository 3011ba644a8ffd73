//! A finished file, in one of glTF's three containers.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use md5::{Digest, Md5};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::Error;
use crate::files::outdated::HASH_DIGITS;
use crate::files::resources::quoted_data_uri;
use crate::json::{Object, minified};
use crate::model::extensions::Declared;
use crate::model::kind::{Kind, PerKind};
use crate::write::segments::{Segment, Segments};

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// How a model is divided into files.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// One binary file.
    Glb,
    /// One JSON file with data URIs.
    Embedded,
    /// A JSON file with its buffer and images beside it. Their names hold a hash of their
    /// content, so writing them never damages an earlier output or an input.
    #[non_exhaustive]
    Separate {
        /// The buffer is called `stem.hash.bin`.
        stem: String,
        /// Whether the images stay where they are, because the output goes beside the input.
        keeps_image_uris: bool,
    },
}

impl Container {
    /// [`Container::Separate`], with copies of the images.
    pub fn separate(stem: &str) -> Self {
        Self::Separate { stem: stem.to_owned(), keeps_image_uris: false }
    }
}

/// An output under construction.
pub(crate) struct Draft<'a> {
    pub container: Container,
    /// For each kind, JSON texts to be joined by commas.
    pub lists: PerKind<Vec<String>>,
    chunk: Option<Segments<'a>>,
    files: BTreeMap<String, Segments<'a>>,
    kept_files: BTreeMap<&'a Path, usize>,
}

impl<'a> Draft<'a> {
    pub fn new(container: &Container) -> Self {
        let (files, kept_files) = Default::default();
        Self {
            container: container.clone(),
            lists: PerKind::default(),
            chunk: None,
            files,
            kept_files,
        }
    }

    /// Gives a buffer's data its place, and returns the buffer's new text.
    pub fn place_buffer(&mut self, text: &str, index: usize, data: Segments<'a>) -> String {
        let mut buffer = Object::parse(text);
        buffer.remove("uri");
        match self.container.clone() {
            Container::Glb if index == 0 => self.chunk = Some(data),
            Container::Separate { stem, .. } => {
                buffer.set("uri", self.add_file(&stem, "bin", data))
            }
            _ => {
                // The URI may be huge, so it is added after the rest has been minified.
                let members = minified(&buffer.to_string());
                let mut buffer = Object::parse(&members);
                buffer.set_text("uri", quoted_data_uri("application/octet-stream", &data.to_vec()));
                return buffer.to_string();
            }
        }
        minified(&buffer.to_string())
    }

    /// Copies a file to beside the output, and returns its URI.
    pub fn add_copy(&mut self, path: &Path, bytes: &'a [u8]) -> String {
        let [stem, ending] =
            [path.file_stem(), path.extension()].map(|it| it.unwrap_or_default().to_string_lossy());
        self.add_file(&stem, &ending, Segments::borrowing(bytes))
    }

    /// Counts a file that stays where it is towards the size of the output.
    pub fn count_kept_file(&mut self, path: &'a Path, bytes: &[u8]) {
        self.kept_files.insert(path, bytes.len());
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
        let mut json = Segments::default();
        root.pop();
        json.push(Segment::Owned(root.into_bytes()));
        for kind in Kind::all() {
            let list = std::mem::take(&mut self.lists[kind]);
            let last = list.len().saturating_sub(1);
            for (index, text) in list.into_iter().enumerate() {
                json.push(match index {
                    0 => Segment::Owned(format!(",\"{}\":[", kind.key()).into_bytes()),
                    _ => Segment::Borrowed(b","),
                });
                json.push(Segment::Owned(text.into_bytes()));
                if index == last {
                    json.push(Segment::Borrowed(b"]"));
                }
            }
        }
        json.push(Segment::Borrowed(b"}"));
        let main = if self.container == Container::Glb { glb(json, self.chunk)? } else { json };
        Ok(Output {
            main,
            files: self.files,
            kept_size: self.kept_files.values().sum(),
            required_extensions,
        })
    }
}

/// Written here because the `gltf` crate needs the chunks in one piece, and pads to 4 bytes where
/// property tables need 8.
fn glb<'a>(mut json: Segments<'a>, mut bin: Option<Segments<'a>>) -> Result<Segments<'a>, Error> {
    const HEADER: usize = 12;
    const CHUNK_HEADER: usize = 8;
    let json_end = HEADER + CHUNK_HEADER + json.len();
    json.push(Segment::Borrowed(&b"       "[..json_end.next_multiple_of(8) - json_end]));
    bin.iter_mut().for_each(|bin| bin.align(4));
    let total =
        HEADER + CHUNK_HEADER + json.len() + bin.as_ref().map_or(0, |bin| CHUNK_HEADER + bin.len());
    let total = u32::try_from(total).map_err(|_| Error::TooLargeForGlb { bytes: total as u64 })?;

    let mut file =
        Segments::of(Segment::Owned([*b"glTF", 2_u32.to_le_bytes(), total.to_le_bytes()].concat()));
    for (tag, chunk) in [(b"JSON", Some(json)), (b"BIN\0", bin)] {
        if let Some(chunk) = chunk {
            file.push(Segment::Owned([(chunk.len() as u32).to_le_bytes(), *tag].concat()));
            file.append(chunk, 1);
        }
    }
    Ok(file)
}

/// A model that is ready to be written. It borrows unchanged data from the input.
pub struct Output<'a> {
    pub(crate) main: Segments<'a>,
    pub(crate) files: BTreeMap<String, Segments<'a>>,
    kept_size: usize,
    required_extensions: Vec<String>,
}

impl<'a> Output<'a> {
    pub(crate) fn verbatim(bytes: &'a [u8], root: &Object) -> Self {
        let required_extensions = Declared::Required.names(root);
        Self {
            main: Segments::borrowing(bytes),
            files: BTreeMap::new(),
            kept_size: 0,
            required_extensions,
        }
    }

    /// The bytes of all its files.
    pub fn size(&self) -> u64 {
        (self.main.len() + self.files.values().map(Segments::len).sum::<usize>() + self.kept_size)
            as u64
    }

    /// The extensions that a viewer needs for it.
    pub fn required_extensions(&self) -> impl Iterator<Item = &str> {
        self.required_extensions.iter().map(String::as_str)
    }

    /// Writes the main file only, which is all there is unless the container is separate.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.main.write_to(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glb_past_4_gib_is_refused_with_advice() {
        let error =
            glb(Segments::default(), Some(Segments::of(Segment::Zeros(1 << 32)))).err().unwrap();
        assert!(error.to_string().contains("write a .gltf"));
    }
}
