//! Decodes each Draco stream once, and points its primitives at the result.

use std::collections::BTreeMap;

use gltf_json::mesh::Mode;

use crate::codec::draco::{Decoded, DracoMesh};
use crate::error::{Error, build_each};
use crate::limits;
use crate::model::Model;
use crate::model::data::{Data, DracoSlot};
use crate::model::draco::{DracoPart, DracoSource};
use crate::model::extensions::names::DRACO;
use crate::model::schema::{Primitive, Slot};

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
        let data = &mut model.data;
        for (part, decoded) in slots {
            let next = Slot(data.slot_count() as u32);
            if *data.slot_of_draco_part.entry(part).or_insert(next) == next {
                data.draco_slots.push(decoded);
            }
        }
        for user in users {
            let primitive = &mut model.meshes[user.mesh].primitives[user.primitive];
            point_at_slots(primitive, &source, data);
        }
    }
    Ok(())
}

fn point_at_slots(primitive: &mut Primitive, source: &DracoSource, data: &Data) {
    for attribute in &source.attributes {
        primitive.attributes.0[attribute.position].1 =
            data.slot_of_draco_part[&source.attribute(attribute)];
    }
    primitive.indices = data.slot_of_draco_part.get(&source.faces()).copied();
    // A stream holds a list of triangles, even where the primitive declares a strip.
    if primitive.indices.is_some()
        && matches!(primitive.mode, Mode::TriangleStrip | Mode::TriangleFan)
    {
        primitive.mode = Mode::Triangles;
    }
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
    let accessors =
        source.attributes.iter().map(|attribute| attribute.accessor).chain(source.indices);
    accessors.map(|slot| 4 * data.len(slot) as u64 * data.format(slot).width() as u64).sum()
}

fn decode_source(data: &Data, source: &DracoSource) -> Result<Vec<(DracoPart, DracoSlot)>, String> {
    let stream = data.storage.view(source.view);
    let mesh = DracoMesh::decode(stream, limits::draco_bytes(declared_size(data, source)))?;
    let slot = |accessor: Option<Slot>, Decoded { bytes, format }| DracoSlot {
        accessor: accessor.map(Slot::index),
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
        slots.push((source.attribute(attribute), slot(Some(attribute.accessor), decoded)));
    }
    slots.extend(mesh.faces().map(|faces| (source.faces(), slot(source.indices, faces))));

    let total: usize = slots.iter().map(|(_, slot)| slot.bytes.len()).sum();
    for (_, slot) in &mut slots {
        slot.stored_size = stream.len() as f64 * slot.bytes.len() as f64 / total.max(1) as f64;
    }
    Ok(slots)
}
