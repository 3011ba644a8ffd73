//! Welds the meshes that stay but have only flat faces, as the buildings of a city tile do. Without
//! their normals they need far fewer vertices. Their feature IDs and outlines are carried over.

use glam::{DAffine3, DVec3};
use meshtwin_core::{Deviation, Shape};
use meshtwin_document::{Edit, Mode, Object, Primitive, Raw, names};
use rustc_hash::FxHashMap;

use super::accessors::{Encoded, Positions};
use super::details::{DetailLimits, Details};
use super::face_order::order_faces;
use super::flat_faces::{self, Flatness};
use super::grids::{
    AxisLevels, CoordinateLevels, MOST_HALVINGS, finest_in_component, furthest_move, level_of,
    on_grid, step_of, steps_of,
};
use super::outline::Outline;
use super::prepared::Gathered;
use super::staying::{Roundable, StayingMesh};
use super::surface::Surface;
use crate::budget::{self, grid_step, share};
use crate::index::Lookup;
use crate::scene::{Scene, has_other_extension};
use crate::settings::Capabilities;
use crate::thickness::Triangle;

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
        if !may_flatten(scene, mesh, roundable, can) {
            return None;
        }
        let document = scene.document;
        let shape = Shape::new(scene.kept_primitives(mesh.id), mesh.resolution()).ok()?;
        let layouts =
            document.primitive_ids(mesh.id).map(|it| (scene.layout(mesh.id, it), [it.index()]));
        let Gathered { points, surfaces, spread } =
            Gathered::new(&shape, layouts, DAffine3::IDENTITY);

        // A flat face has no gloss to spoil, so it has the whole angle.
        let total = mesh.budget.total(can);
        let flatness = Flatness {
            angle: (total.angle * share::FLATNESS).into(),
            sliver_width: budget::SLIVER_WIDTH * total.distance,
            noise: mesh.budget.for_seam() / 2.0,
        };
        let keeps_order =
            scene.materials.of_mesh(mesh.id).iter().any(|&key| scene.materials.needs_order(key));
        let flatten = |surface: &Surface<'a>| {
            let mut flat = flat_faces::split(surface, &points, &flatness)
                .filter(|it| it.smooth.is_none())?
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
        let details = Details::new(&points, &triangles, &triangles, limits.noise).with_pieces_of(
            &shape,
            &points,
            limits.noise,
        );
        let rounded =
            RoundedPoints::new(mesh, &points, &details, mesh.limit.distance - spread, &limits)?;
        let moved = spread + furthest_move(&points, &rounded.points);

        let (mut primitives, mut deviation) = (Vec::new(), Deviation::default());
        for (index, surface) in surfaces.into_iter().enumerate() {
            let source = &document.mesh(mesh.id).primitives[index];
            let outline = match Object::of(source.extensions).text(names::OUTLINE) {
                Some(_) => {
                    Some(moved_outline(&Outline::of(document, source)?, &shape, index, &surface)?)
                }
                None => None,
            };
            let own_steps = surface.points.iter().map(|&it| steps_of(rounded.levels[it as usize]));
            let positions = Positions::short(&surface.positions(&rounded.points), own_steps);
            let moved = moved + positions.moved.length();
            let encoded =
                Encoded::quantized(surface, positions.accessor, mesh.limit, &[DVec3::ONE]);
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
            primitive.edit(&["extensions", names::OUTLINE], |it| it.set("indices", accessor));
        }
    }
}

fn may_flatten(
    scene: &Scene,
    mesh: &StayingMesh,
    roundable: &Roundable,
    can: &Capabilities,
) -> bool {
    let is_plain = |primitive: &Primitive| {
        let extensions = Object::of(primitive.extensions);
        let features = extensions.object(names::MESH_FEATURES);
        let sets = features.get::<Vec<Raw>>("featureIds").unwrap_or_default();
        let positions = primitive.attributes.get("POSITION");
        primitive.mode == Mode::Triangles
            && primitive.attributes.get("NORMAL").is_some()
            && !has_other_extension(scene.document, primitive.extensions, &CARRIED_OVER)
            && sets.into_iter().all(|it| Object::of(Some(it)).text("attribute").is_some())
            && positions.is_some_and(|it| roundable.includes(mesh.id, primitive, it))
    };
    let mut traits =
        scene.materials.of_mesh(mesh.id).iter().map(|&key| scene.materials.traits(key));
    traits.all(|it| flat_faces::may_drop_normals(it, can))
        && !mesh.is_deformed
        && !scene.mesh_bounds[mesh.id].is_empty()
        && scene.document.mesh(mesh.id).primitives.iter().all(is_plain)
}

/// Points that keep every detail.
struct RoundedPoints {
    points: Vec<DVec3>,
    /// For each point, levels that it is on.
    levels: Vec<AxisLevels>,
}

impl RoundedPoints {
    /// None moves further than `distance`. `None` if some detail cannot be kept.
    fn new(
        mesh: &StayingMesh,
        points: &[DVec3],
        details: &Details,
        distance: f64,
        limits: &DetailLimits,
    ) -> Option<Self> {
        let exact = |it: u32| points[it as usize];
        let mut of_component = vec![level_of(grid_step(distance)); details.components.len()];
        for _ in 0..MOST_HALVINGS {
            let mut coordinates = CoordinateLevels::new(points, details, &of_component);
            coordinates.keep_slopes(points, details, &of_component, limits);
            let rounded = |it: u32| on_grid(exact(it), coordinates.at(it as usize));
            let mut is_spoiled = false;
            for (component, level) in details.components.iter().zip(&mut of_component) {
                if !mesh.keeps(component, exact, rounded, step_of(*level))
                    || !component.keeps_slopes(exact, rounded, limits)
                {
                    *level =
                        (*level - 1).min(level_of(component.coarsest_step().max(limits.noise)));
                    is_spoiled = true;
                }
            }
            if !is_spoiled {
                let levels = finest_in_component(details, |it| coordinates.at(it));
                return Some(Self {
                    points: (0..points.len() as u32).map(rounded).collect(),
                    levels,
                });
            }
        }
        None
    }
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
