//! Decodes `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointIndex};
use gltf_json::accessor::{ComponentType, Type};
use serde::Deserialize;

use crate::error::{Error, build_each};
use crate::json::{self, Object, Whole};
use crate::limits;
use crate::model::accessors::{Elements, Slot};
use crate::model::document::Document;
use crate::model::extensions::names::DRACO;
use crate::model::format::Format;
use crate::model::schema::{Primitive, whole};

/// One attribute of a stream, or its faces.
pub(crate) struct Decoded {
    /// The accessor that describes it.
    pub accessor: usize,
    /// Its share of the stream's bytes.
    pub stored_size: f64,
    bytes: Vec<u8>,
    format: Format,
}

impl Decoded {
    pub fn elements(&self) -> Elements<'_> {
        let stride = self.format.size();
        Elements {
            bytes: &self.bytes,
            stride,
            count: self.bytes.len() / stride,
            format: self.format,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    #[serde(deserialize_with = "whole")]
    buffer_view: usize,
    attributes: BTreeMap<String, Whole<u32>>,
}

/// What a primitive wants of a stream. Primitives that want the same share the result.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    view: usize,
    indices: Option<Slot>,
    /// The position among the primitive's attributes, the accessor, and the ID in the stream.
    attributes: Vec<(usize, Slot, u32)>,
}

impl Request {
    fn of(primitive: &Primitive, at: &str) -> Result<Option<Self>, Error> {
        let extensions = Object::of(primitive.extensions);
        let Some(text) = extensions.text(DRACO) else { return Ok(None) };
        let extension: Extension = json::parse(text, || at.to_owned())?;
        let attributes =
            (primitive.attributes.iter().enumerate()).filter_map(|(position, (name, slot))| {
                Some((position, slot, extension.attributes.get(name)?.0))
            });
        let (view, indices) = (extension.buffer_view, primitive.indices);
        Ok(Some(Self { view, indices, attributes: attributes.collect() }))
    }
}

impl Document<'_> {
    /// Points each Draco primitive's slots at its decoded data.
    pub(crate) fn decode_draco(&mut self) -> Result<(), Error> {
        let at = |(mesh, primitive): (usize, usize)| {
            format!("meshes[{mesh}].primitives[{primitive}].extensions.{DRACO}")
        };
        let mut users: BTreeMap<Request, Vec<(usize, usize)>> = BTreeMap::new();
        for (index, mesh) in self.meshes.iter().enumerate() {
            let primitives = mesh.primitives.iter().enumerate();
            for (position, primitive) in primitives.filter(|(_, it)| it.extensions.is_some()) {
                if let Some(request) = Request::of(primitive, &at((index, position)))? {
                    users.entry(request).or_default().push((index, position));
                }
            }
        }
        let users: Vec<_> = users.into_iter().collect();
        let (mut declared, limit) = (0, limits::decoded_bytes(self.size()));
        for (request, places) in &users {
            declared += self.declared_size(request);
            limits::check(declared, limit, "the decoded size so far", || at(places[0]))?;
        }
        let streams = build_each(users.len(), |index| {
            let (request, places) = &users[index];
            self.decode(request).map_err(|problem| Error::invalid(at(places[0]), problem))
        })?;

        for ((request, places), decoded) in users.into_iter().zip(streams) {
            let first = (self.accessors.len() + self.draco.len()) as u32;
            for (mesh, primitive) in places {
                let primitive = &mut self.meshes[mesh].primitives[primitive];
                for (&(position, ..), slot) in request.attributes.iter().zip(first..) {
                    primitive.attributes.0[position].1 = Slot(slot);
                }
                let faces = Slot(first + request.attributes.len() as u32);
                primitive.indices =
                    Some(faces).filter(|_| decoded.len() > request.attributes.len());
            }
            self.draco.extend(decoded);
        }
        Ok(())
    }

    fn declared_size(&self, request: &Request) -> u64 {
        let slots = request.attributes.iter().map(|(_, slot, _)| *slot).chain(request.indices);
        slots.map(|slot| 4 * (self.len(slot) * self.format(slot).width()) as u64).sum()
    }

    /// The attributes in the order of the request, and then the faces if there are any.
    fn decode(&self, request: &Request) -> Result<Vec<Decoded>, String> {
        // Encoders may split or merge vertices, so the accessors' counts are only a guide.
        let most = 8 * self.declared_size(request) + (1 << 20);
        let mut limits = DecodeLimits::default();
        (limits.max_points, limits.max_faces, limits.max_decoded_bytes) =
            (most / 4, most / 4, most);
        let stream = self.view(request.view);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh)
            .map_err(|cause| format!("the compressed data is damaged: {cause}"))?;

        let mut parts = Vec::new();
        for &(_, slot, id) in &request.attributes {
            let declared = self.format(slot);
            let (bytes, component) = attribute_bytes(&mesh, id, declared.width())
                .ok_or_else(|| format!("attribute {id} of the stream does not fit its accessor"))?;
            let format = Format::new(component, declared.shape, declared.normalized);
            parts.push(Decoded { accessor: slot.index(), stored_size: 0.0, bytes, format });
        }
        let described_by = request.indices.or(request.attributes.first().map(|(_, slot, _)| *slot));
        if let Some(accessor) = described_by.map(Slot::index).filter(|_| mesh.num_faces() > 0) {
            let bytes =
                mesh.faces().iter().flatten().flat_map(|point| point.0.to_le_bytes()).collect();
            let format = Format::new(ComponentType::U32, Type::Scalar, false);
            parts.push(Decoded { accessor, stored_size: 0.0, bytes, format });
        }
        let total: usize = parts.iter().map(|part| part.bytes.len()).sum();
        for part in &mut parts {
            part.stored_size = stream.len() as f64 * part.bytes.len() as f64 / total.max(1) as f64;
        }
        Ok(parts)
    }
}

fn attribute_bytes(mesh: &Mesh, id: u32, width: usize) -> Option<(Vec<u8>, ComponentType)> {
    let attribute =
        mesh.attribute_by_unique_id(id).filter(|it| usize::from(it.num_components()) == width)?;
    let component = match attribute.data_type() {
        DataType::Int8 => ComponentType::I8,
        DataType::Uint8 => ComponentType::U8,
        DataType::Int16 => ComponentType::I16,
        DataType::Uint16 => ComponentType::U16,
        DataType::Uint32 | DataType::Int32 => ComponentType::U32,
        DataType::Float32 => ComponentType::F32,
        _ => return None,
    };
    let (size, stride) = (width * component.size(), usize::try_from(attribute.byte_stride()).ok()?);
    let mut bytes = Vec::with_capacity(mesh.num_points() * size);
    for point in 0..mesh.num_points() as u32 {
        let start = attribute.mapped_index(PointIndex(point)).0 as usize * stride;
        bytes.extend_from_slice(attribute.buffer().data().get(start..start + size)?);
    }
    Some((bytes, component))
}
