//! Binary data as a list of pieces that mostly still lie in the input, so that writing streams.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use super::category::Category;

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

    fn bytes(&self) -> Cow<'_, [u8]> {
        match *self {
            Self::Borrowed(bytes) => bytes.into(),
            Self::Owned(ref bytes) => bytes.into(),
            Self::Words { ref words, length } => bytemuck::cast_slice(words)[..length].into(),
            Self::Zeros(length) => vec![0; length].into(),
            Self::Restrided { bytes, from, size, to } => restrided(bytes, from, size, to).into(),
        }
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        const ELEMENTS_PER_WRITE: usize = 4096;
        let Self::Restrided { bytes, from, size, to } = *self else {
            return out.write_all(&self.bytes());
        };
        let mut blocks = bytes.chunks(ELEMENTS_PER_WRITE * from);
        blocks.try_for_each(|block| out.write_all(&restrided(block, from, size, to)))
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
    /// Where each category starts, in ascending order. Earlier bytes are [`Category::Other`].
    marks: Vec<Mark>,
}

/// The bytes from `start` to the next mark belong to `category`.
#[derive(Clone, Copy)]
struct Mark {
    start: usize,
    category: Category,
}

impl<'a> Segments<'a> {
    pub fn of(segment: Segment<'a>) -> Self {
        Self { len: segment.len(), segments: vec![segment], marks: Vec::new() }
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

    /// All bytes in a row. Those of a single segment, which may be a huge mesh's, are not copied.
    pub fn joined(&self) -> Cow<'_, [u8]> {
        match self.segments.as_slice() {
            [only] => only.bytes(),
            _ => self.to_vec().into(),
        }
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
        other.runs().for_each(|(run, category)| self.mark_from(start + run.start, category));
        self.len += other.len;
        self.segments.extend(other.segments);
        start
    }

    /// Gives all the bytes one category.
    pub fn marked(mut self, category: Category) -> Self {
        self.marks = vec![Mark { start: 0, category }];
        self
    }

    /// Shares out the bytes as those of `original` are, of which they are an encoding.
    pub fn marked_like(mut self, original: &Segments) -> Self {
        for (run, category) in original.runs() {
            let start = run.start as u128 * self.len as u128 / original.len as u128;
            self.mark_from(start as usize, category);
        }
        self
    }

    /// Gives a category to the bytes from `start` on, which must not lie before an earlier mark.
    pub fn mark_from(&mut self, start: usize, category: Category) {
        if self.marks.last().map_or(Category::Other, |mark| mark.category) != category {
            self.marks.push(Mark { start, category });
        }
    }

    /// All the bytes, in runs of one category.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, Category)> {
        let first = Mark { start: 0, category: Category::Other };
        let marks = [first].into_iter().chain(self.marks.iter().copied());
        let ends = self.marks.iter().map(|mark| mark.start).chain([self.len]);
        marks
            .zip(ends)
            .map(|(mark, end)| (mark.start..end, mark.category))
            .filter(|(run, _)| !run.is_empty())
    }

    /// Writes some of the bytes. The `ranges` must be in ascending order.
    pub fn write_ranges(
        &self,
        ranges: impl Iterator<Item = Range<usize>>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut segments = self.segments.iter();
        let (mut bytes, mut held) = (Cow::default(), 0..0);
        for mut range in ranges {
            while !range.is_empty() {
                if range.start >= held.end {
                    let Some(segment) = segments.next() else { return Ok(()) };
                    held = held.end..held.end + segment.len();
                    if range.start < held.end {
                        bytes = segment.bytes();
                    }
                    continue;
                }
                let end = range.end.min(held.end);
                out.write_all(&bytes[range.start - held.start..end - held.start])?;
                range.start = end;
            }
        }
        Ok(())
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
