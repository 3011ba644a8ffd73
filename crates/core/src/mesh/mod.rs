//! Turns borrowed vertex data into a [`Shape`]: distinct points, and what can be measured of them.

mod axes;
mod components;
mod error;
mod primitive;
mod shape;
mod weld;

pub use error::ShapeError;
pub use primitive::{Attribute, AttributeKind, Indices, Primitive, Topology, Values};
pub use shape::Shape;
pub(crate) use weld::{PointId, VertexMap};
