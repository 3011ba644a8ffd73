//! Finds large faces that lie just above or below a face of another colour, as a sign on its wall.
//!
//! Comparing all faces would take too long, so the search narrows three times: to the primitives
//! whose boxes meet one of another colour, to the [`bundle`]s of their faces that do, and to the pairs
//! that pass a [`sieve`]. Where the boxes of many bundles overlap, their faces form a [`pile`] instead.
//!
//! Coarse tiles move surfaces much further, so [`overlays`] has a search of its own for them.

mod bundle;
mod face;
pub(super) mod overlays;
mod pile;
mod sieve;

use std::sync::atomic::Ordering;

use glam::Vec3;
use meshtwin_core::geometry::Bounds;
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use self::bundle::{Bundle, BundledFace, PlacedPrimitive};
use self::face::PlacedFace;
use self::pile::{Pile, PiledFace};
use super::drawings::Drawing;
use crate::budget;
use crate::options::Capabilities;
use crate::scene::Scene;

/// A bundle is in the pile if its middle lies in the boxes of more bundles than this.
const DEPTH_OF_A_PILE: usize = 64;
/// A bundle that meets more bundles than this outside the pile is not searched, but held as if it
/// had the closest layer that counts.
const MOST_NEIGHBOURS: usize = 4096;
/// A bundle whose faces have more layers than this in all is held as if it had the closest layer
/// that counts, and so are its neighbours.
const MOST_LAYERS: usize = 1024;
/// The same holds for a bundle whose faces have been compared with this many in the pile.
const MOST_PILED_FACES: usize = 1 << 16;

/// A point of a face that has a layer close by.
pub(super) struct LayerCorner {
    /// The index of its drawing.
    pub drawing: u32,
    /// The point of the drawing's shape, or `None` to stand for every point of the part.
    pub point: Option<u32>,
    /// The distance to the closest layer.
    pub gap: f32,
    /// The normal of its face. It is zero for every point of a part, and unless the threat is
    /// simplifying.
    pub normal: Vec3,
}

/// The corners, in the short lists in which they were found. Joining those would hold them all twice.
pub(super) type LayerCorners = Vec<Vec<LayerCorner>>;

/// Whether the scene has more than one colour, without which it can have no layers.
pub(super) fn has_several_colours(scene: &Scene) -> bool {
    let mut primitives = scene.document.meshes().iter().flat_map(|mesh| &mesh.primitives);
    scene.materials.has_several_appearances()
        || scene.materials.has_textures()
        || primitives.any(|primitive| primitive.attributes.get("COLOR_0").is_some())
}

/// The step that layers are to be protected from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Threat {
    Rounding,
    Simplifying,
}

pub(super) fn find(
    scene: &Scene,
    drawings: &[Drawing],
    can: &Capabilities,
    threat: Threat,
) -> LayerCorners {
    if !has_several_colours(scene) {
        return Vec::new();
    }
    let surfaces = PlacedPrimitive::all(scene, drawings, can, threat);
    let reach = |surface: &PlacedPrimitive| surface.bounds.widened(surface.limits.reach);
    let near = near_other_colours(&surfaces, reach, PlacedPrimitive::could_sink);
    let bundles: Vec<Bundle> =
        near.into_par_iter().flat_map_iter(PlacedPrimitive::bundles).collect();
    let tree = tree_of(bundles.iter().map(Bundle::reach));

    let is_piled = |bundle: &&Bundle| {
        let middle = Bounds::of([bundle.sieve.bounds.centre()]);
        meeting(&tree, &middle).nth(DEPTH_OF_A_PILE).is_some()
    };
    let (piled, loose): (Vec<&Bundle>, Vec<&Bundle>) = bundles.par_iter().partition(is_piled);
    let mut piled_faces: Vec<_> = piled.iter().flat_map(|bundle| piled_faces(bundle)).collect();
    let loose_tree =
        (!piled.is_empty()).then(|| tree_of(loose.iter().map(|bundle| bundle.reach())));
    let search = LayerSearch {
        loose: &loose,
        loose_tree: loose_tree.as_ref().unwrap_or(&tree),
        pile: Pile::new(&mut piled_faces),
    };

    bundles.par_iter().for_each(|ours| match search.layers_of(ours) {
        Some(layers) => {
            for Layer { faces, gap } in layers {
                faces.iter().for_each(|face| face.add_layer(gap));
            }
        }
        None => {
            let near = meeting(&tree, &ours.reach()).take(MOST_NEIGHBOURS);
            let near = near.map(|index| bundles[index].surface);
            for surface in near.filter(|other| ours.surface.could_sink(other)).chain([ours.surface])
            {
                surface.is_crowded.store(true, Ordering::Relaxed);
            }
        }
    });

    let mut corners: LayerCorners =
        bundles.par_iter().map(|bundle| corners_of(bundle, threat)).collect();
    let at_closest_layer = |surface: &PlacedPrimitive| LayerCorner {
        drawing: surface.drawing_index,
        point: None,
        gap: surface.limits.least as f32,
        normal: Vec3::ZERO,
    };
    let crowded = surfaces.iter().filter(|surface| surface.is_crowded.load(Ordering::Relaxed));
    corners.push(crowded.map(at_closest_layer).collect());
    corners
}

/// The primitives whose `reach` meets that of one with which they `may_pair`.
fn near_other_colours<'s>(
    surfaces: &'s [PlacedPrimitive<'s>],
    reach: fn(&PlacedPrimitive) -> Bounds,
    may_pair: fn(&PlacedPrimitive<'s>, &PlacedPrimitive<'s>) -> bool,
) -> Vec<&'s PlacedPrimitive<'s>> {
    let tree = tree_of(surfaces.iter().map(reach));
    let has_neighbour = |ours: &&PlacedPrimitive<'s>| {
        let mut near = meeting(&tree, &reach(ours)).enumerate();
        near.any(|(count, other)| count == MOST_NEIGHBOURS || may_pair(ours, &surfaces[other]))
    };
    surfaces.par_iter().filter(has_neighbour).collect()
}

fn piled_faces<'s>(bundle: &'s Bundle) -> impl Iterator<Item = PiledFace<FaceOf<'s>>> {
    let surface = bundle.surface;
    bundle.faces.iter().map(move |face| PiledFace {
        face: surface.placed(face.index),
        limits: surface.limits,
        id: FaceOf { surface, face },
    })
}

/// The corners of those faces of a bundle that could move too far for their closest layer.
fn corners_of(&Bundle { surface, ref faces, .. }: &Bundle, threat: Threat) -> Vec<LayerCorner> {
    let mut corners: Vec<LayerCorner> = Vec::new();
    for face in faces {
        let gap = face.least_gap();
        if budget::for_layer(gap.into()) >= surface.travel {
            continue;
        }
        let normal = match threat {
            Threat::Rounding => Vec3::ZERO,
            Threat::Simplifying => surface.placed(face.index).normal.as_vec3(),
        };
        for point in surface.drawing.shape.face(surface.index, face.index as usize).map(Some) {
            match corners.iter_mut().rfind(|known| known.point == point && known.normal == normal) {
                Some(known) => known.gap = known.gap.min(gap),
                None => {
                    corners.push(LayerCorner { drawing: surface.drawing_index, point, gap, normal })
                }
            }
        }
    }
    corners.shrink_to_fit();
    corners
}

type BoundsEntry = GeomWithData<Rectangle<[f64; 3]>, usize>;
pub(crate) type BoundsIndex = RTree<BoundsEntry>;

pub(crate) fn tree_of(boxes: impl Iterator<Item = Bounds>) -> BoundsIndex {
    let entry = |(index, Bounds { low, high })| {
        GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), index)
    };
    RTree::bulk_load(boxes.enumerate().map(entry).collect())
}

pub(crate) fn meeting<'t>(
    tree: &'t BoundsIndex,
    bounds: &Bounds,
) -> impl Iterator<Item = usize> + use<'t> {
    let envelope = AABB::from_corners(bounds.low.into(), bounds.high.into());
    tree.locate_in_envelope_intersecting(envelope).map(|entry| entry.data)
}

#[derive(Clone, Copy)]
struct FaceOf<'s> {
    surface: &'s PlacedPrimitive<'s>,
    face: &'s BundledFace,
}

/// Two faces of different colours, one just over the other.
struct Layer<'s> {
    faces: [&'s BundledFace; 2],
    gap: f64,
}

impl<'s> Layer<'s> {
    /// `None` unless the first face is large, and the second is a layer over its centre.
    #[inline]
    fn of([ours, theirs]: [FaceOf<'s>; 2], [face, layer]: [&PlacedFace; 2]) -> Option<Self> {
        let gaps = ours.surface.limits.with(theirs.surface.limits);
        let may_oppose = ours.surface.is_double_sided || theirs.surface.is_double_sided;
        let gap = face.gap_to(layer, &gaps, may_oppose)?;
        (ours.surface.is_large(face)
            && ours.surface.differs(ours.face.index, theirs.surface, theirs.face.index))
        .then_some(Self { faces: [ours.face, theirs.face], gap })
    }
}

/// All faces that could be layers. Each is either in a loose bundle or in the pile.
struct LayerSearch<'s> {
    loose: &'s [&'s Bundle<'s>],
    loose_tree: &'s BoundsIndex,
    pile: Option<Pile<'s, FaceOf<'s>>>,
}

impl<'s> LayerSearch<'s> {
    /// The layers of a bundle's large faces, or `None` if there are too many to list.
    fn layers_of(&self, bundle: &'s Bundle) -> Option<Vec<Layer<'s>>> {
        let (surface, mut layers) = (bundle.surface, Vec::new());
        let near: Vec<usize> =
            meeting(self.loose_tree, &bundle.reach()).take(MOST_NEIGHBOURS + 1).collect();
        if near.len() > MOST_NEIGHBOURS {
            surface.is_crowded.store(true, Ordering::Relaxed);
            return Some(layers);
        }
        let near = near.into_iter().map(|index| self.loose[index]);
        for other in near.filter(|other| surface.could_sink(other.surface)) {
            let gaps = surface.limits.with(other.surface.limits);
            let may_oppose = surface.is_double_sided || other.surface.is_double_sided;
            let mut last: Option<(usize, PlacedFace)> = None;
            bundle.sieve.for_each_pair(&other.sieve, &gaps, may_oppose, |face, layer| {
                let ours = FaceOf { surface, face: &bundle.faces[face] };
                let theirs = FaceOf { surface: other.surface, face: &other.faces[layer] };
                // The pairs of one face come in a row.
                last.take_if(|(last_face, _)| *last_face != face);
                let (_, placed) =
                    last.get_or_insert_with(|| (face, surface.placed(ours.face.index)));
                layers.extend(Layer::of(
                    [ours, theirs],
                    [placed, &other.surface.placed(theirs.face.index)],
                ));
            });
            (layers.len() <= MOST_LAYERS).then_some(())?;
        }

        let Some(pile) = &self.pile else { return Some(layers) };
        let mut compared = 0;
        for face in &bundle.faces {
            let (ours, placed) = (FaceOf { surface, face }, surface.placed(face.index));
            pile.try_for_each_near(&placed, surface.limits, &mut |theirs| {
                layers.extend(Layer::of([ours, theirs.id], [&placed, &theirs.face]));
                compared += 1;
                (layers.len() <= MOST_LAYERS && compared <= MOST_PILED_FACES).then_some(())
            })?;
        }
        Some(layers)
    }
}
