//! Reads accessors of every form: strided, sparse, normalized, zero-filled and Draco.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use gltf_json::accessor::{ComponentType, Type};
use gltf_json::mesh::Mode;

use super::draco::DracoPart;
use super::elements::{Elements, Floats, IndexData};
use super::format::Format;
use super::schema::{Accessor, Primitive, Slot, Sparse};
use super::storage::StoredBytes;

/// The data behind every [`Slot`]. The accessors' slots come first, and Draco's follow.
pub(crate) struct Data<'a> {
    pub storage: StoredBytes<'a>,
    pub accessors: Vec<Accessor>,
    pub draco_slots: Vec<DracoSlot>,
    pub slot_of_draco_part: BTreeMap<DracoPart, Slot>,
    /// False if only an unknown extension explains the data. Then it all reads as empty.
    pub is_readable: bool,
    /// For each slot, its data as 32-bit values, if it had to be converted. In most files none has.
    converted: OnceLock<Vec<OnceLock<Box<Converted>>>>,
}

/// One attribute of a Draco stream, or its faces.
pub(crate) struct DracoSlot {
    /// The accessor that describes it. Faces may lack one.
    pub accessor: Option<usize>,
    /// This slot's share of the stream's bytes.
    pub stored_size: f64,
    pub bytes: Vec<u8>,
    pub format: Format,
}

#[derive(Default)]
struct Converted {
    floats: OnceLock<Vec<f32>>,
    integers: OnceLock<Vec<u32>>,
}

/// The elements that a sparse accessor lays over its others.
pub(crate) struct SparseElements<'a> {
    pub indices: Elements<'a>,
    pub values: Elements<'a>,
}

impl<'a> Data<'a> {
    pub fn new(storage: StoredBytes<'a>, accessors: Vec<Accessor>, is_readable: bool) -> Self {
        let (draco_slots, slot_of_draco_part, converted) = Default::default();
        Self { storage, accessors, draco_slots, slot_of_draco_part, is_readable, converted }
    }

    pub fn make_unreadable(&mut self) {
        self.is_readable = false;
        self.converted.take();
    }

    pub fn slot_count(&self) -> usize {
        self.accessors.len() + self.draco_slots.len()
    }

    pub fn accessor(&self, slot: Slot) -> Option<&Accessor> {
        self.accessors.get(slot.index())
    }

    pub fn draco_slot(&self, slot: Slot) -> Option<&DracoSlot> {
        self.draco_slots.get(slot.index().checked_sub(self.accessors.len())?)
    }

    pub fn len(&self, slot: Slot) -> usize {
        self.accessor(slot)
            .map_or_else(|| self.elements(slot).count, |accessor| accessor.count as usize)
    }

    pub fn format(&self, slot: Slot) -> Format {
        self.accessor(slot).map_or_else(|| self.elements(slot).format, Accessor::format)
    }

    /// The slot's share of the compressed stream that holds it, if one does.
    pub fn compressed_size(&self, slot: Slot) -> Option<f64> {
        let Some(accessor) = self.accessor(slot) else {
            return self.draco_slot(slot).map(|decoded| decoded.stored_size);
        };
        let view = self.storage.compressed_view(accessor.buffer_view? as usize)?;
        let stride = accessor.format().size().max(view.compression.byte_stride);
        let size = f64::from(accessor.count) * stride as f64;
        Some(size * view.compression.byte_length as f64 / view.decoded.len().max(1) as f64)
    }

    /// Plain float data is borrowed; the rest is converted once.
    pub fn floats(&self, slot: Slot) -> Floats<'_> {
        let elements = self.elements(slot);
        let (width, unit) = (elements.format.width(), elements.format.unit());
        if elements.format.component == ComponentType::F32
            && elements.stride.is_multiple_of(4)
            && let Some(data) = self.borrowed(slot, elements)
        {
            return Floats { data, width, stride: elements.stride / 4 };
        }
        let is_normalized = unit > 1.0;
        let convert = |number: f64| {
            let value = number as f32 / unit;
            // The most negative normalized integer also means -1.
            if is_normalized { value.max(-1.0) } else { value }
        };
        let data = self.cache(slot).floats.get_or_init(|| self.dense(slot, convert));
        Floats { data, width, stride: width }
    }

    pub fn indices(&self, slot: Slot) -> IndexData<'_> {
        let elements = self.elements(slot);
        let borrowed = match elements.format.component {
            _ if elements.stride != elements.format.size() => None,
            ComponentType::U16 => self.borrowed(slot, elements).map(IndexData::U16),
            ComponentType::U32 => self.borrowed(slot, elements).map(IndexData::U32),
            _ => None,
        };
        let converted =
            || self.cache(slot).integers.get_or_init(|| self.dense(slot, |number| number as u32));
        borrowed.unwrap_or_else(|| IndexData::U32(converted()))
    }

    pub fn expanded_indices(&self, primitive: &Primitive) -> Option<Vec<u32>> {
        if matches!(primitive.mode, Mode::Points | Mode::Lines | Mode::Triangles) {
            return None;
        }
        let list: Vec<u32> = match primitive.indices {
            Some(slot) => self.indices(slot).to_vec(),
            None => (0..primitive
                .attributes
                .get("POSITION")
                .map_or(0, |slot| self.elements(slot).count) as u32)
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

    pub fn elements(&self, slot: Slot) -> Elements<'_> {
        let Some(accessor) = self.accessor(slot) else {
            return match self.draco_slot(slot) {
                Some(decoded) if self.is_readable => {
                    Elements::packed(&decoded.bytes, decoded.format)
                }
                _ => Elements::packed(&[], Format::floats(Type::Scalar)),
            };
        };
        let (format, count) = (accessor.format(), accessor.count as usize);
        if !self.is_readable {
            return Elements::packed(&[], format);
        }
        let stored = accessor.buffer_view.map(|view| view as usize).and_then(|view| {
            let stride = self.storage.views[view].byte_stride.into();
            Elements::within(self.storage.view(view), accessor.byte_offset, stride, count, format)
        });
        stored.unwrap_or(Elements { bytes: &[], stride: format.size(), count, format })
    }

    /// The indices and values of a sparse accessor, or `None` if their views are too short.
    pub fn sparse_elements(&self, sparse: &Sparse, format: Format) -> Option<SparseElements<'_>> {
        let within = |view: u32, offset: usize, format: Format| {
            let bytes = self.storage.view(view as usize);
            Elements::within(bytes, offset, 0, sparse.count as usize, format)
        };
        let Sparse { indices, values, .. } = sparse;
        let index_format = Format::new(indices.component_type, Type::Scalar, false);
        Some(SparseElements {
            indices: within(indices.buffer_view, indices.byte_offset, index_format)?,
            values: within(values.buffer_view, values.byte_offset, format)?,
        })
    }

    fn sparse(&self, slot: Slot) -> Option<&Sparse> {
        self.accessor(slot)?.sparse.as_deref()
    }

    /// The stored bytes as `T`s, if they are all the data and are aligned for that.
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

    /// Every component, converted, with the sparse values in their places.
    fn dense<T: Copy + Default>(&self, slot: Slot, convert: impl Fn(f64) -> T) -> Vec<T> {
        let elements = self.elements(slot);
        let width = elements.format.width();
        let mut dense = Vec::with_capacity(elements.count * width);
        elements.numbers().for_each(|number| dense.push(convert(number)));
        dense.resize(elements.count * width, T::default());

        let sparse = self.sparse(slot).filter(|_| self.is_readable);
        if let Some(sparse) =
            sparse.and_then(|sparse| self.sparse_elements(sparse, elements.format))
        {
            let mut values = sparse.values.numbers();
            for index in sparse.indices.numbers() {
                let element = &mut dense[index as usize * width..][..width];
                for (component, value) in element.iter_mut().zip(&mut values) {
                    *component = convert(value);
                }
            }
        }
        dense
    }
}
