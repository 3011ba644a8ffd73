//! Finds the JSON and the binary chunk in a file, or says what else the file is.

use std::borrow::Cow;

use crate::error::Error;

pub(super) struct Chunks<'a> {
    pub json: &'a str,
    pub bin: Option<&'a [u8]>,
    pub is_glb: bool,
}

pub(super) const VERSION_1: Error = Error::NotGltf {
    found: "glTF 1.0",
    advice: "export it again as glTF 2.0, or upgrade it with gltf-pipeline",
};

pub(super) fn split(bytes: &[u8]) -> Result<Chunks<'_>, Error> {
    let is_glb = bytes.starts_with(b"glTF");
    let (json, bin) = if is_glb { split_glb(bytes)? } else { (bytes, None) };
    let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
    if !is_glb && !json.trim_ascii_start().starts_with(b"{") {
        return Err(what_else(json));
    }
    let json = str::from_utf8(json).map_err(|error| Error::Syntax {
        problem: format!("byte {} is not UTF-8; save the file as UTF-8", error.valid_up_to()),
    })?;
    Ok(Chunks { json: json.trim_end_matches(['\0', ' ', '\n', '\r']), bin, is_glb })
}

fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Error> {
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
    let glb = gltf::Glb::from_slice(declared).map_err(|error| damaged(error.to_string()))?;
    Ok((borrowed(glb.json), glb.bin.map(borrowed)))
}

fn what_else(bytes: &[u8]) -> Error {
    let (found, advice) = match bytes.trim_ascii_start() {
        [] => ("an empty file", "export or download it again"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => ("UTF-16 text", "save it as UTF-8"),
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => ("a compressed archive", "unpack it first"),
        [b'<', ..] => ("an HTML or XML document", "download the raw file, or convert it to glTF"),
        text if text.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer", "run `git lfs pull` to fetch the model")
        }
        text if text.starts_with(b"ISO-10303") => {
            ("an IFC or STEP file", "convert it to glTF first, for example with IfcConvert")
        }
        _ => ("another kind of file", "a model starts with `glTF` or `{`"),
    };
    Error::NotGltf { found, advice }
}
