//! Chooses the order of a surface's triangles that makes the smallest download.
//!
//! Strips suit most smooth surfaces, and a [walk](face_walk) most flat ones. But an exporter that
//! goes row by row, or side by side, may repeat itself so exactly that its own order is better than
//! either. So a large surface tries them all.

use std::borrow::Cow;

use glam::{DVec3, Vec3};
use meshoptimizer_rs::codec::{IndexEncoding, encode_index_buffer};
use meshoptimizer_rs::{Limits, Workspace, optimize_vertex_cache_strip};
use meshtwin_core::Topology;
use meshtwin_document::estimated_download;

use super::{Surface, face_walk, number_by_first_use};

/// Finding strips takes time by the square of the triangles at one vertex, so there are none beyond
/// this many.
const MOST_AT_A_VERTEX: u32 = 256;
/// A surface with fewer triangles repeats too little of itself for a trial to tell.
const FEWEST_FOR_A_TRIAL: usize = 200;
/// A trial looks at no more triangles than this.
const MOST_IN_A_TRIAL: usize = 8192;
/// An order whose indices take this many times the bytes of another's is not worth a trial.
const HOPELESS: usize = 4;
/// About the steps that normals will be rounded to.
const NORMAL_STEPS: f32 = 63.0;

/// The surface's points will be rounded by about `step`.
pub fn order_faces(surface: &mut Surface, points: &[DVec3], step: f64) {
    if surface.topology != Topology::Triangles {
        return;
    }
    let is_large = surface.triangles().len() >= FEWEST_FOR_A_TRIAL;
    let is_flat = surface.normals().is_none();
    let mut orders: Vec<Cow<[u32]>> = Vec::new();
    if is_flat {
        orders.push(face_walk::walk(&surface.indices, &surface.positions(points), step).into());
    }
    if is_large || !is_flat {
        orders.extend(strips(surface).map(Cow::Owned));
    }
    orders.push(Cow::Borrowed(&surface.indices));
    let best = if is_large { smallest(&orders, surface, points, step) } else { 0 };
    surface.indices = orders.swap_remove(best).into_owned();
    surface.order_vertices();
}

fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

/// `None` if it would take too long or too much memory.
fn strips(surface: &Surface) -> Option<Vec<u32>> {
    let mut uses = vec![0; surface.points.len()];
    surface.indices.iter().for_each(|&index| uses[index as usize] += 1);
    if uses.iter().any(|&count| count > MOST_AT_A_VERTEX) {
        return None;
    }
    optimize_vertex_cache_strip(&surface.indices, surface.points.len(), &mut workspace()).ok()
}

/// The index of the order that compresses best.
fn smallest(orders: &[Cow<[u32]>], surface: &Surface, points: &[DVec3], step: f64) -> usize {
    let mut trials: Vec<(usize, Trial)> =
        orders.iter().map(|order| Trial::new(order, surface.points.len())).enumerate().collect();
    let shortest = trials.iter().map(|(_, trial)| trial.index_stream.len()).min().unwrap_or(0);
    trials.retain(|(_, trial)| trial.index_stream.len() <= HOPELESS * shortest);
    if let [(only, _)] = trials.as_slice() {
        return *only;
    }
    let best = trials.iter().min_by_key(|(_, trial)| trial.download_size(surface, points, step));
    best.map_or(0, |(index, _)| *index)
}

/// The first triangles of an order, about as they would be stored.
struct Trial {
    index_stream: Vec<u8>,
    /// In the order of their first use.
    vertices: Vec<u32>,
}

impl Trial {
    fn new(order: &[u32], vertex_count: usize) -> Self {
        let mut indices = order[..order.len().min(3 * MOST_IN_A_TRIAL)].to_vec();
        let vertices = number_by_first_use(&mut indices, vertex_count);
        let encoded = encode_index_buffer(&indices, IndexEncoding::DEFAULT, &mut workspace());
        Self { index_stream: encoded.unwrap_or_default(), vertices }
    }

    fn download_size(&self, surface: &Surface, points: &[DVec3], step: f64) -> usize {
        let mut bytes = self.index_stream.clone();
        self.push_differences(&mut bytes, |vertex| {
            points[surface.points[vertex as usize] as usize] / step
        });
        if let Some(normals) = surface.normals() {
            let steps = |vertex| (Vec3::from_slice(normals.get(vertex)) * NORMAL_STEPS).as_dvec3();
            self.push_differences(&mut bytes, steps);
        }
        estimated_download(&bytes)
    }

    /// As meshopt stores them: one byte of each difference between neighbours, then the next byte.
    fn push_differences(&self, bytes: &mut Vec<u8>, value_of: impl Fn(u32) -> DVec3) {
        let values: Vec<DVec3> =
            self.vertices.iter().map(|&vertex| value_of(vertex).round()).collect();
        for axis in 0..3 {
            let differences = values.array_windows().map(|[from, to]| {
                let difference = (to[axis] - from[axis]) as i32;
                (difference << 1 ^ difference >> 31).to_le_bytes()
            });
            bytes.extend(differences.clone().map(|bytes| bytes[0]));
            bytes.extend(differences.map(|bytes| bytes[1]));
        }
    }
}
