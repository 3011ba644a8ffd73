//! Finds the transform that lays a prototype over a candidate.
//!
//! Both are brought into a [`unit_cloud`], where only a rotation is left to find. Two [`anchors`]
//! propose rotations, each rotation gives a [`pairing`] of the points, and the pairing gives the
//! exact transform. [`prototype`] runs these steps, and has the faces compared. A prototype's
//! [`symmetries`] end the search early for a near miss.

mod aim;
mod anchors;
mod pairing;
mod partners;
mod prototype;
mod symmetries;
mod unit_cloud;

pub(crate) use prototype::{Match, Prototype, Verdict, proportions_agree};
pub(crate) use unit_cloud::UnitCloud;
