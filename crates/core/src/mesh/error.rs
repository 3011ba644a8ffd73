//! Input that cannot be welded.

/// Why primitives do not make a shape. `primitive` is an index into the list given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ShapeError {
    #[error("a shape needs a primitive")]
    NoPrimitives,
    #[error("primitive {primitive} has no whole face")]
    NoFaces { primitive: usize },
    #[error("primitive {primitive} needs positions of three floats and attributes of one to four")]
    WrongWidth { primitive: usize },
    #[error("primitive {primitive} uses vertex {vertex}, which its data does not hold")]
    IndexOutOfRange { primitive: usize, vertex: u32 },
    #[error("vertex {vertex} of primitive {primitive} has a position that is not finite")]
    NotFinite { primitive: usize, vertex: u32 },
}
