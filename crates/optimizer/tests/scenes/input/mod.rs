//! Inputs with extensions, codecs and tables of their own, and the names that they keep.

mod compressed;
mod embedding;
mod extensions;
mod formats;
mod identity;
mod one_table;
