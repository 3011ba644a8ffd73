//! Finds the layers that coarse tiles could harm, such as a road over a terrain.
//!
//! A coarse tile may move a surface by many times the size of its faces. So what counts here is not how
//! wide a face is, but over what width two [`sheet`]s overlap. The smaller of two sheets is sampled, and
//! each sample [looks along its normal](sight) for the larger.

mod sheet;
mod sight;

use glam::DVec3;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::grouping::{OrderedMap, grouped};
use rayon::prelude::*;

use self::sheet::{Sheet, width_of};
use self::sight::{Hit, Target};
use super::bundle::PlacedPrimitive;
use super::{DEPTH_OF_A_PILE, MOST_NEIGHBOURS, Threat, has_several_colours, meeting, tree_of};
use crate::budget;
use crate::index::PartId;
use crate::options::Capabilities;
use crate::scene::Scene;
use crate::survey::drawings::Drawing;

/// An overlay is at least this many times as wide as its gap. A tile that is coarse enough to close a
/// wider gap shows it in only a few pixels.
const WIDTH_PER_GAP: f64 = 4.0;
/// A level keeps the overlays on a sheet if their area is that of a square this many errors wide. That
/// is at most eight pixels on screen, the size below which a whole piece may become a box.
const LEAST_SQUARE: f64 = 4.0;
/// A sheet gets at least this many samples, and at least one for each face of its own or beneath it.
const LEAST_SAMPLES: f64 = 16.0;

/// Where one surface lies just over or under another of a different colour.
#[derive(Clone)]
pub(crate) struct Overlay {
    pub part: PartId,
    /// The part that the other surface belongs to.
    pub other_part: PartId,
    /// A level whose error is larger than this ignores the overlay, which is then too small to see.
    pub coarsest: f64,
    /// The corners of its faces there.
    pub corners: Vec<OverlayCorner>,
}

#[derive(Clone, Copy)]
pub(crate) struct OverlayCorner {
    /// In the world.
    pub position: DVec3,
    /// How far the faces there may move along their normals.
    pub room: f64,
}

/// Where a sheet lies over or under a target.
struct Overlap<'o> {
    sheet: &'o Sheet<'o>,
    hits: Vec<Hit>,
    area: f64,
    width: f64,
}

/// The overlays of the default scene.
///
/// A stand-in stays in the box of what it stands for, so only sheets whose boxes meet can cut through
/// each other.
pub(in crate::survey) fn find(
    scene: &Scene,
    drawings: &[Drawing],
    can: &Capabilities,
) -> Vec<Overlay> {
    if !has_several_colours(scene) {
        return Vec::new();
    }
    let mut surfaces = PlacedPrimitive::all(scene, drawings, can, Threat::Rounding);
    surfaces.retain(|surface| scene.is_in_default_scene(scene.parts[surface.drawing.part].node));
    let sheets = Sheet::near_other_colours(scene, &surfaces);
    let tree = tree_of(sheets.iter().map(|sheet| sheet.bounds));

    let pairs_of = |(index, sheet): (usize, &Sheet)| {
        let is_piled =
            meeting(&tree, &Bounds::of([sheet.bounds.centre()])).nth(DEPTH_OF_A_PILE).is_some();
        let near = meeting(&tree, &sheet.bounds).take(if is_piled { 0 } else { MOST_NEIGHBOURS });
        let is_target = |&other: &usize| {
            (sheets[other].area, other) > (sheet.area, index)
                && (sheet.may_be_simplified || sheets[other].may_be_simplified)
                && sheets[other].area.sqrt() > LEAST_SQUARE * sheet.finest_level
                && sheet.surface.may_differ(sheets[other].surface)
        };
        near.filter(is_target).map(|target| (target, index)).collect::<Vec<_>>()
    };
    let pairs: Vec<(usize, usize)> =
        sheets.par_iter().enumerate().flat_map_iter(pairs_of).collect();
    let by_target: Vec<(usize, Vec<usize>)> = grouped(pairs).into_iter().collect();

    let overlays_on = |(target, smaller): &(usize, Vec<usize>)| {
        let reach = smaller.iter().map(|&sheet| sheets[sheet].reach()).collect();
        let target = Target::new(&sheets[*target], reach);
        let overlaps = smaller.par_iter().map(|&sheet| Overlap::of(&sheets[sheet], &target));
        let overlaps: Vec<Overlap> = overlaps.collect();
        // A road may be made of many short pieces.
        let area: f64 = overlaps.iter().map(|overlap| overlap.area).sum();
        let coarsest = area.sqrt() / LEAST_SQUARE;
        let sides = overlaps.iter().flat_map(|overlap| overlap.sides(target.sheet, coarsest));
        sides.collect::<Vec<Overlay>>()
    };
    by_target.par_iter().flat_map_iter(overlays_on).collect()
}

impl<'o> Overlap<'o> {
    fn of(sheet: &'o Sheet<'o>, target: &Target) -> Self {
        let sample_area = target.mean_face_area.min(sheet.area / LEAST_SAMPLES);
        let mut hits: Vec<Hit> = Vec::new();
        for &face in &sheet.faces {
            target.look_from(sheet, face, sample_area, &mut hits);
        }
        let area_of = |hits: &[Hit]| hits.iter().map(|hit| hit.area).sum();
        let width = width_of(area_of(&hits), &hits.iter().map(|hit| hit.bounds).collect());
        hits.retain(|hit| WIDTH_PER_GAP * hit.gap <= width);
        Self { sheet, area: area_of(&hits), hits, width }
    }

    /// An overlay for each of the two sheets that some level could move too far.
    fn sides(&self, target: &Sheet, coarsest: f64) -> Vec<Overlay> {
        let coarsest = coarsest.min(self.width);
        let side = |sheet: &Sheet, other: &Sheet, face_of: fn(&Hit) -> u32| {
            let hits = self.hits.iter().filter(|hit| budget::for_layer(hit.gap) < coarsest);
            let corners = (sheet.may_be_simplified && coarsest > sheet.finest_level)
                .then(|| corners_of(sheet, hits.map(|hit| (face_of(hit), hit.gap))))
                .filter(|corners| !corners.is_empty())?;
            let [part, other_part] = [sheet, other].map(|sheet| sheet.surface.drawing.part);
            Some(Overlay { part, other_part, coarsest, corners })
        };
        let both =
            [side(self.sheet, target, |hit| hit.from), side(target, self.sheet, |hit| hit.face)];
        both.into_iter().flatten().collect()
    }
}

/// The corners of some faces of a sheet, each of which comes with a gap.
fn corners_of(sheet: &Sheet, faces: impl Iterator<Item = (u32, f64)>) -> Vec<OverlayCorner> {
    let (surface, mut gaps) = (sheet.surface, OrderedMap::<u32, f64>::default());
    for (face, gap) in faces {
        for point in surface.drawing.shape.face(surface.index, face as usize) {
            gaps.entry(point).and_modify(|least| *least = least.min(gap)).or_insert(gap);
        }
    }
    let corner = |(point, gap)| OverlayCorner {
        position: surface.drawing.position(point),
        room: budget::for_layer(gap),
    };
    gaps.into_iter().map(corner).collect()
}
