//! The top-level arrays of a glTF file.

use std::ops::{Index, IndexMut};

/// A kind of object that others refer to by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names are glTF's own")]
pub enum Kind {
    Scene,
    Node,
    Camera,
    Skin,
    Animation,
    Mesh,
    Material,
    Texture,
    Sampler,
    Image,
    Accessor,
    BufferView,
    Buffer,
}

impl Kind {
    /// A kind that is dropped when unused comes after every kind that refers to it, so one pass
    /// in this order finds what is still in use.
    pub(crate) const ALL: [(Self, &str); 13] = [
        (Self::Scene, "scenes"),
        (Self::Node, "nodes"),
        (Self::Camera, "cameras"),
        (Self::Skin, "skins"),
        (Self::Animation, "animations"),
        (Self::Mesh, "meshes"),
        (Self::Material, "materials"),
        (Self::Texture, "textures"),
        (Self::Sampler, "samplers"),
        (Self::Image, "images"),
        (Self::Accessor, "accessors"),
        (Self::BufferView, "bufferViews"),
        (Self::Buffer, "buffers"),
    ];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().map(|(kind, _)| kind)
    }

    pub(crate) fn key(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn from_key(key: &str) -> Option<Self> {
        Self::all().find(|kind| kind.key() == key)
    }

    /// The JSON path of one object, such as `nodes[3]`.
    pub fn at(self, index: usize) -> String {
        format!("{}[{index}]", self.key())
    }
}

/// One value for each kind.
#[derive(Default)]
pub(crate) struct PerKind<T>([T; Kind::ALL.len()]);

impl<T> PerKind<T> {
    pub fn from_fn(mut value: impl FnMut(Kind) -> T) -> Self {
        Self(Kind::ALL.map(|(kind, _)| value(kind)))
    }
}

impl<T> Index<Kind> for PerKind<T> {
    type Output = T;

    fn index(&self, kind: Kind) -> &T {
        &self.0[kind as usize]
    }
}

impl<T> IndexMut<Kind> for PerKind<T> {
    fn index_mut(&mut self, kind: Kind) -> &mut T {
        &mut self.0[kind as usize]
    }
}
