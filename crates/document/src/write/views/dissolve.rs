//! Decides which views dissolve: their accessors move into new views, and the view itself goes.
//! Every other view that is still in use is copied whole.

use crate::model::Model;
use crate::model::compression::Filter;
use crate::model::kind::Kind;
use crate::model::roles::{Role, Roles};
use crate::model::schema::{Accessor, Slot};
use crate::write::survivors::Survivors;

/// What the accessors of one view say about it.
#[derive(Clone, Default)]
struct ViewContents {
    /// The size of those that survive.
    live_bytes: u64,
    has_orphan: bool,
    has_immovable: bool,
}

/// For each of the model's views, whether it dissolves.
pub(crate) fn views_to_dissolve(model: &Model, survivors: &Survivors, compress: bool) -> Vec<bool> {
    let storage = &model.data.storage;
    let dissolves = |(index, occupancy): (usize, &ViewContents)| {
        let view = &storage.views[index];
        let holds_only_accessors = survivors.roles.of(Kind::BufferView)[index].is_only(Role::Data);
        // Moving accessors that overlap would store their shared bytes several times.
        let overlaps = occupancy.live_bytes > view.byte_length as u64;
        let can_dissolve = holds_only_accessors && !occupancy.has_immovable && !overlaps;

        let is_worth_it = if occupancy.has_orphan {
            true
        } else if view.is_extended {
            // It is compressed already. Only an uncompressed fallback is left to save.
            compress && storage.buffer(view.buffer as usize).is_some()
        } else {
            // Where indices are kept, a placeholder would stay behind, so no JSON is saved.
            compress || !survivors.keeps_indices
        };
        can_dissolve && is_worth_it
    };
    occupancy_of_views(model, survivors).iter().enumerate().map(dissolves).collect()
}

fn occupancy_of_views(model: &Model, survivors: &Survivors) -> Vec<ViewContents> {
    let mut views = vec![ViewContents::default(); model.data.storage.views.len()];
    for (index, accessor) in model.data.accessors.iter().enumerate() {
        let Some(view) = accessor.buffer_view.map(|view| view as usize) else { continue };
        let (occupancy, roles) = (&mut views[view], &survivors.roles.of(Kind::Accessor)[index]);
        if !survivors.needs_stored_data(index) {
            occupancy.has_orphan = true;
            continue;
        }
        occupancy.live_bytes += u64::from(accessor.count) * accessor.format().size() as u64;
        occupancy.has_immovable |=
            !is_movable(accessor, roles) || splits_a_filter(model, Slot(index as u32), view, roles);
    }
    views
}

fn is_movable(accessor: &Accessor, roles: &Roles) -> bool {
    // A new view serves one purpose, and whatever links to an accessor may rely on its layout.
    let has_one_purpose =
        [Role::Vertices, Role::Indices, Role::Data].into_iter().any(|role| roles.is_only(role));
    // Moved indices may be narrowed or rotated, and their sparse values would not follow.
    let is_sparse_indices = accessor.sparse.is_some() && roles.has(Role::Indices);
    // A view cannot be empty.
    let has_elements = accessor.count > 0;
    has_one_purpose && has_elements && !is_sparse_indices && !accessor.is_extended
}

/// Filtered data moves in its filtered form, so the accessor's elements must be exactly the ones
/// that the filter works on, in the old view and in the new.
fn splits_a_filter(model: &Model, slot: Slot, view: usize, roles: &Roles) -> bool {
    let compression = model.data.storage.compressed_view(view).map(|view| &view.compression);
    let Some(compression) = compression.filter(|compression| compression.filter != Filter::None)
    else {
        return false;
    };
    let (accessor, filter_stride) = (&model.data.accessors[slot.index()], compression.byte_stride);
    let size = accessor.format().size();
    let new_stride = if roles.has(Role::Vertices) { size.next_multiple_of(4) } else { size };
    roles.has(Role::Indices)
        || new_stride != filter_stride
        || model.data.elements(slot).stride != filter_stride
        || !accessor.byte_offset.is_multiple_of(filter_stride)
}
