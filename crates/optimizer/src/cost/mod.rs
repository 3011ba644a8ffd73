//! The cost model: what each way of storing and drawing a shape costs, in bytes.
//!
//! A draw call is worth 2,000 bytes by default. Below that, draw calls rise fast under `web`, and above
//! it sizes do. These are geometric means over the benchmark's buildings, under `web`:
//!
//! | Bytes for a draw call | 0 | 500 | 2,000 | 10,000 | 50,000 |
//! |---|--:|--:|--:|--:|--:|
//! | Download, as a share of the peer's | 52% | 50% | 54% | 61% | 72% |
//! | Draw calls, as a share of the input's | 16.4% | 5.7% | 4.0% | 2.5% | 1.9% |

mod encoding;

use std::ops::{Add, Sub};

use meshtwin_core::{Primitive, Shape};

pub(crate) use self::encoding::Encoding;
use self::encoding::Rates;

// Typical lengths of the JSON for each thing.
const ACCESSOR_JSON: f64 = 100.0;
const BOUNDS_JSON: f64 = 70.0;
const PRIMITIVE_JSON: f64 = 80.0;
const TRANSFORM_JSON: f64 = 100.0;
const NODE_JSON: f64 = 20.0;
const BATCH_JSON: f64 = 550.0;
/// One set of feature IDs, with its accessor.
const FEATURES_JSON: f64 = 200.0;
/// The instancing extension of a node, without its accessors.
const INSTANCING_JSON: f64 = 100.0;

/// What it adds to merged neighbours that a point of their seam cannot be rounded, in bytes.
const PINNED_POINT: f64 = 6.0;

/// What a shader program is worth, in draw calls. Compiling one delays the first frame far more than
/// that, but a draw call is paid for in every frame.
const DRAWS_PER_PROGRAM: f64 = 3.0;

/// How much data some geometry holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct GeometrySize {
    floats: f64,
    corners: f64,
}

impl GeometrySize {
    pub fn of(shape: &Shape) -> Self {
        let corners_of = |primitive: &Primitive| primitive.corner_count() as f64;
        let corners: f64 = shape.primitives().iter().map(corners_of).sum();
        let floats_at_corners: f64 = shape
            .primitives()
            .iter()
            .map(|primitive| corners_of(primitive) * floats_per_vertex(primitive) as f64)
            .sum();
        Self { floats: shape.vertex_count() as f64 * (floats_at_corners / corners), corners }
    }

    pub fn scaled(self, share: f64) -> Self {
        Self { floats: self.floats * share, corners: self.corners * share }
    }
}

pub(crate) fn floats_per_vertex(primitive: &Primitive) -> usize {
    3 + primitive.attributes.iter().map(|attribute| attribute.values.width()).sum::<usize>()
}

impl Add for GeometrySize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { floats: self.floats + other.floats, corners: self.corners + other.corners }
    }
}

impl Sub for GeometrySize {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other.scaled(-1.0)
    }
}

/// Copies that could be drawn together, and the ways that are open to them.
#[derive(Clone, Copy)]
pub(crate) struct CopyGroup {
    pub copies: f64,
    /// Draw calls for one copy.
    pub draws: f64,
    /// Whether the copies need transforms that their nodes do not have yet.
    pub is_moved: bool,
    pub can_batch: bool,
    /// The cost of merging one copy, if they can be merged.
    pub merged: Option<f64>,
    /// The points of one copy that lie on seams. Unless it is merged, both sides must stay exact.
    pub seam_points: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DrawMethod {
    Share,
    Batch,
    Merge,
}

/// A way to draw some copies, and its cost without the stored shape.
#[derive(Clone, Copy)]
pub(crate) struct PricedMethod {
    pub method: DrawMethod,
    pub cost: f64,
}

pub(crate) struct Prices {
    draw_call: f64,
    rates: &'static Rates,
}

impl Prices {
    pub fn new(encoding: Encoding, draw_call_cost: u64) -> Self {
        Self { draw_call: draw_call_cost as f64, rates: encoding.rates() }
    }

    pub fn draws(&self, count: f64) -> f64 {
        count * self.draw_call
    }

    /// New vertices and indices.
    pub fn data(&self, size: &GeometrySize) -> f64 {
        size.floats * self.rates.float + size.corners * self.rates.corner
    }

    /// The JSON of so many primitives with their own accessors.
    pub fn another_primitive(&self, count: f64) -> f64 {
        self.json(count * (PRIMITIVE_JSON + BOUNDS_JSON + 2.0 * ACCESSOR_JSON))
    }

    /// So many floats of vertices.
    pub fn floats(&self, count: usize) -> f64 {
        count as f64 * self.rates.float
    }

    /// The accessors of `sections` primitives like this one.
    pub fn accessors(&self, primitive: &Primitive, sections: usize) -> f64 {
        // The positions and the indices, and each other attribute.
        let each = 2 + primitive.attributes.len();
        self.json(sections as f64 * (BOUNDS_JSON + ACCESSOR_JSON * each as f64))
    }

    /// An accessor of the input, with `plain` bytes of data unless it is `compressed`.
    pub fn untouched(&self, plain: usize, compressed: Option<f64>) -> f64 {
        compressed.unwrap_or(plain as f64 * self.rates.untouched) + self.json(ACCESSOR_JSON)
    }

    /// A primitive of the input, without its accessors.
    pub fn untouched_primitive(&self) -> f64 {
        self.json(PRIMITIVE_JSON) + self.bounds()
    }

    /// The `min` and `max` of some positions.
    pub fn bounds(&self) -> f64 {
        self.json(BOUNDS_JSON)
    }

    fn json(&self, length: f64) -> f64 {
        length * self.rates.json
    }

    /// The cheapest way to draw some copies. Of equal ones, the one that changes least.
    pub fn cheapest(&self, copy_group: &CopyGroup) -> PricedMethod {
        let CopyGroup { copies, draws, .. } = *copy_group;
        let mesh = self.json(draws * PRIMITIVE_JSON);
        let transform = self.json(if copy_group.is_moved { TRANSFORM_JSON } else { 0.0 });
        let shared = PricedMethod {
            method: DrawMethod::Share,
            cost: mesh + copies * (transform + self.draws(draws)),
        };

        let batched = (copy_group.can_batch && copies > 1.0)
            .then(|| PricedMethod { method: DrawMethod::Batch, cost: self.batch(copies, draws) });
        let mut exact = batched.filter(|option| option.cost < shared.cost).unwrap_or(shared);
        let Some(each) = copy_group.merged else { return exact };
        exact.cost += copies * copy_group.seam_points * PINNED_POINT;
        let merged = PricedMethod { method: DrawMethod::Merge, cost: copies * each };
        if merged.cost < exact.cost { merged } else { exact }
    }

    /// A batch of so many copies, without its stored shape.
    pub fn batch(&self, copies: f64, draws: f64) -> f64 {
        // An instance saves its node, but keeps its name.
        let instance = self.rates.instance - self.json(NODE_JSON).min(self.rates.instance / 2.0);
        self.json(draws * PRIMITIVE_JSON + BATCH_JSON) + self.draws(draws) + copies * instance
    }

    /// Whether to spend `extra_cost` on being rid of a merged mesh and of its shader programs.
    pub fn saving_programs_pays(&self, programs: f64, extra_cost: f64) -> bool {
        extra_cost < self.draws(1.0 + programs * DRAWS_PER_PROGRAM)
    }

    /// Whether a batch of their own pays for storing a shape again, for so many copies that could
    /// otherwise not be batched.
    pub fn storing_again_pays(&self, size: &GeometrySize, copies: usize) -> bool {
        self.data(size) + self.json(BATCH_JSON) < self.draws(copies as f64 - 1.0)
    }

    /// Whether a node's feature ID costs less on a single instance than on each of its vertices.
    pub fn one_instance_pays(&self, vertices: usize, primitives: usize) -> bool {
        let on_vertices = self.floats(vertices) + self.json(primitives as f64 * FEATURES_JSON);
        self.json(FEATURES_JSON + INSTANCING_JSON) < on_vertices
    }

    /// Whether to store `each` components in an assembly, rather than batch all `count` of them.
    pub fn joining_pays(&self, component: &GeometrySize, each: usize, count: usize) -> bool {
        (each - 1) as f64 * self.data(component)
            <= self.json(BATCH_JSON) + self.draw_call + count as f64 * self.rates.instance
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn method(draw_call: f64, copy_group: CopyGroup) -> DrawMethod {
        Prices { draw_call, rates: Encoding::Plain.rates() }.cheapest(&copy_group).method
    }

    const TWO: CopyGroup = CopyGroup {
        copies: 2.0,
        draws: 1.0,
        is_moved: true,
        can_batch: true,
        merged: None,
        seam_points: 0.0,
    };

    #[test]
    fn a_batch_must_pay_for_its_json() {
        assert_eq!(method(0.0, TWO), DrawMethod::Share);
        assert_eq!(method(2000.0, TWO), DrawMethod::Batch);
        assert_eq!(method(0.0, CopyGroup { copies: 100.0, ..TWO }), DrawMethod::Batch);
        assert_eq!(method(2000.0, CopyGroup { can_batch: false, ..TWO }), DrawMethod::Share);
    }

    #[test]
    fn few_small_copies_are_merged_and_many_are_batched() {
        let small = CopyGroup { merged: Some(200.0), ..TWO };
        assert_eq!(method(2000.0, small), DrawMethod::Merge);
        assert_eq!(method(2000.0, CopyGroup { copies: 100.0, ..small }), DrawMethod::Batch);
        assert_eq!(
            method(2000.0, CopyGroup { copies: 100.0, seam_points: 40.0, ..small }),
            DrawMethod::Merge
        );
    }
}
