//! Decides whether two shapes whose points are paired also show the same surface.
//!
//! Faces that both shapes have cancel ([`faces`]). The rest are grouped into patches by their
//! [`outlines`], and compared as surfaces ([`patches`]). Triangles that welding has collapsed
//! are compared apart, as [`needles`]. Where the [`order`] of faces shows, that is tested first.

mod attributes;
mod face_list;
mod faces;
mod needles;
mod order;
mod outlines;
mod paired_copy;
mod patches;

pub(crate) use attributes::AttributeTransform;
pub(crate) use faces::{FaceAgreement, FaceIndex};
pub(crate) use order::{SortingCentres, orders_could_agree};
pub(crate) use paired_copy::PairedCopy;
