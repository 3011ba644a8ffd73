//! Simplifies each connected piece by itself, so that none vanishes or loses its section.

use glam::DMat3;
use meshtwin_core::geometry::thickness::{Bulk, Components, Triangle};
use rayon::prelude::*;

use crate::Limits;
use crate::mesh::Mesh;
use crate::patch::{self, Approximation};

/// A piece that has changed its section is tried again at this share of the distance that it moved.
const GENTLER: f64 = 0.5;
/// A piece that still fails after this many tries stays as it is.
const MOST_TRIES: usize = 6;

pub(crate) fn simplify(
    mesh: &Mesh,
    triangles: Vec<Triangle>,
    distance: f64,
    limits: &Limits,
) -> Approximation {
    let by_points = triangles.iter().map(|&triangle| mesh.points_of(triangle));
    let components = Components::new(mesh.points.len(), by_points);
    let mut pieces = vec![Vec::new(); components.count];
    for triangle in triangles {
        pieces[components.of(mesh.points_of(triangle))].push(triangle);
    }
    let results: Vec<Approximation> =
        pieces.into_par_iter().map(|piece| simplify_piece(mesh, piece, distance, limits)).collect();
    results.into_iter().fold(Approximation::default(), Approximation::and)
}

fn simplify_piece(
    mesh: &Mesh,
    mut piece: Vec<Triangle>,
    mut distance: f64,
    limits: &Limits,
) -> Approximation {
    let stretches = || [DMat3::IDENTITY].into_iter().chain(limits.stretches.iter().copied());
    let before: Vec<Bulk> = stretches().map(|stretch| bulk(mesh, &piece, stretch)).collect();
    let is_solid = before[0].is_solid(mesh.resolution);
    let share = limits.thickness - 2.0 * limits.moved / before[0].thickness(mesh.resolution);
    for _ in 0..MOST_TRIES {
        let result = patch::simplify(mesh, &mut piece, distance);
        let after = stretches().map(|stretch| bulk(mesh, &result.triangles, stretch));
        if before.iter().zip(after).all(|(old, new)| keeps_section(old, &new, share, is_solid)) {
            return result;
        }
        distance = result.distance * GENTLER;
    }
    Approximation::exact(&piece)
}

fn bulk(mesh: &Mesh, triangles: &[Triangle], stretch: DMat3) -> Bulk {
    let by_points: Vec<Triangle> =
        triangles.iter().map(|&triangle| mesh.points_of(triangle)).collect();
    Bulk::of(&by_points, |point| stretch * mesh.point(point))
}

fn keeps_section(before: &Bulk, after: &Bulk, share: f64, is_solid: bool) -> bool {
    let is_near = |old: f64, new: f64, share: f64| (new - old).abs() <= share * old.abs();
    match is_solid {
        // A solid that shrinks evenly loses area twice as fast as thickness.
        true => {
            is_near(before.area, after.area, 2.0 * share)
                && is_near(before.volume / before.area, after.volume / after.area, share)
        }
        false => is_near(before.area, after.area, share),
    }
}
