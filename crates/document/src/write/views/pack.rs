//! Gathers accessors into new views, so that those of one use and form share a view.

use gltf_json::accessor::ComponentType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compression::Compressor;
use super::layout::{PackedView, ViewLayout};
use crate::codec::meshopt;
use crate::model::Model;
use crate::model::compression::{Compression, Filter};
use crate::model::format::Format;
use crate::model::kind::Kind;
use crate::model::roles::{Role, Roles};
use crate::model::schema::Slot;
use crate::write::file::category::Category;
use crate::write::file::segments::{Segment, Segments};
use crate::write::new_accessor::{NewAccessor, Usage};
use crate::write::survivors::Survivors;

/// Where an accessor's data has gone.
#[derive(Clone, Copy)]
pub(crate) struct PackedPlace {
    /// An index into [`Packer::views`].
    pub packed_view: u32,
    pub offset: usize,
    /// Whether its 32-bit indices have become 16-bit ones.
    pub is_narrowed: bool,
}

pub(crate) struct Packer<'a, 'c> {
    model: &'a Model<'a>,
    compressor: &'c Compressor,
    /// The indices that must keep their exact order.
    ordered: &'c FxHashSet<Slot>,
    /// For each accessor, what it is for.
    categories: &'c [Category],
    /// For each filtered view that has been needed, its bytes as the filter left them.
    filtered_views: FxHashMap<usize, Vec<u8>>,
    view_of_layout: FxHashMap<ViewLayout, u32>,
    pub views: Vec<PackedView<'a>>,
}

impl<'a, 'c> Packer<'a, 'c> {
    pub fn new(
        model: &'a Model<'a>,
        compressor: &'c Compressor,
        ordered: &'c FxHashSet<Slot>,
        categories: &'c [Category],
    ) -> Self {
        Self {
            model,
            compressor,
            ordered,
            categories,
            filtered_views: FxHashMap::default(),
            view_of_layout: FxHashMap::default(),
            views: Vec::new(),
        }
    }

    /// Moves the surviving accessors out of the views that dissolve. Returns, for each accessor of
    /// the model, where it has gone.
    pub fn move_accessors(
        &mut self,
        survivors: &Survivors,
        is_dissolved: &[bool],
    ) -> Vec<Option<PackedPlace>> {
        let accessors = self.model.data.accessors.iter().zip(survivors.roles.of(Kind::Accessor));
        let locations = accessors.zip(0..).map(|((accessor, roles), index)| {
            let view = accessor.buffer_view? as usize;
            let moves = is_dissolved[view] && survivors.needs_stored_data(index as usize);
            moves.then(|| self.move_accessor(Slot(index), view, roles))
        });
        locations.collect()
    }

    /// Stores new accessors that have these `indices`, and returns where each has gone. `first_equal` gives, for each, the
    /// first whose data it shares.
    pub fn add_all(
        &mut self,
        indices: &[usize],
        accessors: Vec<NewAccessor>,
        first_equal: &[usize],
    ) -> Vec<Option<PackedPlace>> {
        let mut locations = Vec::with_capacity(accessors.len());
        for ((accessor, &index), &first) in accessors.into_iter().zip(indices).zip(first_equal) {
            let shared = locations.get(first).copied();
            locations.push(shared.unwrap_or_else(|| self.add(index, accessor)));
        }
        locations
    }

    fn add(&mut self, index: usize, mut accessor: NewAccessor) -> Option<PackedPlace> {
        if accessor.is_in_stream() {
            return None;
        }
        if self.compressor.decodes_all {
            accessor.undo_filter();
        }
        let compress = self.compressor.compresses_new_accessors();
        let layout = ViewLayout::new(accessor.usage, accessor.format, accessor.filter, compress);
        let length = accessor.size();
        Some(self.push(index, layout, Segment::Words { words: accessor.into_words(), length }))
    }

    fn move_accessor(&mut self, slot: Slot, view: usize, roles: &Roles) -> PackedPlace {
        let data = &self.model.data;
        let (elements, usage) = (data.elements(slot), self.usage(slot, roles));
        let compression = (data.storage.compressed_view(view).map(|view| &view.compression))
            .filter(|compression| self.compressor.recompresses(compression));
        if let Some(compression) =
            compression.filter(|compression| compression.filter != Filter::None)
            && self.compressor.has_filter(compression.filter)
            && let Some(bytes) = self.filtered_bytes(slot, view, compression)
        {
            let layout = ViewLayout::new(usage, elements.format, compression.filter, true);
            return self.push(slot.index(), layout, Segment::Owned(bytes));
        }

        // The largest value of a type restarts a strip, so glTF forbids it.
        let fits_16_bits = |&largest: &u32| largest < u32::from(u16::MAX);
        let is_narrowed = elements.format.component == ComponentType::U32
            && roles.has(Role::Indices)
            && self.model.largest_index.get(slot.index()).is_some_and(fits_16_bits);
        let format = match is_narrowed {
            true => Format { component: ComponentType::U16, ..elements.format },
            false => elements.format,
        };
        let (from, size, to) = (elements.stride, format.size(), usage.stride(format));
        let segment = match from == size && size == to {
            true => Segment::Borrowed(elements.bytes),
            false => Segment::Restrided { bytes: elements.bytes, from, size, to },
        };
        let compress = self.compressor.compresses_all || compression.is_some();
        let layout = ViewLayout::new(usage, format, Filter::None, compress);
        PackedPlace { is_narrowed, ..self.push(slot.index(), layout, segment) }
    }

    fn usage(&self, slot: Slot, roles: &Roles) -> Usage {
        let accessor = &self.model.data.accessors[slot.index()];
        if roles.has(Role::Vertices) {
            Usage::Vertices(accessor.component_type as u8)
        } else if !roles.has(Role::Indices) {
            Usage::Other(0)
        } else if self.ordered.contains(&slot) || !accessor.count.is_multiple_of(3) {
            Usage::Indices
        } else {
            Usage::Triangles
        }
    }

    /// An accessor's bytes before their filter is undone. That form compresses well, and storing it
    /// again loses nothing.
    fn filtered_bytes(
        &mut self,
        slot: Slot,
        view: usize,
        compression: &Compression,
    ) -> Option<Vec<u8>> {
        let data = &self.model.data;
        let bytes = self.filtered_views.entry(view).or_insert_with(|| {
            meshopt::decode_filtered(compression, data.storage.stream(compression))
                .unwrap_or_default()
        });
        let start = data.accessors[slot.index()].byte_offset;
        let length = data.len(slot).checked_mul(compression.byte_stride)?;
        bytes.get(start..)?.get(..length).map(<[u8]>::to_vec)
    }

    fn push(&mut self, accessor: usize, layout: ViewLayout, segment: Segment<'a>) -> PackedPlace {
        let packed_view = *self.view_of_layout.entry(layout).or_insert_with(|| {
            self.views.push(PackedView { layout, data: Segments::default() });
            self.views.len() as u32 - 1
        });
        let data = &mut self.views[packed_view as usize].data;
        data.mark_from(data.len(), self.categories[accessor]);
        let offset = data.push(segment);
        data.align(layout.stride);
        PackedPlace { packed_view, offset, is_narrowed: false }
    }
}
