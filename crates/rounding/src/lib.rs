//! Rounds and orders geometry and keyframes so that they compress well, and measures what that did. It
//! knows nothing of nodes or materials.
//!
//! Positions always go the same way: a [`Geometry`] and a budget in, [`Rounded`] points with their
//! measured error out. The budget says how the points will be drawn, and so which grids are open:
//!
//! | Budget | The points are | They go on |
//! |---|---|---|
//! | [`SharedBudget`] | One shape that is drawn under many transforms | One grid, which the transforms undo |
//! | [`MergedBudget`] | A copy that is baked into a larger mesh | A [`Lattice`] of nested grids, on which seams can agree |
//! | [`InPlaceBudget`] | A mesh that must keep its frame | Nested grids in that frame |
//!
//! A [`Surface`] holds the faces and the other attributes. It is welded, [ordered](order_faces) and
//! [`Encoded`] as accessors. An [`InstanceRounder`] does the same for the transforms of a batch,
//! [`round_morphs`] for morph targets, and a [`CurveBudget`] for the keys of an animation.
//!
//! ```
//! use glam::DVec3;
//! use meshtwin_rounding::{Geometry, SharedBudget};
//!
//! let points = vec![DVec3::ZERO, DVec3::new(1.03, 0.0, 0.0), DVec3::new(0.0, 0.98, 0.01)];
//! let geometry = Geometry::new(points, &[[0, 1, 2]], &[], 0.0);
//! let budget = SharedBudget { steps: DVec3::splat(0.1), reach: DVec3::splat(2.0), may_scale: true, sizes: Vec::new() };
//! let rounded = budget.round(&geometry);
//! assert!(rounded.moved.max_element() <= 0.05 && rounded.points[1].x == 10.0);
//! ```

mod accessors;
mod attributes;
mod curves;
mod instances;
mod morphs;
mod points;
mod surface;

pub use accessors::{Encoded, Positions, short_vectors};
pub use attributes::{AttributeBudget, RoundedColumn, SRGB_SLOPE, srgb};
pub use curves::{Curve, CurveBudget, FittedCurve, Interpolation, Quantity};
pub use instances::{Instance, InstanceRounder};
pub use morphs::{MorphOffsets, RoundedMorphs, round_morphs};
pub use points::*;
pub use surface::face_order::order_faces;
pub use surface::{Column, Surface, flat_faces};
