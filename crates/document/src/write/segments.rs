//! Binary data as a list of pieces that mostly still lie in the input, so that writing streams.

use std::io::{self, Write};

pub(crate) enum Segment<'a> {
    Borrowed(&'a [u8]),
    Owned(Vec<u8>),
    /// The first `length` bytes of the words.
    Words {
        words: Vec<u32>,
        length: usize,
    },
    /// Elements that start `from` bytes apart, written `to` bytes apart. Only the first `size`
    /// bytes of each are kept, which also serves to narrow little-endian integers.
    Restrided {
        bytes: &'a [u8],
        from: usize,
        size: usize,
        to: usize,
    },
    Zeros(usize),
}

impl Segment<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Borrowed(bytes) => bytes.len(),
            Self::Owned(bytes) => bytes.len(),
            Self::Words { length, .. } | Self::Zeros(length) => *length,
            Self::Restrided { bytes, from, to, .. } => bytes.len().div_ceil(*from) * to,
        }
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        match *self {
            Self::Borrowed(bytes) => out.write_all(bytes),
            Self::Owned(ref bytes) => out.write_all(bytes),
            Self::Words { ref words, length } => {
                out.write_all(&bytemuck::cast_slice(words)[..length])
            }
            Self::Zeros(length) => out.write_all(&vec![0; length]),
            Self::Restrided { bytes, from, size, to } => {
                const ELEMENTS_PER_WRITE: usize = 4096;
                let mut blocks = bytes.chunks(ELEMENTS_PER_WRITE * from);
                blocks.try_for_each(|block| out.write_all(&restrided(block, from, size, to)))
            }
        }
    }
}

fn restrided(bytes: &[u8], from: usize, size: usize, to: usize) -> Vec<u8> {
    let mut packed = vec![0; bytes.len().div_ceil(from) * to];
    if (from, size, to) == (4, 2, 2) {
        // Narrowing indices is common enough to deserve a loop that the compiler can vectorize.
        let pairs = packed.as_chunks_mut::<2>().0.iter_mut().zip(bytes.as_chunks::<4>().0);
        pairs.for_each(|(narrow, wide)| *narrow = [wide[0], wide[1]]);
    } else {
        for (target, element) in packed.chunks_mut(to).zip(bytes.chunks(from)) {
            target[..size].copy_from_slice(&element[..size]);
        }
    }
    packed
}

#[derive(Default)]
pub(crate) struct Segments<'a> {
    segments: Vec<Segment<'a>>,
    len: usize,
}

impl<'a> Segments<'a> {
    pub fn of(segment: Segment<'a>) -> Self {
        Self { len: segment.len(), segments: vec![segment] }
    }

    pub fn borrowing(bytes: &'a [u8]) -> Self {
        Self::of(Segment::Borrowed(bytes))
    }

    pub fn owning(bytes: Vec<u8>) -> Self {
        Self::of(Segment::Owned(bytes))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn align(&mut self, alignment: usize) {
        let padding = self.len.next_multiple_of(alignment) - self.len;
        if padding > 0 {
            self.push(Segment::Zeros(padding));
        }
    }

    /// Returns the offset at which it starts.
    pub fn push(&mut self, segment: Segment<'a>) -> usize {
        let start = self.len;
        self.len += segment.len();
        self.segments.push(segment);
        start
    }

    /// Returns the offset at which they start.
    pub fn append(&mut self, other: Self, alignment: usize) -> usize {
        self.align(alignment);
        let start = self.len;
        self.len += other.len;
        self.segments.extend(other.segments);
        start
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.segments.iter().try_for_each(|segment| segment.write_to(out))
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len);
        self.write_to(&mut bytes).expect("writing to memory does not fail");
        bytes
    }
}
