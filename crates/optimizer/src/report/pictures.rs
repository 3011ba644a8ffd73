//! Pictures of a plan: the scene with the copies of each shape in one colour, and the top shapes.

use glam::DAffine3;
use meshtwin_core::Primitive;
use meshtwin_report::pictures::{
    Colour, GREY, PictureSubject, Pictures, Png, Rendering, SCENE_SIZE, THUMBNAIL_SIZE, TOP_SHAPES,
    colour, render,
};
use rayon::prelude::*;

use super::describe::example;
use crate::index::{IndexVec, PrimitiveId, ShapeId, filled};
use crate::plan::{Plan, ShapeCopy, StoredShape};
use crate::scene::{Part, Scene, core_primitives};

/// `ranking` lists the shapes that repeat, in the order of the report.
pub(super) fn pictures(scene: &Scene, plan: &Plan, ranking: &[ShapeId]) -> Pictures {
    let top_shapes = ranking.par_iter().take(TOP_SHAPES).enumerate();
    let thumbnails =
        top_shapes.map(|(rank, &shape)| thumbnail(scene, &plan.shapes[shape], colour(rank)));
    let (scene, thumbnails) =
        rayon::join(|| whole_scene(scene, plan, ranking), || thumbnails.collect());
    Pictures { scene, thumbnails }
}

fn thumbnail(scene: &Scene, shape: &StoredShape, colour: Colour) -> Option<Png> {
    let subject = PictureSubject {
        primitives: shape.primitives.iter().collect(),
        transforms: vec![to_world(scene, shape, example(shape))],
        colour,
    };
    render(&[subject], THUMBNAIL_SIZE).map(|rendering| rendering.png)
}

fn whole_scene(scene: &Scene, plan: &Plan, ranking: &[ShapeId]) -> Option<Rendering> {
    let mut colours: IndexVec<ShapeId, Colour> = filled(GREY, plan.shapes.len());
    for (rank, &shape) in ranking.iter().enumerate() {
        colours[shape] = colour(rank);
    }

    let mut subjects = Vec::new();
    for (shape, colour) in plan.shapes.iter().zip(colours) {
        for group in &shape.groups {
            let primitives = group.sections.iter().flat_map(|drawn| &shape.sections[drawn.section]);
            let copies =
                group.copies.iter().filter(|copy| is_shown(scene, &scene.parts[copy.part]));
            subjects.push(PictureSubject {
                primitives: primitives.map(|&index| &shape.primitives[index]).collect(),
                transforms: copies.map(|copy| to_world(scene, shape, copy)).collect(),
                colour,
            });
        }
    }

    let shown_parts = scene.parts.iter().filter(|part| is_shown(scene, part));
    let left: Vec<(&Part, Vec<Primitive>)> = shown_parts
        .map(|part| (part, left_primitives(scene, plan, part)))
        .filter(|(_, primitives)| !primitives.is_empty())
        .collect();
    subjects.extend(left.iter().map(|(part, primitives)| PictureSubject {
        primitives: primitives.iter().collect(),
        transforms: scene.placements(part),
        colour: GREY,
    }));
    render(&subjects, SCENE_SIZE)
}

/// Whether a viewer shows the part on opening the file. Without a scene, all parts count.
fn is_shown(scene: &Scene, part: &Part) -> bool {
    let (hierarchy, default_scene) = (&scene.hierarchy, scene.document.default_scene());
    let root = hierarchy.nodes[part.node].root;
    scene.document.is_readable()
        && (default_scene.is_none() || hierarchy.is_in_scene(root, default_scene))
}

/// The primitives of a part that no stored shape replaces.
fn left_primitives<'a>(scene: &Scene<'a>, plan: &Plan, part: &Part) -> Vec<Primitive<'a>> {
    let Ok(unique_mesh) = part.unique_mesh else {
        return core_primitives(scene.document, part.mesh);
    };
    let left = &plan.left[unique_mesh];
    if left.is_empty() {
        return Vec::new();
    }
    let is_left = |index: usize| {
        left.binary_search_by_key(&PrimitiveId::new(index), |primitive| primitive.source).is_ok()
    };
    let all = core_primitives(scene.document, part.mesh).into_iter().enumerate();
    all.filter(|&(index, _)| is_left(index)).map(|(_, primitive)| primitive).collect()
}

/// From a shape's primitives to one of its copies in the world.
fn to_world(scene: &Scene, shape: &StoredShape, copy: &ShapeCopy) -> DAffine3 {
    let frame = shape.storage.frame();
    scene.hierarchy.world(scene.parts[copy.part].node) * copy.transform * frame.inverse()
}
