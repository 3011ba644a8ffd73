//! Thin typed views of the objects that geometry needs. They are only ever read: writing starts
//! from the text.

#![allow(missing_docs, reason = "the fields are glTF's own")]

use std::borrow::Cow;

use gltf_json::accessor::{ComponentType, GenericComponentType, Type};
use gltf_json::mesh::Mode;
use gltf_json::validation::Checked;
use serde::de::{Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use super::extensions::names;
use super::format::Format;
use crate::json::{Key, Members, Object, Raw, Whole, minified};

/// Where an object's data comes from: an accessor, or what a Draco stream decoded for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub(crate) u32);

impl Slot {
    /// A number below [`Document::slot_count`](crate::Document::slot_count) that is unique to this data.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'de> Deserialize<'de> for Slot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        whole(deserializer).map(Self)
    }
}

#[derive(Deserialize)]
pub struct Scene {
    #[serde(default, deserialize_with = "indices")]
    pub nodes: Box<[u32]>,
}

#[derive(Deserialize)]
pub struct Node<'a> {
    #[serde(borrow, default, deserialize_with = "name")]
    pub name: Cow<'a, str>,
    #[serde(default, deserialize_with = "indices")]
    pub children: Box<[u32]>,
    #[serde(default, deserialize_with = "index")]
    pub mesh: Option<u32>,
    #[serde(default, deserialize_with = "index")]
    pub skin: Option<u32>,
    #[serde(default, deserialize_with = "index")]
    pub camera: Option<u32>,
    pub matrix: Option<Box<[f64; 16]>>,
    pub translation: Option<Box<[f64; 3]>>,
    pub rotation: Option<Box<[f64; 4]>>,
    pub scale: Option<Box<[f64; 3]>>,
    pub weights: Option<Box<[f64]>>,
    #[serde(borrow)]
    pub extras: Option<Raw<'a>>,
    #[serde(borrow)]
    pub extensions: Option<Raw<'a>>,
}

impl Node<'_> {
    /// The attributes of the node's instances, if it is a batch.
    pub fn instances(&self) -> Option<Attributes<'static>> {
        let extensions = Object::of(self.extensions);
        let batch = extensions.object(names::INSTANCING);
        let attributes =
            batch.get::<Attributes>("attributes").filter(|attributes| !attributes.0.is_empty())?;
        Some(Attributes(
            attributes.iter().map(|(name, slot)| (name.to_owned().into(), slot)).collect(),
        ))
    }
}

#[derive(Deserialize)]
pub struct Mesh<'a> {
    #[serde(borrow, default, deserialize_with = "name")]
    pub name: Cow<'a, str>,
    #[serde(borrow, default)]
    pub primitives: Box<[Primitive<'a>]>,
    pub weights: Option<Box<[f64]>>,
    #[serde(borrow)]
    pub extras: Option<Raw<'a>>,
    #[serde(borrow)]
    pub extensions: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub struct Primitive<'a> {
    #[serde(borrow)]
    pub attributes: Attributes<'a>,
    pub indices: Option<Slot>,
    #[serde(default, deserialize_with = "index")]
    pub material: Option<u32>,
    #[serde(default, deserialize_with = "mode")]
    pub mode: Mode,
    #[serde(borrow, default)]
    pub targets: Box<[Attributes<'a>]>,
    #[serde(borrow)]
    pub extras: Option<Raw<'a>>,
    #[serde(borrow)]
    pub extensions: Option<Raw<'a>>,
}

/// Named data of vertices or instances, sorted by name.
pub struct Attributes<'a>(pub(crate) Box<[(Cow<'a, str>, Slot)]>);

impl Attributes<'_> {
    pub fn get(&self, name: &str) -> Option<Slot> {
        self.iter().find(|(key, _)| *key == name).map(|(_, slot)| slot)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Slot)> + Clone {
        self.0.iter().map(|(name, slot)| (&**name, *slot))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Attributes<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Members(mut members) = Members::<Slot>::deserialize(deserializer)?;
        // The common names point at constants, so that comparing them later does not make the
        // system load the file's JSON again.
        for (name, _) in &mut members {
            if let Some(common) =
                ["POSITION", "NORMAL", "TEXCOORD_0"].into_iter().find(|common| common == name)
            {
                *name = common.into();
            }
        }
        members.sort_by(|a, b| a.0.cmp(&b.0));
        if members.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(D::Error::custom("an attribute is named twice"));
        }
        Ok(Self(members.drain(..).collect()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    #[serde(default, deserialize_with = "indices")]
    pub joints: Box<[u32]>,
    pub inverse_bind_matrices: Option<Slot>,
}

#[derive(Deserialize)]
pub struct Animation {
    #[serde(default)]
    pub channels: Vec<Channel>,
    #[serde(default)]
    pub samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
pub struct Sampler {
    pub input: Slot,
    pub output: Slot,
    pub interpolation: Option<String>,
}

#[derive(Deserialize)]
pub struct Channel {
    #[serde(deserialize_with = "whole")]
    pub sampler: u32,
    /// The node and its property, if that is what the channel animates, directly or by a pointer.
    #[serde(deserialize_with = "node_target")]
    pub target: Option<(u32, String)>,
}

fn node_target<'de, D: Deserializer<'de>>(from: D) -> Result<Option<(u32, String)>, D::Error> {
    let target = Object::of(Some(Raw::deserialize(from)?));
    let by_pointer = || {
        let extensions = target.object("extensions");
        let pointer: String = extensions.object(names::ANIMATION_POINTER).get("pointer")?;
        let (node, property) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
        Some((node.parse().ok()?, property.to_owned()))
    };
    Ok(target.get("node").map(|Whole(node)| node).zip(target.get("path")).or_else(by_pointer))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Accessor {
    #[serde(default, deserialize_with = "index")]
    pub buffer_view: Option<u32>,
    #[serde(default, deserialize_with = "whole")]
    pub byte_offset: usize,
    #[serde(deserialize_with = "whole")]
    pub count: u32,
    #[serde(deserialize_with = "component_type")]
    pub component_type: ComponentType,
    #[serde(rename = "type", deserialize_with = "checked")]
    pub shape: Type,
    #[serde(default)]
    pub normalized: bool,
    #[serde(rename = "extensions", default, deserialize_with = "has_members")]
    pub is_extended: bool,
    #[serde(rename = "extras", default, deserialize_with = "says_something")]
    pub has_extras: bool,
    pub sparse: Option<Box<Sparse>>,
}

impl Accessor {
    pub fn format(&self) -> Format {
        Format::new(self.component_type, self.shape, self.normalized)
    }
}

#[derive(Deserialize)]
pub(crate) struct Sparse {
    #[serde(deserialize_with = "whole")]
    pub count: u32,
    pub indices: SparseIndices,
    pub values: SparseValues,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SparseIndices {
    #[serde(deserialize_with = "whole")]
    pub buffer_view: u32,
    #[serde(default, deserialize_with = "whole")]
    pub byte_offset: usize,
    #[serde(deserialize_with = "component_type")]
    pub component_type: ComponentType,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SparseValues {
    #[serde(deserialize_with = "whole")]
    pub buffer_view: u32,
    #[serde(default, deserialize_with = "whole")]
    pub byte_offset: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct View {
    #[serde(deserialize_with = "whole")]
    pub buffer: u32,
    #[serde(default, deserialize_with = "whole")]
    pub byte_offset: usize,
    #[serde(deserialize_with = "whole")]
    pub byte_length: usize,
    /// Zero when the elements are tightly packed.
    #[serde(default, deserialize_with = "whole")]
    pub byte_stride: u16,
    #[serde(rename = "extensions", default, deserialize_with = "has_members")]
    pub is_extended: bool,
    #[serde(rename = "extras", default, deserialize_with = "says_something")]
    pub has_extras: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BufferOrImage<'a> {
    #[serde(borrow)]
    pub uri: Option<Key<'a>>,
    #[serde(default, deserialize_with = "whole")]
    pub byte_length: usize,
    #[serde(default, deserialize_with = "index")]
    pub buffer_view: Option<u32>,
    #[serde(borrow)]
    pub extensions: Option<Raw<'a>>,
}

pub(crate) fn whole<'de, D: Deserializer<'de>, T: TryFrom<u64>>(from: D) -> Result<T, D::Error> {
    Whole::deserialize(from).map(|whole| whole.0)
}

fn index<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u32>, D::Error> {
    Option::<Whole<u32>>::deserialize(from).map(|index| index.map(|whole| whole.0))
}

fn indices<'de, D: Deserializer<'de>>(from: D) -> Result<Box<[u32]>, D::Error> {
    let list = Option::<Vec<Whole<u32>>>::deserialize(from)?;
    Ok(list.unwrap_or_default().iter().map(|whole| whole.0).collect())
}

fn name<'de: 'a, 'a, D: Deserializer<'de>>(from: D) -> Result<Cow<'a, str>, D::Error> {
    Option::<Key>::deserialize(from).map(|name| name.map_or("".into(), |name| name.0))
}

fn has_members<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    Raw::deserialize(from).map(|raw| !Object::of(Some(raw)).is_empty())
}

fn says_something<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    Raw::deserialize(from).map(|raw| !["null", "{}"].contains(&&*minified(raw.get())))
}

fn checked<'de, D: Deserializer<'de>, T>(from: D) -> Result<T, D::Error>
where
    Checked<T>: Deserialize<'de>,
{
    match Checked::deserialize(from)? {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(D::Error::custom("not one of the values that glTF allows")),
    }
}

fn mode<'de, D: Deserializer<'de>>(from: D) -> Result<Mode, D::Error> {
    checked(u64::from(whole::<_, u32>(from)?).into_deserializer())
}

fn component_type<'de, D: Deserializer<'de>>(from: D) -> Result<ComponentType, D::Error> {
    let code = u64::from(whole::<_, u32>(from)?);
    checked(code.into_deserializer()).map(|GenericComponentType(component)| component)
}
