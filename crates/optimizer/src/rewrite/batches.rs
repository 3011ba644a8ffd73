//! Makes a batch: its node, and its instances with their feature IDs and colours.

use glam::{DAffine3, DQuat, DVec3};
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{Bounds, Trs, column_lengths, rounded};
use meshtwin_document::{Edit, Format, NewAccessor, Object, Type, Usage, names};
use meshtwin_rounding::{Instance, InstanceRounder};
use serde_json::Value;

use super::identity::{INSTANCE_ROWS, IdentityTable};
use super::meshes::MaterialChoice;
use super::shapes::Rounding;
use crate::index::MeshId;
use crate::options::Capabilities;
use crate::plan::{BatchOrigin, DrawGroup, Placement, ShapeCopy, StoredShape, covering_scale};
use crate::scene::schema::FEATURE_ID;
use crate::scene::{INSTANCE_COLOUR, Scene, write_transform};

const COLOURS: Usage = Usage::Other(5);

/// Scales that differ by less than this share are one. The instances make up any difference.
const SAME_SCALE: f64 = 1e-4;
const SAME_ROTATION: f64 = 1e-9;
// The precision in which the node's scale and rotation are written.
const SCALE_DIGITS: f64 = 1e-9;
const ROTATION_DIGITS: f64 = 1e-12;
/// A scale that the instances make up for needs only a few digits.
const FREE_SCALE_DIGITS: f64 = 0.01;

pub(super) struct Batch {
    node: Trs,
    attributes: Vec<(&'static str, NewAccessor)>,
    features: Option<Value>,
    /// The largest of any copy, in the world.
    pub deviation: Deviation,
}

impl Batch {
    /// `None` unless the group is batched.
    pub fn new(
        scene: &Scene,
        table: &IdentityTable,
        shape: &StoredShape,
        group: &DrawGroup,
        rounding: &Rounding,
        can: &Capabilities,
    ) -> Option<Self> {
        let Placement::Batched(origin) = group.placement else { return None };
        let copies: Vec<ShapeCopy> =
            group.copies.iter().map(|copy| rounding.encoded(copy)).collect();
        let in_root: Vec<DAffine3> = copies.iter().map(|copy| copy.in_root(scene)).collect();
        let bounds = rounding.bounds(shape);
        let node = node_transform(origin, &in_root, &bounds, &rounding.boxes, can);

        let (to_node, unit) = (node.matrix().inverse(), node.scale.y);
        let instances = copies.iter().zip(in_root).map(|(copy, in_root)| {
            let mut remaining = scene.parts[copy.part].budget.in_root(copy.remaining(scene, can));
            remaining.angle = (remaining.angle - rounding.held_back).max(0.0);
            Instance::new(to_node * in_root, remaining.scaled(unit.recip()))
        });
        let mut rounder =
            InstanceRounder { instances: instances.collect(), bounds, quantizes: can.quantize };
        let mut attributes = rounder.attributes();

        let rows = copies.iter().map(|copy| table.row(scene.parts[copy.part].node)).collect();
        let features = table.features(INSTANCE_ROWS, rows).map(|(ids, features)| {
            attributes.push((FEATURE_ID, ids));
            features
        });
        let is_tinted =
            MaterialChoice::of(copies.iter().map(|copy| group.key_of(copy, &group.sections[0])))
                .is_white;
        attributes.extend(is_tinted.then(|| (INSTANCE_COLOUR, colours(scene, &copies))));

        let deviations = copies.iter().zip(rounder.errors()).map(|(copy, error)| {
            let budget = &scene.parts[copy.part].budget;
            budget.mesh_to_world.apply(copy.deviation)
                + budget.root_to_world.apply(error.scaled(unit))
        });
        let deviation = deviations.fold(Deviation::default(), Deviation::max);
        Some(Self { node, attributes, features, deviation })
    }

    /// Adds the accessors, and returns the text of the batch's node.
    pub fn add_to(self, edit: &mut Edit, mesh: MeshId) -> String {
        edit.require_extension(names::INSTANCING);
        let mut node = Object::default();
        node.set("mesh", mesh.index());
        write_transform(&mut node, &self.node);
        node.edit(&["extensions", names::INSTANCING, "attributes"], |attributes| {
            for (name, accessor) in self.attributes {
                attributes.set(name, edit.add_accessor(accessor));
            }
        });
        if let Some(features) = self.features {
            edit.use_extension(names::INSTANCE_FEATURES);
            node.edit(&["extensions"], |extensions| {
                extensions.set(names::INSTANCE_FEATURES, features)
            });
        }
        node.to_string()
    }
}

/// Each copy's base colour, as three floats. `WebGPURenderer` of three.js r183 to r186 reads any other
/// format as that, and draws nothing.
fn colours(scene: &Scene, copies: &[ShapeCopy]) -> NewAccessor {
    let values = copies.iter().flat_map(|copy| scene.materials.base_colour(copy.key)).collect();
    NewAccessor::new(COLOURS, Format::floats(Type::Vec3), values)
}

/// What all instances have in common goes on the node: the reflection, and any scale or rotation
/// that they share. `boxes` are the bounds of the mesh's primitives, if a viewer culls by them.
fn node_transform(
    origin: BatchOrigin,
    copies: &[DAffine3],
    bounds: &Bounds,
    boxes: &[Bounds],
    can: &Capabilities,
) -> Trs {
    let (all, first) = (copies.iter().map(Trs::nearest), Trs::nearest(&copies[0]));
    // Translations along the axes compress well, and a turned node would skew them. CesiumJS also
    // frames a turned node by the wrong corners.
    let is_one_rotation = !can.encoding.compresses()
        && can.outgrow_bare_mesh
        && all.clone().all(|trs| trs.rotation.dot(first.rotation).abs() > 1.0 - SAME_ROTATION);
    let rotation = if is_one_rotation { first.rotation } else { DQuat::IDENTITY };
    let unscaled = Trs {
        translation: origin.position,
        rotation: DQuat::from_array(
            rotation.to_array().map(|component| rounded(component, ROTATION_DIGITS)),
        ),
        scale: DVec3::new(if origin.mirrored { -1.0 } else { 1.0 }, 1.0, 1.0),
    };

    let size = rounded(first.scale.y, first.scale.y * SCALE_DIGITS);
    let rounded_up =
        |size: f64| rounded(size * (1.0 + FREE_SCALE_DIGITS), size * FREE_SCALE_DIGITS);
    let mut size = if all
        .clone()
        .all(|trs| trs.scale.abs().abs_diff_eq(DVec3::splat(size), size * SAME_SCALE))
    {
        size
    } else if can.minds_bare_mesh() {
        // The bare mesh is to be no larger than the smallest copy.
        let sizes =
            copies.iter().map(|copy| (column_lengths(copy.matrix3) * bounds.half()).length());
        Some(rounded_up(sizes.fold(f64::MAX, f64::min) / bounds.half().length()))
            .filter(|size| size.is_normal())
            .unwrap_or(1.0)
    } else {
        1.0
    };
    if !boxes.is_empty() {
        let to_node = unscaled.matrix().inverse();
        let instances: Vec<DAffine3> = copies.iter().map(|copy| to_node * *copy).collect();
        size = covering_scale(boxes, &instances, size)
            .filter(|&covering| covering > size)
            .map_or(size, rounded_up);
    }
    Trs { scale: unscaled.scale * size, ..unscaled }
}
