//! What a model that is one tile of a site must know of the rest.

use meshtwin_rounding::PrecisePoints;

use super::materials::Tints;

/// The default is for a model that stands alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surroundings {
    /// The size of the whole site, which takes the place of the scene's.
    pub size: Option<f64>,
    /// The corners of layers and the ends of seams whose other side is outside the model.
    pub points: PrecisePoints,
    /// The blended colours of the whole site.
    pub tints: Tints,
}
