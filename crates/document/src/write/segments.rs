//! Binary data as a list of pieces that mostly still lie in the input, so that writing streams.

use std::io::{self, Write};

pub(crate) enum Segment<'a> {
    Borrowed(&'a [u8]),
    Owned(Vec<u8>),
    /// So many bytes of these words.
    Words(Vec<u32>, usize),
    /// `size` bytes from every `from` bytes, each padded to `to` bytes. With a size below the
    /// element's, this also narrows little-endian integers.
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
            Self::Words(_, length) | Self::Zeros(length) => *length,
            Self::Restrided { bytes, from, to, .. } => bytes.len().div_ceil(*from) * to,
        }
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        match *self {
            Self::Borrowed(bytes) => out.write_all(bytes),
            Self::Owned(ref bytes) => out.write_all(bytes),
            Self::Words(ref words, length) => out.write_all(&bytemuck::cast_slice(words)[..length]),
            Self::Zeros(length) => out.write_all(&vec![0; length]),
            Self::Restrided { bytes, from, size, to } => {
                bytes.chunks(4096 * from).try_for_each(|block| {
                    let mut packed = vec![0; block.len().div_ceil(from) * to];
                    if (from, size, to) == (4, 2, 2) {
                        let pairs =
                            packed.as_chunks_mut::<2>().0.iter_mut().zip(block.as_chunks::<4>().0);
                        pairs.for_each(|(narrow, wide)| *narrow = [wide[0], wide[1]]);
                    } else {
                        let pairs = packed.chunks_mut(to).zip(block.chunks(from));
                        pairs.for_each(|(target, element)| {
                            target[..size].copy_from_slice(&element[..size])
                        });
                    }
                    out.write_all(&packed)
                })
            }
        }
    }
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
