//! The first round: whole meshes that are rigid copies of each other.

use meshtwin_core::{Class, Search, Shape, Subject, find_twins};
use rayon::prelude::*;

use super::alignment::{Alignment, MatchLimits};
use super::classes::MeshClass;
use crate::budget;
use crate::budget::shares;
use crate::catalog::SHAPES_PER_TASK;
use crate::index::{PartId, SubmeshId, UniqueMeshId};
use crate::scene::{Scene, Shapes, UniqueMesh};
use crate::survey::Survey;

/// Under a node that stretches more than this, other triangles would blend normals differently.
const MOST_ANISOTROPY_TO_RECUT: f64 = 1.002;

/// Each class, as yet without submeshes, and the shape of its prototype.
pub(super) fn classify<'a>(
    scene: &Scene<'a>,
    survey: &Survey,
    shapes: Shapes<'a>,
) -> Vec<(MeshClass, Box<Shape<'a>>)> {
    let subject = |(index, shape): (usize, _)| {
        let unique = &scene.unique_meshes.raw[index];
        let limits = limits(scene, survey, unique);
        let (mut subject, noise): (Subject, f64) = (limits.subject(shape), limits.noise);
        subject.tolerance.distance = budget::for_first_round(subject.tolerance.distance, noise)
            .min(limits.for_thickness(survey.solidity.raw[index].thinnest));
        // A mesh that many parts share already is the best prototype, as they need not change.
        subject.priority = unique.parts.len() as u32;
        subject
    };
    let pairs = shapes.raw.par_iter().map(Box::as_ref).enumerate();
    let classes = find_twins(&pairs.map(subject).collect::<Vec<_>>(), Search::Rigid);

    // The classes come in the order of their prototypes.
    let mut prototypes = classes.iter().map(|class| class.prototype).peekable();
    let shapes = shapes.into_iter().enumerate();
    let shapes: Vec<Box<Shape>> = shapes
        .filter_map(|(index, shape)| prototypes.next_if_eq(&index).and(Some(shape)))
        .collect();
    let classes = classes.into_par_iter().with_max_len(SHAPES_PER_TASK);
    classes.map(|class| mesh_class(scene, survey, &class)).zip(shapes).collect()
}

fn mesh_class(scene: &Scene, survey: &Survey, class: &Class) -> MeshClass {
    let prototype = UniqueMeshId::new(class.prototype);
    let unique = &scene.unique_meshes[prototype];
    let of_copies = class.twins.iter().map(|twin| survey.solidity.raw[twin.subject].thinnest);
    let thinnest = of_copies.fold(survey.solidity[prototype].thinnest, f64::min);
    let mut shared_limits = limits(scene, survey, unique);
    let copies = class.twins.iter().map(|twin| {
        let (copy, alignment) = (UniqueMeshId::new(twin.subject), Alignment::from(twin));
        shared_limits.narrow_for(&limits(scene, survey, &scene.unique_meshes[copy]), &alignment);
        (copy, alignment)
    });
    MeshClass {
        prototype,
        copies: copies.collect(),
        mesh: unique.mesh,
        whole: SubmeshId::new(0),
        sections: Vec::new(),
        draws: Vec::new(),
        thinnest,
        is_one_piece: survey.solidity[prototype].is_one_piece,
        seamed_primitives: survey.seamed_primitives[prototype].clone(),
        limits: shared_limits,
        cut_short: class.cut_short,
    }
}

/// The strictest limits of the parts that draw a mesh.
fn limits(scene: &Scene, survey: &Survey, unique: &UniqueMesh) -> MatchLimits {
    let of_part = |&id: &PartId| {
        let part = &scene.parts[id];
        let mut freedom = scene.materials.freedom(part.mesh);
        freedom.recut = part.budget.anisotropy() < MOST_ANISOTROPY_TO_RECUT;
        let mut tolerance = part.budget.for_matching();
        tolerance.distance =
            tolerance.distance.min(shares::MATCHED_CAP * survey.limit_of(scene, id));
        let (noise, anisotropy) = (part.budget.noise, part.budget.anisotropy());
        MatchLimits { tolerance, freedom, noise, anisotropy }
    };
    unique.parts[1..].iter().map(of_part).fold(of_part(&unique.parts[0]), MatchLimits::stricter)
}
