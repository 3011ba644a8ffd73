//! Finds the JSON and the binary chunk in a file, or says what else the file is.

use std::borrow::Cow;

use crate::error::Error;
use crate::files::resources::is_lfs_pointer;
use crate::model::{Chunk, GlbRest};

const HEADER: usize = 12;
const CHUNK_HEADER: usize = 8;

pub(super) struct Chunks<'a> {
    pub json: &'a str,
    pub bin: Option<&'a [u8]>,
    pub glb: Option<GlbRest<'a>>,
}

pub(super) const VERSION_1: Error = Error::NotGltf {
    found: "glTF 1.0",
    advice: "export it again as glTF 2.0, or upgrade it with gltf-pipeline",
};

pub(super) fn split(bytes: &[u8]) -> Result<Chunks<'_>, Error> {
    let is_glb = bytes.starts_with(b"glTF");
    let GlbParts { json, bin, rest } =
        if is_glb { split_glb(bytes)? } else { GlbParts { json: bytes, bin: None, rest: None } };
    let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
    if !is_glb && !json.trim_ascii_start().starts_with(b"{") {
        return Err(what_else(json));
    }
    let json = str::from_utf8(json).map_err(|error| Error::Syntax {
        problem: format!("byte {} is not UTF-8; save the file as UTF-8", error.valid_up_to()),
    })?;
    Ok(Chunks { json: json.trim_end_matches(['\0', ' ', '\n', '\r']), bin, glb: rest })
}

struct GlbParts<'a> {
    json: &'a [u8],
    bin: Option<&'a [u8]>,
    rest: Option<GlbRest<'a>>,
}

fn split_glb(bytes: &[u8]) -> Result<GlbParts<'_>, Error> {
    let damaged = |problem: String| Error::Container { problem };
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let (Some(version), Some(length @ 20..)) = (word(4), word(8)) else {
        return Err(damaged("its header is incomplete".to_owned()));
    };
    if version == 1 {
        return Err(VERSION_1);
    }
    let Some(declared) = bytes.get(..length) else {
        let found = bytes.len();
        return Err(damaged(format!(
            "it is cut short: {found} of the {length} bytes in its header"
        )));
    };
    fn borrowed(chunk: Cow<'_, [u8]>) -> &[u8] {
        if let Cow::Borrowed(bytes) = chunk { bytes } else { &[] }
    }
    let mut chunks = whole_chunks(&declared[HEADER..]);
    let (json, bin) = match (gltf::Glb::from_slice(declared), &chunks[..]) {
        (Ok(glb), _) => (borrowed(glb.json), glb.bin.map(borrowed)),
        // The crate takes nothing but a binary chunk after the JSON.
        (Err(_), [first, second, ..])
            if version == 2 && first.tag == *b"JSON" && is_unknown(second) =>
        {
            (first.data, None)
        }
        (Err(error), _) => return Err(damaged(error.to_string())),
    };

    let end = chunks.iter().fold(HEADER, |end, chunk| end + CHUNK_HEADER + chunk.data.len());
    let is_padding = bytes[end..].iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace());
    let rest = GlbRest {
        unknown_chunks: chunks.split_off(chunks.len().min(1 + usize::from(bin.is_some()))),
        trailing_bytes: if is_padding { 0 } else { bytes.len() - end },
        binary_chunk: bin.unwrap_or_default(),
    };
    Ok(GlbParts { json, bin, rest: Some(rest) })
}

fn is_unknown(chunk: &Chunk) -> bool {
    ![*b"JSON", *b"BIN\0"].contains(&chunk.tag)
}

/// The chunks up to the first that is cut short, or that repeats the JSON or the binary chunk.
fn whole_chunks(mut bytes: &[u8]) -> Vec<Chunk<'_>> {
    let mut chunks = Vec::new();
    while let Some((length, rest)) = bytes.split_first_chunk()
        && let Some((&tag, rest)) = rest.split_first_chunk()
        && let Some((data, rest)) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        let chunk = Chunk { tag, data };
        let is_padding = tag == [0; 4];
        if is_padding || chunks.len() >= 2 && !is_unknown(&chunk) {
            break;
        }
        chunks.push(chunk);
        bytes = rest;
    }
    chunks
}

fn what_else(bytes: &[u8]) -> Error {
    let (found, advice) = match bytes.trim_ascii_start() {
        [] => ("an empty file", "export or download it again"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => ("UTF-16 text", "save it as UTF-8"),
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => ("a compressed archive", "unpack it first"),
        [b'<', ..] => ("an HTML or XML document", "download the raw file, or convert it to glTF"),
        text if is_lfs_pointer(text) => {
            ("a Git LFS pointer", "run `git lfs pull` to fetch the model")
        }
        text if [b"b3dm", b"i3dm", b"pnts", b"cmpt"]
            .iter()
            .any(|magic| text.starts_with(*magic)) =>
        {
            ("a tile of 3D Tiles 1.0", "convert it to a GLB first, for example with 3d-tiles-tools")
        }
        text if text.starts_with(b"ISO-10303") => (
            "an IFC or STEP file",
            "meshtwin's Python package reads IFC: pip install \"meshtwin[ifc]\"",
        ),
        _ => ("another kind of file", "a model starts with `glTF` or `{`"),
    };
    Error::NotGltf { found, advice }
}
