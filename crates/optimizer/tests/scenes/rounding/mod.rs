//! What rounding keeps: the bound, and the rules on top of it.

mod bound;
mod crowds;
mod draco;
mod in_place;
mod motion;
mod own_axes;
mod pictures;
mod thin_parts;
