//! Finds the open edges that two drawings share.

use glam::DVec3;
use meshtwin_core::grouping::stable_hash;
use meshtwin_rounding::cells_near;
use rayon::prelude::*;

use super::drawings::Drawing;
use crate::index::PartId;

/// Edges are filed in cells this many times the noise wide, so that few lie in two.
const CELL_IN_NOISE: f64 = 32.0;
/// If a cell holds more edges than this, they are not compared, and all count as seams.
const MOST_IN_A_CELL: usize = 32;

pub(super) struct SeamEnd {
    pub part: PartId,
    pub position: DVec3,
}

/// An open edge, filed under the cell of its middle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CellEntry {
    cell: u64,
    drawing: u32,
    edge: u32,
}

/// Finds the seams between drawings, and returns both ends of each, once for each side.
pub(super) fn find(drawings: &[Drawing]) -> Vec<SeamEnd> {
    let open = || drawings.iter().filter(|drawing| !drawing.open_edges.is_empty());
    if open().nth(1).is_none() {
        return Vec::new();
    }
    let noise = open().map(|drawing| drawing.noise).fold(0.0, f64::max);
    let ends = |drawing: &Drawing, edge: u32| {
        drawing.open_edges[edge as usize].map(|point| drawing.position(point))
    };
    let mut entries: Vec<CellEntry> = (drawings.par_iter().enumerate())
        .flat_map_iter(|(index, drawing)| {
            (0..drawing.open_edges.len() as u32).flat_map(move |edge| {
                let [from, to] = ends(drawing, edge);
                cells_near(from.midpoint(to), noise / 2.0, CELL_IN_NOISE * noise).map(move |cell| {
                    let cell = stable_hash(cell.map(|coordinate| coordinate as u32));
                    CellEntry { cell, drawing: index as u32, edge }
                })
            })
        })
        .collect();
    entries.par_sort_unstable();

    let drawing_of = |entry: &CellEntry| &drawings[entry.drawing as usize];
    let coincide = |ours: &CellEntry, theirs: &CellEntry| {
        let ([a, b], [c, d]) =
            [ours, theirs].map(|entry| ends(drawing_of(entry), entry.edge)).into();
        let apart = a.distance(c).max(b.distance(d)).min(a.distance(d).max(b.distance(c)));
        apart <= drawing_of(ours).noise.max(drawing_of(theirs).noise) / 2.0
    };
    let cells = entries.par_chunk_by(|a, b| a.cell == b.cell);
    // A cell is sorted by drawing, so its ends differ only if it holds several.
    let shared = cells.filter(|cell| cell[0].drawing != cell[cell.len() - 1].drawing);
    let seams = shared.flat_map_iter(|cell| {
        cell.iter().filter(|ours| {
            cell.len() > MOST_IN_A_CELL
                || cell
                    .iter()
                    .any(|theirs| theirs.drawing != ours.drawing && coincide(ours, theirs))
        })
    });
    let seam_ends = |entry: &CellEntry| {
        let drawing = drawing_of(entry);
        ends(drawing, entry.edge).map(|position| SeamEnd { part: drawing.part, position })
    };
    seams.flat_map_iter(seam_ends).collect()
}
