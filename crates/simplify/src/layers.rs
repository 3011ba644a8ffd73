//! Faces that lie just over or under another surface. Their outline may move as far as any other, but
//! they may hardly move along their normal.

use glam::DVec3;

/// Layers whose normals have this cosine are one.
const SAME_DIRECTION: f64 = 0.999;
/// A face belongs to a layer from this cosine on.
const PARALLEL: f64 = 0.99;

/// A layer that has a corner at some point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// Of unit length, to either side.
    pub normal: DVec3,
    /// How far its faces may move along the normal. A negative value says that a later step has to
    /// hold the point too, and the lower it is the more tightly. Such a face stays in its plane, and is
    /// replaced only by faces whose corners are held as tightly.
    pub room: f64,
}

/// The layers that have a corner at one point.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layers(Vec<Layer>);

impl Layers {
    /// Adds a layer, or tightens the one that is parallel to it.
    pub fn add(&mut self, layer: Layer) {
        match self.0.iter_mut().find(|known| known.normal.dot(layer.normal).abs() >= SAME_DIRECTION)
        {
            Some(known) => known.room = known.room.min(layer.room),
            None => self.0.push(layer),
        }
    }

    /// Each of the layers.
    pub fn iter(&self) -> impl Iterator<Item = Layer> {
        self.0.iter().copied()
    }

    /// The room of a face with this normal.
    pub(crate) fn room_along(&self, normal: DVec3) -> f64 {
        let parallel = self.iter().filter(|layer| layer.normal.dot(normal).abs() >= PARALLEL);
        parallel.map(|layer| layer.room).fold(f64::INFINITY, f64::min)
    }
}
