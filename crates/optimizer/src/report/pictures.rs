//! Pictures of a plan: the scene with the copies of each shape in one colour, and the top shapes.

use glam::DAffine3;
use meshtwin_core::Primitive;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::raster::{Item, render};
use crate::catalog::Level;
use crate::index::{NodeId, PrimitiveId};
use crate::plan::{Plan, ShapeCopy, StoredShape};
use crate::scene::{Scene, core_primitives};

/// How many shapes the page lists.
pub(super) const TOP_SHAPES: usize = 24;
pub(super) const SCENE_SIZE: [usize; 2] = [1400, 800];
const THUMBNAIL_SIZE: [usize; 2] = [144, 144];
const UNREPEATED: [u8; 3] = [205, 208, 212];

/// Each is a PNG.
#[derive(Clone, Debug)]
pub(super) struct Pictures {
    pub scene: Vec<u8>,
    pub thumbnails: Vec<Vec<u8>>,
}

impl Pictures {
    /// `repeated` is in the order of the report.
    pub fn new<'a>(scene: &Scene, plan: &Plan<'a>, repeated: &[&StoredShape<'a>]) -> Self {
        let thumbnail = |(rank, shape): (usize, &&StoredShape)| {
            let transform = placed(scene, shape, example(shape));
            render(
                shape.primitives.iter().map(|primitive| Item {
                    primitive,
                    transform,
                    colour: colour(rank),
                }),
                THUMBNAIL_SIZE,
            )
        };
        let thumbnails =
            || repeated.par_iter().take(TOP_SHAPES).enumerate().map(thumbnail).collect();
        let (scene, thumbnails) = rayon::join(|| whole_scene(scene, plan, repeated), thumbnails);
        Self { scene, thumbnails }
    }
}

fn whole_scene<'a>(scene: &Scene, plan: &Plan<'a>, repeated: &[&StoredShape<'a>]) -> Vec<u8> {
    let (document, hierarchy, default_scene) =
        (scene.document, &scene.hierarchy, scene.document.default_scene());
    let is_shown = |node: NodeId| {
        default_scene.is_none() || hierarchy.is_in_scene(hierarchy.nodes[node].root, default_scene)
    };
    let ranks: FxHashMap<*const StoredShape, usize> =
        repeated.iter().map(|&it| std::ptr::from_ref(it)).zip(0..).collect();
    let stored = plan
        .shapes
        .iter()
        .flat_map(|shape| shape.groups.iter().map(move |group| (shape, group)))
        .flat_map(|(shape, group)| {
            let colour =
                ranks.get(&std::ptr::from_ref(shape)).map_or(UNREPEATED, |&rank| colour(rank));
            let copies = group.copies.iter().filter(|copy| is_shown(scene.parts[copy.part].node));
            copies.flat_map(move |copy| {
                let transform = placed(scene, shape, copy);
                let primitives = group.sections.iter().flat_map(|it| &shape.sections[it.section]);
                primitives.map(move |&it| Item {
                    primitive: &shape.primitives[it],
                    transform,
                    colour,
                })
            })
        });

    let mut left: Vec<(Primitive, DAffine3)> = Vec::new();
    for part in scene.parts.iter().filter(|part| is_shown(part.node) && document.is_readable()) {
        let sources = part.unique_mesh.ok().map(|unique| &plan.left[unique]);
        if sources.is_none_or(|it| !it.is_empty()) {
            let is_left = |source: &PrimitiveId| {
                sources.is_none_or(|it| it.binary_search_by_key(source, |it| it.source).is_ok())
            };
            let primitives = core_primitives(document, part.mesh)
                .into_iter()
                .zip((0..).map(PrimitiveId::new))
                .filter(|(_, source)| is_left(source));
            left.extend(primitives.map(|(primitive, _)| (primitive, hierarchy.world(part.node))));
        }
    }
    let left = left.iter().map(|(primitive, transform)| Item {
        primitive,
        transform: *transform,
        colour: UNREPEATED,
    });
    render(stored.chain(left), SCENE_SIZE)
}

/// The copy that gives a shape its name and its picture.
pub(super) fn example<'s>(shape: &'s StoredShape) -> &'s ShapeCopy {
    let first = shape.copies().min_by_key(|copy| (copy.level == Level::Component, copy.part));
    first.expect("a shape is stored for its copies")
}

/// From a shape's primitives to one of its copies in the world.
fn placed(scene: &Scene, shape: &StoredShape, copy: &ShapeCopy) -> DAffine3 {
    let frame = shape.storage.frame();
    scene.hierarchy.world(scene.parts[copy.part].node) * copy.transform * frame.inverse()
}

/// Hues a golden angle apart, so that neighbours in rank differ most.
fn colour(rank: usize) -> [u8; 3] {
    let hue = 3.9 + rank as f64 * std::f64::consts::PI * (3.0 - 5_f64.sqrt());
    let brightness = [165.0, 185.0, 145.0][rank % 3];
    [0.0, 1.0, 2.0]
        .map(|third| (brightness + 85.0 * (hue - third * std::f64::consts::TAU / 3.0).cos()) as u8)
}
