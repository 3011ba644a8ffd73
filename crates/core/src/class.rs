//! What a search finds: prototypes and their copies.

use glam::{DAffine3, DQuat};

use crate::deviation::Deviation;

/// A prototype and the shapes that it can replace.
#[derive(Clone, Debug)]
pub struct Class {
    /// The prototype's index among the subjects.
    pub prototype: usize,
    /// The prototype's twins in the order of the subjects; none if it is unique.
    pub twins: Vec<Twin>,
    /// The prototype's axes along which twins are stretched, if any is. With the prototype stored
    /// in these axes, no twin's transform has shear.
    pub axes: Option<DQuat>,
    /// Whether a search limit was hit, so that a twin may have been missed.
    pub cut_short: bool,
}

impl Class {
    pub(crate) fn unique(prototype: usize) -> Self {
        Self { prototype, twins: Vec::new(), axes: None, cut_short: false }
    }
}

/// A shape that a prototype can replace.
#[derive(Clone, Copy, Debug)]
pub struct Twin {
    /// The twin's index among the subjects.
    pub subject: usize,
    /// Lays the prototype over it. A negative determinant mirrors, and reverses the winding.
    pub transform: DAffine3,
    /// Whether the transform scales by different amounts along the class's axes.
    pub stretched: bool,
    /// How far the transformed prototype differs from it.
    pub deviation: Deviation,
    /// Where its triangles differ from the prototype's, no corner has a partner, and shading can
    /// only be compared at fixed points in space. This is how far the surface may slide before the
    /// shading there changes by 1°, 5e-4 in UVs or 1/1000 in colours. Elsewhere it is infinite.
    pub leeway: f64,
}
