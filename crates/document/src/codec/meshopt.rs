//! `EXT_` and `KHR_meshopt_compression`, through the reference codec.

use meshopt::ffi;

use super::filter;
use crate::model::compression::{Compression, Encoding, Filter};
use crate::model::extensions::names::MESHOPT_KHR;

/// Whether the mode, filter, stride and count go together. The codec asserts that they do.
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

fn is_attribute_stride(stride: usize) -> bool {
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

#[allow(unsafe_code)]
fn decode_and_undo(compression: &Compression, stream: &[u8], filter: Filter) -> Option<Vec<u8>> {
    let (count, stride) = (compression.count as usize, compression.byte_stride);
    let length = count.checked_mul(stride).filter(|_| is_decodable(compression))?;
    let decode = match compression.encoding {
        Encoding::Attributes => ffi::meshopt_decodeVertexBuffer,
        Encoding::Triangles => ffi::meshopt_decodeIndexBuffer,
        Encoding::Indices => ffi::meshopt_decodeIndexSequence,
    };
    let mut words = vec![0_u32; length.div_ceil(4)];
    // SAFETY: calls the codec, which checks its stream, with a stride and a count that it accepts.
    // `words` holds `count` elements, since their size did not overflow.
    let status =
        unsafe { decode(words.as_mut_ptr().cast(), count, stride, stream.as_ptr(), stream.len()) };
    if status != 0 {
        return None;
    }
    filter::undo(filter, &mut words, stride);
    Some(bytemuck::cast_slice(&words)[..length].to_vec())
}

/// Compresses whole elements of `stride` bytes, for the extension called `name`.
pub(crate) fn encode(
    bytes: &[u8],
    stride: usize,
    encoding: Encoding,
    name: &str,
) -> Option<Vec<u8>> {
    let indices = || -> Vec<u32> {
        let index =
            |bytes: &[u8]| bytes.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte));
        bytes.chunks_exact(stride).map(index).collect()
    };
    match encoding {
        Encoding::Attributes => encode_attributes(bytes, stride, i32::from(name == MESHOPT_KHR)),
        Encoding::Triangles => meshopt::encode_index_buffer(&indices(), u32::MAX as usize).ok(),
        Encoding::Indices => meshopt::encode_index_sequence(&indices(), u32::MAX as usize).ok(),
    }
    .filter(|stream| !stream.is_empty())
}

/// `EXT_` allows only version 0 of the format.
#[allow(unsafe_code)]
fn encode_attributes(bytes: &[u8], stride: usize, version: i32) -> Option<Vec<u8>> {
    const LEVEL: i32 = 2;
    if !is_attribute_stride(stride) {
        return None;
    }
    let count = bytes.len() / stride;
    // SAFETY: calls the codec with a stride that it accepts, `count` whole elements to read, and
    // the true size of the buffer to write.
    unsafe {
        let mut stream = vec![0; ffi::meshopt_encodeVertexBufferBound(count, stride)];
        let (to, room, from) = (stream.as_mut_ptr(), stream.len(), bytes.as_ptr().cast());
        let size =
            ffi::meshopt_encodeVertexBufferLevel(to, room, from, count, stride, LEVEL, version);
        Some(stream[..size].to_vec())
    }
}
