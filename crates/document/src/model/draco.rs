//! `KHR_draco_mesh_compression` as a primitive declares it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::extensions::names::DRACO;
use super::schema::{Primitive, Slot, whole};
use crate::error::Error;
use crate::json::{self, Object, Whole};

/// A stream, and what a primitive reads from it. Primitives that agree on this share the result.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DracoSource {
    pub view: usize,
    /// The accessor that describes the faces.
    pub indices: Option<Slot>,
    pub attributes: Vec<DracoAttribute>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DracoAttribute {
    /// The attribute's place among those of its primitive.
    pub position: usize,
    pub accessor: Slot,
    /// The attribute's ID in the Draco stream.
    pub id: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    #[serde(deserialize_with = "whole")]
    buffer_view: usize,
    attributes: BTreeMap<String, Whole<u32>>,
}

/// What a slot holds of a stream. Equal parts are one slot, whichever primitive asks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DracoPart {
    Attribute { view: usize, id: u32, accessor: Slot },
    Faces { view: usize, accessor: Option<Slot> },
}

impl DracoSource {
    pub fn attribute(&self, attribute: &DracoAttribute) -> DracoPart {
        DracoPart::Attribute { view: self.view, id: attribute.id, accessor: attribute.accessor }
    }

    pub fn faces(&self) -> DracoPart {
        DracoPart::Faces { view: self.view, accessor: self.indices }
    }

    /// The primitive's slots must still be its accessors. `at` gives the path of the extension.
    pub fn of(primitive: &Primitive, at: impl FnOnce() -> String) -> Result<Option<Self>, Error> {
        let extensions = Object::of(primitive.extensions);
        let Some(text) = extensions.text(DRACO) else { return Ok(None) };
        let extension: Extension = json::parse(text, at)?;
        let mut attributes = Vec::new();
        for (position, (name, accessor)) in primitive.attributes.iter().enumerate() {
            if let Some(&Whole(id)) = extension.attributes.get(name) {
                attributes.push(DracoAttribute { position, accessor, id });
            }
        }
        Ok(Some(Self { view: extension.buffer_view, indices: primitive.indices, attributes }))
    }
}
