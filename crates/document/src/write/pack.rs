//! Gathers the surviving accessors into streams, so that those of one kind share one view.

use std::collections::BTreeMap;

use gltf_json::accessor::{ComponentType, Type};
use gltf_json::mesh::Mode;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codec::meshopt::{Codec, Compression, Filter};
use crate::model::accessors::Slot;
use crate::model::document::Document;
use crate::model::format::Format;
use crate::model::kind::Kind;
use crate::references::Role;
use crate::write::binary::stream_of;
use crate::write::edit::{NewAccessor, Usage};
use crate::write::numbering::Survivors;
use crate::write::segments::{Segment, Segments};

/// What accessors must have in common to share a new view.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stream {
    pub usage: Usage,
    pub stride: usize,
    pub codec: Option<Codec>,
    pub filter: Filter,
}

impl Stream {
    fn new(usage: Usage, format: Format, filter: Filter, compress: bool) -> Self {
        let stride = usage.stride(format);
        let codec = match usage {
            _ if !compress && filter == Filter::None => None,
            Usage::Triangles | Usage::Indices if stride == 1 => None,
            Usage::Triangles => Some(Codec::Triangles),
            Usage::Indices => Some(Codec::Indices),
            _ => Some(Codec::Attributes),
        };
        match (usage, codec) {
            // Without compression, there is no gain in keeping unlike data apart.
            (Usage::Positions | Usage::Vertices(_), None) => {
                Self { usage: Usage::Positions, stride, codec, filter }
            }
            (Usage::Triangles | Usage::Indices, None) => {
                Self { usage: Usage::Indices, stride, codec, filter }
            }
            // Validators refuse a view that holds both inverse bind matrices and animation keys.
            (Usage::Other(_), None) => Self {
                usage: Usage::Other((format.shape == Type::Mat4).into()),
                stride: 4,
                codec,
                filter,
            },
            // The codec reads small elements four bytes at a time.
            (Usage::Other(_), _) if !stride.is_multiple_of(4) => {
                Self { usage, stride: 4, codec, filter }
            }
            _ => Self { usage, stride, codec, filter },
        }
    }
}

/// Where an accessor's data has gone.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub stream: u32,
    pub offset: usize,
    pub narrowed: bool,
}

/// Collects accessors into streams.
pub(crate) struct Packer<'d> {
    document: &'d Document<'d>,
    compress_all: bool,
    index_of: BTreeMap<Stream, u32>,
    pub streams: Vec<(Stream, Segments<'d>)>,
}

impl<'d> Packer<'d> {
    pub fn new(document: &'d Document, compress_all: bool) -> Self {
        Self { document, compress_all, index_of: BTreeMap::new(), streams: Vec::new() }
    }

    /// Moves the accessors that can move, and marks the views that they all leave as dead.
    pub fn move_accessors(&mut self, survivors: &mut Survivors) -> Vec<Option<Move>> {
        let document = self.document;
        let is_dissolved = self.views_to_dissolve(survivors);
        let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let not_lists: FxHashSet<Slot> = primitives
            .filter(|it| it.mode != Mode::Triangles)
            .filter_map(|it| it.indices)
            .collect();
        let mut unfiltered = FxHashMap::default();
        let moves = document.accessors.iter().enumerate().map(|(index, accessor)| {
            let view = accessor.buffer_view.filter(|&view| is_dissolved[view as usize])?;
            let (slot, roles) = (Slot(index as u32), &survivors.roles[Kind::Accessor][index]);
            if roles.is_empty() {
                return None;
            }
            let usage = if roles.has(Role::Vertices) {
                Usage::Vertices(accessor.component_type as u8)
            } else if !roles.has(Role::Indices) {
                Usage::Other(0)
            } else if not_lists.contains(&slot) || accessor.count % 3 != 0 {
                Usage::Indices
            } else {
                Usage::Triangles
            };
            Some(self.move_accessor(slot, view, usage, &mut unfiltered))
        });
        let moves = moves.collect();
        for (alive, dissolved) in survivors.alive[Kind::BufferView].iter_mut().zip(is_dissolved) {
            *alive &= !dissolved;
        }
        moves
    }

    /// A view is copied whole when something may depend on its layout, when its accessors
    /// overlap, or when it is compressed and all still in use.
    fn views_to_dissolve(&self, survivors: &Survivors) -> Vec<bool> {
        #[derive(Clone, Default)]
        struct Tally {
            bytes: usize,
            has_orphan: bool,
            is_pinned: bool,
        }
        let document = self.document;
        let mut tallies = vec![Tally::default(); document.views.len()];
        for (index, accessor) in document.accessors.iter().enumerate() {
            let Some(view) = accessor.buffer_view else { continue };
            let (tally, roles) =
                (&mut tallies[view as usize], &survivors.roles[Kind::Accessor][index]);
            if roles.is_empty() {
                tally.has_orphan = true;
                continue;
            }
            let size = accessor.format().size();
            let filtered =
                document.storage.compressed.get(&view).filter(|(it, _)| it.filter != Filter::None);
            let splits_a_filter = filtered.is_some_and(|(it, _)| {
                let stride =
                    if roles.has(Role::Vertices) { size.next_multiple_of(4) } else { size };
                it.byte_stride != stride
                    || accessor.byte_offset % stride != 0
                    || roles.has(Role::Indices)
                    || document.elements(Slot(index as u32)).stride != stride
            });
            let has_one_role =
                [Role::Vertices, Role::Indices, Role::Data].iter().any(|&it| roles.is_only(it));
            tally.bytes += accessor.count as usize * size;
            tally.is_pinned |=
                !has_one_role || accessor.is_extended || splits_a_filter || accessor.count == 0;
            tally.is_pinned |= accessor.sparse.is_some() && roles.has(Role::Indices);
        }
        let dissolves = |(index, tally): (usize, &Tally)| {
            let view = &document.views[index];
            let is_settled = view.is_extended || survivors.keeps_indices && !self.compress_all;
            // Without compression required, a compressed view has a plain twin to keep in step.
            let has_twin =
                view.is_extended && document.storage.buffer(view.buffer as usize).is_some();
            survivors.roles[Kind::BufferView][index].is_only(Role::Data)
                && !tally.is_pinned
                && tally.bytes <= view.byte_length
                && (tally.has_orphan || !is_settled || has_twin && self.compress_all)
        };
        tallies.iter().enumerate().map(dissolves).collect()
    }

    fn move_accessor(
        &mut self,
        slot: Slot,
        view: u32,
        usage: Usage,
        unfiltered: &mut FxHashMap<u32, Vec<u8>>,
    ) -> Move {
        let document = self.document;
        let elements = document.elements(slot);
        let compression =
            document.storage.compressed.get(&view).map(|(compression, _)| compression);
        let compression = compression.filter(|it| self.compress_all || document.requires(it.name));
        let compress = self.compress_all || compression.is_some();
        if let Some(compression) = compression.filter(|it| it.filter != Filter::None) {
            // The form before the filter is undone is what compresses well, and loses nothing.
            let decode =
                || compression.decode(stream_of(document, compression), false).unwrap_or_default();
            let start = document.accessors[slot.index()].byte_offset;
            let range = start..start + elements.count * compression.byte_stride;
            if let Some(bytes) = unfiltered.entry(view).or_insert_with(decode).get(range) {
                let stream = Stream::new(usage, elements.format, compression.filter, true);
                return self.push(stream, Segment::Owned(bytes.to_vec()));
            }
        }
        let narrowed = elements.format.component == ComponentType::U32
            && matches!(usage, Usage::Triangles | Usage::Indices)
            && document.largest_index.get(&slot.0).is_some_and(|&it| it < u32::from(u16::MAX));
        let mut format = elements.format;
        if narrowed {
            format.component = ComponentType::U16;
        }
        let (bytes, from, size, to) =
            (elements.bytes, elements.stride, format.size(), usage.stride(format));
        let segment = if from == size && size == to {
            Segment::Borrowed(bytes)
        } else {
            Segment::Restrided { bytes, from, size, to }
        };
        Move { narrowed, ..self.push(Stream::new(usage, format, Filter::None, compress), segment) }
    }

    pub fn add(&mut self, accessor: NewAccessor) -> Move {
        let is_compressed = Compression::NAMES.iter().any(|name| self.document.requires(name));
        let stream = Stream::new(
            accessor.usage,
            accessor.format,
            accessor.filter,
            self.compress_all || is_compressed,
        );
        let size = accessor.size();
        self.push(stream, Segment::Words(accessor.into_words(), size))
    }

    fn push(&mut self, stream: Stream, segment: Segment<'d>) -> Move {
        let index = *self.index_of.entry(stream).or_insert(self.streams.len() as u32);
        if index as usize == self.streams.len() {
            self.streams.push((stream, Segments::default()));
        }
        let data = &mut self.streams[index as usize].1;
        let offset = data.push(segment);
        data.align(stream.stride);
        Move { stream: index, offset, narrowed: false }
    }
}
