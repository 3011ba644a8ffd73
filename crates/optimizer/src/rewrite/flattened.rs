//! Welds the meshes that stay but have only flat faces, as the buildings of a city tile do. Without
//! their normals they need far fewer vertices. Their feature IDs and outlines are carried over.

use glam::DAffine3;
use meshtwin_core::geometry::thickness::Triangle;
use meshtwin_core::{Deviation, Shape};
use meshtwin_document::{Edit, Mode, Object, Primitive, Raw, names};
use meshtwin_rounding::flat_faces::Flatness;
use meshtwin_rounding::{
    AttributeBudget, DetailLimits, Encoded, Geometry, InPlaceBudget, Surface, flat_faces,
    order_faces,
};
use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::prepared::GatheredShape;
use super::staying::{Roundable, StayingMesh};
use crate::budget::shares;
use crate::index::Lookup;
use crate::options::Capabilities;
use crate::scene::{Scene, has_other_extension};

/// Extensions of primitives that survive new vertices, provided that feature IDs are attributes.
const CARRIED_OVER: [&str; 5] =
    [names::DRACO, names::VARIANTS, names::MESH_FEATURES, names::METADATA, names::OUTLINE];

pub(super) struct FlattenedMesh<'a> {
    pub primitives: Vec<FlattenedPrimitive<'a>>,
    /// In the world.
    pub deviation: Deviation,
}

pub(super) struct FlattenedPrimitive<'a> {
    encoded: Encoded<'a>,
    outline: Option<Vec<u32>>,
}

impl<'a> FlattenedMesh<'a> {
    /// `None` unless all its faces are flat, and nothing else depends on its vertices.
    pub fn new(
        scene: &Scene<'a>,
        mesh: &StayingMesh,
        roundable: &Roundable,
        can: &Capabilities,
    ) -> Option<Self> {
        if !may_flatten(scene, mesh, roundable) {
            return None;
        }
        let document = scene.document;
        let shape = Shape::new(scene.kept_primitives(mesh.id), mesh.resolution()).ok()?;
        let layouts = document
            .primitive_ids(mesh.id)
            .map(|primitive| (scene.layout(mesh.id, primitive), [primitive.index()]));
        let GatheredShape { points, surfaces, spread } =
            GatheredShape::new(&shape, layouts, DAffine3::IDENTITY);

        // A flat face has no gloss to spoil, so it has the whole angle.
        let total = mesh.budget.total(can);
        let flatness = Flatness {
            angle: (total.angle * shares::FLATNESS).into(),
            sliver_width: flat_faces::SLIVER_WIDTH * total.distance,
            noise: mesh.budget.for_seam() / 2.0,
        };
        let keeps_order =
            scene.materials.of_mesh(mesh.id).iter().any(|&key| scene.materials.needs_order(key));
        let flatten = |surface: &Surface<'a>| {
            let mut flat = flat_faces::split(surface, &points, &flatness)
                .filter(|faces| faces.smooth.is_none())?
                .flat;
            if !keeps_order {
                order_faces(&mut flat, &points, flatness.step());
            }
            Some(flat)
        };
        let surfaces: Vec<Surface> = surfaces.iter().map(flatten).collect::<Option<_>>()?;
        let limits = DetailLimits {
            noise: flatness.noise,
            tilt: f64::from(total.angle) - flatness.angle,
            sliver_width: flatness.sliver_width,
        };
        let triangles: Vec<Triangle> = surfaces.iter().flat_map(Surface::point_triangles).collect();
        let geometry = Geometry::new(points, &triangles, &triangles, limits.noise)
            .with_pieces_of(&shape, limits.noise);
        let rounded =
            InPlaceBudget { limits, ..mesh.rounding_budget(mesh.limit.distance - spread) }
                .round(&geometry)?;
        let moved = spread + rounded.furthest;

        let (mut primitives, mut deviation) = (Vec::new(), Deviation::default());
        for (index, surface) in surfaces.into_iter().enumerate() {
            let source = &document.mesh(mesh.id).primitives[index];
            let outline = match Object::of(source.extensions).text(names::OUTLINE) {
                Some(_) => {
                    Some(moved_outline(&Outline::of(document, source)?, &shape, index, &surface)?)
                }
                None => None,
            };
            let positions = rounded.positions(&surface.points);
            let moved = moved + positions.moved.length();
            let encoded = Encoded::quantized(
                surface,
                positions.accessor,
                AttributeBudget::unstretched(mesh.limit, can.encoding.codec()),
            );
            deviation = deviation.max(encoded.deviation);
            deviation.distance = deviation.distance.max(moved);
            primitives.push(FlattenedPrimitive { encoded, outline });
        }
        deviation.angle = total.angle;
        Some(Self { primitives, deviation: mesh.budget.mesh_to_world.apply(deviation) })
    }
}

impl FlattenedPrimitive<'_> {
    /// Adds the accessors, and makes the input's `primitive` draw them.
    pub fn add_to(self, edit: &mut Edit, primitive: &mut Object) {
        let geometry = self.encoded.add_to(edit);
        for key in geometry.keys() {
            primitive.set_text(key, geometry.text(key).unwrap_or_default().to_owned());
        }
        primitive.edit(&["extensions"], |extensions| extensions.remove(names::DRACO));
        if let Some(ends) = self.outline {
            let accessor = edit.add_accessor(Outline::accessor(ends));
            primitive
                .edit(&["extensions", names::OUTLINE], |outline| outline.set("indices", accessor));
        }
    }
}

fn may_flatten(scene: &Scene, mesh: &StayingMesh, roundable: &Roundable) -> bool {
    let is_plain = |primitive: &Primitive| {
        let extensions = Object::of(primitive.extensions);
        let features = extensions.object(names::MESH_FEATURES);
        let sets = features.get::<Vec<Raw>>("featureIds").unwrap_or_default();
        let positions = primitive.attributes.get("POSITION");
        primitive.mode == Mode::Triangles
            && primitive.attributes.get("NORMAL").is_some()
            && !has_other_extension(scene.document, primitive.extensions, &CARRIED_OVER)
            && sets.into_iter().all(|set| Object::of(Some(set)).text("attribute").is_some())
            && positions.is_some_and(|slot| roundable.includes(mesh.id, primitive, slot))
    };
    scene.materials.of_mesh(mesh.id).iter().all(|&key| scene.materials.allows_dropping_normals(key))
        && !scene.materials.must_stay_unindexed(scene.document, mesh.id)
        && !mesh.is_deformed
        && !scene.mesh_bounds[mesh.id].is_empty()
        && scene.document.mesh(mesh.id).primitives.iter().all(is_plain)
}

fn moved_outline(
    outline: &Outline,
    shape: &Shape,
    primitive: usize,
    surface: &Surface,
) -> Option<Vec<u32>> {
    let vertices = shape.primitives()[primitive].corners();
    let points: FxHashMap<u32, u32> = vertices.zip(shape.faces(primitive).flatten()).collect();
    outline.moved_to(surface, |vertex| points.get(&vertex).copied())
}
