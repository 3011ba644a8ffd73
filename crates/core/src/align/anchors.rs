//! Proposes the rotations that could lay one cloud of points over another, from two vertex pairs.

use std::cell::OnceCell;

use glam::{Mat3A, Vec3};

use super::aim::AxisAlignment;
use super::unit_cloud::UnitCloud;
use crate::mesh::Shape;

/// With more points than this at the anchor's distance, distance alone is too weak a guide.
const MOST_LOOKALIKES: u32 = 16;
/// An anchor's partner may be off by this many tolerances: its own, the centre's and the radius's.
pub(super) const ANCHOR_TOLERANCES: f32 = 3.0;
/// The squared diameter of the unit sphere, which no edge exceeds.
const LONGEST_EDGE_SQUARED: f32 = 4.0;

/// For each point, a number that no rotation changes and that tells apart points at one distance:
/// its shortest edge plus its attribute key. Signatures only order the search; they exclude nothing.
fn signatures(shape: &Shape, cloud: &UnitCloud) -> Vec<f32> {
    let mut edges = vec![LONGEST_EDGE_SQUARED; cloud.points.len()];
    let mut keys = vec![f32::MAX; cloud.points.len()];
    for (primitive, map) in shape.primitives.iter().zip(&shape.weld.maps) {
        for (vertex, point) in map.used() {
            keys[point.index()] = keys[point.index()].min(primitive.attribute_key(vertex));
        }
        for face in 0..primitive.face_count() {
            let [a, b, c] = primitive.face(face).map(|vertex| map.point(vertex).index());
            for (from, to) in [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to) {
                let squared = cloud.points[from].distance_squared(cloud.points[to]);
                (edges[from], edges[to]) = (edges[from].min(squared), edges[to].min(squared));
            }
        }
    }
    edges.iter().zip(keys).map(|(squared, key)| squared.sqrt() + key).collect()
}

#[derive(Clone, Copy)]
struct Anchor {
    point: Vec3,
    signature: f32,
}

/// Two points of a prototype, far from parallel, that few other points resemble.
pub(super) struct Anchors {
    u: Anchor,
    v: Anchor,
    /// Whether a copy needs its [`signatures`] for the search to be short.
    crowded: bool,
}

impl Anchors {
    pub fn new(shape: &Shape, cloud: &UnitCloud) -> Self {
        let lengths: Vec<f32> = cloud.points.iter().map(|point| point.length()).collect();
        let choose = |lookalikes: &[u32]| {
            let u = rarest(lookalikes, &lengths);
            let levers = cloud.points.iter().map(|point| point.cross(cloud.points[u]).length());
            [u, rarest(lookalikes, &levers.collect::<Vec<_>>())]
        };
        let lookalikes = count_neighbours(&lengths, 2.0 * cloud.tolerance);
        let mut chosen = choose(&lookalikes);
        let crowded = chosen.iter().any(|&index| lookalikes[index] > MOST_LOOKALIKES);
        let signatures = if crowded { signatures(shape, cloud) } else { vec![0.0; lengths.len()] };
        if crowded {
            let by_signature = count_neighbours(&signatures, cloud.tolerance / 4.0);
            let fewest = by_signature.iter().zip(lookalikes).map(|(&a, b)| a.min(b));
            chosen = choose(&fewest.collect::<Vec<_>>());
        }
        let [u, v] =
            chosen.map(|index| Anchor { point: cloud.points[index], signature: signatures[index] });
        Self { u, v, crowded }
    }

    /// The points of `copy` that could be the first anchor, likeliest first.
    pub fn first_partners(&self, copy: &CandidateCloud) -> Vec<Vec3> {
        let length = self.u.point.length();
        self.likeliest(copy, self.u, |point| (point.length() - length).abs(), Some)
    }

    /// The rotations that bring `copy`, scaled by `flip`, back onto the prototype when `first` is
    /// the first anchor. Only those that pass `probe` are listed, likeliest first.
    pub fn rotations(
        &self,
        copy: &CandidateCloud,
        flip: Vec3,
        first: Vec3,
        mut probe: impl FnMut(&Mat3A) -> bool,
    ) -> Vec<Mat3A> {
        let (length, apart) = (self.v.point.length(), self.v.point.distance(self.u.point));
        let gap = |point: Vec3| {
            (point.length() - length).abs().max((point.distance(first) - apart).abs())
        };
        let aim = AxisAlignment::new(self.u.point.into(), (first * flip).into());
        let back = |second: Vec3| {
            let rotation = aim.with_turn(self.v.point.into(), (second * flip).into());
            let back = Mat3A::from_quat(rotation.inverse().as_quat()) * Mat3A::from_diagonal(flip);
            probe(&back).then_some(back)
        };
        self.likeliest(copy, self.v, gap, back)
    }

    /// What `make` makes of each point whose `gap` to the anchor is small enough.
    fn likeliest<T>(
        &self,
        copy: &CandidateCloud,
        anchor: Anchor,
        gap: impl Fn(Vec3) -> f32,
        mut make: impl FnMut(Vec3) -> Option<T>,
    ) -> Vec<T> {
        let UnitCloud { points, tolerance, .. } = &copy.cloud;
        let mut found: Vec<RankedPoint<T>> = Vec::new();
        for (index, &point) in points.iter().enumerate() {
            let gap = gap(point);
            if gap <= ANCHOR_TOLERANCES * tolerance {
                found.extend(make(point).map(|value| RankedPoint { gap, point: index, value }));
            }
        }
        if self.crowded && found.len() > 1 {
            let signatures = copy.signatures.get_or_init(|| signatures(copy.shape, &copy.cloud));
            for entry in &mut found {
                entry.gap += (signatures[entry.point] - anchor.signature).abs();
            }
        }
        found.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        found.into_iter().map(|entry| entry.value).collect()
    }
}

/// What was made of a point that could be an anchor's partner.
struct RankedPoint<T> {
    gap: f32,
    point: usize,
    value: T,
}

/// A candidate in which the anchors' partners are sought.
pub(super) struct CandidateCloud<'a> {
    pub cloud: UnitCloud,
    shape: &'a Shape<'a>,
    /// They cost more than most searches, so they wait until there is a choice to make.
    signatures: OnceCell<Vec<f32>>,
}

impl<'a> CandidateCloud<'a> {
    pub fn new(shape: &'a Shape<'a>, cloud: UnitCloud) -> Self {
        Self { cloud, shape, signatures: OnceCell::new() }
    }
}

/// For each value, how many values lie within `window` of it.
fn count_neighbours(values: &[f32], window: f32) -> Vec<u32> {
    let mut sorted: Vec<(f32, u32)> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut counts = vec![0; values.len()];
    let (mut low, mut high) = (0, 0);
    for &(value, index) in &sorted {
        while sorted[low].0 < value - window {
            low += 1;
        }
        while sorted.get(high).is_some_and(|next| next.0 <= value + window) {
            high += 1;
        }
        counts[index as usize] = high.saturating_sub(low) as u32;
    }
    counts
}

/// The point with the fewest lookalikes among those with at least half the longest lever. A lever
/// is the distance from the centre or axis of a turn, and a short one magnifies noise.
fn rarest(lookalikes: &[u32], levers: &[f32]) -> usize {
    let enough = 0.5 * levers.iter().copied().fold(0.0, f32::max);
    (0..levers.len())
        .filter(|&index| levers[index] >= enough)
        .min_by(|&a, &b| lookalikes[a].cmp(&lookalikes[b]).then(levers[b].total_cmp(&levers[a])))
        .unwrap_or(0)
}
