//! Puts primitives into Draco, where that makes them smaller.

use gltf_json::accessor::{ComponentType, Type};
use gltf_json::mesh::Mode;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::corners::is_indifferent_to_order;
use super::outline;
use crate::codec::draco::{self, Attribute, Order, Stream};
use crate::json::{Object, Raw};
use crate::model::Model;
use crate::model::elements::Elements;
use crate::model::extensions::names::{DRACO, MESH_FEATURES, OUTLINE, VARIANTS};
use crate::model::format::Format;
use crate::model::kind::Kind;
use crate::model::schema::{Primitive, Slot};
use crate::write::edit::{Edit, Edited};
use crate::write::new_accessor::{NewAccessor, Usage};
use crate::write::survivors::Survivors;

/// About how many bytes the extension and a view add to the JSON, less what the accessors lose.
const EXTENSION_COST: usize = 80;

/// What a primitive draws. Primitives that agree on this share a stream.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Geometry {
    /// The positions come first.
    attributes: Vec<(String, Slot)>,
    indices: Option<Slot>,
    order: Order,
    /// The ends of its outline, if they must follow the vertices to their new order.
    outline: Option<Slot>,
}

/// A stream and its accessors: one for each attribute, then the indices', and then any outline's.
struct Compressed {
    stream: Vec<u8>,
    accessors: Vec<NewAccessor>,
}

/// The indices that a [`Compressed`] geometry has in the edit.
#[derive(Clone)]
struct Stored {
    view: usize,
    accessors: Vec<usize>,
}

pub(crate) fn put_in(model: &Model, edit: &mut Edit) {
    let survivors = Survivors::find(model, edit);
    let reader = Reader { model, edit };
    let meshes: Vec<(usize, Vec<Option<Geometry>>)> = (0..edit.count(Kind::Mesh))
        .into_par_iter()
        .filter(|&mesh| survivors.is_alive[Kind::Mesh][mesh])
        .map(|mesh| (mesh, reader.geometries(mesh)))
        .collect();
    let mut distinct: Vec<&Geometry> = Vec::new();
    let mut stored: FxHashMap<&Geometry, Option<Stored>> = FxHashMap::default();
    for geometry in meshes.iter().flat_map(|(_, geometries)| geometries).flatten() {
        if stored.insert(geometry, None).is_none() {
            distinct.push(geometry);
        }
    }
    let compressed: Vec<_> =
        distinct.par_iter().map(|geometry| reader.compress(geometry)).collect();

    let mut by_stream: FxHashMap<(Vec<u8>, Option<Slot>), Stored> = FxHashMap::default();
    for (geometry, compressed) in distinct.into_iter().zip(compressed) {
        let Some(Compressed { stream, accessors }) = compressed else { continue };
        let added =
            by_stream.entry((stream, geometry.outline)).or_insert_with_key(|(stream, _)| Stored {
                view: edit.add_view(stream.clone()),
                accessors: accessors
                    .into_iter()
                    .map(|accessor| edit.add_accessor(accessor))
                    .collect(),
            });
        stored.insert(geometry, Some(added.clone()));
        edit.require_extension(DRACO);
    }

    for (index, geometries) in &meshes {
        let mut mesh =
            Object::parse(Edited { objects: &model.objects, edit }.text(Kind::Mesh, *index));
        let rewritten = |(text, geometry): (Raw, &Option<Geometry>)| {
            let found = geometry.as_ref().and_then(|own| Some((own, stored[own].as_ref()?)));
            found
                .map_or_else(|| text.get().to_owned(), |(own, at)| pointing_at(text.get(), own, at))
        };
        let primitives: Vec<String> =
            primitives_of(&mesh).into_iter().zip(geometries).map(rewritten).collect();
        let primitives = format!("[{}]", primitives.join(","));
        mesh.set_text("primitives", primitives);
        edit.replace(Kind::Mesh, *index, mesh.to_string());
    }
}

fn primitives_of<'m>(mesh: &'m Object) -> Vec<Raw<'m>> {
    mesh.get("primitives").unwrap_or_default()
}

/// The JSON of a primitive whose geometry is now in a stream.
fn pointing_at(text: &str, geometry: &Geometry, stored: &Stored) -> String {
    let (mut primitive, mut ids) = (Object::parse(text), Object::default());
    primitive.edit(&["attributes"], |attributes| {
        for (id, (name, _)) in geometry.attributes.iter().enumerate() {
            attributes.set(name, stored.accessors[id]);
            ids.set(name, id);
        }
    });
    primitive.set("indices", stored.accessors[geometry.attributes.len()]);
    if let Some(&ends) = stored.accessors.get(geometry.attributes.len() + 1) {
        primitive.edit(&["extensions", OUTLINE], |outline| outline.set("indices", ends));
    }
    primitive.edit(&["extensions", DRACO], |extension| {
        extension.set("bufferView", stored.view);
        extension.set_text("attributes", ids.to_string());
    });
    primitive.to_string()
}

/// Whether a primitive is blended under any of its materials, and whether its order then shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blending {
    Opaque,
    InAnyOrder,
    InOrder,
}

/// Reads meshes and their data as the edit leaves them.
#[derive(Clone, Copy)]
struct Reader<'r> {
    model: &'r Model<'r>,
    edit: &'r Edit<'r>,
}

impl Reader<'_> {
    fn object(&self, kind: Kind, index: usize) -> Object<'_> {
        Object::parse(Edited { objects: &self.model.objects, edit: self.edit }.text(kind, index))
    }

    /// For each of a mesh's primitives, its geometry if that may go into a stream.
    fn geometries(&self, mesh: usize) -> Vec<Option<Geometry>> {
        let mesh = self.object(Kind::Mesh, mesh);
        let geometry = |text: Raw| self.geometry(&mesh, &serde_json::from_str(text.get()).ok()?);
        primitives_of(&mesh).into_iter().map(geometry).collect()
    }

    fn geometry(&self, mesh: &Object, primitive: &Primitive) -> Option<Geometry> {
        let extensions = Object::of(primitive.extensions);
        if primitive.mode != Mode::Triangles || extensions.text(DRACO).is_some() {
            return None;
        }
        let blending = self.blending(primitive);
        let outline = extensions.object(OUTLINE).get("indices").map(Slot);
        let is_free =
            blending != Blending::InOrder && !self.depends_on_order(mesh, primitive, outline);
        let outline = outline.filter(|_| is_free);
        let mut attributes: Vec<(String, Slot)> =
            primitive.attributes.iter().map(|(name, slot)| (name.to_owned(), slot)).collect();
        attributes.sort_by_key(|(name, _)| name != "POSITION");
        // A stream always has indices, and Babylon.js sorts only the blended faces that have them.
        let is_possible = attributes.first()?.0 == "POSITION"
            && (blending == Blending::Opaque || primitive.indices.is_some());
        let order = if is_free { Order::Free } else { Order::Kept };
        is_possible.then_some(Geometry { attributes, indices: primitive.indices, order, outline })
    }

    fn blending(&self, primitive: &Primitive) -> Blending {
        let extensions = Object::of(primitive.extensions);
        let variants = extensions.object(VARIANTS);
        let mappings = variants.get::<Vec<Raw>>("mappings").unwrap_or_default();
        let mut of_variants =
            mappings.into_iter().filter_map(|mapping| Object::of(Some(mapping)).get("material"));
        if of_variants.any(|material| self.is_blended(material)) {
            return Blending::InOrder;
        }
        match primitive
            .material
            .map(|material| material as usize)
            .filter(|&own| self.is_blended(own))
        {
            None => Blending::Opaque,
            Some(material) if self.edit.unordered_materials.contains(&material) => {
                Blending::InAnyOrder
            }
            Some(_) => Blending::InOrder,
        }
    }

    /// Whether something else refers to a primitive's vertices or faces by their order. An outline that
    /// is a plain list of indices can follow them.
    fn depends_on_order(
        &self,
        mesh: &Object,
        primitive: &Primitive,
        outline: Option<Slot>,
    ) -> bool {
        let (extensions, of_mesh) = (Object::of(primitive.extensions), mesh.object("extensions"));
        let features = extensions.object(MESH_FEATURES);
        let counts_vertices = |set: Raw| {
            !Object::of(Some(set)).keys().any(|key| key == "attribute" || key == "texture")
        };
        let is_plain =
            |ends: Slot| self.with_elements(ends, |all| all.format.can_be_indices()) == Some(true);
        let is_harmless = |name: &str| name == OUTLINE || is_indifferent_to_order(self.model, name);
        features.get::<Vec<Raw>>("featureIds").into_iter().flatten().any(counts_vertices)
            || !primitive.targets.is_empty()
            || !outline.is_none_or(is_plain)
            || !extensions.keys().chain(of_mesh.keys()).all(is_harmless)
    }

    fn is_blended(&self, material: usize) -> bool {
        self.object(Kind::Material, material).get::<String>("alphaMode").as_deref() == Some("BLEND")
    }

    /// The data that the edit has for an accessor, if it has any.
    fn new_data(&self, slot: Slot) -> Option<&NewAccessor> {
        match slot.index().checked_sub(self.edit.counts[Kind::Accessor]) {
            Some(position) => self.edit.accessors.get(position),
            None => self.edit.replaced_slots.get(&slot),
        }
    }

    /// Lends out an accessor's elements, unless it is sparse or extended.
    fn with_elements<T>(&self, slot: Slot, read: impl FnOnce(Elements) -> T) -> Option<T> {
        if let Some(accessor) = self.new_data(slot) {
            return Some(accessor.with_elements(read));
        }
        let accessor = self.model.data.accessor(slot)?;
        let is_plain =
            accessor.buffer_view.is_some() && accessor.sparse.is_none() && !accessor.is_extended;
        is_plain.then(|| read(self.model.data.elements(slot)))
    }

    fn indices(&self, slot: Slot) -> Option<Vec<u32>> {
        self.with_elements(slot, |all| all.numbers().map(|index| index as u32).collect())
    }

    fn count(&self, slot: Slot) -> usize {
        self.new_data(slot).map_or_else(|| self.model.data.len(slot), |accessor| accessor.count)
    }

    /// `None` if the geometry is best left as it is.
    fn compress(&self, geometry: &Geometry) -> Option<Compressed> {
        let vertex_count = self.count(geometry.attributes[0].1);
        let mut indices: Vec<u32> = match geometry.indices {
            Some(slot) => self.indices(slot)?,
            None => (0..vertex_count as u32).collect(),
        };
        let mut ends = geometry.outline.map_or(Some(Vec::new()), |slot| self.indices(slot))?;
        let vertices = match geometry.order {
            Order::Free => keep_drawn_vertices(indices.iter_mut().chain(&mut ends)),
            // Most of its vertices belong to other primitives, each of which would store them again.
            Order::Kept if vertex_count > indices.len() => return None,
            Order::Kept => (0..vertex_count as u32).collect(),
        };
        let attributes: Vec<Attribute> = (geometry.attributes.iter())
            .map(|(name, slot)| self.with_elements(*slot, |all| gathered(name, all, &vertices))?)
            .collect::<Option<_>>()?;
        if !indices.len().is_multiple_of(3) {
            return None;
        }

        let Stream { bytes: stream, decoded } =
            draco::encode(&attributes, &indices, geometry.order)?;
        let index_format = index_format(decoded.vertex_count());
        let stride: usize = attributes.iter().map(|own| Usage::Positions.stride(own.format)).sum();
        let plain_size = stride * vertices.len() + index_format.size() * indices.len();
        if stream.len() + EXTENSION_COST >= plain_size {
            return None;
        }

        let slots = geometry
            .attributes
            .iter()
            .map(|&(_, slot)| Some(slot))
            .chain([geometry.indices, geometry.outline]);
        let mut accessors: Vec<NewAccessor> = (attributes.iter())
            .map(|attribute| NewAccessor::in_stream(attribute.format, decoded.vertex_count()))
            .chain([NewAccessor::in_stream(index_format, 3 * decoded.triangles().len())])
            .collect();
        if geometry.outline.is_some() {
            let moved = outline::moved(&ends, &attributes, &decoded)?;
            accessors.push(NewAccessor::indices(Usage::Indices, moved));
        }
        accessors[0].set_bounds(Elements::packed(&attributes[0].bytes, attributes[0].format));
        for (accessor, slot) in accessors.iter_mut().zip(slots) {
            accessor.successor_of = slot.and_then(|slot| match self.model.data.accessor(slot) {
                Some(_) => Some(slot.index()),
                None => self.new_data(slot)?.successor_of,
            });
        }
        Some(Compressed { stream, accessors })
    }
}

/// Numbers the vertices that are drawn from zero, and returns the numbers that they had.
fn keep_drawn_vertices<'i>(indices: impl Iterator<Item = &'i mut u32>) -> Vec<u32> {
    let (mut vertices, mut renumbered) = (Vec::new(), FxHashMap::default());
    for index in indices {
        *index = *renumbered.entry(*index).or_insert_with(|| {
            vertices.push(*index);
            vertices.len() as u32 - 1
        });
    }
    vertices
}

/// The elements of some vertices. Viewers take no matrices from a stream.
fn gathered<'a>(name: &'a str, elements: Elements, vertices: &[u32]) -> Option<Attribute<'a>> {
    let Elements { format, stride, .. } = elements;
    if matches!(format.shape, Type::Mat2 | Type::Mat3 | Type::Mat4) {
        return None;
    }
    let mut bytes = Vec::with_capacity(vertices.len() * format.size());
    for &vertex in vertices {
        bytes.extend_from_slice(
            elements.bytes.get(vertex as usize * stride..)?.get(..format.size())?,
        );
    }
    Some(Attribute { name, format, bytes })
}

/// The largest value of a type restarts a strip, so glTF forbids it.
fn index_format(vertices: usize) -> Format {
    let is_short = vertices <= usize::from(u16::MAX);
    let component = if is_short { ComponentType::U16 } else { ComponentType::U32 };
    Format::new(component, Type::Scalar, false)
}
