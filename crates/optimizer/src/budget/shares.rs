//! The share of an error budget that each step may spend, in the order in which they are spent.
//!
//! Most steps measure what they have used, and the next may use only what remains. Their shares decide
//! only how small the output is. The shares for thin parts, seams, layers, deformed meshes and motion are
//! different: nothing measures their sum, so each group must add up to no more than its rule allows.

/// Matching leaves the distance divided by this for rounding the new vertices and transforms.
pub(super) const RESERVE_DIVISOR: f64 = 10.0;
/// Matching leaves at least this many f32 roundings at the part's own radius.
pub(super) const RESERVE_ROUNDINGS: f64 = 6.0;
/// The share of the angle that matching may use.
pub(super) const MATCHED_ANGLE: f32 = 0.98;
/// The share of the colour that matching may use. The rest is for storing a base colour in 16 bits.
pub(super) const MATCHED_COLOUR: f32 = 0.9;
/// The share of matching's distance that its first round may use.
pub(super) const FIRST_ROUND: f64 = 0.5;
/// The share of what a seam or a layer allows that matching may use.
pub const MATCHED_CAP: f64 = 0.5;
/// The share of a thickness by which each of two rounds of matching may move its two sides. That uses
/// 4% of the 10% by which it may change, and leaves the rest for rounding.
pub(super) const MATCHED_THICKNESS: f64 = 0.01;
/// The share of the noise by which each side of a seam may move.
pub(super) const SEAM: f64 = 0.9;
/// The share of the gap between two layers by which each may move. Together they leave half of it.
pub const OF_LAYER_GAP: f64 = 0.25;
/// The share of its distance that simplifying may use. The rest is for the f32 in which it is held.
pub(super) const SIMPLIFYING: f64 = 0.9999;
/// The share of a thickness by which matching and simplifying may change it together.
pub const SIMPLIFIED_THICKNESS: f64 = 4.0 * MATCHED_THICKNESS;
/// The share of the remaining angle within which directions that nearly agree are welded.
pub const WELDING: f32 = 1.0 / 16.0;
/// The share of the remaining angle by which a normal may differ from its face's, if that is to count
/// as flat.
pub const FLATNESS: f32 = 0.3;
/// The share of the noise that f32 numbers may take for an instance's translation, and again for its
/// rotation and scale, where little more than the noise remains.
pub(super) const F32_TRANSFORM: f64 = 0.35;
/// The least share of the remaining distance that quantizing a shape's vertices gets.
pub const LEAST_FOR_VERTICES: f64 = 0.3;
/// The largest share of the remaining distance that quantizing a shape's vertices gets. The rest is
/// for the transforms of the shape's copies.
pub const MOST_FOR_VERTICES: f64 = 0.8;
/// The share of the remaining angle that quantizing normals and tangents may use.
pub const DIRECTIONS: f32 = 0.75;
/// The share of what remains that writing a node's transform in fewer digits may use.
pub const DIGITS: f64 = 1.0 / 16.0;
/// The share of the noise that storing merged vertices as floats may add once they are on their lattice.
pub const STORED_POINTS: f64 = 0.45;
/// The share of the budget that the positions of a skinned or morphed mesh get. The rest is for its
/// morph targets and its weights.
pub const DEFORMED_VERTICES: f64 = 0.5;
/// What all morph targets together get, as a share of what the positions get.
pub const MORPH_TARGETS: f64 = 0.5;
/// The share of the bound on motion that the moments which are measured may use. The rest is for the
/// moments between them.
pub const MOTION: f64 = 0.95;
/// The share of the bound on motion that morph weights take from that, in a file that animates any.
pub const MORPH_WEIGHTS: f64 = 0.25;
