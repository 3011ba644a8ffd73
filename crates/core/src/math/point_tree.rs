//! A k-d tree that finds the nearest point within a fixed reach, however densely the points lie.
//!
//! Where a few distant points squeeze a pipe of 20,000 into a few cells, matching takes 49 times as
//! long with the grid in its place, and 4.4 times with `rstar`.

use glam::{Vec3, Vec3A};

/// The most points in a leaf.
const LEAF: usize = 12;

#[derive(Clone, Copy)]
struct TreePoint {
    point: Vec3,
    index: u32,
}

#[derive(Clone, Copy, Default)]
struct SubtreeBox {
    low: Vec3A,
    high: Vec3A,
}

impl SubtreeBox {
    #[inline]
    fn distance_squared(&self, point: Vec3A) -> f32 {
        point.max(self.low).min(self.high).distance_squared(point)
    }
}

pub(crate) struct PointTree {
    entries: Vec<TreePoint>,
    /// The box around each run of entries. Node `n` has the halves `2n + 1` and `2n + 2`.
    nodes: Vec<SubtreeBox>,
    reach_squared: f32,
}

/// The state of one look-up.
struct Query {
    point: Vec3A,
    nearest: Option<u32>,
    /// The squared distance to the nearest point so far. It starts at the squared reach.
    distance_squared: f32,
}

impl PointTree {
    pub fn of(points: &[Vec3], reach: f64) -> Self {
        let mut entries: Vec<TreePoint> =
            points.iter().zip(0..).map(|(&point, index)| TreePoint { point, index }).collect();
        let mut nodes =
            vec![SubtreeBox::default(); 2 * points.len().div_ceil(LEAF).next_power_of_two()];
        build(&mut entries, &mut nodes, 0);
        Self { entries, nodes, reach_squared: (reach * reach) as f32 }
    }

    /// The index of the nearest point within reach.
    pub fn nearest(&self, point: Vec3) -> Option<u32> {
        let mut query =
            Query { point: point.into(), nearest: None, distance_squared: self.reach_squared };
        self.search(&self.entries, 0, &mut query);
        query.nearest
    }

    fn search(&self, entries: &[TreePoint], node: usize, query: &mut Query) {
        if entries.len() <= LEAF {
            for entry in entries {
                let squared = query.point.distance_squared(entry.point.into());
                if squared < query.distance_squared {
                    (query.nearest, query.distance_squared) = (Some(entry.index), squared);
                }
            }
            return;
        }
        let (low, high) = entries.split_at(entries.len() / 2);
        let half =
            |entries, node: usize| (entries, node, self.nodes[node].distance_squared(query.point));
        let (low, high) = (half(low, 2 * node + 1), half(high, 2 * node + 2));
        // What the nearer half holds mostly rules the other out.
        for (entries, node, squared) in if low.2 <= high.2 { [low, high] } else { [high, low] } {
            if squared < query.distance_squared {
                self.search(entries, node, query);
            }
        }
    }
}

fn build(entries: &mut [TreePoint], nodes: &mut [SubtreeBox], node: usize) {
    let points = entries.iter().map(|entry| Vec3A::from(entry.point));
    let low = points.clone().fold(Vec3A::INFINITY, Vec3A::min);
    let high = points.fold(Vec3A::NEG_INFINITY, Vec3A::max);
    nodes[node] = SubtreeBox { low, high };
    if entries.len() > LEAF {
        let (axis, middle) = ((high - low).max_position(), entries.len() / 2);
        entries.select_nth_unstable_by(middle, |a, b| {
            a.point[axis].total_cmp(&b.point[axis]).then(a.index.cmp(&b.index))
        });
        build(&mut entries[..middle], nodes, 2 * node + 1);
        build(&mut entries[middle..], nodes, 2 * node + 2);
    }
}
