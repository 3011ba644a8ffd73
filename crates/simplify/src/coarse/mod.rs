//! Finds light stand-ins for the pieces of a scene, within a distance in both directions.
//!
//! | Module | Job |
//! |---|---|
//! | `piece` | Cuts a mesh into connected [`Piece`]s, which all its copies share |
//! | `stand_in` | Replaces a wide piece by a box or by fewer triangles |
//! | `clearance` | Holds a stand-in clear of the surfaces that lie just over or under its piece |
//! | `block` | Fits, shrinks and grows boxes |
//! | `ball` | Replaces a small round piece by an upright cube |
//! | `points` | Takes an even sample of a point cloud |
//! | `crowd` | Leaves out thin pieces beside others, which grow to make up for them |
//! | `bake` | Gives a stand-in its vertices |
//!
//! ```
//! use meshtwin_core::glam::{DAffine3, DVec3};
//! use meshtwin_core::{Indices, Primitive, Topology, Values};
//! use meshtwin_simplify::coarse::{HeldPoints, Level, PlacedPiece, pieces, sketch};
//!
//! // A thousand leaves in a row of one metre.
//! let positions = Values::new(&[0., 0., 0., 0.01, 0., 0., 0., 0.01, 0.], 3);
//! let leaf = Primitive::new(Topology::Triangles, positions, Indices::Sequential);
//! let (leaf, none_held) = (pieces(vec![leaf], 1e-6, &[]), HeldPoints::default());
//! let placed = |index: i32| PlacedPiece {
//!     piece: &leaf[0],
//!     world: DAffine3::from_translation(DVec3::X * f64::from(index) / 1000.0),
//!     appearance: 0,
//!     held: &none_held,
//! };
//! let hedge: Vec<PlacedPiece> = (0..1000).map(placed).collect();
//!
//! let light = sketch(&hedge, Level::at_most(0.25), 100).expect("it fits in 100 faces");
//! assert!(light.kept.len() < 8 && light.distance <= 0.25);
//! assert!(sketch(&hedge, Level::at_most(0.001), 100).is_none());
//! ```

mod bake;
mod ball;
mod block;
mod clearance;
mod crowd;
mod piece;
mod points;
mod stand_in;

use glam::DAffine3;
use meshtwin_core::grouping::stable_hash;
use rayon::prelude::*;

pub use self::bake::{BakedAttribute, BakedPrimitive};
pub use self::clearance::{Clearance, HeldPoints};
pub use self::piece::{Piece, pieces};
use self::stand_in::Measured;
pub use self::stand_in::StandIn;

/// Distances are rounded to one of so many steps to a doubling, so that tiles share their stand-ins.
const LEVELS_PER_DOUBLING: i32 = 2;
/// A distance that is short of a level by this share counts as reaching it. The scale of a rigid copy
/// is never exactly one.
const SLACK: f64 = 1e-3;
/// So many wide pieces, from all over the list, get their stand-ins before the faces are counted.
const PIECES_IN_A_ROUND: usize = 16;
/// A sketch is given up once the pieces so far predict too many faces by this many standard errors.
const DOUBT: f64 = 3.0;

/// One of the distances that stand-ins are made for. A greater level is coarser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(pub i32);

impl Level {
    /// The coarsest level within a distance, or within a thousandth more.
    pub fn at_most(distance: f64) -> Self {
        let doublings = libm::log2(distance.max(f64::MIN_POSITIVE) * (1.0 + SLACK));
        Self((doublings * f64::from(LEVELS_PER_DOUBLING)).floor() as i32)
    }

    /// How far stand-ins may lie from their pieces.
    pub fn distance(self) -> f64 {
        libm::exp2(f64::from(self.0) / f64::from(LEVELS_PER_DOUBLING))
    }
}

/// One drawing of a piece.
#[derive(Clone, Copy)]
pub struct PlacedPiece<'p> {
    /// What is drawn.
    pub piece: &'p Piece<'p>,
    /// From the piece's coordinates to the world.
    pub world: DAffine3,
    /// Equal for pieces whose [main primitives](Piece::main_primitive) have one material.
    pub appearance: u32,
    /// Its points that have another surface close by.
    pub held: &'p HeldPoints,
}

/// What is drawn in place of some pieces.
#[derive(Default)]
pub struct Sketch {
    /// In the order of the pieces. Those that are not listed are left out.
    pub kept: Vec<KeptPiece>,
    /// The triangles, lines and points of all stand-ins.
    pub faces: usize,
    /// No point of a piece lies further than this from the stand-ins, and no point of a stand-in from
    /// its piece.
    pub distance: f64,
}

/// A piece that a sketch shows.
pub struct KeptPiece {
    /// Its index among those that were given.
    pub index: usize,
    /// What is drawn for it.
    pub stand_in: StandIn,
}

/// Sketches the pieces within the distance of a level, or returns `None` as soon as that is seen to
/// take more than `most_faces`. The result is the same at any thread count.
pub fn sketch(pieces: &[PlacedPiece], level: Level, most_faces: usize) -> Option<Sketch> {
    let distance = level.distance();
    let (thin, mut wide): (Vec<usize>, Vec<usize>) =
        (0..pieces.len()).partition(|&index| crowd::is_thin(&pieces[index], distance));

    let least_faces: f64 = wide.iter().map(|&index| pieces[index].least_faces(distance)).sum();
    if least_faces > most_faces as f64 {
        return None;
    }
    // In this order, the pieces so far are a fair sample even of a list that repeats itself.
    wide.sort_by_cached_key(|&index| stable_hash([index as u32]));
    let (mut sketch, mut squares) = (Sketch::default(), 0.0);
    for round in wide.chunks(PIECES_IN_A_ROUND) {
        let stand_in =
            |&index: &usize| Some((index, pieces[index].stand_in(distance, most_faces)?));
        let found: Vec<_> = round.par_iter().map(stand_in).collect::<Option<_>>()?;
        for (index, Measured { stand_in, distance }) in found {
            let faces = stand_in.face_count(pieces[index].piece);
            squares += faces as f64 * faces as f64;
            (sketch.faces, sketch.distance) = (sketch.faces + faces, sketch.distance.max(distance));
            sketch.kept.push(KeptPiece { index, stand_in });
        }
        let (done, left) = (sketch.kept.len() as f64, (wide.len() - sketch.kept.len()) as f64);
        let mean = sketch.faces as f64 / done;
        let standard_error = ((squares / done - mean * mean).max(0.0) / done).sqrt();
        let least_left = left * (mean - DOUBT * standard_error).max(0.0);
        if sketch.faces as f64 + least_left > most_faces as f64 {
            return None;
        }
    }
    sketch.kept.sort_by_key(|kept| kept.index);
    if !thin.is_empty() {
        sketch = crowd::with_thin_pieces(sketch, pieces, thin, distance, most_faces)?;
    }
    sketch.kept.sort_by_key(|kept| kept.index);
    Some(sketch)
}
