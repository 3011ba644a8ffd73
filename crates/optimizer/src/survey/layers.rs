//! Finds large faces that lie just above or below a face of another colour, as a sign on its wall.
//!
//! Comparing all faces would take too long, so the search narrows twice: to the primitives whose
//! boxes meet one of another colour, and then to small bundles of their faces that do.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::DVec3;
use meshtwin_core::Topology;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::geometry::thickness::{Triangle, doubled_area, width};
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::drawings::Drawing;
use crate::budget;
use crate::budget::shares;
use crate::index::{AppearanceId, PartId};
use crate::options::Capabilities;
use crate::scene::Scene;

/// A face that is narrower than this many times its budget is too narrow to form a layer.
const LEAST_WIDTH: f64 = 4.0;
/// A face at least this many times as wide as its budget is large, and is checked for a layer at
/// its centre.
const LARGE_WIDTH: f64 = 8.0;
/// Faces are parallel if the cosine between them is at least this.
const PARALLEL: f64 = 0.9985;
const FACES_IN_A_BUNDLE: usize = 48;
/// A bundle that meets more bundles than this is not searched, but held as if it had the closest
/// layer that counts.
const MOST_NEIGHBOURS: usize = 4096;
/// A bundle whose faces have more layers than this in all is held as if it had the closest layer
/// that counts, and so are its neighbours.
const MOST_LAYERS: usize = 1024;
/// Vertex colours are told apart to this many steps.
const COLOUR_STEPS: f32 = 10.0;

pub(super) struct LayerCorner {
    pub part: PartId,
    /// The corner's position in the world, or `None` to stand for every point of the part.
    pub position: Option<DVec3>,
    /// The distance to the other layer.
    pub gap: f64,
    /// Of its face. It is zero for every point of a part.
    pub normal: DVec3,
}

/// One primitive of one drawing.
struct PlacedPrimitive<'d> {
    drawing: &'d Drawing<'d>,
    primitive: usize,
    /// The primitive's uniform colour, or `None` if vertex colours or a texture vary it.
    appearance: Option<AppearanceId>,
    material: AppearanceId,
    /// Whether two of its faces may differ in colour at any point, as those of an atlas do.
    is_textured: bool,
    is_double_sided: bool,
    /// How far its points may move, in the world.
    budget: f64,
    /// The same with simplifying, if that is what the search is for.
    travel: f64,
    least_gap: f64,
    bounds: Bounds,
    /// Whether it is held as if it had the closest layer. Each of its neighbours may find that out.
    is_crowded: AtomicBool,
}

/// Neighbouring faces of one surface that are wide enough to count.
struct Bundle<'s> {
    surface: &'s PlacedPrimitive<'s>,
    faces: Vec<StoredFace>,
    bounds: Bounds,
}

#[derive(Clone, Copy)]
struct StoredFace {
    points: Triangle,
    vertices: [u32; 3],
    colour: [u8; 3],
}

/// A face in the world, where its vertices put it. Its welded points may lie a whole gap away, if
/// its part is baked far from the origin.
struct PlacedFace {
    points: Triangle,
    corners: [DVec3; 3],
    centre: DVec3,
    normal: DVec3,
    colour: [u8; 3],
}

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
) -> Vec<LayerCorner> {
    if !has_several_colours(scene) {
        return Vec::new();
    }
    let surfaces: Vec<PlacedPrimitive> = drawings
        .par_iter()
        .flat_map_iter(|drawing| PlacedPrimitive::all_of(scene, drawing, can, threat))
        .collect();
    let tree = tree_of(surfaces.iter().map(|surface| surface.reach(&surface.bounds)));
    let has_neighbour = |ours: &&PlacedPrimitive| {
        let near = meeting(&tree, &ours.reach(&ours.bounds));
        near.enumerate()
            .any(|(count, other)| count == MOST_NEIGHBOURS || ours.could_sink(&surfaces[other]))
    };
    let bundles: Vec<Bundle> =
        surfaces.par_iter().filter(has_neighbour).flat_map_iter(PlacedPrimitive::bundles).collect();

    let tree = tree_of(bundles.iter().map(|bundle| bundle.surface.reach(&bundle.bounds)));
    let corners_near = |ours: &Bundle| {
        let near = meeting(&tree, &ours.surface.reach(&ours.bounds)).map(|index| &bundles[index]);
        let mut near: Vec<&Bundle> = near.take(MOST_NEIGHBOURS + 1).collect();
        if near.len() > MOST_NEIGHBOURS {
            ours.surface.is_crowded.store(true, Ordering::Relaxed);
            return Vec::new();
        }
        near.retain(|other| ours.surface.could_sink(other.surface));
        ours.layers_among(&near).unwrap_or_else(|| {
            for bundle in near.iter().chain([&ours]) {
                bundle.surface.is_crowded.store(true, Ordering::Relaxed);
            }
            Vec::new()
        })
    };
    let mut corners: Vec<LayerCorner> = bundles.par_iter().flat_map_iter(corners_near).collect();
    let crowded = surfaces.iter().filter(|surface| surface.is_crowded.load(Ordering::Relaxed));
    corners.extend(crowded.map(PlacedPrimitive::at_closest_layer));
    corners
}

pub(crate) type BoundsIndex = RTree<GeomWithData<Rectangle<[f64; 3]>, usize>>;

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

impl<'d> PlacedPrimitive<'d> {
    fn all_of(
        scene: &Scene,
        drawing: &'d Drawing,
        can: &Capabilities,
        threat: Threat,
    ) -> Vec<Self> {
        let part = &scene.parts[drawing.part];
        let budget = part.budget.mesh_to_world.apply(part.budget.total(can)).distance;
        let travel = match threat == Threat::Simplifying && part.may_change() {
            true => budget + part.budget.for_simplifying(can) * part.budget.mesh_to_world.distance,
            false => budget,
        };
        let primitives = drawing.shape.primitives().iter().zip(drawing.keys);
        let surfaces =
            primitives.enumerate().filter(|(_, entry)| entry.0.topology == Topology::Triangles);
        let surface = |(primitive, (faces, &key)): (usize, (&meshtwin_core::Primitive, _))| {
            let material = scene.materials.appearance(key);
            let is_painted = faces.attributes.iter().any(|attribute| attribute.name == "COLOR_0");
            let is_textured = scene.materials.traits(key).is_textured();
            let local = match drawing.shape.primitives() {
                [_] if part.has_budget() => scene.mesh_bounds[part.mesh],
                _ => Bounds::of(faces.corner_positions()),
            };
            Self {
                drawing,
                primitive,
                appearance: Some(material).filter(|_| !is_painted && !is_textured),
                is_textured,
                material,
                is_double_sided: scene.materials.traits(key).is_double_sided,
                budget,
                travel,
                least_gap: part.budget.least_layer_gap(),
                bounds: local.transformed(&drawing.world),
                is_crowded: AtomicBool::new(false),
            }
        };
        surfaces.map(surface).collect()
    }

    /// Widens a box of the primitive's faces, so that two boxes meet if their faces are close
    /// enough to matter.
    fn reach(&self, bounds: &Bounds) -> Bounds {
        bounds.widened(self.travel / shares::OF_LAYER_GAP / 2.0)
    }

    /// The widest gap to another primitive that rounding both could close by more than the rule
    /// allows.
    fn widest_gap(&self, other: &Self) -> f64 {
        (self.travel + other.travel) / shares::OF_LAYER_GAP / 2.0
    }

    fn at_closest_layer(&self) -> LayerCorner {
        LayerCorner {
            part: self.drawing.part,
            position: None,
            gap: self.least_gap,
            normal: DVec3::ZERO,
        }
    }

    fn could_sink(&self, other: &Self) -> bool {
        (self.appearance.is_none() || self.appearance != other.appearance)
            && self.widest_gap(other) >= self.least_gap.min(other.least_gap)
    }

    fn bundles(&self) -> Vec<Bundle<'_>> {
        let Drawing { shape, .. } = self.drawing;
        let primitive = &shape.primitives()[self.primitive];
        let colours = primitive.attributes.iter().find(|attribute| attribute.name == "COLOR_0");
        let face = |(points, vertices): (Triangle, [u32; 3])| {
            let colour =
                colours.and_then(|attribute| attribute.values.get(vertices[0])).unwrap_or_default();
            let step = |k: usize| {
                colour.get(k).map_or(0, |channel| (channel * COLOUR_STEPS).round() as u8)
            };
            let corners = self.drawing.corners(points);
            let face = StoredFace { points, vertices, colour: [0, 1, 2].map(step) };
            (width(corners) >= LEAST_WIDTH * self.budget).then(|| (face, Bounds::of(corners)))
        };
        let mut corners = primitive.corners();
        let vertices =
            std::iter::from_fn(|| Some([corners.next()?, corners.next()?, corners.next()?]));
        let faces = shape.faces(self.primitive).zip(vertices);
        let (mut faces, mut bundles): (Vec<_>, _) = (faces.filter_map(face).collect(), Vec::new());
        self.bundle(&mut faces, &mut bundles);
        bundles
    }

    /// Halves the faces across their widest spread until few are left.
    fn bundle<'s>(&'s self, faces: &mut [(StoredFace, Bounds)], bundles: &mut Vec<Bundle<'s>>) {
        if faces.len() > FACES_IN_A_BUNDLE {
            let axis = Bounds::of(faces.iter().map(|entry| entry.1.centre())).half().max_position();
            let middle = faces.len() / 2;
            faces.select_nth_unstable_by(middle, |a, b| {
                let by_place = a.1.centre()[axis].total_cmp(&b.1.centre()[axis]);
                by_place.then(a.0.points.cmp(&b.0.points))
            });
            let (low, high) = faces.split_at_mut(middle);
            self.bundle(low, bundles);
            self.bundle(high, bundles);
        } else if !faces.is_empty() {
            faces.sort_by_key(|entry| entry.0.points);
            let bounds = faces.iter().fold(Bounds::EMPTY, |all, entry| all.union(entry.1));
            bundles.push(Bundle {
                surface: self,
                faces: faces.iter().map(|entry| entry.0).collect(),
                bounds,
            });
        }
    }
}

impl Bundle<'_> {
    fn placed(&self) -> impl Iterator<Item = PlacedFace> {
        let drawing = self.surface.drawing;
        let front = drawing.world.matrix3.determinant().signum();
        self.faces.iter().map(move |face| {
            let corners =
                face.vertices.map(|vertex| drawing.vertex(self.surface.primitive, vertex));
            let normal = doubled_area(corners).normalize_or_zero() * front;
            let centre = corners.iter().sum::<DVec3>() / 3.0;
            PlacedFace { points: face.points, corners, centre, normal, colour: face.colour }
        })
    }

    /// Finds each large face of this bundle that has a layer among the `others`, and returns the
    /// corners of both faces. Returns `None` if there are too many layers to list.
    fn layers_among(&self, others: &[&Bundle]) -> Option<Vec<LayerCorner>> {
        let (ours, mut corners, mut layers) = (self.surface, Vec::new(), 0);
        if others.is_empty() {
            return Some(corners);
        }
        let is_large = |face: &PlacedFace| width(face.corners) >= LARGE_WIDTH * ours.budget;
        let large: Vec<PlacedFace> = self.placed().filter(is_large).collect();
        for other in others {
            let (theirs, widest) = (other.surface, ours.widest_gap(other.surface));
            let (reach, least) =
                (other.bounds.widened(widest), ours.least_gap.min(theirs.least_gap));
            let may_oppose = ours.is_double_sided || theirs.is_double_sided;
            let near: Vec<&PlacedFace> =
                large.iter().filter(|face| reach.holds(face.centre)).collect();
            for layer in other.placed().take(if near.is_empty() { 0 } else { usize::MAX }) {
                for face in &near {
                    let differs = ours.is_textured
                        || ours.material != theirs.material
                        || face.colour != layer.colour;
                    let gap = face.gap_to_plane_of(&layer);
                    // The gap goes first, since it is the cheapest test and rules out the most.
                    let is_close = differs && (least..widest).contains(&gap);
                    if !is_close || !face.lies_over(&layer, may_oppose) {
                        continue;
                    }
                    layers += 1;
                    if layers > MOST_LAYERS {
                        return None;
                    }
                    for (surface, face) in [(ours, *face), (theirs, &layer)] {
                        let part = surface.drawing.part;
                        let all = surface.drawing.corners(face.points).map(|position| {
                            LayerCorner { part, position: Some(position), gap, normal: face.normal }
                        });
                        corners.extend(
                            all.into_iter().filter(|_| budget::for_layer(gap) < surface.travel),
                        );
                    }
                }
            }
        }
        Some(corners)
    }
}

impl PlacedFace {
    /// The distance from this face's centre to the plane of `other`.
    fn gap_to_plane_of(&self, other: &Self) -> f64 {
        (other.corners[0] - self.centre).dot(other.normal).abs()
    }

    /// Whether `other` is parallel to this face, and straight above or below its centre. With
    /// `may_oppose`, which holds if either is double-sided, the two may face opposite ways.
    fn lies_over(&self, other: &Self, may_oppose: bool) -> bool {
        let cosine = self.normal.dot(other.normal);
        if cosine.abs() < PARALLEL || cosine < 0.0 && !may_oppose {
            return false;
        }
        let [a, b, c] = other.corners.map(|corner| corner - self.centre);
        let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|cross| cross.dot(self.normal));
        sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0)
    }
}
