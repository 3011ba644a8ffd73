//! Holds each coarse tile of a tileset to the tiles that replace it.
//!
//! Both are sampled on a lattice. Each sample of the full tiles needs a face of the coarse tile within the
//! distance. Each sample of the coarse tile needs one of theirs, and of its own name if names are compared.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

use crate::PlacedDocument;
use crate::comparison::{Change, Difference};
use crate::findings::Findings;
use crate::geometry::Bounds;
use crate::images::ImageIdentities;
use crate::limits::{Allowances, Limits};
use crate::model::{CheckedModel, Name};
use crate::progress::{Cancelled, Listener};
use crate::surface::{BoxTree, TreeEntry, lattice};
use crate::world::{DrawnScene, Face, MovingNodes, NearbyFaces, Pose};

/// Samples are this many distances apart along a face's longest edge.
const SPACING: f64 = 2.0;
/// An edge is divided into no more steps than this.
const MOST_STEPS: f64 = 12.0;

/// Faces that lie further apart than this many distances are searched in runs of so many.
const WIDE_RUN: f64 = 8.0;
const SHORT_RUN: u32 = 8;

/// A tile that others replace when a viewer comes closer.
pub struct CoarseTile<'t> {
    /// What a difference calls it.
    pub name: &'t str,
    /// Its index among all tiles.
    pub index: usize,
    /// The indices of its descendants. Those that are not coarse themselves are what it stands for.
    pub below: Range<usize>,
    /// How far it may lie from those, in both directions.
    pub distance: f64,
}

/// Some faces of a tile that lie close together.
struct Run<'r> {
    tile: &'r DrawnScene<'r>,
    of: &'r NearbyFaces,
    /// Those places of that, and the box around them.
    places: Range<u32>,
    bounds: Bounds,
}

/// One difference for each coarse tile that lies too far from what it stands for.
pub fn compare_levels(
    tiles: &[PlacedDocument],
    coarse: &[CoarseTile],
    allowed: &Allowances,
    progress: Listener,
) -> Result<Vec<Difference>, Cancelled> {
    if coarse.is_empty() {
        return Ok(Vec::new());
    }
    let (limits, images) = (Limits::new(allowed), ImageIdentities::default());
    let models: Vec<CheckedModel> = (tiles.par_iter().enumerate())
        .map(|(index, tile)| {
            CheckedModel::new(index, tile.document, tile.placement, &limits, &images)
        })
        .collect();
    let nothing_moves = MovingNodes::default();
    let pose = Pose::at_rest(&nothing_moves, &[]);
    let draw = |model| {
        // No coarse tile stands for a skin.
        let mut nodes = pose.nodes(model, model.default_roots());
        nodes.retain(|placed| model.node(placed.node.index).skin.is_none());
        DrawnScene::new(pose.parts(&nodes))
    };
    let drawings: Vec<DrawnScene> = models.par_iter().map(draw).collect();
    let mut is_coarse = vec![false; tiles.len()];
    coarse.iter().for_each(|tile| is_coarse[tile.index] = true);

    let mut findings = Findings::default();
    for (done, tile) in coarse.iter().enumerate() {
        if progress(done as f32 / coarse.len() as f32).is_break() {
            return Err(Cancelled);
        }
        let runs_of = |index: usize| {
            let drawing = &drawings[index];
            drawing
                .runs
                .par_iter()
                .flat_map_iter(|faces| Run::all_of(drawing, faces, tile.distance))
        };
        let full =
            tile.below.clone().into_par_iter().filter(|&index| !is_coarse[index]).flat_map(runs_of);
        let (full, own): (Vec<Run>, Vec<Run>) = (full.collect(), runs_of(tile.index).collect());
        let stray = missing_point(&full, &own, tile.distance)
            .or_else(|| added_point(&own, &full, tile.distance, limits.keeps_names));
        if let Some(point) = stray {
            findings.note(&Name::new(tile.name), Change::CoarseTile, point);
        }
    }
    Ok(findings.in_scene(0).into_differences())
}

/// A point of the full tiles that has nothing of the coarse one near it.
fn missing_point(full: &[Run], coarse: &[Run], distance: f64) -> Option<DVec3> {
    let faces: Vec<Face> = coarse.iter().flat_map(Run::faces).collect();
    let tree = tree_of(faces.iter().map(Face::bounds));
    let near = |point: DVec3, radius: f64| {
        tree.within(point, radius)
            .map(|id| &faces[id])
            .find(|face| face.nearest(point).distance <= radius)
    };
    full.par_iter().find_map_first(|run| {
        // A small run that lies well within the distance needs no closer look.
        let (bounds, mut recent) = (run.bounds, None::<&Face>);
        let slack = distance - bounds.half().length();
        if slack > 0.0 && near(bounds.centre(), slack).is_some() {
            return None;
        }
        run.faces().flat_map(|face| samples(&face, distance)).find(|&point| {
            recent = recent
                .filter(|face| face.nearest(point).distance <= distance)
                .or_else(|| near(point, distance));
            recent.is_none()
        })
    })
}

/// A point of the coarse tile that has nothing of the full ones near it.
fn added_point(coarse: &[Run], full: &[Run], distance: f64, compares_names: bool) -> Option<DVec3> {
    let tree = tree_of(full.iter().map(|run| run.bounds));
    coarse.par_iter().find_map_first(|run| {
        let mut recent = None::<Face>;
        run.faces().find_map(|ours| {
            samples(&ours, distance).find(|&point| {
                let shows = |theirs: &Face| {
                    (!compares_names || theirs.name.lives_on_as(ours.name))
                        && theirs.bounds().widened(distance).holds(point)
                        && theirs.nearest(point).distance <= distance
                };
                let search =
                    || tree.within(point, distance).flat_map(|id| full[id].faces()).find(shows);
                recent = recent.take().filter(shows).or_else(search);
                recent.is_none()
            })
        })
    })
}

fn tree_of(boxes: impl Iterator<Item = Bounds>) -> BoxTree {
    BoxTree::new(boxes.enumerate().map(|(id, bounds)| TreeEntry { bounds, reach: 0.0, id }))
}

fn samples(face: &Face, distance: f64) -> impl Iterator<Item = DVec3> + use<> {
    let [a, b, c] = face.corners;
    let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
    let steps = (longest / (SPACING * distance)).clamp(1.0, MOST_STEPS).ceil() as u32;
    let count = if longest > 0.0 { usize::MAX } else { 1 };
    lattice(steps).take(count).map(move |weights| a + (b - a) * weights.y + (c - a) * weights.z)
}

impl<'r> Run<'r> {
    fn all_of(tile: &'r DrawnScene<'r>, of: &'r NearbyFaces, distance: f64) -> Vec<Self> {
        let whole = Self { tile, of, places: of.places.clone(), bounds: of.bounds };
        if 2.0 * of.bounds.half().length() <= WIDE_RUN * distance {
            return vec![whole];
        }
        let short = |start: u32| {
            let run = Self { places: start..of.places.end.min(start + SHORT_RUN), ..whole };
            Self { bounds: Bounds::of(run.faces().flat_map(|face| face.corners)), ..run }
        };
        let runs = of.places.clone().step_by(SHORT_RUN as usize).map(short);
        runs.filter(|run| run.bounds.low.is_finite()).collect()
    }

    fn faces(&self) -> impl Iterator<Item = Face<'r>> + use<'r> {
        let faces = self.tile.primitive_of(self.of).faces_in(self.places.clone());
        self.tile.faces(self.of.part, self.of.primitive, faces)
    }
}
