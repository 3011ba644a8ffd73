//! The elements of an accessor, as they are stored and as callers get them.

use super::format::Format;

/// Elements as floats.
#[derive(Clone, Copy, Debug)]
pub struct Floats<'a> {
    /// The floats from the start of the first element to the end of the last.
    pub data: &'a [f32],
    /// Floats in an element.
    pub width: usize,
    /// Floats from one element to the next.
    pub stride: usize,
}

impl<'a> Floats<'a> {
    /// One element, if there is such an element.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&'a [f32]> {
        self.data.get(index.checked_mul(self.stride)?..)?.get(..self.width)
    }

    /// Every element.
    pub fn iter(&self) -> impl Iterator<Item = &'a [f32]> + Clone + use<'a> {
        let width = self.width;
        self.data.chunks(self.stride).map(move |element| &element[..width])
    }
}

/// Indices, borrowed from the file where their type allows.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names are the types")]
pub enum IndexData<'a> {
    U16(&'a [u16]),
    U32(&'a [u32]),
}

impl IndexData<'_> {
    /// A copy in 32 bits.
    pub fn to_vec(self) -> Vec<u32> {
        match self {
            Self::U16(indices) => indices.iter().map(|&index| index.into()).collect(),
            Self::U32(indices) => indices.to_vec(),
        }
    }
}

/// Stored elements, before any sparse values are laid over them. No bytes means all zeros.
#[derive(Clone, Copy)]
pub(crate) struct Elements<'a> {
    pub bytes: &'a [u8],
    pub stride: usize,
    pub count: usize,
    pub format: Format,
}

impl<'a> Elements<'a> {
    /// Reads as many elements as `bytes` holds, with no gaps between them.
    pub fn packed(bytes: &'a [u8], format: Format) -> Self {
        Self { bytes, stride: format.size(), count: bytes.len() / format.size(), format }
    }

    /// Reads `count` elements from `view`, or returns `None` if it is too short. A `stride` of zero
    /// means that there are no gaps.
    pub fn within(
        view: &'a [u8],
        offset: usize,
        stride: usize,
        count: usize,
        format: Format,
    ) -> Option<Self> {
        let stride = if stride == 0 { format.size() } else { stride };
        let length = match count.checked_sub(1) {
            Some(last) => last.checked_mul(stride)?.checked_add(format.size())?,
            None => 0,
        };
        Some(Self { bytes: view.get(offset..)?.get(..length)?, stride, count, format })
    }

    /// Every stored component, not normalized.
    pub fn numbers(self) -> impl Iterator<Item = f64> + use<'a> {
        let components =
            move |element| (0..self.format.width()).map(move |k| self.format.number(element, k));
        self.bytes.chunks(self.stride).flat_map(components)
    }
}
