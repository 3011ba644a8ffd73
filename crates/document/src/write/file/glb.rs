//! Lays out a GLB. The `gltf` crate cannot, since it needs the chunks in one piece, and pads to 4
//! bytes where property tables need 8.

use super::segments::{Segment, Segments};
use crate::error::Error;
use crate::model::Chunk;

const HEADER: usize = 12;
const CHUNK_HEADER: usize = 8;

pub(crate) fn assemble<'a>(
    mut json: Segments<'a>,
    bin: Option<Segments<'a>>,
    unknown: &[Chunk<'a>],
) -> Result<Segments<'a>, Error> {
    let json_end = HEADER + CHUNK_HEADER + json.len();
    json.push(Segment::Borrowed(&b"       "[..json_end.next_multiple_of(8) - json_end]));
    let mut chunks = vec![(*b"JSON", json)];
    chunks.extend(bin.map(|bin| (*b"BIN\0", bin)));
    chunks.extend(unknown.iter().map(|chunk| (chunk.tag, Segments::borrowing(chunk.data))));

    chunks.iter_mut().for_each(|(_, data)| data.align(4));
    let sizes = chunks.iter().map(|(_, data)| CHUNK_HEADER as u64 + data.len() as u64);
    let bytes = HEADER as u64 + sizes.sum::<u64>();
    let total = u32::try_from(bytes).map_err(|_| Error::TooLargeForGlb { bytes })?;

    let mut file = Segments::owning([*b"glTF", 2_u32.to_le_bytes(), total.to_le_bytes()].concat());
    for (tag, data) in chunks {
        file.append(Segments::owning([(data.len() as u32).to_le_bytes(), tag].concat()), 1);
        file.append(data, 1);
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glb_past_4_gib_is_refused_with_advice() {
        let error = assemble(Segments::default(), Some(Segments::of(Segment::Zeros(1 << 32))), &[])
            .err()
            .unwrap();
        assert!(error.to_string().contains("write a .gltf"));
    }
}
