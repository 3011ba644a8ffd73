//! Checks triangles that have no partner, although the other side has one on their very corners.
//!
//! Probes say little of a triangle that is narrow beside its bound, for its neighbours cover it.
//! But such a lookalike is the same triangle, and must be like it.

use super::agreement::{
    CornerOrder, FacePair, SampleAt, check_kind, compare_attributes, corner_distance,
    corner_orders, same_face,
};
use super::probes::{MOST_NEIGHBOURS, PARALLEL, cosine};
use super::region::{Among, Region};
use crate::comparison::Change;
use crate::sides::{Both, Side};
use crate::world::Face;

/// The orders of corners that turn a triangle over.
const FLIPPED_ORDERS: [CornerOrder; 3] = [[0, 2, 1], [2, 1, 0], [1, 0, 2]];

pub(super) fn check_lookalikes(region: &Region, old: &Face) -> Result<(), Change> {
    let width = old.width();
    if width == 0.0 {
        return Ok(());
    }
    // Below this width, the exporter's rounding decided which way it faces, and so its shading.
    let has_a_facing = width > old.part.limits.own_noise;
    let reach = old.bound().min(width / 2.0);
    for new in region.near(Side::New, Among::Unpaired, old.centroid(), reach).take(MOST_NEIGHBOURS)
    {
        let faces = Both { old, new };
        let fits = |order: &&CornerOrder| corner_distance(faces, **order, reach).is_some();
        let is_shaded = || has_a_facing && check_kind(faces, region.limits).is_ok();
        if let Some(&order) = corner_orders(old).iter().find(fits) {
            CornerCheck { region, is_shaded: is_shaded() }.check(faces, order)?;
        } else if FLIPPED_ORDERS.iter().any(|order| fits(&order))
            && is_shaded()
            && region.bounds.holds(old.centroid())
            && !has_a_free_front(region, old)
            && !is_still_there(region, old, reach)
        {
            return Err(Change::Facing);
        }
    }
    Ok(())
}

/// Whether any new face has its corners the right way round, as in a sheet with two sides.
fn is_still_there(region: &Region, old: &Face, reach: f64) -> bool {
    let mut near = region.near(Side::New, Among::All, old.corners[0], reach);
    near.any(|new| same_face(Both { old, new }, reach, region.limits).is_some())
}

/// The back of a thin plate has the corners of its front too, if the two were cut anew or have
/// shifted. In a part that is thinner than its bound, the new front may have been paired by chance
/// with a face that it crosses.
fn has_a_free_front(region: &Region, old: &Face) -> bool {
    let (point, bound) = (old.centroid(), old.bound());
    let is_free_front = |index: usize| {
        let new = &region.faces.new[index];
        let is_taken = |pair: Both<usize>| cosine(&region.faces.old[pair.old], new) > PARALLEL;
        old.area_vector().dot(new.area_vector()) > 0.0
            && new.nearest(point).distance <= bound
            && !region.pair_of(Side::New, index).is_some_and(is_taken)
    };
    [Among::Unpaired, Among::All].into_iter().any(|among| {
        region
            .tree(Side::New, among)
            .reaching(point, bound)
            .take(MOST_NEIGHBOURS)
            .any(is_free_front)
    })
}

/// However a surface is cut, each of its corners keeps its material and its attributes on some face.
struct CornerCheck<'r> {
    region: &'r Region<'r>,
    /// If not, only the kind and the colour count.
    is_shaded: bool,
}

impl CornerCheck<'_> {
    fn check(&self, faces: FacePair, order: CornerOrder) -> Result<(), Change> {
        for (old, new) in order.into_iter().enumerate() {
            let corners = Both { old, new: usize::from(new) };
            if let Err(change) = self.compare(faces, corners)
                && self.region.bounds.holds(faces.old.corners[old])
                && !Side::BOTH.into_iter().all(|side| self.has_its_like(faces, side, corners[side]))
            {
                return Err(change);
            }
        }
        Ok(())
    }

    fn compare(&self, faces: FacePair, corners: Both<usize>) -> Result<(), Change> {
        check_kind(faces, self.region.limits)?;
        match compare_attributes(faces, SampleAt::OneCorner(corners), self.region.limits) {
            Err(change)
                if self.is_shaded || matches!(change, Change::Colour | Change::Material) =>
            {
                Err(change)
            }
            _ => Ok(()),
        }
    }

    /// Whether the other side has a corner that agrees with this one.
    fn has_its_like(&self, faces: FacePair, side: Side, corner: usize) -> bool {
        let (point, bound) = (faces[side].corners[corner], faces.old.bound());
        self.region.near(side.other(), Among::All, point, bound).any(|other| {
            let pair = Both::seen_from(side, faces[side], other);
            (0..3).any(|theirs| {
                other.corners[theirs].distance(point) <= bound
                    && self.compare(pair, Both::seen_from(side, corner, theirs)).is_ok()
            })
        })
    }
}
