//! Decodes a Draco stream.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointIndex};
use gltf_json::accessor::{ComponentType, Type};

use crate::model::format::Format;

pub(crate) struct DracoMesh(Mesh);

/// Elements without gaps.
pub(crate) struct Decoded {
    pub bytes: Vec<u8>,
    pub format: Format,
}

impl DracoMesh {
    /// Fails, with the reason, on a stream that is damaged or decodes to more than `most_bytes`.
    pub fn decode(stream: &[u8], most_bytes: u64) -> Result<Self, String> {
        let mut limits = DecodeLimits::default();
        limits.max_decoded_bytes = most_bytes;
        limits.max_points = most_bytes / 4;
        limits.max_faces = most_bytes / 4;
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh)
            .map_err(|cause| format!("the compressed data is damaged: {cause}"))?;
        Ok(Self(mesh))
    }

    pub fn vertex_count(&self) -> usize {
        self.0.num_points()
    }

    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [u32; 3]> {
        self.0.faces().iter().map(|face| face.map(|point| point.0))
    }

    /// The indices of the triangles, or `None` for a point cloud.
    pub fn faces(&self) -> Option<Decoded> {
        let corners = self.0.faces().iter().flatten();
        (self.0.num_faces() > 0).then(|| Decoded {
            bytes: corners.flat_map(|point| point.0.to_le_bytes()).collect(),
            format: Format::new(ComponentType::U32, Type::Scalar, false),
        })
    }

    /// An attribute, if there is one with this ID and the `declared` shape. Its components keep
    /// the stream's type.
    pub fn attribute(&self, id: u32, declared: Format) -> Option<Decoded> {
        let attribute = self.0.attribute_by_unique_id(id)?;
        if usize::from(attribute.num_components()) != declared.width() {
            return None;
        }
        let component = match attribute.data_type() {
            DataType::Int8 => ComponentType::I8,
            DataType::Uint8 => ComponentType::U8,
            DataType::Int16 => ComponentType::I16,
            DataType::Uint16 => ComponentType::U16,
            DataType::Uint32 | DataType::Int32 => ComponentType::U32,
            DataType::Float32 => ComponentType::F32,
            _ => return None,
        };
        let size = declared.width() * component.size();
        let stride = usize::try_from(attribute.byte_stride()).ok()?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.0.num_points().checked_mul(size)?).ok()?;
        for point in 0..self.0.num_points() as u32 {
            let start = stride.checked_mul(attribute.mapped_index(PointIndex(point)).0 as usize)?;
            bytes.extend_from_slice(attribute.buffer().data().get(start..)?.get(..size)?);
        }
        Some(Decoded { bytes, format: Format { component, ..declared } })
    }
}
