//! Finds a place for the data of every accessor that cannot stay in its view.

use std::mem::take;

use super::pack::{PackedPlace, Packer};
use crate::json::Object;
use crate::model::Model;
use crate::model::kind::Kind;
use crate::write::edit::Edit;
use crate::write::equal::first_equals;
use crate::write::new_accessor::NewAccessor;
use crate::write::survivors::Survivors;

/// The accessors whose data lies in packed views.
pub(crate) struct PackedAccessors<'a> {
    /// For each accessor of the model, where its data is if it has moved or been replaced.
    pub of_model: Vec<Option<PackedPlace>>,
    /// The text of each surviving new accessor, and where its data is unless a Draco stream holds it.
    pub added: Vec<(Object<'a>, Option<PackedPlace>)>,
}

pub(crate) fn pack<'a>(
    model: &Model<'a>,
    edit: &mut Edit,
    survivors: &mut Survivors,
    is_dissolved: &[bool],
    packer: &mut Packer,
) -> PackedAccessors<'a> {
    let mut of_model = packer.move_accessors(survivors, is_dissolved);

    let replaced =
        take(&mut edit.replaced_slots).into_iter().map(|(slot, accessor)| (slot.index(), accessor));
    let is_needed =
        |index: usize| index < of_model.len() && survivors.is_alive[Kind::Accessor][index];
    let (indices, accessors): (Vec<usize>, Vec<NewAccessor>) = replaced
        .filter(|&(index, _)| is_needed(index))
        .chain(survivors.among_added(Kind::Accessor, take(&mut edit.accessors)))
        .unzip();
    // Loaders decode a stream into its accessors, so two streams cannot share one.
    let contents = (accessors.iter().enumerate())
        .map(|(at, accessor)| (accessor.is_in_stream().then_some(at), accessor.content()));
    let first_equal = match edit.deduplicates {
        true => first_equals(contents),
        false => (0..accessors.len()).collect(),
    };

    // An accessor that inherits an index, a name or extras can share only its bytes.
    let input_count = of_model.len();
    let is_anonymous =
        |at: usize| indices[at] >= input_count && accessors[at].successor_of.is_none();
    let mut texts = Vec::new();
    for (at, accessor) in accessors.iter().enumerate().filter(|&(at, _)| indices[at] >= input_count)
    {
        let first = first_equal[at];
        if first != at && is_anonymous(first) && is_anonymous(at) {
            survivors.merge_accessor(indices[at], indices[first]);
        } else {
            let old = accessor.successor_of.map(|index| model.objects.text(Kind::Accessor, index));
            texts.push((at, accessor.describe(old.map(Object::parse).unwrap_or_default())));
        }
    }

    let locations = packer.add_all(&indices, accessors, &first_equal);
    for (&index, &location) in
        indices.iter().zip(&locations).filter(|(index, _)| **index < input_count)
    {
        of_model[index] = location;
    }
    let added = texts.into_iter().map(|(at, text)| (text, locations[at])).collect();
    PackedAccessors { of_model, added }
}
