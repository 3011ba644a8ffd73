//! What is laid out into tiles.

use std::sync::Arc;

use meshtwin_document::FaceRun;

use super::estimate::Needs;
use crate::index::{NodeId, PartId};
use crate::transform::Bounds;

/// Sizes within one step of so many to a doubling count as equal, so that the rounding of a moved
/// part does not change the order.
const RANKS_PER_DOUBLING: f64 = 32.0;

/// Something that goes into one tile: a part, one component of a part, or parts that are tied.
pub(super) struct TileItem {
    /// The first of its parts.
    pub part: PartId,
    pub portion: Portion,
    /// Cameras, lights, joints and nodes that draw nothing.
    pub other_nodes: Vec<NodeId>,
    /// In the world, in every pose.
    pub bounds: Bounds,
    /// The diagonal of that box.
    pub size: f64,
    /// Whether it consists of components that are all much smaller than itself.
    pub is_scattered: bool,
    pub needs: Arc<Needs>,
    /// About what its names, extras and own instances take.
    pub label_bytes: f64,
    /// Its share of the images that it uses.
    pub texture_bytes: f64,
}

pub(super) enum Portion {
    Whole,
    Faces(Vec<FaceRun>),
    /// All of these parts.
    Tied(Vec<PartId>),
}

impl TileItem {
    /// The share of a part's size that no component of a scattered part reaches.
    pub const SCATTERED: f64 = 1.0 / 8.0;

    /// Some items that are not divided, as one.
    pub fn joined(items: Vec<Self>) -> Self {
        let bounds = items.iter().fold(Bounds::EMPTY, |all, it| all.union(it.bounds));
        Self {
            part: items[0].part,
            portion: Portion::Tied(items.iter().flat_map(Self::whole_parts).copied().collect()),
            other_nodes: items.iter().flat_map(|it| &it.other_nodes).copied().collect(),
            bounds,
            size: 2.0 * bounds.half().length(),
            is_scattered: false,
            needs: Arc::new(Needs::of_all(items.iter().map(|it| &*it.needs))),
            label_bytes: items.iter().map(|it| it.label_bytes).sum(),
            texture_bytes: items.iter().map(|it| it.texture_bytes).sum(),
        }
    }

    pub fn whole_parts(&self) -> &[PartId] {
        match &self.portion {
            Portion::Whole => std::slice::from_ref(&self.part),
            Portion::Faces(_) => &[],
            Portion::Tied(parts) => parts,
        }
    }

    /// A number that grows with a size, in small steps.
    pub fn rank_of(size: f64) -> i32 {
        // The offset keeps round sizes, which are common, from lying between two ranks.
        (libm::log2(size) * RANKS_PER_DOUBLING + std::f64::consts::FRAC_1_PI).floor() as i32
    }
}
