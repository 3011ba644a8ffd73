//! Takes primitives out of Draco: what their streams decoded to becomes ordinary accessors.

use gltf_json::mesh::Mode;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::json::{Object, Raw};
use crate::model::Model;
use crate::model::draco::{DracoPart, DracoSource};
use crate::model::extensions::names::DRACO;
use crate::model::kind::Kind;
use crate::model::schema::{Primitive, Slot};
use crate::write::edit::{Codec, Edit, Edited};
use crate::write::new_accessor::{NewAccessor, Usage};
use crate::write::survivors::Survivors;

/// Rewrites the Draco primitives that the edit asks for, in the model's meshes and in the edit's.
/// `ordered` are the indices that must keep their exact order.
pub(crate) fn take_out(model: &Model, edit: &mut Edit, ordered: &FxHashSet<Slot>) {
    let is_draco = |slot: &&Slot| model.data.draco_slot(**slot).is_some();
    let replaced: FxHashSet<Slot> = edit.replaced_slots.keys().filter(is_draco).copied().collect();
    if model.data.draco_slots.is_empty() || replaced.is_empty() && edit.codec != Codec::Meshopt {
        return;
    }
    let survivors = Survivors::find(model, edit);
    let mut converter =
        Converter { model, edit, ordered, replaced, accessors: FxHashMap::default() };
    for (index, &is_alive) in survivors.is_alive[Kind::Mesh].iter().enumerate() {
        let text = Edited { objects: &model.objects, edit: converter.edit }.text(Kind::Mesh, index);
        if is_alive && text.contains(DRACO) {
            let text = text.to_owned();
            let converted = converter.mesh(&text);
            converter.edit.replace(Kind::Mesh, index, converted);
        }
    }
}

struct Converter<'c, 'a> {
    model: &'c Model<'c>,
    edit: &'c mut Edit<'a>,
    ordered: &'c FxHashSet<Slot>,
    /// The Draco slots that the edit gives new data.
    replaced: FxHashSet<Slot>,
    /// The accessor that each slot has become.
    accessors: FxHashMap<Slot, usize>,
}

impl Converter<'_, '_> {
    fn mesh(&mut self, text: &str) -> String {
        let mut mesh = Object::parse(text);
        let primitives: Vec<String> =
            (mesh.get::<Vec<Raw>>("primitives").unwrap_or_default().iter())
                .map(|raw| self.primitive(raw.get()).unwrap_or_else(|| raw.get().to_owned()))
                .collect();
        mesh.set_text("primitives", format!("[{}]", primitives.join(",")));
        mesh.to_string()
    }

    /// The JSON of a primitive without Draco, or `None` if the primitive stays as it is.
    fn primitive(&mut self, text: &str) -> Option<String> {
        let primitive: Primitive = serde_json::from_str(text).ok()?;
        let source = DracoSource::of(&primitive, String::new).ok()??;
        let slot_of = |part: DracoPart| self.model.data.slot_of_draco_part.get(&part).copied();
        let attributes: Vec<(&str, Slot)> = (source.attributes.iter())
            .map(|attribute| {
                Some((
                    &*primitive.attributes.0[attribute.position].0,
                    slot_of(source.attribute(attribute))?,
                ))
            })
            .collect::<Option<_>>()?;
        let faces = slot_of(source.faces());
        let mut slots = attributes.iter().map(|&(_, slot)| slot).chain(faces);
        if self.edit.codec != Codec::Meshopt && !slots.any(|slot| self.replaced.contains(&slot)) {
            return None;
        }

        let mut object = Object::parse(text);
        object.edit(&["attributes"], |object| {
            for &(name, slot) in &attributes {
                object.set(name, self.accessor(slot, Some(name)));
            }
        });
        match faces {
            Some(slot) => object.set("indices", self.accessor(slot, None)),
            None => object.remove("indices"),
        }
        if faces.is_some() && matches!(primitive.mode, Mode::TriangleStrip | Mode::TriangleFan) {
            object.remove("mode");
        }
        object.edit(&["extensions"], |extensions| extensions.remove(DRACO));
        object.remove_if_empty("extensions");
        Some(object.to_string())
    }

    /// The accessor for the attribute of this name, or for the faces.
    fn accessor(&mut self, slot: Slot, name: Option<&str>) -> usize {
        if let Some(&index) = self.accessors.get(&slot) {
            return index;
        }
        let described_by = self.model.data.draco_slot(slot).and_then(|decoded| decoded.accessor);
        let mut accessor = self.edit.replaced_slots.remove(&slot).unwrap_or_else(|| match name {
            Some(name) => self.attribute(slot, name, described_by),
            None => self.faces(slot),
        });
        accessor.successor_of = described_by;
        let index = self.edit.add_accessor(accessor);
        self.accessors.insert(slot, index);
        index
    }

    /// Stores a decoded attribute in the format that its accessor declares, as a viewer would.
    fn attribute(&self, slot: Slot, name: &str, described_by: Option<usize>) -> NewAccessor {
        let data = &self.model.data;
        let format = described_by.map_or(data.format(slot), |index| data.accessors[index].format());
        let usage = match name {
            "POSITION" => Usage::Positions,
            _ => Usage::Vertices(format.component as u8),
        };
        NewAccessor::new(usage, format, data.floats(slot).iter().flatten().copied().collect())
    }

    fn faces(&self, slot: Slot) -> NewAccessor {
        let usage = if self.ordered.contains(&slot) { Usage::Indices } else { Usage::Triangles };
        NewAccessor::indices(usage, self.model.data.indices(slot).to_vec())
    }
}
