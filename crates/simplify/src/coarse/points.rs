//! Takes an even sample of a point cloud.

use glam::Vec3;
use meshtwin_core::Primitive;
use rustc_hash::FxHashMap;

use super::piece::position;

/// Keeps each point that has none of those kept so far within `distance`. The result is `None` as soon
/// as there are more than `most`.
pub(super) fn even_sample(cloud: &Primitive, distance: f64, most: usize) -> Option<Vec<u32>> {
    // With cells of twice the distance, a point's neighbours lie in eight of them.
    let cell_of = |point: Vec3, shift: f64| {
        (point.as_dvec3() / (2.0 * distance) + shift).floor().to_array().map(|number| number as i64)
    };
    let mut cells = FxHashMap::<[i64; 3], Vec<Vec3>>::default();
    let (mut kept, mut recent) = (Vec::new(), Vec3::INFINITY);
    for vertex in cloud.corners() {
        let point = position(cloud, vertex);
        let is_near =
            |other: &Vec3| f64::from(other.distance_squared(point)) <= distance * distance;
        // A scanner lists neighbours one after the other.
        if is_near(&recent) {
            continue;
        }
        let lowest = cell_of(point, -0.5);
        let around = (0..8)
            .map(|corner| [0, 1, 2].map(|axis| lowest[axis].wrapping_add((corner >> axis) & 1)));
        let found = around.filter_map(|cell| cells.get(&cell)).flatten().copied().find(is_near);
        recent = found.unwrap_or(point);
        if found.is_none() {
            cells.entry(cell_of(point, 0.0)).or_default().push(point);
            kept.push(vertex);
        }
        if kept.len() > most {
            return None;
        }
    }
    Some(kept)
}
