//! A meshopt encoder for attributes that are to be compressed again, by a web server.
//!
//! The format stores the differences between neighbouring elements, one byte of the element at a
//! time. The reference encoder packs those into 2 or 4 bits where it can. That makes the smallest
//! stream, but hides its repeats from Brotli and gzip. This one leaves them whole bytes unless
//! nearly all are zero: the stream is larger, and the download about a tenth smaller. Any meshopt
//! decoder reads it.

const HEADER: u8 = 0xA0;
const BLOCK_BYTES: usize = 8192;
const MOST_IN_A_BLOCK: usize = 256;
/// Differences are coded in groups of this many.
const GROUP: usize = 16;
/// The stream ends in at least this many bytes.
const LEAST_TAIL: usize = 32;
/// A plane takes two bits a byte if no more than one in this many of its bytes needs more.
const NARROW: usize = 16;
/// Among two-bit values, this says that the real one follows the group.
const ESCAPE: u8 = 3;
// The codes that say how a group is stored. A group of zeros has the code 0, and no data.
const TWO_BIT_GROUP: u8 = 1;
const WHOLE_BYTE_GROUP: u8 = 3;

/// Encodes version 0 of the format, the one that `EXT_meshopt_compression` allows. `bytes` holds one
/// or more elements of `stride` bytes, a multiple of 4 up to 256.
pub(super) fn encode(bytes: &[u8], stride: usize) -> Vec<u8> {
    let per_block = (BLOCK_BYTES / stride / GROUP * GROUP).min(MOST_IN_A_BLOCK);
    let (mut stream, mut previous, mut plane) = (vec![HEADER], &bytes[..stride], Vec::new());
    for block in bytes.chunks(per_block * stride) {
        for byte in 0..stride {
            plane.clear();
            plane.extend(differences(block, previous, byte));
            push_plane(&mut stream, &mut plane);
        }
        previous = &block[block.len() - stride..];
    }
    stream.resize(stream.len() + LEAST_TAIL.saturating_sub(stride), 0);
    stream.extend(&bytes[..stride]);
    stream
}

/// One byte of each element's difference from the one before it, with the sign in its lowest bit.
fn differences<'b>(block: &'b [u8], previous: &'b [u8], byte: usize) -> impl Iterator<Item = u8> {
    let mut last = previous[byte];
    block.chunks_exact(previous.len()).map(move |element| {
        let difference =
            element[byte].wrapping_sub(std::mem::replace(&mut last, element[byte])) as i8;
        (difference << 1 ^ difference >> 7) as u8
    })
}

/// All groups of a plane are coded alike, so that a run which repeats is always the same bytes.
fn push_plane(stream: &mut Vec<u8>, plane: &mut Vec<u8>) {
    let is_narrow = plane.iter().filter(|&&byte| byte >= ESCAPE).count() * NARROW <= plane.len();
    let code = if is_narrow { TWO_BIT_GROUP } else { WHOLE_BYTE_GROUP };
    plane.resize(plane.len().next_multiple_of(GROUP), 0);
    let (header, groups) = (stream.len(), plane.as_chunks::<GROUP>().0);
    stream.resize(header + groups.len().div_ceil(4), 0);
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| **group != [0; GROUP]) {
        stream[header + index / 4] |= code << (index % 4 * 2);
        if is_narrow {
            let packed =
                |four: &[u8]| four.iter().fold(0, |bits, &byte| bits << 2 | byte.min(ESCAPE));
            stream.extend(group.chunks(4).map(packed));
            stream.extend(group.iter().filter(|&&byte| byte >= ESCAPE));
        } else {
            stream.extend(group);
        }
    }
}

#[cfg(test)]
mod tests {
    use meshoptimizer_rs::{Limits, Workspace, codec};

    use super::*;

    #[test]
    fn the_reference_decoder_reads_it_back() {
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
        let mut state = 1_u32;
        for (stride, count) in [(4, 1), (4, 700), (8, 255), (12, 257), (64, 300), (256, 33)] {
            // Some bytes are constant, some rarely change, some creep and some are noise.
            let mut element = vec![7_u8; stride];
            let mut bytes = Vec::new();
            for _ in 0..count {
                for (index, byte) in element.iter_mut().enumerate() {
                    state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                    let random = (state >> 24) as u8;
                    *byte = byte.wrapping_add(
                        [random, u8::from(random < 9) * 90, random % 2, 0, 0][index % 5],
                    );
                }
                bytes.extend(&element);
            }
            let stream = encode(&bytes, stride);
            assert_eq!(
                codec::decode_vertex_buffer(count, stride, &stream, workspace).unwrap(),
                bytes
            );
        }
    }
}
