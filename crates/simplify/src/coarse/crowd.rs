//! Thins out the pieces that are too thin to see alone.
//!
//! Such a piece is left out if all of it lies within the distance of stand-ins that are kept, and
//! otherwise it becomes a box. A box grows by the area of the pieces that it stands for, so that a
//! lattice or a tree keeps its density.

use std::cmp::Reverse;
use std::f64::consts::SQRT_2;

use glam::{DAffine3, DVec3};
use meshtwin_core::geometry::Bounds;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::block::Block;
use super::stand_in::{Form, Measured};
use super::{KeptPiece, Level, PlacedPiece, Sketch, StandIn};
use crate::surface::Surface;

/// A piece is thin if it is no wider than this share of the distance.
const THIN: f64 = 0.5;
/// A thin piece is tested in stretches of this share of the distance.
const STRETCH: f64 = 0.5;
/// A stand-in covers pieces of other looks up to this share of its own area. More would change the
/// colour of the place, as the slats of a facade do.
const MOST_OF_OTHER_LOOKS: f64 = 0.25;
/// A box grows by this factor at a time, so that copies mostly stay copies.
const GROWTH: f64 = SQRT_2;
const MOST_GROWTHS: usize = 32;

/// The box around a piece in the world, as a rod along its longest axis.
struct Rod {
    centre: DVec3,
    /// From its centre to one end.
    along: DVec3,
    /// From its axis to two of its sides.
    across: [DVec3; 2],
}

impl Rod {
    fn new(block: &Block, world: &DAffine3) -> Self {
        let mut arms = block.arms(world);
        arms.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
        Self {
            centre: world.transform_point3(block.centre),
            along: arms[0],
            across: [arms[1], arms[2]],
        }
    }

    fn area(&self) -> f64 {
        let [u, v] = self.across;
        8.0 * (u.cross(v).length() + u.cross(self.along).length() + v.cross(self.along).length())
    }

    /// The distance from the middle of a stretch to its corners, if that reaches `along` to each end.
    fn reach(&self, along: DVec3) -> f64 {
        let [u, v] = self.across;
        [u + v, u - v, v - u, -u - v]
            .map(|corner| (along + corner).length())
            .into_iter()
            .fold(0.0, f64::max)
    }
}

pub(super) fn is_thin(placed: &PlacedPiece, distance: f64) -> bool {
    let rod = Rod::new(&placed.piece.block, &placed.world);
    placed.piece.pinned.is_empty() && 2.0 * rod.across[0].length() <= THIN * distance
}

/// A stand-in that is kept, in the world.
struct Cover {
    surface: Surface,
    look: (u32, u64),
    /// The area of its own piece, and of those of its look that it stands for.
    area: f64,
    /// How much area of other looks it may still stand for.
    spare_area: f64,
    /// How far it lies from its piece, if it may grow.
    thin_distance: Option<f64>,
}

/// A stretch of a thin piece, and the stand-in that it lies near.
struct Covered {
    cover: usize,
    distance: f64,
}

struct Crowd<'c> {
    pieces: &'c [PlacedPiece<'c>],
    distance: f64,
    sketch: Sketch,
    /// One for each piece that the sketch has kept.
    covers: Vec<Cover>,
    index: RTree<GeomWithData<Rectangle<[f64; 3]>, usize>>,
}

/// Adds the `thin` pieces to the sketch of the wide ones. The result is `None` as soon as it has more
/// than `most_faces`.
pub(super) fn with_thin_pieces(
    mut sketch: Sketch,
    pieces: &[PlacedPiece],
    mut thin: Vec<usize>,
    distance: f64,
    most_faces: usize,
) -> Option<Sketch> {
    let wide = std::mem::take(&mut sketch.kept);
    let mut crowd = Crowd { pieces, distance, sketch, covers: Vec::new(), index: RTree::new() };
    wide.into_iter().for_each(|kept| crowd.keep(kept, None));

    // The largest come first. Among those of about one size the order stays, so rounding does not change it.
    thin.sort_by_cached_key(|&index| Reverse(Level::at_most(area_of(&pieces[index]).sqrt())));
    for index in thin {
        if !crowd.leaves_out(&pieces[index]) {
            let Measured { stand_in, distance: own } =
                thin_stand_in(&pieces[index], distance, most_faces)?;
            crowd.sketch.faces += stand_in.face_count(pieces[index].piece);
            crowd.sketch.distance = crowd.sketch.distance.max(own);
            crowd.keep(KeptPiece { index, stand_in }, Some(own));
        }
        if crowd.sketch.faces > most_faces {
            return None;
        }
    }
    Some(crowd.grown())
}

fn area_of(placed: &PlacedPiece) -> f64 {
    let PlacedPiece { piece, world, .. } = placed;
    piece.area * Rod::new(&piece.block, world).area() / piece.block.area().max(f64::MIN_POSITIVE)
}

/// The distance of the result is in the world.
fn thin_stand_in(placed: &PlacedPiece, distance: f64, most_faces: usize) -> Option<Measured> {
    let PlacedPiece { piece, world, .. } = placed;
    let Some(block) = piece.as_block() else { return placed.stand_in(distance, most_faces) };
    if let Some(cube) = piece.ball.as_ref().and_then(|ball| ball.as_cube(world, distance)) {
        return Some(cube);
    }
    // The piece is connected, so every slice of the rod holds some of it.
    let across = 2.0 * Rod::new(&piece.block, world).reach(DVec3::ZERO);
    let shrinking = Block { half: piece.block.half - block.half, ..block };
    let shrinking = Rod::new(&shrinking, world);
    Some(Measured::new(Form::Block(block), across.max(shrinking.reach(shrinking.along))))
}

impl Crowd<'_> {
    fn keep(&mut self, kept: KeptPiece, thin_distance: Option<f64>) {
        let placed = &self.pieces[kept.index];
        let faces = kept.stand_in.faces(placed.piece).into_iter();
        let surface = Surface::bare(
            faces.map(|face| face.map(|corner| placed.world.transform_point3(corner))),
        );
        let Bounds { low, high } = surface.bounds();
        self.index.insert(GeomWithData::new(
            Rectangle::from_corners(low.into(), high.into()),
            self.covers.len(),
        ));
        let (look, area) = ((placed.appearance, placed.piece.tint), area_of(placed));
        self.covers.push(Cover {
            surface,
            look,
            area,
            spare_area: MOST_OF_OTHER_LOOKS * area,
            thin_distance,
        });
        self.sketch.kept.push(kept);
    }

    /// Leaves a piece out and hands its area to the stand-ins around it, if those cover all of it.
    fn leaves_out(&mut self, placed: &PlacedPiece) -> bool {
        let rod = Rod::new(&placed.piece.block, &placed.world);
        let count = (2.0 * rod.along.length() / (STRETCH * self.distance)).ceil().max(1.0);
        let (look, area) = ((placed.appearance, placed.piece.tint), area_of(placed) / count);
        let reach = rod.reach(rod.along / count);
        let mut recent = None;
        let covered = |stretch: usize| {
            let middle = rod.centre + rod.along * ((2 * stretch + 1) as f64 / count - 1.0);
            let found = self.cover_of(middle, self.distance - reach, look, area, recent)?;
            recent = Some(found.cover);
            Some(found)
        };
        let stretches: Option<Vec<Covered>> = (0..count as usize).map(covered).collect();
        for Covered { cover, distance } in stretches.iter().flatten() {
            let cover = &mut self.covers[*cover];
            if cover.look == look {
                cover.area += area
            } else {
                cover.spare_area -= area
            }
            self.sketch.distance = self.sketch.distance.max(distance + reach);
        }
        stretches.is_some()
    }

    /// A stand-in within `radius` that may stand for so much area. One of the same look is preferred.
    fn cover_of(
        &self,
        point: DVec3,
        radius: f64,
        look: (u32, u64),
        area: f64,
        recent: Option<usize>,
    ) -> Option<Covered> {
        let envelope = AABB::from_corners((point - radius).into(), (point + radius).into());
        let near = || self.index.locate_in_envelope_intersecting(envelope).map(|entry| entry.data);
        let alike =
            recent.into_iter().chain(near()).filter(|&cover| self.covers[cover].look == look);
        // Lines and points are a pixel wide at any distance, so only their like can stand for them.
        let has_room = |&cover: &usize| {
            self.covers[cover].look != look && area > 0.0 && area <= self.covers[cover].spare_area
        };
        let others = std::iter::once_with(near).flatten().filter(has_room);
        alike.chain(others).find_map(|cover| {
            let surface = &self.covers[cover].surface;
            let face = &surface.faces[surface.nearest(point, radius, |_| true)?];
            Some(Covered { cover, distance: face.nearest(point).distance_squared.sqrt() })
        })
    }

    /// Grows each thin box towards the area that it stands for, as far as the distance allows.
    fn grown(mut self) -> Sketch {
        for (kept, cover) in self.sketch.kept.iter_mut().zip(&self.covers) {
            let (Some(own), Form::Block(block)) = (cover.thin_distance, &kept.stand_in.0) else {
                continue;
            };
            let (world, room) = (&self.pieces[kept.index].world, self.distance - own);
            let scales =
                DVec3::from([0, 1, 2].map(|axis| (world.matrix3 * block.axes.col(axis)).length()));
            let largest = block.half + Level::at_most(room / 3_f64.sqrt()).distance() / scales;
            let moved = |larger: &Block| {
                let margin = Rod::new(&Block { half: larger.half - block.half, ..*block }, world);
                margin.reach(margin.along)
            };
            let mut grown = *block;
            for _ in 0..MOST_GROWTHS {
                let larger = Block { half: (grown.half * GROWTH).min(largest), ..grown };
                if Rod::new(&grown, world).area() * GROWTH >= cover.area || moved(&larger) > room {
                    break;
                }
                grown = larger;
            }
            // What it covers is now nearer to its sides than before, or else inside it.
            let depth = Rod::new(&grown, world).across[1].length();
            self.sketch.distance = self.sketch.distance.max(own + moved(&grown)).max(depth);
            self.sketch.faces = self.sketch.faces + grown.triangle_count() - block.triangle_count();
            kept.stand_in = StandIn(Form::Block(grown));
        }
        self.sketch
    }
}
