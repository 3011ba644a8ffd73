//! What is laid out into tiles.

use std::sync::Arc;

use meshtwin_core::geometry::Bounds;

use crate::needs::Needs;

/// Sizes within one step of so many to a doubling count as equal, so that the rounding of a moved
/// part does not change the order.
const RANKS_PER_DOUBLING: f64 = 32.0;

/// Something that goes into one tile.
pub struct TileItem<P> {
    /// What the caller needs to put it there.
    pub payload: P,
    /// Where in the tree it may go.
    pub role: Role,
    /// Its box in the world, in every pose.
    pub bounds: Bounds,
    /// The triangles, lines and points that it draws.
    pub faces: u64,
    /// Whether it consists of components that are all much smaller than itself.
    pub is_scattered: bool,
    /// The shapes and materials that it may share with other items.
    pub needs: Arc<Needs>,
    /// About what its names, extras and own instances take.
    pub label_bytes: f64,
    /// Its share of the images that it uses.
    pub texture_bytes: f64,
}

/// Where in the tree an item may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Coarse tiles may stand for it.
    Ordinary,
    /// It is drawn in full at any distance.
    Exact,
    /// It carries something that matters to the whole site, such as a light. So it is the top tile, which
    /// stays in every view.
    Anchor,
}

impl<P> TileItem<P> {
    /// Several items as one, which is exact. There must be at least one.
    pub fn joined(items: &[Self], payload: P) -> Self {
        let bounds = items.iter().map(|item| item.bounds).collect();
        Self {
            payload,
            role: Role::Exact,
            bounds,
            faces: items.iter().map(|item| item.faces).sum(),
            is_scattered: false,
            needs: Arc::new(Needs::of_all(items.iter().map(|item| &*item.needs))),
            label_bytes: items.iter().map(|item| item.label_bytes).sum(),
            texture_bytes: items.iter().map(|item| item.texture_bytes).sum(),
        }
    }
}

/// A number that grows with a size, in small steps.
pub fn rank_of(size: f64) -> i32 {
    // The offset keeps round sizes, which are common, from lying between two ranks.
    (libm::log2(size) * RANKS_PER_DOUBLING + std::f64::consts::FRAC_1_PI).floor() as i32
}
