//! What the bytes of an output are for.

/// What bytes are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Category {
    /// Vertices, indices and morph targets.
    Geometry,
    /// The attributes of instances.
    Instances,
    /// Property tables, such as the one that holds the names of parts.
    Tables,
    /// Images, embedded or in files of their own.
    Images,
    /// Keys, and the matrices of skins.
    Animation,
    /// The JSON, less the buffers and images that data URIs embed in it.
    Json,
    /// Headers, and data that other extensions hold.
    Other,
}

impl Category {
    /// Every category.
    pub const ALL: &[Self] = &[
        Self::Geometry,
        Self::Instances,
        Self::Tables,
        Self::Images,
        Self::Animation,
        Self::Json,
        Self::Other,
    ];
}
