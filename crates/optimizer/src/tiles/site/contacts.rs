//! Finds the size of a site of several inputs, and the seams and layers between them.
//!
//! Only parts whose boxes meet one of another input can have those. Such parts are copied into one
//! model, a region at a time, and that is surveyed as any other. So only one input is ever open.

use std::iter::successors;

use glam::{DAffine3, DMat4, DVec3};
use meshtwin_core::geometry::Bounds;
use meshtwin_document::{CombinedScene, Source};
use meshtwin_layout::halves;
use meshtwin_rounding::PrecisePoints;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Site, bounds_at_rest, crowded_parts, rounded_down};
use crate::error::Error;
use crate::index::{Lookup, MeshId, NodeId, PartId};
use crate::options::{Options, Settings};
use crate::pipeline::{Input, read};
use crate::progress::Progress;
use crate::scene::{
    ColumnTypes, Hierarchy, Part, Scene, Surroundings, Tints, estimated_boxes, placements,
    scene_size,
};
use crate::survey::{Survey, meeting, tree_of};
use crate::tiles::frames::{Convention, shift_of};

/// The parts of one region take about this share of the largest input's bytes.
const REGION_SHARE: f64 = 0.25;
/// A region may take this many bytes however small the inputs are.
const REGION_BYTES: f64 = 16e6;
/// Layers that rounding could disturb are closer than the site's size divided by this.
const REACH_STEPS: f64 = 4096.0;

struct PlacedPart {
    input: usize,
    node: NodeId,
    mesh: MeshId,
    /// Where its input's origin lies in the site's frame.
    offset: DVec3,
    /// In the site's frame.
    bounds: Bounds,
    /// An estimate of the bytes that a copy of the part takes.
    bytes: f64,
}

pub(super) fn survey(
    inputs: &[Input],
    convention: Convention,
    options: &Options,
    progress: Progress,
) -> Result<Site, Error> {
    let (mut parts, mut boxes, mut largest) = (Vec::new(), Vec::new(), 0);
    let (settings, mut tints) = (Settings::new(options)?, Tints::default());
    let (mut columns, mut offsets, mut reference) = (ColumnTypes::default(), Vec::new(), None);
    for (index, &input) in inputs.iter().enumerate() {
        progress.reach(index as f32 / inputs.len() as f32 / 2.0)?;
        let source = input.open(options)?;
        let document = read(&source, options).map_err(input.blame())?;
        document.check_readable().map_err(input.blame())?;
        let scene = Scene::new(&document, &settings, &Surroundings::default());
        let shown = scene.parts.iter().filter(|part| scene.is_in_default_scene(part.node));
        // The site's frame is that of the first input with a mesh, so that coordinates stay small.
        let shift = shift_of(&document);
        reference = reference.or((!document.meshes().is_empty()).then_some(shift));
        let offset = convention.to_input().transform_vector3(shift - reference.unwrap_or(shift));
        offsets.push(offset);
        let own_boxes = shown.clone().flat_map(|part| {
            estimated_boxes(&document, &scene.hierarchy, part, scene.visible_bounds(part.mesh))
        });
        boxes.extend(own_boxes.map(|estimate| estimate.moved(offset)));
        parts.extend(shown.filter_map(|part| PlacedPart::new(index, offset, &scene, part)));
        columns.add(&scene, &settings.columns);
        largest = largest.max(document.size());
        tints.add_all(&scene.materials.tints);
    }
    let size = rounded_down(scene_size(boxes.iter().collect()).in_any_pose);
    drop(boxes);

    // A wide tolerance lets a part move further, by a share of its own radius.
    let reach =
        |bounds: &Bounds| size / REACH_STEPS + 8.0 * options.tolerance * bounds.half().length();
    parts.iter_mut().for_each(|part| part.bounds = part.bounds.widened(reach(&part.bounds)));
    let touching = touching(&parts);
    let regions = regions(touching.clone(), REGION_BYTES.max(REGION_SHARE * largest as f64));

    let surroundings = Surroundings {
        size: Some(size),
        points: PrecisePoints::default(),
        tints,
        columns: Some(columns),
    };
    let (mut crowded, mut points) = (Vec::new(), PrecisePoints::default());
    let mut overlays = vec![Vec::new(); inputs.len()];
    for (index, region) in regions.iter().enumerate() {
        progress.reach(0.5 + index as f32 / regions.len() as f32 / 2.0)?;
        let joined = with_neighbours(region, &touching);
        let source = combine(&joined, inputs, options)?;
        let document = read(&source, options).map_err(inputs[region[0].input].blame())?;
        let scene = Scene::new(&document, &settings, &surroundings);
        let survey = Survey::for_tiles(&scene, &scene.weld(), &settings.can, &surroundings);
        crowded.extend(crowded_parts(&scene, &survey));

        // The joined model has one top node for each input, in their order.
        let tops = document.scenes()[0].nodes.iter().copied().map(NodeId::from_raw);
        let joined_inputs = joined.chunk_by(|a, b| a.input == b.input).map(|own| own[0].input);
        let inputs_by_top: FxHashMap<NodeId, usize> = tops.zip(joined_inputs).collect();
        let input_of = |part: PartId| {
            let upwards = successors(Some(scene.parts[part].node), |&node| document.parent(node));
            inputs_by_top[&upwards.last().expect("it starts with the part's node")]
        };
        for mut overlay in survey.overlays {
            let input = input_of(overlay.part);
            if input != input_of(overlay.other_part) {
                overlay.corners.iter_mut().for_each(|corner| corner.position -= offsets[input]);
                overlays[input].push(overlay);
            }
        }
        points = points.with_noise(survey.points.noise);
        for point in &survey.points.points {
            let mut sides = point.seam_of.iter().map(|&part| input_of(PartId::from_raw(part)));
            let is_between = sides.next().is_some_and(|first| sides.any(|other| other != first));
            let ours = (is_between || point.cap.is_finite()).then(|| points.entry(point.position));
            if let Some(ours) = ours {
                (ours.cap, ours.is_pinned) =
                    (ours.cap.min(point.cap), ours.is_pinned || is_between);
            }
        }
    }
    Ok(Site { surroundings, points, crowded, overlays, offsets })
}

impl PlacedPart {
    fn new(input: usize, offset: DVec3, scene: &Scene, part: &Part) -> Option<Self> {
        let document = scene.document;
        let slots = document.mesh(part.mesh).primitives.iter().flat_map(|primitive| {
            // Of an accessor that many parts share, only what this one uses is copied.
            let most = primitive.indices.map_or(usize::MAX, |indices| document.len(indices));
            primitive
                .attributes
                .iter()
                .map(|(_, slot)| slot)
                .chain(primitive.indices)
                .map(move |slot| (slot, most))
        });
        let bytes = slots.map(|(slot, most)| {
            (document.len(slot).min(most) * document.format(slot).size()) as f64
        });
        let bounds = bounds_at_rest(scene, part);
        (!bounds.is_empty()).then(|| Self {
            input,
            node: part.node,
            mesh: part.mesh,
            offset,
            bounds: Bounds { low: bounds.low + offset, high: bounds.high + offset },
            bytes: bytes.sum(),
        })
    }
}

/// The parts whose boxes meet one of another input.
fn touching(parts: &[PlacedPart]) -> Vec<&PlacedPart> {
    let tree = tree_of(parts.iter().map(|part| part.bounds));
    let touches = |part: &&PlacedPart| {
        meeting(&tree, &part.bounds).any(|other| parts[other].input != part.input)
    };
    parts.par_iter().filter(touches).collect()
}

fn regions(parts: Vec<&PlacedPart>, most_bytes: f64) -> Vec<Vec<&PlacedPart>> {
    let bytes: Vec<f64> = parts.iter().map(|part| part.bytes).collect();
    if parts.len() <= 1 || bytes.iter().sum::<f64>() <= most_bytes {
        return Vec::from_iter(Some(parts).filter(|all| !all.is_empty()));
    }
    let centres: Vec<DVec3> = parts.iter().map(|part| part.bounds.centre()).collect();
    let both = halves::apply(parts, &halves::in_space(&centres, &bytes));
    both.into_iter().flat_map(|half| regions(half, most_bytes)).collect()
}

/// Adds to a region the parts that touch it. Two parts that touch meet in the region of the one
/// with fewer bytes, so that a part which spans the site does not draw all the others into its own.
fn with_neighbours<'p>(region: &[&'p PlacedPart], all: &[&'p PlacedPart]) -> Vec<&'p PlacedPart> {
    let tree = tree_of(region.iter().map(|part| part.bounds));
    let is_needed = |part: &&&PlacedPart| {
        let is_partner =
            |other: &PlacedPart| other.input != part.input && other.bytes <= part.bytes;
        meeting(&tree, &part.bounds)
            .any(|other| std::ptr::eq(region[other], **part) || is_partner(region[other]))
    };
    all.iter().filter(is_needed).copied().collect()
}

/// Copies `parts` into one scene to be surveyed. They must be in the order of their inputs.
fn combine(
    parts: &[&PlacedPart],
    inputs: &[Input],
    options: &Options,
) -> Result<Source<'static>, Error> {
    let mut combined = CombinedScene::default();
    for own in parts.chunk_by(|a, b| a.input == b.input) {
        let input = inputs[own[0].input];
        let source = input.open(options)?;
        let document = read(&source, options).map_err(input.blame())?;
        let hierarchy = Hierarchy::new(&document, &options.keep_rules()?);
        let drawings = own.iter().flat_map(|part| {
            let worlds = placements(&document, &hierarchy, part.node)
                .into_iter()
                .map(|world| DAffine3::from_translation(part.offset) * world)
                .filter(|world| world.is_finite());
            worlds.map(|world| (part.mesh.index(), DMat4::from(world).to_cols_array()))
        });
        document.add_to_combined_scene(&mut combined, drawings.collect());
    }
    let glb = combined.finish().map_err(inputs[parts[0].input].blame())?;
    Ok(Source::from_bytes(glb).with_images_unread())
}
