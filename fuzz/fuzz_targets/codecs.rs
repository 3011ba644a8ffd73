//! Holds the Rust port of meshoptimizer to the reference C++: both must accept the same streams,
//! decode them to the same bytes, and encode the same bytes to the same stream.

#![no_main]

use libfuzzer_sys::fuzz_target;
use meshopt::ffi;
use meshoptimizer_rs::Workspace;
use meshoptimizer_rs::codec::{self, IndexEncoding, VertexEncoding};

const LEVEL: u8 = 2;

#[derive(Clone, Copy)]
enum Codec {
    Attributes,
    Triangles,
    Indices,
}

/// What a buffer view says about its stream.
#[derive(Clone, Copy)]
struct Layout {
    codec: Codec,
    count: usize,
    stride: usize,
}

fuzz_target!(|data: &[u8]| {
    let &[choice, size, count, damage, ref rest @ ..] = data else { return };
    let (codec, stride) = match choice % 3 {
        0 => (Codec::Attributes, 4 + 4 * usize::from(size % 64)),
        1 => (Codec::Triangles, 2 + 2 * usize::from(size % 2)),
        _ => (Codec::Indices, 2 + 2 * usize::from(size % 2)),
    };
    decode_both(Layout { codec, count: 3 * usize::from(count), stride }, rest);

    // Few random streams get past the first checks, so real ones are damaged too.
    let (count, mut stream) = encode_both(codec, stride, choice >> 7, rest);
    let layout = Layout { codec, count, stride };
    decode_both(layout, &stream);
    let place = usize::from(damage) * stream.len() / 256;
    stream[place] ^= size | 1;
    decode_both(layout, &stream);
});

fn decode_both(Layout { codec, count, stride }: Layout, stream: &[u8]) {
    let workspace = &mut Workspace::default();
    let port = match codec {
        Codec::Attributes => codec::decode_vertex_buffer(count, stride, stream, workspace),
        Codec::Triangles => codec::decode_index_buffer(count, stride, stream, workspace),
        Codec::Indices => codec::decode_index_sequence(count, stride, stream, workspace),
    };
    let decode = match codec {
        Codec::Attributes => ffi::meshopt_decodeVertexBuffer,
        Codec::Triangles => ffi::meshopt_decodeIndexBuffer,
        Codec::Indices => ffi::meshopt_decodeIndexSequence,
    };
    let mut words = vec![0_u32; (count * stride).div_ceil(4)];
    // SAFETY: calls the codec, which checks its stream, with room for `count` elements.
    let status =
        unsafe { decode(words.as_mut_ptr().cast(), count, stride, stream.as_ptr(), stream.len()) };
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take(count * stride);
    assert_eq!(port.ok(), (status == 0).then(|| bytes.collect()));
}

/// Returns the number of elements, and their stream.
fn encode_both(codec: Codec, stride: usize, version: u8, data: &[u8]) -> (usize, Vec<u8>) {
    let workspace = &mut Workspace::default();
    let indices: Vec<u32> = data[..data.len() / 3 * 3].iter().map(|&byte| byte.into()).collect();
    let (count, port, reference) = match codec {
        Codec::Attributes => {
            let count = data.len() / stride;
            let (vertices, encoding) =
                (&data[..count * stride], VertexEncoding::new(version, LEVEL));
            let port =
                codec::encode_vertex_buffer(vertices, count, stride, encoding.unwrap(), workspace);
            (count, port, reference_attributes(vertices, stride, version))
        }
        Codec::Triangles => {
            assert_eq!(
                meshoptimizer_rs::optimize_vertex_cache_strip(&indices, 256, workspace).unwrap(),
                meshopt::optimize_vertex_cache_strip(&indices, 256)
            );
            let port = codec::encode_index_buffer(&indices, IndexEncoding::DEFAULT, workspace);
            (indices.len(), port, meshopt::encode_index_buffer(&indices, 256).unwrap())
        }
        Codec::Indices => {
            let port = codec::encode_index_sequence(&indices, IndexEncoding::DEFAULT, workspace);
            (indices.len(), port, meshopt::encode_index_sequence(&indices, 256).unwrap())
        }
    };
    assert_eq!(port.unwrap(), reference);
    (count, reference)
}

fn reference_attributes(vertices: &[u8], stride: usize, version: u8) -> Vec<u8> {
    let count = vertices.len() / stride;
    // SAFETY: calls the codec with whole elements to read, and the true size of the buffer to write.
    unsafe {
        let mut stream = vec![0; ffi::meshopt_encodeVertexBufferBound(count, stride)];
        let size = ffi::meshopt_encodeVertexBufferLevel(
            stream.as_mut_ptr(),
            stream.len(),
            vertices.as_ptr().cast(),
            count,
            stride,
            LEVEL.into(),
            version.into(),
        );
        stream.truncate(size);
        stream
    }
}
