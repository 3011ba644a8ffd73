//! Recognises the same 3D shape wherever it stands. Slices go in and transforms come out; the
//! crate knows no file format.
//!
//! 1. Describe each mesh as one or more [`Primitive`]s, which borrow your slices.
//! 2. Weld them into a [`Shape`].
//! 3. Give each shape the [`Deviation`] it can bear, as a [`Subject`].
//! 4. Call [`find_twins`]. Each [`Class`] names a prototype, and for each of its [`Twin`]s the
//!    transform that lays the prototype over it.
//!
//! Hashes only find candidates. A twin is reported after every vertex, face and attribute has been
//! compared, and the result is the same at any thread count.
//!
//! ```
//! use meshtwin_core::glam::DVec3;
//! use meshtwin_core::{Deviation, Indices, Primitive, Search, Shape, Subject, Topology, Values};
//!
//! let triangle = |positions: &'static [f32]| {
//!     let positions = Values::new(positions, 3);
//!     Shape::new(vec![Primitive::new(Topology::Triangles, positions, Indices::Sequential)], 1e-6)
//! };
//! let here = triangle(&[0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0])?;
//! let there = triangle(&[9.0, 0.0, 0.0, 9.0, 2.0, 0.0, 9.0, 0.0, 1.0])?;
//!
//! let subjects = [&here, &there].map(|shape| Subject::new(shape, Deviation::allowing(1e-4)));
//! let classes = meshtwin_core::find_twins(&subjects, Search::Rigid);
//!
//! let twin = &classes[0].twins[0];
//! let corner = twin.transform.transform_point3(DVec3::new(2.0, 0.0, 0.0));
//! assert!(corner.distance(DVec3::new(9.0, 2.0, 0.0)) < 1e-6);
//! # Ok::<(), meshtwin_core::ShapeError>(())
//! ```
//!
//! # The source
//!
//! Each folder is a step of the method, and uses only those listed below it. Inside them, a twin is
//! called a *copy*, and a shape that may turn out to be one is a *candidate*.
//!
//! | Folder | Answers |
//! |---|---|
//! | `search/` | Which shapes are worth comparing, and which becomes the prototype? |
//! | `align/` | Which point of a candidate is which of the prototype's, and under what transform? |
//! | `compare/` | With the points paired, do the faces and attributes agree? |
//! | `mesh/` | What are a mesh's distinct points, axes and connected components? |
//! | `math/` | Geometry and data structures that know nothing of meshes |
//!
//! The files beside them hold what [`find_twins`] takes and gives. A new kind of transform needs a
//! [`Search`], a unit cloud that it does not change, and a fit in `align/pairing.rs`.

mod align;
mod class;
mod compare;
mod deviation;
pub mod geometry;
pub mod grouping;
mod math;
mod mesh;
mod search;
mod subject;

pub use class::{Class, Twin};
pub use deviation::Deviation;
pub use glam;
pub use mesh::{Attribute, AttributeKind, Indices, Primitive, Shape, ShapeError, Topology, Values};
pub use search::find_twins;
pub use subject::{Freedom, PrimitiveSet, Search, Subject};
