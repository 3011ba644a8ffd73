//! What rounding keeps: the bound, and the rules on top of it.

mod bound;
mod crowds;
mod in_place;
mod pictures;
mod thin_parts;
