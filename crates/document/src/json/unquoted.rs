//! Finds punctuation in JSON text without parsing it.
//!
//! Each block of 64 bytes becomes a few masks with one bit for each byte, as in Langdale and Lemire,
//! "Parsing Gigabytes of JSON per Second". Only the bytes that are looked for then cost a branch.

const BLOCK: usize = u64::BITS as usize;

/// Calls `visit` with the position of each of the `wanted` bytes that is outside a string. Zero must not
/// be among them.
#[inline]
pub(crate) fn for_each_unquoted<const N: usize>(
    text: &str,
    wanted: [u8; N],
    mut visit: impl FnMut(usize),
) {
    let (blocks, rest) = text.as_bytes().as_chunks::<BLOCK>();
    let mut last = [0; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let mut strings = Strings::default();
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let mut found = mask_of(block, wanted) & !strings.mask_of_next(block);
        while found != 0 {
            visit(index * BLOCK + found.trailing_zeros() as usize);
            found &= found - 1;
        }
    }
}

/// Follows the strings of a text from block to block.
#[derive(Default)]
struct Strings {
    /// Whether the last block ended within a string.
    is_open: bool,
    /// Whether it ended on a backslash that escapes the next byte.
    is_escaping: bool,
}

impl Strings {
    /// The bytes of the next block that are within a string.
    #[inline]
    fn mask_of_next(&mut self, block: &[u8; BLOCK]) -> u64 {
        let mut escaped = u64::from(std::mem::take(&mut self.is_escaping));
        let mut backslashes = mask_of(block, *b"\\") & !escaped;
        while backslashes != 0 {
            let first = 1 << backslashes.trailing_zeros();
            escaped |= first << 1;
            backslashes &= !(first | escaped);
            self.is_escaping = first >> (BLOCK - 1) == 1;
        }
        // A byte is within a string if an odd number of quotes lie at or before it.
        let mut within = (mask_of(block, *b"\"") & !escaped) ^ u64::from(self.is_open);
        for shift in [1, 2, 4, 8, 16, 32] {
            within ^= within << shift;
        }
        self.is_open = within >> (BLOCK - 1) == 1;
        within
    }
}

/// The bytes of a block that are among `wanted`. Eight are compared at once within one integer, which is
/// also fast in the WebAssembly, where the compiler does not vectorize.
#[inline(always)]
fn mask_of<const N: usize>(block: &[u8; BLOCK], wanted: [u8; N]) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7F; 8]);
    /// Multiplying by this gathers the highest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let mut mask = 0;
    for (index, &eight) in block.as_chunks().0.iter().enumerate() {
        // The highest bit of a byte stays set while it differs from each wanted one.
        let mut differs = u64::MAX;
        for &byte in &wanted {
            let difference = u64::from_le_bytes(eight) ^ u64::from_le_bytes([byte; 8]);
            differs &= ((difference & LOW_BITS) + LOW_BITS) | difference;
        }
        mask |= (!(differs | LOW_BITS)).wrapping_mul(GATHER) >> 56 << (8 * index);
    }
    mask
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_commas_between_strings_wherever_a_block_ends() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in 0..300 {
            let (mut text, mut expected) = (String::new(), Vec::new());
            for _ in 0..count % 30 {
                let letters =
                    (0..rng.usize(..20)).map(|_| rng.choice(['"', '\\', ',', 'é']).unwrap());
                text += &serde_json::to_string(&String::from_iter(letters)).unwrap();
                expected.push(text.len());
                text.push(',');
            }
            let mut found = Vec::new();
            for_each_unquoted(&text, *b",", |position| found.push(position));
            assert_eq!(found, expected, "{text}");
        }
    }
}
