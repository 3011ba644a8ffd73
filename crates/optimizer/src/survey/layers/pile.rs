//! Finds the layers among faces whose boxes all overlap, as in a library of parts at the origin.
//!
//! Boxes tell such faces nothing apart, and comparing them all takes quadratic time. So this tree
//! also divides them by their directions, and by the heights of their planes.

use glam::DVec3;
use meshtwin_core::geometry::Bounds;

use super::face::{GapLimits, PARALLEL, PlacedFace, furthest_layer};

const FACES_IN_A_LEAF: usize = 8;
/// Each half gets at least one in this many of the faces, which keeps the tree shallow.
const LEAST_SHARE: usize = 8;

pub(super) struct PiledFace<T> {
    pub face: PlacedFace,
    pub limits: GapLimits,
    pub id: T,
}

/// Some faces, and the ranges that they lie in.
pub(super) struct Pile<'f, T> {
    bounds: Bounds,
    normals: Bounds,
    /// The least and the most that the middle of `bounds` lies above a face's plane.
    heights: [f64; 2],
    limits: GapLimits,
    content: Content<'f, T>,
}

enum Content<'f, T> {
    Faces(&'f [PiledFace<T>]),
    Halves(Box<[Pile<'f, T>; 2]>),
}

/// A number by which faces can be divided.
#[derive(Clone, Copy)]
enum Key {
    Height,
    Normal { axis: usize },
    Centre { axis: usize },
}

impl<'f, T> Pile<'f, T> {
    /// Reorders the faces. `None` if there are none.
    pub fn new(faces: &'f mut [PiledFace<T>]) -> Option<Self> {
        let limits = faces.iter().map(|piled| piled.limits).reduce(GapLimits::widest)?;
        let (mut bounds, mut normals, mut centres) = (Bounds::EMPTY, Bounds::EMPTY, Bounds::EMPTY);
        let mut summed_halves = DVec3::ZERO;
        for PiledFace { face, .. } in &*faces {
            let own = Bounds::of(face.corners);
            bounds = bounds.union(own);
            normals = normals.union(Bounds::of([face.normal]));
            centres = centres.union(Bounds::of([face.centre]));
            summed_halves += own.half();
        }
        let middle = bounds.centre();
        let value = |key: Key, PiledFace { face, .. }: &PiledFace<T>| match key {
            Key::Height => face.normal.dot(middle - face.centre),
            Key::Normal { axis } => face.normal[axis],
            Key::Centre { axis } => face.centre[axis],
        };
        let heights = (faces.iter().map(|piled| value(Key::Height, piled)))
            .fold([f64::MAX, f64::MIN], |[low, high], height| [low.min(height), high.max(height)]);
        if faces.len() <= FACES_IN_A_LEAF {
            return Some(Self { bounds, normals, heights, limits, content: Content::Faces(faces) });
        }

        // Each key is judged by the length that it leaves uncertain. Centres part faces only as far
        // as they lie further apart than the faces are large.
        let tilts = normals.half() * bounds.half().length();
        let distances = centres.half() - summed_halves / faces.len() as f64;
        let rise = (heights[1] - heights[0]) / 2.0;
        let (key, cut) = if rise >= tilts.max(distances).max_element() {
            (Key::Height, heights[0] + rise)
        } else if tilts.max_element() >= distances.max_element() {
            let axis = tilts.max_position();
            (Key::Normal { axis }, normals.centre()[axis])
        } else {
            let axis = distances.max_position();
            (Key::Centre { axis }, centres.centre()[axis])
        };
        // A cut through the middle of the range keeps equal faces together, as a median would not.
        let below = faces.iter().filter(|piled| value(key, piled) < cut).count();
        let least = faces.len() / LEAST_SHARE;
        let below =
            if below == 0 { faces.len() / 2 } else { below.clamp(least, faces.len() - least) };
        faces.select_nth_unstable_by(below, |a, b| value(key, a).total_cmp(&value(key, b)));
        let (low, high) = faces.split_at_mut(below);
        let content = Content::Halves(Box::new([Self::new(low)?, Self::new(high)?]));
        Some(Self { bounds, normals, heights, limits, content })
    }

    /// Calls `visit` with every face to which `face` has a [gap](PlacedFace::gap_to), and with a
    /// few to which it has none. If a call returns `None`, it stops and returns that.
    pub fn try_for_each_near(
        &self,
        face: &PlacedFace,
        limits: GapLimits,
        visit: &mut dyn FnMut(&'f PiledFace<T>) -> Option<()>,
    ) -> Option<()> {
        match &self.content {
            _ if !self.could_hold_layer(face, limits) => Some(()),
            Content::Faces(faces) => faces.iter().try_for_each(visit),
            Content::Halves(halves) => {
                halves.iter().try_for_each(|half| half.try_for_each_near(face, limits, visit))
            }
        }
    }

    fn could_hold_layer(&self, face: &PlacedFace, limits: GapLimits) -> bool {
        let gaps = limits.with(self.limits);
        let (normal, play) = (self.normals.centre(), self.normals.half());
        let offset = face.centre - self.bounds.centre();
        let (along, spread) = (normal.dot(offset), play.dot(offset.abs()));
        let (lowest, highest) =
            (self.heights[0] + along - spread, self.heights[1] + along + spread);
        (lowest < gaps.end && highest > -gaps.end)
            && (lowest <= -gaps.start || highest >= gaps.start)
            && normal.dot(face.normal).abs() + play.dot(face.normal.abs()) >= PARALLEL
            && self.bounds.widened(furthest_layer(&gaps)).holds(face.centre)
    }
}

#[cfg(test)]
mod tests {
    use super::super::face::tests::{LIMITS, sheets};
    use super::*;

    fn piled(faces: &[PlacedFace]) -> Vec<PiledFace<usize>> {
        faces.iter().enumerate().map(|(id, &face)| PiledFace { face, limits: LIMITS, id }).collect()
    }

    fn near(pile: &Pile<usize>, face: &PlacedFace) -> Vec<usize> {
        let mut near = Vec::new();
        pile.try_for_each_near(face, LIMITS, &mut |piled| {
            near.push(piled.id);
            Some(())
        });
        near.sort_unstable();
        near
    }

    #[test]
    fn finds_every_layer_that_a_scan_finds() {
        let (faces, gaps) = (sheets(&mut fastrand::Rng::with_seed(1), 600), LIMITS.with(LIMITS));
        let mut piled = piled(&faces);
        let (pile, mut layers) = (Pile::new(&mut piled).unwrap(), 0);
        for face in &faces {
            let is_layer = |&id: &usize| face.gap_to(&faces[id], &gaps, true).is_some();
            let found: Vec<usize> = near(&pile, face).into_iter().filter(is_layer).collect();
            assert_eq!(found, (0..faces.len()).filter(is_layer).collect::<Vec<_>>());
            layers += found.len();
        }
        assert!(layers > 1000);
    }

    #[test]
    fn passes_over_coplanar_and_distant_faces_whose_boxes_overlap() {
        let sheet = |index: usize| {
            let lift = DVec3::splat((index % 20) as f64 / 100.0);
            PlacedFace::new(DVec3::AXES.map(|corner| corner + lift), 1.0)
        };
        let faces: Vec<PlacedFace> = (0..2000).map(sheet).collect();
        let mut piled = piled(&faces);
        assert_eq!(near(&Pile::new(&mut piled).unwrap(), &faces[7]), [0; 0]);
    }
}
