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
/// The stream ends in at least this many bytes, in versions 0 and 1.
const LEAST_TAIL: [usize; 2] = [32, 24];
/// In version 1, a plane is sparse if no more than one in this many of its bytes is other than zero.
const SPARSE: usize = 8;
/// In version 0, a plane takes two bits a byte if no more than one in this many needs more.
const NARROW: usize = 16;
/// Among two-bit values, this says that the real one follows the group.
const ESCAPE: u8 = 3;

/// How version 1 takes the differences of four bytes of an element.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DifferenceWidth {
    Bytes = 0,
    Shorts = 1,
}

/// How version 1 stores one byte of all elements of a block.
#[derive(Clone, Copy)]
enum Plane {
    Groups = 0,
    Zeros = 2,
    Literal = 3,
}

/// `bytes` holds one or more elements of `stride` bytes, a multiple of 4 up to 256. `version` is 0
/// or 1.
pub(super) fn encode(bytes: &[u8], stride: usize, version: u8) -> Vec<u8> {
    let choose = |first: usize| {
        if version == 0 { DifferenceWidth::Bytes } else { best_channel(bytes, stride, first) }
    };
    let channels: Vec<DifferenceWidth> = (0..stride).step_by(4).map(choose).collect();
    let per_block = (BLOCK_BYTES / stride / GROUP * GROUP).min(MOST_IN_A_BLOCK);
    let (mut stream, mut previous, mut plane) =
        (vec![HEADER | version], &bytes[..stride], Vec::new());
    for block in bytes.chunks(per_block * stride) {
        let controls = stream.len();
        stream.resize(controls + usize::from(version) * channels.len(), 0);
        for byte in 0..stride {
            plane.clear();
            plane.extend(differences(block, previous, byte, channels[byte / 4]));
            match version {
                0 => push_version_0_plane(&mut stream, &mut plane),
                _ => {
                    stream[controls + byte / 4] |=
                        (push_version_1_plane(&mut stream, &mut plane) as u8) << (byte % 4 * 2)
                }
            }
        }
        previous = &block[block.len() - stride..];
    }
    let modes = channels.iter().filter(|_| version > 0).map(|&it| it as u8);
    let tail: Vec<u8> = bytes[..stride].iter().copied().chain(modes).collect();
    stream.resize(stream.len() + LEAST_TAIL[usize::from(version)].saturating_sub(tail.len()), 0);
    stream.extend(tail);
    stream
}

/// One byte of each element's difference from the one before it, with the sign in its lowest bit.
fn differences<'b>(
    block: &'b [u8],
    previous: &'b [u8],
    byte: usize,
    channel: DifferenceWidth,
) -> impl Iterator<Item = u8> + 'b {
    let elements = block.chunks_exact(previous.len());
    std::iter::once(previous).chain(elements.clone()).zip(elements).map(move |(from, to)| {
        match channel {
            DifferenceWidth::Bytes => {
                let difference = to[byte].wrapping_sub(from[byte]) as i8;
                (difference << 1 ^ difference >> 7) as u8
            }
            DifferenceWidth::Shorts => {
                let short =
                    |element: &[u8]| i16::from_le_bytes([element[byte & !1], element[byte | 1]]);
                let difference = short(to).wrapping_sub(short(from));
                (difference << 1 ^ difference >> 15).to_le_bytes()[byte & 1]
            }
        }
    })
}

/// The kind of difference that needs the fewer bits for the four bytes from `first` on.
fn best_channel(bytes: &[u8], stride: usize, first: usize) -> DifferenceWidth {
    let bits = |channel: DifferenceWidth| {
        let all =
            (first..first + 4).flat_map(|byte| differences(bytes, &bytes[..stride], byte, channel));
        all.map(|it| u64::from(u8::BITS - it.leading_zeros())).sum::<u64>()
    };
    if bits(DifferenceWidth::Shorts) < bits(DifferenceWidth::Bytes) {
        DifferenceWidth::Shorts
    } else {
        DifferenceWidth::Bytes
    }
}

/// All groups of a plane are coded alike, so that a run which repeats is always the same bytes.
fn push_version_0_plane(stream: &mut Vec<u8>, plane: &mut Vec<u8>) {
    let is_narrow = plane.iter().filter(|&&it| it >= ESCAPE).count() * NARROW <= plane.len();
    push_groups(stream, plane, if is_narrow { push_two_bit_group } else { push_whole_group });
}

fn push_version_1_plane(stream: &mut Vec<u8>, plane: &mut Vec<u8>) -> Plane {
    match plane.iter().filter(|&&it| it != 0).count() {
        0 => Plane::Zeros,
        others if others * SPARSE <= plane.len() => {
            push_groups(stream, plane, push_sparse_group);
            Plane::Groups
        }
        _ => {
            stream.extend_from_slice(plane);
            Plane::Literal
        }
    }
}

/// Two bits for each group say how it is coded. A group of zeros takes no more than that.
fn push_groups(
    stream: &mut Vec<u8>,
    plane: &mut Vec<u8>,
    push_group: fn(&mut Vec<u8>, &[u8; GROUP]) -> u8,
) {
    plane.resize(plane.len().next_multiple_of(GROUP), 0);
    let (header, groups) = (stream.len(), plane.as_chunks::<GROUP>().0);
    stream.resize(header + groups.len().div_ceil(4), 0);
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| **group != [0; GROUP]) {
        let code = push_group(stream, group);
        stream[header + index / 4] |= code << (index % 4 * 2);
    }
}

/// Returns its code, as the next two do.
fn push_whole_group(stream: &mut Vec<u8>, group: &[u8; GROUP]) -> u8 {
    stream.extend(group);
    3
}

fn push_two_bit_group(stream: &mut Vec<u8>, group: &[u8; GROUP]) -> u8 {
    stream.extend(
        group.chunks(4).map(|four| four.iter().fold(0, |byte, &it| byte << 2 | it.min(ESCAPE))),
    );
    stream.extend(group.iter().filter(|&&it| it >= ESCAPE));
    1
}

/// One bit each, which says whether a value other than zero follows the group.
fn push_sparse_group(stream: &mut Vec<u8>, group: &[u8; GROUP]) -> u8 {
    stream.extend(
        group
            .chunks(8)
            .map(|eight| eight.iter().rfold(0, |byte, &it| byte << 1 | u8::from(it != 0))),
    );
    stream.extend(group.iter().filter(|&&it| it != 0));
    1
}

#[cfg(test)]
mod tests {
    use meshoptimizer_rs::{Limits, Workspace, codec};

    use super::*;

    #[test]
    fn the_decoder_reads_both_versions_back() {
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
            for version in [0, 1] {
                let stream = encode(&bytes, stride, version);
                assert_eq!(
                    codec::decode_vertex_buffer(count, stride, &stream, workspace).unwrap(),
                    bytes
                );
            }
        }
    }
}
