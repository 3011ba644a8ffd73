//! Checks that the file can back each accessor's count.

use crate::error::{Error, check_each};
use crate::limits;
use crate::model::Model;
use crate::model::data::Data;
use crate::model::elements::Elements;
use crate::model::kind::Kind;
use crate::model::schema::{Accessor, Sparse};

pub(super) fn check_ranges(data: &Data) -> Result<(), Error> {
    check_each(data.accessors.len(), |index| {
        let accessor = &data.accessors[index];
        let at = || Kind::Accessor.at(index);
        if let Some(view) = accessor.buffer_view {
            check_view(data, accessor, view as usize, at)?;
        }
        accessor.sparse.as_ref().map_or(Ok(()), |sparse| check_sparse(data, accessor, sparse, at))
    })
}

fn check_view(
    data: &Data,
    accessor: &Accessor,
    view: usize,
    at: impl Fn() -> String,
) -> Result<(), Error> {
    let (bytes, stride) = (data.storage.view(view), data.storage.views[view].byte_stride.into());
    let (offset, count, format) =
        (accessor.byte_offset, accessor.count as usize, accessor.format());
    let (name, size) = (|| Kind::BufferView.at(view), format.size());
    if (1..size).contains(&stride) {
        let problem = format!("elements of {size} bytes overlap at the stride of {}", name());
        return Err(Error::invalid(at(), problem));
    }
    if Elements::within(bytes, offset, stride, count, format).is_none() {
        let need = format!("{count} elements of {size} bytes from byte {offset}");
        let problem = format!("{need} do not fit the {} bytes of {}", bytes.len(), name());
        return Err(Error::invalid(at() + ".count", problem));
    }
    Ok(())
}

fn check_sparse(
    data: &Data,
    accessor: &Accessor,
    sparse: &Sparse,
    at: impl Fn() -> String,
) -> Result<(), Error> {
    let Some(elements) = data.sparse_elements(sparse, accessor.format()) else {
        let problem = format!("{} values do not fit their views", sparse.count);
        return Err(Error::invalid(at() + ".sparse.count", problem));
    };
    let count = accessor.count;
    match elements.indices.numbers().find(|index| !(0.0..count.into()).contains(index)) {
        Some(index) => {
            let problem = format!("{index} is past the count of {count}");
            Err(Error::invalid(at() + ".sparse.indices", problem))
        }
        None => Ok(()),
    }
}

/// Accessors without a view are zeros that cost the file nothing, so they need limits of their own.
pub(super) fn check_counts_without_data(model: &Model) -> Result<(), Error> {
    let data = &model.data;
    let mut describes_draco = vec![false; data.accessors.len()];
    data.draco_slots
        .iter()
        .filter_map(|slot| slot.accessor)
        .for_each(|accessor| describes_draco[accessor] = true);
    let stored = data
        .accessors
        .iter()
        .filter(|accessor| accessor.buffer_view.is_some())
        .map(|accessor| u64::from(accessor.count));
    let decoded = data
        .draco_slots
        .iter()
        .map(|slot| limits::DRACO_SPREAD * (slot.bytes.len() / slot.format.size()) as u64);
    // The weights of an animation number its keys times the morph targets, which no other count
    // bounds, so the size of the file serves too.
    let largest_real_count = stored.chain(decoded).fold(model.size(), u64::max);
    let count_limit = limits::count_without_data(largest_real_count);
    let (mut total, total_limit) = (0, limits::bytes_without_data(model.size()));

    for (index, accessor) in
        data.accessors.iter().enumerate().filter(|(_, accessor)| accessor.buffer_view.is_none())
    {
        let (count, at) = (u64::from(accessor.count), || Kind::Accessor.at(index) + ".count");
        limits::check(count, count_limit, "a count without data", at)?;
        if !describes_draco[index] {
            total += count * (accessor.format().width() * size_of::<f32>()) as u64;
            limits::check(total, total_limit, "the size of the accessors without data", at)?;
        }
    }
    Ok(())
}
