//! What a search is asked: the shapes, and what a match may do to each.

use crate::deviation::Deviation;
use crate::mesh::Shape;

/// The transforms to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// Translation, rotation, mirroring and one scale.
    Rigid,
    /// Those, or a scale along each of three perpendicular axes that the whole class shares.
    Stretch,
}

/// What a match may do to a shape, beyond moving and turning it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Freedom {
    /// Reflect it. A rotation is preferred where both fit.
    pub mirror: bool,
    /// Scale or stretch it.
    pub scale: bool,
    /// Cut it into other triangles even where its shading varies. That is safe only if the copy
    /// is not stretched afterwards, since normals are blended at unit length.
    pub recut: bool,
    /// The primitives whose faces must stay in their order, and so are not recut either. Blended
    /// faces are drawn in their order, so it shows.
    pub ordered: PrimitiveSet,
    /// The primitives that viewers sort by the centre of their box. A turn must not move that centre.
    pub sorted: PrimitiveSet,
}

/// Some of a shape's primitives, by index. All from the 32nd on are in it or out of it together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrimitiveSet(u32);

impl PrimitiveSet {
    /// No primitive.
    pub const EMPTY: Self = Self(0);

    /// Whether a primitive is in it.
    pub fn contains(self, primitive: usize) -> bool {
        self.0 & Self::bit(primitive) != 0
    }

    fn bit(primitive: usize) -> u32 {
        1 << primitive.min(u32::BITS as usize - 1)
    }
}

impl FromIterator<usize> for PrimitiveSet {
    fn from_iter<I: IntoIterator<Item = usize>>(primitives: I) -> Self {
        Self(primitives.into_iter().fold(0, |bits, primitive| bits | Self::bit(primitive)))
    }
}

impl Freedom {
    /// Everything is allowed.
    pub const FULL: Self = Self {
        mirror: true,
        scale: true,
        recut: true,
        ordered: PrimitiveSet::EMPTY,
        sorted: PrimitiveSet::EMPTY,
    };

    /// What both allow.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            mirror: self.mirror && other.mirror,
            scale: self.scale && other.scale,
            recut: self.recut && other.recut,
            ordered: PrimitiveSet(self.ordered.0 | other.ordered.0),
            sorted: PrimitiveSet(self.sorted.0 | other.sorted.0),
        }
    }
}

/// A shape, and the limits within which a prototype may replace it.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// The shape.
    pub shape: &'a Shape<'a>,
    /// How far its prototype may differ from it.
    pub tolerance: Deviation,
    /// What a transform to or from it may do.
    pub freedom: Freedom,
    /// Higher priorities become prototypes first. Among equals, the most precise shape does.
    pub priority: u32,
}

impl<'a> Subject<'a> {
    /// A subject with full freedom and priority zero.
    pub fn new(shape: &'a Shape<'a>, tolerance: Deviation) -> Self {
        Self { shape, tolerance, freedom: Freedom::FULL, priority: 0 }
    }
}
