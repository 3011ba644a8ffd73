//! `EXT_` and `KHR_meshopt_compression`, through the Rust port of meshoptimizer.

use std::borrow::Cow;

use meshoptimizer_rs::codec::{self, IndexEncoding, VertexEncoding};

use super::{filter, workspace};
use crate::model::compression::{Compression, Encoding, Filter};
use crate::model::extensions::names::MESHOPT_KHR;

/// How hard the encoder of attributes tries. Level 3 takes longer, and is no smaller after Brotli.
const LEVEL: u8 = 2;

/// Whether the mode, filter, stride and count go together.
pub(crate) fn is_decodable(compression: &Compression) -> bool {
    let Compression { byte_stride: stride, count, encoding, filter, .. } = *compression;
    let holds_indices = (stride == 2 || stride == 4) && filter == Filter::None;
    match encoding {
        Encoding::Attributes => {
            is_attribute_stride(stride) && filter::allows_stride(filter, stride)
        }
        Encoding::Triangles => holds_indices && count.is_multiple_of(3),
        Encoding::Indices => holds_indices,
    }
}

pub(super) fn is_attribute_stride(stride: usize) -> bool {
    (4..=256).contains(&stride) && stride.is_multiple_of(4)
}

/// The bytes that accessors read, or `None` if the stream is damaged.
pub(crate) fn decode(compression: &Compression, stream: &[u8]) -> Option<Vec<u8>> {
    decode_and_undo(compression, stream, compression.filter)
}

/// The bytes as the filter left them, which can be compressed again without loss.
pub(crate) fn decode_filtered(compression: &Compression, stream: &[u8]) -> Option<Vec<u8>> {
    decode_and_undo(compression, stream, Filter::None)
}

fn decode_and_undo(compression: &Compression, stream: &[u8], filter: Filter) -> Option<Vec<u8>> {
    if !is_decodable(compression) {
        return None;
    }
    let (count, stride) = (compression.count as usize, compression.byte_stride);
    let decode = match compression.encoding {
        Encoding::Attributes => codec::decode_vertex_buffer,
        Encoding::Triangles => codec::decode_index_buffer,
        Encoding::Indices => codec::decode_index_sequence,
    };
    let mut bytes = decode(count, stride, stream, &mut workspace()).ok()?;
    filter::undo(filter, &mut bytes, stride);
    Some(bytes)
}

/// Compresses whole elements of `stride` bytes, for the extension called `name`.
pub(crate) fn encode(
    bytes: &[u8],
    stride: usize,
    encoding: Encoding,
    name: &str,
) -> Option<Vec<u8>> {
    let indices = || -> Cow<[u32]> {
        let index =
            |bytes: &[u8]| bytes.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte));
        match bytemuck::try_cast_slice(bytes) {
            Ok(words) if stride == size_of::<u32>() => words.into(),
            _ => bytes.chunks_exact(stride).map(index).collect(),
        }
    };
    let workspace = &mut workspace();
    match encoding {
        Encoding::Attributes => {
            // `EXT_` allows only version 0 of the format.
            let format = VertexEncoding::new(u8::from(name == MESHOPT_KHR), LEVEL).ok()?;
            codec::encode_vertex_buffer(bytes, bytes.len() / stride, stride, format, workspace)
        }
        Encoding::Triangles => {
            codec::encode_index_buffer(&indices(), IndexEncoding::DEFAULT, workspace)
        }
        Encoding::Indices => {
            codec::encode_index_sequence(&indices(), IndexEncoding::DEFAULT, workspace)
        }
    }
    .ok()
}
