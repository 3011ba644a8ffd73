//! Removes triangles from a shape, and proves that its surface has moved no further than a distance.
//!
//! meshoptimizer chooses the edges to collapse. Its error is only an estimate, so each result is
//! measured in both directions, and made again with more points locked wherever it fails. No vertex
//! moves and none is made, so the result is a new list of indices.
//!
//! | Module | Job |
//! |---|---|
//! | `mesh` | Welds equal vertices, and finds the points that must stay |
//! | `pieces` | Simplifies each connected piece, gently enough to keep its thickness |
//! | `patch` | Cuts a piece into patches, and collapses and measures each until it passes |
//! | `collapse` | Calls meshoptimizer, and locks the points near each failure |
//! | `cover` | Bounds the distance from one triangle to a surface, at all of its points |
//! | `layers` | Describes the faces that must keep clear of another surface |
//! | `surface` | Finds the nearest triangle |
//! | [`coarse`] | Builds on those to make a whole scene light enough to be seen from afar |
//!
//! ```
//! use meshtwin_core::{Deviation, Indices, Primitive, Shape, Topology, Values};
//! use meshtwin_simplify::{Limits, simplify};
//!
//! // A square, as four triangles around a point that is raised by 0.01.
//! let positions = [0., 0., 0., 1., 0., 0., 1., 1., 0., 0., 1., 0., 0.5, 0.5, 0.01];
//! let fan = Indices::U16(&[0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4]);
//! let square = Primitive::new(Topology::Triangles, Values::new(&positions, 3), fan);
//! let shape = Shape::new(vec![square], 1e-6)?;
//!
//! let within = |distance| simplify(&shape, &Limits::new(Deviation::allowing(distance)));
//! let flat = within(0.05).expect("the point can go");
//! assert_eq!(flat.indices[0].len(), 6);
//! assert!((0.0099..=0.05).contains(&flat.distance));
//! assert!(within(0.005).is_none());
//! # Ok::<(), meshtwin_core::ShapeError>(())
//! ```

pub mod coarse;
mod collapse;
mod cover;
mod layers;
mod mesh;
mod patch;
mod pieces;
mod surface;

use glam::DMat3;
use meshtwin_core::{Deviation, Shape};

use self::mesh::Mesh;

pub use self::layers::{Layer, Layers};

/// The share of a measured distance that the arithmetic may have lost.
const OWN_ROUNDING: f64 = 1e-6;

/// How far a shape may change, in its own units.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// The distance between the two surfaces, and what attributes may differ by on top of what that
    /// distance explains.
    pub deviation: Deviation,
    /// The share by which a piece's thickness and area may change.
    pub thickness: f64,
    /// How far earlier steps have moved the surface. What that may have done to a piece's thickness
    /// counts against the share.
    pub moved: f64,
    /// The uneven scales at which the shape is drawn. Its pieces keep their section under each.
    pub stretches: Vec<DMat3>,
    /// For each of [`Shape::points`], whether it must stay. The list may be empty.
    pub pinned: Vec<bool>,
    /// For each of those points, the layers that it is a corner of. The list may be empty.
    pub layers: Vec<Layers>,
    /// The primitives whose triangles must stay as they are.
    pub fixed_primitives: Vec<usize>,
    /// Whether the points between the patches of a large piece may go too. That measures the piece
    /// again at each doubling of the patches.
    pub joins_patches: bool,
}

impl Limits {
    /// Limits that keep thickness to a twenty-fifth, and single out no point or primitive.
    pub fn new(deviation: Deviation) -> Self {
        Self {
            deviation,
            thickness: 0.04,
            moved: 0.0,
            stretches: Vec::new(),
            pinned: Vec::new(),
            layers: Vec::new(),
            fixed_primitives: Vec::new(),
            joins_patches: true,
        }
    }
}

/// A shape with fewer triangles.
#[derive(Clone, Debug, PartialEq)]
pub struct Simplified {
    /// For each primitive, the vertex at each corner. No list is empty.
    pub indices: Vec<Vec<u32>>,
    /// No point of either surface lies further than this from the other.
    pub distance: f64,
}

/// Simplifies a shape, or returns `None` if no triangle can go.
///
/// Open borders keep their course, and each primitive, hard edge and UV seam keeps its own vertices.
/// The result is the same at any thread count.
pub fn simplify(shape: &Shape, limits: &Limits) -> Option<Simplified> {
    // A vertex of each of the two surfaces may lie this far from the point that it was welded to.
    let welding = if shape.is_exactly_welded() { 0.0 } else { 2.0 * shape.resolution() };
    let distance = Some(limits.deviation.distance - welding).filter(|&distance| distance > 0.0)?;
    let (mesh, triangles) = Mesh::new(shape, limits);
    let result = pieces::simplify(&mesh, triangles, distance / (1.0 + OWN_ROUNDING), limits);

    let indices = mesh.indices(&result.triangles, shape, limits);
    let before: usize = shape.primitives().iter().map(|primitive| primitive.corner_count()).sum();
    let after: usize = indices.iter().map(Vec::len).sum();
    (after < before).then_some(Simplified {
        indices,
        distance: result.distance * (1.0 + OWN_ROUNDING) + welding,
    })
}
