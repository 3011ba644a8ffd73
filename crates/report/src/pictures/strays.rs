//! Finds where most of a scene is, so that one far-off part decides neither a picture's frame nor
//! the scene's size.

use glam::DVec3;

use meshtwin_core::geometry::Bounds;

/// The bulk of a scene is this share of its boxes, taken from the middle outwards.
const BULK_SHARE: f64 = 0.9;
/// A scene has strays if it is this many times as large as its bulk.
const STRAY_RATIO: f64 = 8.0;
/// What reaches no further from the bulk's centre than this many of its radii is no stray.
const NEAR_RADII: f64 = 4.0;

/// The box around all of `boxes` that are no strays. `None` if `whole`, which holds them all, is
/// not much larger than the bulk.
pub fn bounds_without_strays(boxes: &[Bounds], whole: &Bounds) -> Option<Bounds> {
    let bulk = bulk_of(boxes)?;
    let radius = bulk.half().length();
    if radius == 0.0 || whole.half().length() <= STRAY_RATIO * radius {
        return None;
    }
    let surroundings = Bounds::around(bulk.centre(), DVec3::splat(NEAR_RADII * radius));
    let is_near =
        |bounds: &&Bounds| surroundings.holds(bounds.low) && surroundings.holds(bounds.high);
    Some(boxes.iter().filter(is_near).fold(bulk, |all, &bounds| all.union(bounds)))
}

fn bulk_of(boxes: &[Bounds]) -> Option<Bounds> {
    if boxes.is_empty() {
        return None;
    }
    let median = |axis: usize| quantile(boxes.iter().map(|bounds| bounds.centre()[axis]), 0.5);
    let middle = DVec3::new(median(0), median(1), median(2));
    let distance = |bounds: &Bounds| bounds.centre().distance(middle);
    let furthest = quantile(boxes.iter().map(distance), BULK_SHARE);
    boxes.iter().copied().filter(|bounds| distance(bounds) <= furthest).reduce(Bounds::union)
}

/// The value below which `share` of the values lie. There must be at least one.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let rank = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near_bounds(last_x: f64) -> Option<Bounds> {
        let centres = (0..20).map(f64::from).chain([last_x]);
        let boxes: Vec<Bounds> =
            centres.map(|x| Bounds::around(DVec3::X * x, DVec3::splat(0.5))).collect();
        bounds_without_strays(&boxes, &boxes[0].union(boxes[20]))
    }

    #[test]
    fn only_a_far_part_is_left_out() {
        assert!(near_bounds(60.0).is_none());
        let near = near_bounds(5000.0).unwrap();
        assert_eq!((near.low.x, near.high.x), (-0.5, 19.5));
    }
}
