//! Finds light stand-ins for the pieces of a scene, within a distance in both directions.
//!
//! | Module | Job |
//! |---|---|
//! | `piece` | Cuts a mesh into connected [`Piece`]s, which all its copies share |
//! | `stand_in` | Replaces a wide piece by a box or by fewer triangles |
//! | `block` | Fits, shrinks and grows boxes |
//! | `ball` | Replaces a small round piece by an upright cube |
//! | `points` | Takes an even sample of a point cloud |
//! | `crowd` | Leaves out thin pieces beside others, which grow to make up for them |
//! | `bake` | Gives a stand-in its vertices |
//!
//! ```
//! use meshtwin_core::glam::{DAffine3, DVec3};
//! use meshtwin_core::{Indices, Primitive, Topology, Values};
//! use meshtwin_simplify::coarse::{Level, PlacedPiece, pieces, sketch};
//!
//! // A thousand leaves in a row of one metre.
//! let positions = Values::new(&[0., 0., 0., 0.01, 0., 0., 0., 0.01, 0.], 3);
//! let leaf = Primitive::new(Topology::Triangles, positions, Indices::Sequential);
//! let leaf = pieces(vec![leaf], 1e-6, &[]);
//! let placed = |index: i32| PlacedPiece {
//!     piece: &leaf[0],
//!     world: DAffine3::from_translation(DVec3::X * f64::from(index) / 1000.0),
//!     appearance: 0,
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
mod crowd;
mod piece;
mod points;
mod stand_in;

use glam::DAffine3;
use rayon::prelude::*;

pub use self::bake::{BakedAttribute, BakedPrimitive};
pub use self::piece::{Piece, pieces};
use self::stand_in::Measured;
pub use self::stand_in::StandIn;

/// Distances are rounded to one of so many steps to a doubling, so that tiles share their stand-ins.
const LEVELS_PER_DOUBLING: i32 = 2;
/// A distance that is short of a level by this share counts as reaching it. The scale of a rigid copy
/// is never exactly one.
const SLACK: f64 = 1e-3;
/// About so many wide pieces, from all over the list, get their stand-ins before the faces are counted.
const PIECES_IN_A_ROUND: usize = 16;
/// A sketch is given up once its rounds so far predict too many faces. After one round the prediction
/// may exceed the limit by this share, and that margin shrinks with the square root of the rounds.
const DOUBT: f64 = 1.0;
/// In that prediction no piece counts for more than this share of those faces, since it may be the only
/// one of its size.
const OUTLIER: f64 = 1.0 / 256.0;

/// One of the distances that stand-ins are made for. A greater level is coarser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    let (thin, wide): (Vec<usize>, Vec<usize>) =
        (0..pieces.len()).partition(|&index| crowd::is_thin(&pieces[index], distance));

    let (mut sketch, mut typical_faces) = (Sketch::default(), 0.0);
    let rounds = wide.len().div_ceil(PIECES_IN_A_ROUND);
    for round in 0..rounds {
        let stand_in =
            |&index: &usize| Some((index, pieces[index].stand_in(distance, most_faces)?));
        let found = wide[round..].par_iter().step_by(rounds).map(stand_in);
        for (index, Measured { stand_in, distance }) in found.collect::<Option<Vec<_>>>()? {
            let faces = stand_in.face_count(pieces[index].piece);
            typical_faces += (faces as f64).min(OUTLIER * most_faces as f64);
            (sketch.faces, sketch.distance) = (sketch.faces + faces, sketch.distance.max(distance));
            sketch.kept.push(KeptPiece { index, stand_in });
        }
        let done = (round + 1) as f64;
        let predicted = typical_faces * rounds as f64 / done;
        if sketch.faces > most_faces || predicted > (1.0 + DOUBT / done.sqrt()) * most_faces as f64
        {
            return None;
        }
    }
    if !thin.is_empty() {
        sketch = crowd::with_thin_pieces(sketch, pieces, thin, distance, most_faces)?;
    }
    sketch.kept.sort_by_key(|kept| kept.index);
    Some(sketch)
}
