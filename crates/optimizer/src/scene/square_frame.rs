//! Finds the frame in which most edges of a static root's parts run along an axis.
//!
//! Such an edge changes one coordinate in place of three, so merged parts compress much better in
//! that frame. It is read from the geometry, so a turned ancestor and a baked angle are one case.

use glam::{DAffine3, DMat3, DQuat, DVec3, Mat3A, Vec3A};
use meshtwin_core::Topology;
use meshtwin_core::geometry::{Bounds, Trs, anisotropy, is_stretched, least_turn, rounded};
use meshtwin_core::grouping::grouped;
use meshtwin_document::Document;
use rayon::prelude::*;

use super::hierarchy::Hierarchy;
use super::{Part, core_primitives};
use crate::index::{IndexVec, RootId};

/// At most so many parts of a root are sampled, and about so many triangles in all.
const SAMPLED_PARTS: usize = 512;
const SAMPLED_TRIANGLES: usize = 4096;
/// So many of the sample's right angles are tried as frames. The largest are the most exact.
const CANDIDATES: usize = 48;
/// Two directions are square if the cosine between them is below this.
const SQUARE: f64 = 1e-3;
/// Frames that are turned by less than this angle would line up with the same edges.
const SAME_FRAME: f64 = SQUARE / 100.0;
/// A frame takes a node, so it must bring this share of the edges onto an axis, and this number.
const LEAST_SHARE: f64 = 0.05;
const LEAST_EDGES: usize = 100;
/// Viewers frame a model by its meshes' boxes, which a turn makes larger. It may do so by this factor.
const MOST_GROWTH: f64 = 1.4;
const ROTATION_DIGITS: f64 = 1e-15;

type Triangle = [DVec3; 3];

/// For each static root, a better frame than its own, if there is one.
pub(super) fn find(
    document: &Document,
    hierarchy: &Hierarchy,
    parts: &[Part],
) -> IndexVec<RootId, Option<Trs>> {
    let changing = parts.iter().filter(|part| part.may_change());
    let by_root = grouped(changing.map(|part| (hierarchy.nodes[part.node].root, part)));
    let frame_of = |root: usize| {
        let root = RootId::new(root);
        // A turn beneath a stretch is a shear, which some viewers get wrong.
        if is_stretched(anisotropy(hierarchy.roots[root].world.matrix3)) {
            return None;
        }
        best_frame(&sample(document, hierarchy, by_root.get(&root)?))
    };
    (0..hierarchy.roots.len()).into_par_iter().map(frame_of).collect::<Vec<_>>().into()
}

/// Triangles from all over some parts, in their static root.
fn sample(document: &Document, hierarchy: &Hierarchy, parts: &[&Part]) -> Vec<Triangle> {
    let sampled = parts.iter().step_by(parts.len().div_ceil(SAMPLED_PARTS));
    let (for_each_part, mut triangles) = (SAMPLED_TRIANGLES / sampled.len(), Vec::new());
    for part in sampled {
        let (to_root, primitives) =
            (hierarchy.to_root(part.node), core_primitives(document, part.mesh));
        let surfaces =
            primitives.iter().filter(|primitive| primitive.topology == Topology::Triangles);
        let count: usize = surfaces.clone().map(|primitive| primitive.face_count()).sum();
        let faces = surfaces
            .flat_map(|primitive| (0..primitive.face_count()).map(move |face| (primitive, face)));
        let in_root =
            faces.step_by(count.div_ceil(for_each_part).max(1)).map(|(primitive, face)| {
                primitive.face_positions(face).map(|corner| to_root.transform_point3(corner))
            });
        triangles.extend(in_root.filter(|corners| corners.iter().all(|corner| corner.is_finite())));
    }
    triangles
}

fn best_frame(triangles: &[Triangle]) -> Option<Trs> {
    let edges = triangles.iter().flat_map(|&[a, b, c]| [b - a, c - b, a - c]);
    let directions: Vec<Vec3A> =
        edges.filter_map(|edge| Some(edge.try_normalize()?.as_vec3a())).collect();
    let count_along = |axes: DMat3| {
        let to_frame = Mat3A::from(axes.transpose().as_mat3());
        directions
            .iter()
            .filter(|&&direction| is_along_an_axis(to_frame * direction, SQUARE))
            .count()
    };
    let least_gain = LEAST_EDGES.max((LEAST_SHARE * directions.len() as f64) as usize);
    let (mut best, mut to_beat) = (None, count_along(DMat3::IDENTITY) + least_gain);
    if to_beat >= directions.len() {
        return None;
    }

    let mut corners: Vec<RightAngle> = triangles.iter().filter_map(RightAngle::of).collect();
    corners.sort_by(|a, b| b.shorter_leg.total_cmp(&a.shorter_leg));
    let mut tried = vec![DMat3::IDENTITY];
    for corner in corners.iter().take(CANDIDATES) {
        if tried.iter().any(|&axes| are_same_axes(axes, corner.axes)) {
            continue;
        }
        tried.push(corner.axes);
        let count = count_along(corner.axes);
        if count > to_beat {
            // A smaller right angle is less exact, so it must win by more than chance.
            (best, to_beat) = (Some(corner.axes), count + count / 50);
        }
    }

    let rotation = least_turn(DQuat::from_mat3(&best?).normalize());
    let bounds = Bounds::of(triangles.iter().flatten().copied());
    let in_frame =
        Bounds::of(triangles.iter().flatten().map(|&corner| rotation.inverse() * corner));
    let as_viewers_see_it = in_frame.transformed(&DAffine3::from_quat(rotation));
    (as_viewers_see_it.half().length() <= MOST_GROWTH * bounds.half().length()).then(|| Trs {
        translation: bounds.centre().map(|coordinate| rounded(coordinate, bounds.half().length())),
        rotation: DQuat::from_array(rotation.to_array().map(|part| rounded(part, ROTATION_DIGITS))),
        scale: DVec3::ONE,
    })
}

/// Whether a unit vector is square with two of the axes, to within this cosine.
#[inline]
fn is_along_an_axis(direction: Vec3A, cosine: f64) -> bool {
    let square_axes = direction.abs().cmplt(Vec3A::splat(cosine as f32)).bitmask();
    square_axes & square_axes.wrapping_sub(1) != 0
}

/// Whether two frames differ only in the order and the signs of their axes.
fn are_same_axes(a: DMat3, b: DMat3) -> bool {
    (0..2).all(|axis| is_along_an_axis((a.transpose() * b.col(axis)).as_vec3a(), SAME_FRAME))
}

/// A corner of a triangle whose two edges are square.
struct RightAngle {
    axes: DMat3,
    shorter_leg: f64,
}

impl RightAngle {
    fn of(&[a, b, c]: &Triangle) -> Option<Self> {
        [(b - a, c - a), (c - b, a - b), (a - c, b - c)].into_iter().find_map(|(first, second)| {
            let is_in_order = first.length_squared() >= second.length_squared();
            let (long, short) = if is_in_order { (first, second) } else { (second, first) };
            let (x, across) = (long.try_normalize()?, short.try_normalize()?);
            let z = x.cross(across).try_normalize()?;
            let axes = DMat3::from_cols(x, z.cross(x), z);
            (x.dot(across).abs() < SQUARE).then(|| Self { axes, shorter_leg: short.length() })
        })
    }
}
