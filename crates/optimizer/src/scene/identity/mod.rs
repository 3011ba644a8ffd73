//! What names and describes a part, and what the input already has of a table of names.

mod input_table;
pub(crate) mod labels;
pub(crate) mod schema;

pub(crate) use input_table::InputTable;
