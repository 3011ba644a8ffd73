//! Checks what meshes, batches and animations make of their accessors.

use gltf_json::accessor::Type;
use rayon::prelude::*;

use crate::error::{Error, check_each};
use crate::model::Model;
use crate::model::data::Data;
use crate::model::elements::IndexData;
use crate::model::extensions::names::INSTANCING;
use crate::model::kind::Kind;
use crate::model::schema::{Animation, Attributes, Primitive, Slot};

/// The values of [`Model::largest_index`].
pub(super) fn largest_indices(model: &Model) -> Vec<u32> {
    let primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut is_list = vec![false; model.data.slot_count()];
    for slot in primitives.filter_map(|primitive| primitive.indices) {
        is_list[slot.index()] = true;
    }
    let largest = |slot: Slot| match model.data.indices(slot) {
        IndexData::U16(indices) => indices.iter().copied().fold(0, u16::max).into(),
        IndexData::U32(indices) => indices.iter().copied().fold(0, u32::max),
    };
    let of_slot = |slot: usize| if is_list[slot] { largest(Slot(slot as u32)) } else { u32::MAX };
    (0..is_list.len()).into_par_iter().map(of_slot).collect()
}

pub(super) fn check(model: &Model) -> Result<(), Error> {
    check_each(model.meshes.len(), |mesh| {
        model.meshes[mesh].primitives.iter().enumerate().try_for_each(|(index, primitive)| {
            check_primitive(model, primitive, || format!("meshes[{mesh}].primitives[{index}]"))
        })
    })?;
    check_each(model.nodes.len(), |node| {
        let Some(attributes) = model.nodes[node].instances() else { return Ok(()) };
        let at = || format!("{}.extensions.{INSTANCING}", Kind::Node.at(node));
        check_batch(&model.data, &attributes, at)
    })?;
    check_each(model.animations.len(), |index| {
        check_animation(&model.animations[index], || Kind::Animation.at(index))
    })
}

fn check_primitive(
    model: &Model,
    primitive: &Primitive,
    at: impl Fn() -> String,
) -> Result<(), Error> {
    let data = &model.data;
    // Indices are stored as such even if their primitive has no positions, and so is not drawn.
    if primitive.indices.is_some_and(|slot| !data.format(slot).can_be_indices()) {
        return Err(Error::invalid(at() + ".indices", "must be unsigned integer scalars"));
    }
    let Some(positions) = primitive.attributes.get("POSITION") else { return Ok(()) };
    if data.format(positions).shape != Type::Vec3 {
        return Err(Error::invalid(at() + ".attributes.POSITION", "must be of type VEC3"));
    }

    let vertices = data.len(positions);
    let mut used = vertices;
    if let Some(indices) = primitive.indices {
        let largest =
            (data.len(indices) > 0).then(|| model.largest_index[indices.index()] as usize);
        if let Some(index) = largest.filter(|&index| index >= vertices) {
            let problem = format!("index {index} is past the {vertices} vertices");
            return Err(Error::invalid(at() + ".indices", problem));
        }
        used = largest.map_or(0, |index| index + 1);
    }

    match primitive.attributes.iter().find(|&(_, slot)| data.len(slot) < used) {
        Some((name, slot)) => Err(Error::invalid(
            format!("{}.attributes.{name}", at()),
            format!("has {} elements, but the faces use {used} vertices", data.len(slot)),
        )),
        None => Ok(()),
    }
}

fn check_batch(data: &Data, attributes: &Attributes, at: impl Fn() -> String) -> Result<(), Error> {
    let count = attributes.iter().next().map(|(_, slot)| data.len(slot));
    for (name, slot) in attributes.iter() {
        let shape = data.format(slot).shape;
        let problem = match name {
            "TRANSLATION" | "SCALE" if shape != Type::Vec3 => format!("{name} must be VEC3"),
            "ROTATION" if shape != Type::Vec4 => "ROTATION must be VEC4".to_owned(),
            _ if Some(data.len(slot)) != count => "the attributes' counts differ".to_owned(),
            _ => continue,
        };
        return Err(Error::invalid(at(), problem));
    }
    Ok(())
}

fn check_animation(animation: &Animation, at: impl Fn() -> String) -> Result<(), Error> {
    let samplers = animation.samplers.len();
    match animation.channels.iter().position(|channel| channel.sampler as usize >= samplers) {
        Some(channel) => {
            Err(Error::invalid(format!("{}.channels[{channel}].sampler", at()), "no such sampler"))
        }
        None => Ok(()),
    }
}
