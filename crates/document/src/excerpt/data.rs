//! Copies accessors, densely, into one view for each use and stride.

use std::borrow::Cow;
use std::fmt::Write;

use gltf_json::accessor::{ComponentType, Type};
use gltf_json::buffer::Target;
use serde_json::json;

use super::{Copier, List, NewAttribute};
use crate::json::{Members, Raw, push_minified};
use crate::model::data::Data;
use crate::model::elements::Elements;
use crate::model::format::Format;
use crate::model::kind::{Kind, PerKind};
use crate::model::roles::Role;
use crate::model::schema::Slot;

/// Property tables may hold 64-bit values.
pub(super) const ALIGNMENT: usize = 8;

/// Validators refuse a view that mixes these.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ViewUse {
    Vertices {
        stride: usize,
    },
    Indices,
    Matrices,
    Other,
    /// The view holds no accessors.
    Alone,
}

#[derive(Default)]
pub(super) struct ExcerptViews(Vec<(ViewUse, Vec<u8>)>);

impl ExcerptViews {
    pub fn add_alone(&mut self, bytes: &[u8]) -> usize {
        self.0.push((ViewUse::Alone, bytes.to_vec()));
        self.0.len() - 1
    }

    /// Stores some elements, and returns an accessor's JSON for them without its closing brace.
    fn store(&mut self, used_for: ViewUse, elements: Elements) -> String {
        let view = self.0.iter().position(|(known, _)| *known == used_for).unwrap_or_else(|| {
            self.0.push((used_for, Vec::new()));
            self.0.len() - 1
        });
        let (data, Elements { format, count, .. }) = (&mut self.0[view].1, elements);
        let (offset, size) = (data.len(), format.size());
        let stride = if let ViewUse::Vertices { stride } = used_for { stride } else { size };
        if elements.stride == stride {
            data.extend(elements.bytes);
        } else {
            for element in elements.bytes.chunks(elements.stride) {
                data.extend(&element[..size]);
                data.resize(data.len() + stride - size, 0);
            }
        }
        data.resize((offset + count * stride).next_multiple_of(4), 0);

        let (component, shape) = (format.component.as_gl_enum(), shape_name(format.shape));
        let normalized = if format.normalized { r#","normalized":true"# } else { "" };
        format!(
            r#"{{"bufferView":{view},"byteOffset":{offset},"componentType":{component},"count":{count},"type":"{shape}"{normalized}"#
        )
    }

    /// Lists the views and their buffer, and returns its bytes.
    pub fn finish(self, lists: &mut PerKind<List>) -> Vec<u8> {
        let padded = |data: &Vec<u8>| data.len().max(1).next_multiple_of(ALIGNMENT);
        let mut buffer = Vec::with_capacity(self.0.iter().map(|(_, data)| padded(data)).sum());
        for (used_for, data) in self.0 {
            let (offset, length) = (buffer.len(), data.len().max(1));
            let mut view = json!({ "buffer": 0, "byteOffset": offset, "byteLength": length });
            if let ViewUse::Vertices { stride } = used_for {
                view["byteStride"] = stride.into();
                view["target"] = json!(Target::ArrayBuffer);
            } else if used_for == ViewUse::Indices {
                view["target"] = json!(Target::ElementArrayBuffer);
            }
            lists[Kind::BufferView].push(&view.to_string());
            buffer.extend(&data);
            buffer.resize(offset + padded(&data), 0);
        }
        if !buffer.is_empty() {
            lists[Kind::Buffer].push(&json!({ "byteLength": buffer.len() }).to_string());
        }
        buffer
    }
}

impl Copier<'_> {
    /// Stores a slot's data, or that of some vertices, and returns the JSON of its accessor.
    pub(super) fn accessor(&mut self, slot: Slot, vertices: Option<&[u32]>) -> String {
        let data = &self.model.data;
        let (draco, stored) = (data.draco_slot(slot), data.elements(slot));
        let bytes = chosen_bytes(data, slot, vertices);
        let elements = match &bytes {
            Cow::Borrowed(_) => stored,
            Cow::Owned(bytes) => Elements::packed(bytes, stored.format),
        };
        let described_by = draco.map_or(Some(slot.index()), |decoded| decoded.accessor);
        let mut text = self.views.store(self.view_use(slot, described_by), elements);

        let original =
            described_by.map_or("{}", |accessor| self.model.objects.text(Kind::Accessor, accessor));
        let members =
            serde_json::from_str::<Members<Raw>>(original).map_or(Vec::new(), |members| members.0);
        let has_other_values = draco.is_some() || vertices.is_some();
        for (key, value) in &members {
            let is_bound = key == "min" || key == "max";
            if is_bound && has_other_values {
                _ = write!(text, r#","{key}":{}"#, json!(extremes(elements, key == "max")));
            } else if is_bound || ["name", "extras", "extensions"].contains(&&**key) {
                text.extend([",\"", key, "\":"]);
                push_minified(&mut text, value.get());
            }
        }
        text + "}"
    }

    fn view_use(&self, slot: Slot, described_by: Option<usize>) -> ViewUse {
        // Only the faces of a Draco stream may lack an accessor.
        let Some(described_by) = described_by else { return ViewUse::Indices };
        let format = self.model.data.format(slot);
        let has = |role| self.model.roles.has(Kind::Accessor, described_by, role);
        if has(Role::Indices) {
            ViewUse::Indices
        } else if has(Role::Vertices) {
            ViewUse::Vertices { stride: format.size().next_multiple_of(4) }
        } else if format.shape == Type::Mat4 {
            ViewUse::Matrices
        } else {
            ViewUse::Other
        }
    }

    pub(super) fn add_floats(&mut self, attribute: &NewAttribute) -> usize {
        let shape = [Type::Scalar, Type::Vec2, Type::Vec3, Type::Vec4][attribute.width - 1];
        let format = Format::new(ComponentType::F32, shape, false);
        let elements = Elements::packed(bytemuck::cast_slice(&attribute.values), format);
        let mut text = self.views.store(ViewUse::Vertices { stride: format.size() }, elements);
        if attribute.name == "POSITION" {
            let [least, greatest] =
                [false, true].map(|greatest| json!(extremes(elements, greatest)));
            _ = write!(text, r#","min":{least},"max":{greatest}"#);
        }
        self.lists[Kind::Accessor].push(&(text + "}"))
    }

    pub(super) fn add_indices(&mut self, indices: &[u32]) -> usize {
        let format = Format::new(ComponentType::U32, Type::Scalar, false);
        let elements = Elements::packed(bytemuck::cast_slice(indices), format);
        let text = self.views.store(ViewUse::Indices, elements) + "}";
        self.lists[Kind::Accessor].push(&text)
    }
}

/// Borrowed if they are the slot's elements as stored. Otherwise they have no gaps.
fn chosen_bytes<'d>(data: &'d Data, slot: Slot, vertices: Option<&[u32]>) -> Cow<'d, [u8]> {
    let stored = data.elements(slot);
    let sparse = data.accessor(slot).and_then(|accessor| accessor.sparse.as_deref());
    let sparse = sparse.and_then(|sparse| data.sparse_elements(sparse, stored.format));
    if vertices.is_none() && sparse.is_none() && !stored.bytes.is_empty() {
        return stored.bytes.into();
    }
    let all = || (0..stored.count as u32).collect();
    let (vertices, size) = (vertices.map_or_else(all, Cow::Borrowed), stored.format.size());
    let mut bytes = vec![0; vertices.len() * size];
    if !stored.bytes.is_empty() {
        for (element, &vertex) in bytes.chunks_mut(size).zip(&*vertices) {
            element.copy_from_slice(&stored.bytes[vertex as usize * stored.stride..][..size]);
        }
    }
    for sparse in sparse.iter() {
        for (vertex, value) in sparse.indices.numbers().zip(sparse.values.bytes.chunks(size)) {
            if let Ok(position) = vertices.binary_search(&(vertex as u32)) {
                bytes[position * size..][..size].copy_from_slice(value);
            }
        }
    }
    bytes.into()
}

/// The least or the greatest value of each component.
fn extremes(elements: Elements, greatest: bool) -> Vec<f64> {
    let (width, pick) = (elements.format.width(), if greatest { f64::max } else { f64::min });
    let mut extremes = vec![f64::NAN; width];
    for (number, component) in elements.numbers().zip((0..width).cycle()) {
        extremes[component] = pick(extremes[component], number);
    }
    extremes
}

fn shape_name(shape: Type) -> &'static str {
    match shape {
        Type::Scalar => "SCALAR",
        Type::Vec2 => "VEC2",
        Type::Vec3 => "VEC3",
        Type::Vec4 => "VEC4",
        Type::Mat2 => "MAT2",
        Type::Mat3 => "MAT3",
        Type::Mat4 => "MAT4",
    }
}
