//! Decodes each Draco stream once, and points its primitives at the result.

use std::collections::BTreeMap;

use crate::codec::draco::{Decoded, DracoMesh};
use crate::error::{Error, build_each};
use crate::limits;
use crate::model::Model;
use crate::model::data::{Data, DracoSlot};
use crate::model::draco::DracoSource;
use crate::model::extensions::names::DRACO;
use crate::model::schema::Slot;

#[derive(Clone, Copy)]
struct PrimitiveIndex {
    mesh: usize,
    primitive: usize,
}

impl PrimitiveIndex {
    fn extension_path(self) -> String {
        format!("meshes[{}].primitives[{}].extensions.{DRACO}", self.mesh, self.primitive)
    }
}

pub(super) fn decode(model: &mut Model) -> Result<(), Error> {
    let sources = primitives_by_source(model)?;
    let (mut declared, limit) = (0, limits::decoded_bytes(model.size()));
    for (source, users) in &sources {
        declared += declared_size(&model.data, source);
        limits::check(declared, limit, "the decoded size so far", || users[0].extension_path())?;
    }
    let decoded = build_each(sources.len(), |index| {
        let (source, users) = &sources[index];
        decode_source(&model.data, source)
            .map_err(|problem| Error::invalid(users[0].extension_path(), problem))
    })?;

    for ((source, users), slots) in sources.into_iter().zip(decoded) {
        let first = model.data.slot_count() as u32;
        let has_faces = slots.len() > source.attributes.len();
        for user in users {
            let primitive = &mut model.meshes[user.mesh].primitives[user.primitive];
            for (attribute, slot) in source.attributes.iter().zip(first..) {
                primitive.attributes.0[attribute.position].1 = Slot(slot);
            }
            primitive.indices = has_faces.then_some(Slot(first + source.attributes.len() as u32));
        }
        model.data.draco_slots.extend(slots);
    }
    Ok(())
}

fn primitives_by_source(model: &Model) -> Result<Vec<(DracoSource, Vec<PrimitiveIndex>)>, Error> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (mesh, primitives) in model.meshes.iter().map(|mesh| &mesh.primitives).enumerate() {
        for (position, primitive) in primitives.iter().enumerate() {
            let index = PrimitiveIndex { mesh, primitive: position };
            if let Some(source) = DracoSource::of(primitive, || index.extension_path())? {
                users.entry(source).or_default().push(index);
            }
        }
    }
    Ok(users.into_iter().collect())
}

/// The bytes that the accessors' elements would take as 32-bit values.
fn declared_size(data: &Data, source: &DracoSource) -> u64 {
    let accessors = source.attributes.iter().map(|it| it.accessor).chain(source.indices);
    accessors.map(|it| 4 * data.len(it) as u64 * data.format(it).width() as u64).sum()
}

/// The attributes in the order of the source, and then the faces if there are any.
fn decode_source(data: &Data, source: &DracoSource) -> Result<Vec<DracoSlot>, String> {
    let stream = data.storage.view(source.view);
    let mesh = DracoMesh::decode(stream, limits::draco_bytes(declared_size(data, source)))?;
    let slot = |accessor: Slot, Decoded { bytes, format }| DracoSlot {
        accessor: accessor.index(),
        stored_size: 0.0,
        bytes,
        format,
    };

    let mut slots = Vec::new();
    for attribute in &source.attributes {
        let decoded =
            mesh.attribute(attribute.id, data.format(attribute.accessor)).ok_or_else(|| {
                format!("attribute {} of the stream does not fit its accessor", attribute.id)
            })?;
        slots.push(slot(attribute.accessor, decoded));
    }
    // A stream may have faces although its primitive has no indices.
    let accessor_of_faces = source.indices.or(source.attributes.first().map(|it| it.accessor));
    if let Some((accessor, faces)) = accessor_of_faces.zip(mesh.faces()) {
        slots.push(slot(accessor, faces));
    }

    let total: usize = slots.iter().map(|slot| slot.bytes.len()).sum();
    for slot in &mut slots {
        slot.stored_size = stream.len() as f64 * slot.bytes.len() as f64 / total.max(1) as f64;
    }
    Ok(slots)
}
