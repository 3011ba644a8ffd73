//! Decides whether two shapes whose points are paired also show the same surface.
//!
//! Faces that both shapes have cancel ([`faces`]). The rest are grouped into patches by their
//! [`outlines`], and compared as surfaces ([`patches`]).

mod attributes;
mod face_list;
mod faces;
mod outlines;
mod patches;

pub(crate) use attributes::AttributeTransform;
pub(crate) use faces::{FaceAgreement, FaceIndex, PairedCopy};
