//! Places what a model stores in the world: nodes become parts, and parts become faces.

mod drawing;
mod face;
mod moving_nodes;
mod part;
mod pose;

pub(super) use self::drawing::{DrawnScene, NearbyFaces};
pub(super) use self::face::Face;
pub(super) use self::moving_nodes::{AnimationPair, ModelNode, MovingNodes};
pub(super) use self::part::DrawnPart;
pub(super) use self::pose::{PlacedNode, Pose};
