//! Estimates what a server's compression would make of some bytes, without compressing them.
//!
//! It finds repeats greedily, as the fastest settings of gzip and Brotli do, and prices them and the
//! bytes between them by their entropy. That takes a fifth of the time of deflating.

/// Repeats are found by this many of their first bytes.
const SHORTEST_REPEAT: usize = size_of::<u32>();
const MOST_HASH_BITS: u32 = 15;
/// Each run of this many bytes gets codes of its own.
const BLOCK_BYTES: usize = 32 << 10;
/// About what it takes to say how long one symbol's code is.
const BITS_PER_CODE: f32 = 4.0;

/// About how many bytes a web server would send of these.
pub fn estimated_download(bytes: &[u8]) -> usize {
    let mut finder = RepeatFinder::new(bytes);
    let (mut position, mut bits) = (0, 0.0);
    while position < bytes.len() {
        let (end, mut block) = (bytes.len().min(position + BLOCK_BYTES), Block::EMPTY);
        while position < end {
            let Some(distance) = finder.distance_at(position) else {
                block.symbols[usize::from(bytes[position])] += 1;
                position += 1;
                continue;
            };
            let pairs = bytes[position..].iter().zip(&bytes[position - distance..]);
            let length = pairs.take_while(|(byte, earlier)| byte == earlier).count();
            block.add_repeat(length, Some(distance).filter(|&new| new != finder.last_distance));
            finder.last_distance = distance;
            finder.remember(position + 1);
            position += length;
        }
        bits += block.bits();
    }
    (bits / 8.0) as usize
}

struct RepeatFinder<'b> {
    bytes: &'b [u8],
    hash_bits: u32,
    /// For each hash of a word, the position at which it was last seen.
    latest: Vec<u32>,
    /// How far back the last repeat reached. Brotli has a short code for reaching as far again.
    last_distance: usize,
}

impl<'b> RepeatFinder<'b> {
    fn new(bytes: &'b [u8]) -> Self {
        let hash_bits = (bytes.len().max(64).ilog2() + 1).min(MOST_HASH_BITS);
        Self { bytes, hash_bits, latest: vec![0; 1 << hash_bits], last_distance: 0 }
    }

    #[inline]
    fn word(&self, position: usize) -> Option<u32> {
        self.bytes[position..].first_chunk().copied().map(u32::from_le_bytes)
    }

    /// Files the word at a position, and returns the position that it replaces.
    #[inline]
    fn remember(&mut self, position: usize) -> Option<usize> {
        let hash = self.word(position)?.wrapping_mul(0x7F4A_7C15) >> (u32::BITS - self.hash_bits);
        Some(std::mem::replace(&mut self.latest[hash as usize], position as u32) as usize)
    }

    /// How far back the word at a position has been seen before.
    #[inline]
    fn distance_at(&mut self, position: usize) -> Option<usize> {
        let to_latest = position - self.remember(position)?;
        let repeats = |&distance: &usize| {
            distance > 0 && self.word(position - distance) == self.word(position)
        };
        Some(self.last_distance).filter(repeats).or_else(|| Some(to_latest).filter(repeats))
    }
}

/// How often each symbol is used. As in Deflate, a length or a distance is a symbol for its
/// magnitude, and then plain bits.
struct Block {
    /// The 256 bytes, and then the magnitudes of lengths.
    symbols: [u32; 256 + 64],
    distances: [u32; 64],
    plain_bits: u32,
}

impl Block {
    const EMPTY: Self = Self { symbols: [0; _], distances: [0; _], plain_bits: 0 };

    /// Without a `distance`, it reaches back as far as the repeat before it.
    fn add_repeat(&mut self, length: usize, distance: Option<usize>) {
        let length_bits = (length - SHORTEST_REPEAT + 1).ilog2();
        let distance_bits = distance.map_or(0, |distance| (distance + 1).ilog2());
        self.symbols[256 + length_bits as usize] += 1;
        self.distances[distance_bits as usize] += 1;
        self.plain_bits += length_bits + distance_bits;
    }

    fn bits(&self) -> f64 {
        coded_bits(&self.symbols) + coded_bits(&self.distances) + f64::from(self.plain_bits)
    }
}

/// The entropy of symbols with these counts. No code is shorter than one bit.
fn coded_bits(counts: &[u32]) -> f64 {
    let total = counts.iter().sum::<u32>() as f32;
    let used = counts.iter().filter(|&&count| count > 0).map(|&count| count as f32);
    used.map(|count| f64::from(count * libm::log2f(total / count).max(1.0) + BITS_PER_CODE)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::download::CLEAR_DIFFERENCE;

    #[test]
    fn comes_close_to_deflate_on_noise_on_few_values_and_on_repeats() {
        let mut rng = fastrand::Rng::with_seed(1);
        let noise: Vec<u8> = (0..70_000).map(|_| rng.u8(..)).collect();
        let nibbles = noise.iter().map(|byte| byte % 16).collect();
        let records =
            (0..6000).flat_map(|_| &noise[12 * rng.usize(..40)..][..12]).copied().collect();
        let ratios = [noise, nibbles, records].map(|bytes| {
            estimated_download(&bytes) as f64
                / miniz_oxide::deflate::compress_to_vec(&bytes, 4).len() as f64
        });
        // Otherwise a clear difference between two estimates could point the wrong way.
        for ratio in ratios {
            assert!(
                ratios
                    .iter()
                    .chain([&1.0])
                    .all(|other| ratio.max(*other) < CLEAR_DIFFERENCE * ratio.min(*other)),
                "{ratios:?}"
            );
        }
        assert!((0..9).all(|length| estimated_download(&[7; 8][..length]) <= length));
    }
}
