//! Encodes triangles as a Draco stream.

use draco_core::{
    AttributeValueIndex, DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh,
    MeshEncoder, PointAttribute,
};
use gltf_json::accessor::{ComponentType, Type};
use rustc_hash::FxHashMap;

use super::decode::DracoMesh;
use super::grids::{Grid, normal_bits};
use crate::model::format::Format;

// The numbers that Draco gives to its methods.
const SEQUENTIAL: i32 = 0;
const BY_DIFFERENCE: i32 = 0;
const BY_PARALLELOGRAM: i32 = 1;
/// From 0 to 10. This level predicts each position from several triangles, and normals and UVs from
/// the positions.
const THOROUGH: i32 = 10;
/// This level predicts each value from its own kind, and from one triangle.
const PLAIN: i32 = 6;

/// The elements of one attribute, without gaps.
pub(crate) struct Attribute<'a> {
    pub name: &'a str,
    pub format: Format,
    pub bytes: Vec<u8>,
}

/// Whether the decoder must give the vertices and triangles back in their order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    Kept,
    /// The triangles take a small part of the space. Those with one vertex twice are dropped.
    Free,
}

/// A stream, and what it decodes to. Each attribute's ID is its place in the list.
pub(crate) struct Stream {
    pub bytes: Vec<u8>,
    pub decoded: DracoMesh,
}

/// The first attribute holds the positions. `None` if Draco cannot store the data.
pub(crate) fn encode(attributes: &[Attribute], indices: &[u32], order: Order) -> Option<Stream> {
    let (mut mesh, mut options) = (Mesh::new(), EncoderOptions::new());
    mesh.set_num_points(attributes.first()?.elements().len());
    mesh.set_num_faces(indices.len() / 3);
    mesh.set_faces_from_flat_indices(indices);
    for (place, attribute) in attributes.iter().enumerate() {
        let mut values = Values::distinct(attribute);
        if place == 0 {
            values.separate_corners(indices);
        }
        let bits = values.prepare_quantization();
        let id = mesh.add_attribute(values.into_draco()?);
        if let Some(bits) = bits {
            options.set_attribute_quantization(id, bits as i32);
        }
    }

    let bytes = match order {
        Order::Free => smallest_stream(&mesh, options)?,
        Order::Kept => {
            options.set_encoding_method(SEQUENTIAL);
            // Left to choose, the encoder predicts normals in a way that Google's decoder refuses here.
            options.set_prediction_scheme(BY_DIFFERENCE);
            stream_of(&mesh, &options)?
        }
    };
    // The decoder splits and joins vertices by rules of its own, so only it can tell the sizes.
    let decoded = DracoMesh::decode(&bytes, u64::MAX).ok()?;
    let has_triangles = decoded.triangles().len() > 0;
    has_triangles.then_some(Stream { bytes, decoded })
}

/// The positions predict the normals of flat faces well, and those of rounded edges badly. Likewise
/// they predict an atlas well, and UVs that repeat badly. So each way is tried.
fn smallest_stream(mesh: &Mesh, mut options: EncoderOptions) -> Option<Vec<u8>> {
    options.set_compression_level(PLAIN);
    let plain = stream_of(mesh, &options);
    options.set_compression_level(THOROUGH);
    let mut smallest = stream_of(mesh, &options)?;
    let others = [
        (GeometryAttributeType::Normal, BY_DIFFERENCE),
        (GeometryAttributeType::TexCoord, BY_PARALLELOGRAM),
    ];
    for (meaning, scheme) in
        others.into_iter().filter(|&(meaning, _)| mesh.named_attribute(meaning).is_some())
    {
        let mut changed = options.clone();
        for id in
            (0..mesh.num_attributes()).filter(|&id| mesh.attribute(id).attribute_type() == meaning)
        {
            changed.set_attribute_int(id, "prediction_scheme", scheme);
        }
        if let Some(stream) =
            stream_of(mesh, &changed).filter(|stream| stream.len() < smallest.len())
        {
            (smallest, options) = (stream, changed);
        }
    }
    plain.into_iter().chain([smallest]).min_by_key(Vec::len)
}

fn stream_of(mesh: &Mesh, options: &EncoderOptions) -> Option<Vec<u8>> {
    let (mut encoder, mut buffer) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh.clone());
    encoder.encode(options, &mut buffer).ok()?;
    Some(buffer.data().to_vec())
}

impl Attribute<'_> {
    pub fn elements(&self) -> std::slice::ChunksExact<'_, u8> {
        self.bytes.chunks_exact(self.format.size())
    }
}

/// An attribute as Draco takes it. Faces count as neighbours where they share a value, so each
/// value is stored once.
struct Values {
    meaning: GeometryAttributeType,
    format: Format,
    bytes: Vec<u8>,
    of_vertex: Vec<AttributeValueIndex>,
}

impl Values {
    fn distinct(attribute: &Attribute) -> Self {
        let (mut bytes, mut known) = (Vec::new(), FxHashMap::default());
        let index_of = |element| {
            let next = AttributeValueIndex(known.len() as u32);
            *known.entry(element).or_insert_with(|| {
                bytes.extend_from_slice(element);
                next
            })
        };
        let of_vertex = attribute.elements().map(index_of).collect();
        let is_float = attribute.format.component == ComponentType::F32;
        let meaning = match (attribute.name, attribute.format.shape) {
            ("POSITION", _) => GeometryAttributeType::Position,
            ("NORMAL", Type::Vec3) if is_float => GeometryAttributeType::Normal,
            (name, Type::Vec2) if name.starts_with("TEXCOORD_") => GeometryAttributeType::TexCoord,
            _ => GeometryAttributeType::Generic,
        };
        Self { meaning, format: attribute.format, bytes, of_vertex }
    }

    fn count(&self) -> usize {
        self.bytes.len() / self.format.size()
    }

    /// Draco drops a triangle with one position value twice. A skin may yet pull its corners
    /// apart, so such a corner gets a value of its own.
    fn separate_corners(&mut self, indices: &[u32]) {
        let size = self.format.size();
        for &[a, b, c] in indices.as_chunks().0 {
            for [first, second] in [[a, b], [b, c], [a, c]] {
                let value = self.of_vertex[second as usize];
                if first != second && self.of_vertex[first as usize] == value {
                    self.of_vertex[second as usize] = AttributeValueIndex(self.count() as u32);
                    let start = value.0 as usize * size;
                    self.bytes.extend_from_within(start..start + size);
                }
            }
        }
    }

    /// The bits to which floats can be quantized without change. Other floats are stored whole.
    fn prepare_quantization(&mut self) -> Option<u32> {
        if self.format.component != ComponentType::F32 {
            return None;
        }
        let floats: Vec<f32> = bytemuck::pod_collect_to_vec(&self.bytes);
        if self.meaning == GeometryAttributeType::Normal {
            return normal_bits(floats.as_chunks().0);
        }
        let grid = Grid::under(&floats, self.format.width())?;
        self.bytes.extend_from_slice(bytemuck::cast_slice(&grid.far_corner));
        Some(grid.bits)
    }

    fn into_draco(self) -> Option<PointAttribute> {
        let data_type = match self.format.component {
            ComponentType::I8 => DataType::Int8,
            ComponentType::U8 => DataType::Uint8,
            ComponentType::I16 => DataType::Int16,
            ComponentType::U16 => DataType::Uint16,
            ComponentType::U32 => DataType::Uint32,
            ComponentType::F32 => DataType::Float32,
        };
        let (mut attribute, width) = (PointAttribute::new(), self.format.width() as u8);
        attribute
            .try_init(self.meaning, width, data_type, self.format.normalized, self.count())
            .ok()?;
        attribute.buffer_mut().write(0, &self.bytes);
        attribute.set_explicit_mapping_from(&self.of_vertex);
        Some(attribute)
    }
}
