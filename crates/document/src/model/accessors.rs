//! Reads accessors of every form: strided, sparse, normalized, zero-filled and Draco.

use std::borrow::Cow;
use std::sync::OnceLock;

use gltf_json::accessor::{ComponentType, Type};
use serde::{Deserialize, Deserializer};

use crate::model::document::{Converted, Document};
use crate::model::format::Format;
use crate::model::schema::{Sparse, whole};

/// Where an object's data comes from: an accessor, or what a Draco stream decoded for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub(crate) u32);

impl Slot {
    /// A number below [`Document::slot_count`] that is unique to this data.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'de> Deserialize<'de> for Slot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        whole(deserializer).map(Self)
    }
}

/// Elements as floats.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Floats<'a> {
    /// From the first float of the first element to the last of the last.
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
        self.data.get(index * self.stride..index * self.stride + self.width)
    }

    /// Every element.
    pub fn iter(&self) -> impl Iterator<Item = &'a [f32]> + Clone + use<'a> {
        let width = self.width;
        self.data.chunks(self.stride).map(move |element| &element[..width])
    }
}

/// Indices, borrowed from the file where their type allows.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, clippy::exhaustive_enums)]
pub enum IndexData<'a> {
    U16(&'a [u16]),
    U32(&'a [u32]),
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
    /// `None` if `view` is too short.
    pub fn within(
        view: &'a [u8],
        offset: usize,
        stride: usize,
        count: usize,
        format: Format,
    ) -> Option<Self> {
        let stride = if stride == 0 { format.size() } else { stride };
        let length = count.checked_sub(1).map_or(0, |last| last * stride + format.size());
        Some(Self { bytes: view.get(offset..offset + length)?, stride, count, format })
    }

    pub fn numbers(self) -> impl Iterator<Item = f64> + use<'a> {
        let components =
            move |element| (0..self.format.width()).map(move |k| self.format.number(element, k));
        self.bytes.chunks(self.stride).flat_map(components)
    }
}

impl Document<'_> {
    /// The number of distinct slots.
    pub fn slot_count(&self) -> usize {
        self.accessors.len() + self.draco.len()
    }

    /// The number of elements.
    pub fn len(&self, slot: Slot) -> usize {
        match self.accessors.get(slot.index()) {
            Some(accessor) => accessor.count as usize,
            None => self.elements(slot).count,
        }
    }

    /// How the elements are stored.
    pub fn format(&self, slot: Slot) -> Format {
        self.accessors
            .get(slot.index())
            .map_or_else(|| self.elements(slot).format, |it| it.format())
    }

    /// Whether the slot is an accessor of nothing but zeros, or one that carries an extension.
    pub fn is_unusual(&self, slot: Slot) -> bool {
        let accessor = self.accessors.get(slot.index());
        accessor.is_some_and(|it| it.is_extended || it.buffer_view.is_none() && it.sparse.is_none())
    }

    /// The bytes that the slot takes in the file, if it is compressed there.
    pub fn compressed_size(&self, slot: Slot) -> Option<f64> {
        let Some(accessor) = self.accessors.get(slot.index()) else {
            return self.draco.get(slot.index() - self.accessors.len()).map(|it| it.stored_size);
        };
        let (compression, decoded) = self.storage.compressed.get(&accessor.buffer_view?)?;
        let size = accessor.count as usize * accessor.format().size().max(compression.byte_stride);
        Some(size as f64 * compression.byte_length as f64 / decoded.len().max(1) as f64)
    }

    /// The elements as floats. Plain float data is borrowed; the rest is converted once.
    pub fn floats(&self, slot: Slot) -> Floats<'_> {
        let elements = self.elements(slot);
        let (width, unit) = (elements.format.width(), elements.format.unit());
        if elements.format.component == ComponentType::F32
            && elements.stride.is_multiple_of(4)
            && let Some(data) = self.borrowed(slot, elements)
        {
            return Floats { data, width, stride: elements.stride / 4 };
        }
        // The most negative normalized integer also means -1.
        let least = if unit > 1.0 { -1.0 } else { f32::NEG_INFINITY };
        let convert =
            |number: f64| Some(number as f32 / unit).filter(|it| it.is_nan() || *it >= least);
        let data = self
            .cache(slot)
            .floats
            .get_or_init(|| self.dense(slot, |it| convert(it).unwrap_or(least)));
        Floats { data, width, stride: width }
    }

    /// The elements as indices.
    pub fn indices(&self, slot: Slot) -> IndexData<'_> {
        let elements = self.elements(slot);
        let borrowed = match elements.format.component {
            _ if elements.stride != elements.format.size() => None,
            ComponentType::U16 => self.borrowed(slot, elements).map(IndexData::U16),
            ComponentType::U32 => self.borrowed(slot, elements).map(IndexData::U32),
            _ => None,
        };
        let converted =
            || self.cache(slot).integers.get_or_init(|| self.dense(slot, |it| it as u32));
        borrowed.unwrap_or_else(|| IndexData::U32(converted()))
    }

    /// The vertex at each corner of each face, with strips, fans and loops expanded into lists.
    /// `None` if [`Self::indices`], or the order of the vertices, is such a list already.
    pub fn expanded_indices(&self, primitive: &crate::Primitive) -> Option<Vec<u32>> {
        use gltf_json::mesh::Mode;
        if matches!(primitive.mode, Mode::Points | Mode::Lines | Mode::Triangles) {
            return None;
        }
        let list: Cow<[u32]> = match primitive.indices.map(|slot| self.indices(slot)) {
            Some(IndexData::U16(indices)) => indices.iter().map(|&index| index.into()).collect(),
            Some(IndexData::U32(indices)) => indices.into(),
            None => (0..primitive.attributes.get("POSITION").map_or(0, |it| self.len(it)) as u32)
                .collect(),
        };
        let triples = list.array_windows::<3>();
        Some(match primitive.mode {
            Mode::TriangleStrip => {
                let turned = |(i, &[a, b, c]): (usize, &[u32; 3])| {
                    if i % 2 == 0 { [a, b, c] } else { [a, c, b] }
                };
                triples.enumerate().flat_map(turned).collect()
            }
            Mode::TriangleFan => triples.flat_map(|&[_, b, c]| [b, c, list[0]]).collect(),
            mode => {
                let closes = mode == Mode::LineLoop && list.len() > 1;
                let closing = closes.then(|| [list[list.len() - 1], list[0]]);
                list.array_windows::<2>().copied().chain(closing).flatten().collect()
            }
        })
    }

    pub(crate) fn elements(&self, slot: Slot) -> Elements<'_> {
        let Some(accessor) = self.accessors.get(slot.index()) else {
            let decoded = self.draco.get(slot.index() - self.accessors.len());
            let nothing =
                Elements { bytes: &[], stride: 4, count: 0, format: Format::floats(Type::Scalar) };
            return decoded.map_or(nothing, |decoded| decoded.elements());
        };
        let (format, count) = (accessor.format(), accessor.count as usize);
        let stored = accessor.buffer_view.and_then(|view| {
            let stride = self.views[view as usize].byte_stride.into();
            Elements::within(self.view(view as usize), accessor.byte_offset, stride, count, format)
        });
        let count = if self.is_readable() { count } else { 0 };
        stored.unwrap_or(Elements { bytes: &[], stride: format.size(), count, format })
    }

    /// The indices and the values, if their views are long enough.
    pub(crate) fn sparse_elements(
        &self,
        sparse: &Sparse,
        format: Format,
    ) -> Option<[Elements<'_>; 2]> {
        let within = |view: u32, offset: usize, format: Format| {
            Elements::within(self.view(view as usize), offset, 0, sparse.count as usize, format)
        };
        let Sparse { indices, values, .. } = sparse;
        let index_format = Format::new(indices.component_type, Type::Scalar, false);
        Some([
            within(indices.buffer_view, indices.byte_offset, index_format)?,
            within(values.buffer_view, values.byte_offset, format)?,
        ])
    }

    fn sparse(&self, slot: Slot) -> Option<&Sparse> {
        self.accessors.get(slot.index())?.sparse.as_deref()
    }

    fn borrowed<'s, T: bytemuck::Pod>(
        &self,
        slot: Slot,
        elements: Elements<'s>,
    ) -> Option<&'s [T]> {
        let is_dense = self.sparse(slot).is_none() && !elements.bytes.is_empty();
        is_dense.then(|| bytemuck::try_cast_slice(elements.bytes).ok())?
    }

    fn cache(&self, slot: Slot) -> &Converted {
        let empty = || (0..self.slot_count()).map(|_| OnceLock::new()).collect();
        self.converted.get_or_init(empty)[slot.index()].get_or_init(Box::default)
    }

    fn dense<T: Copy + Default>(&self, slot: Slot, convert: impl Fn(f64) -> T) -> Vec<T> {
        let elements = self.elements(slot);
        let width = elements.format.width();
        let mut values = Vec::with_capacity(elements.count * width);
        elements.numbers().for_each(|number| values.push(convert(number)));
        values.resize(elements.count * width, T::default());
        let sparse = self.sparse(slot).filter(|_| self.is_readable());
        if let Some([indices, patches]) =
            sparse.and_then(|it| self.sparse_elements(it, elements.format))
        {
            let targets = indices
                .numbers()
                .flat_map(|index| (0..width).map(move |k| index as usize * width + k));
            targets
                .zip(patches.numbers())
                .for_each(|(target, number)| values[target] = convert(number));
        }
        values
    }
}
