//! Finds what each bone carries: the parts that hang on it, and the vertices that it skins.

use glam::{DAffine3, DVec3, Mat4, Vec3};
use meshtwin_core::geometry::Bounds;
use meshtwin_document::{Document, Primitive, Skin};
use rustc_hash::{FxHashMap, FxHashSet};

use super::morphs;
use super::rig::Rig;
use crate::index::{Lookup, MeshId, NodeId};
use crate::scene::{Scene, instances};

/// Sets each bone's load and its own extent. Returns, for each bone, the radius of the smallest skin
/// that it is a joint of, or infinity.
pub(super) fn add(scene: &Scene, rig: &mut Rig) -> Vec<f64> {
    let document = scene.document;
    let weight = morphs::largest_weight(document);
    let (mut outlines, mut skinned) = (FxHashMap::default(), FxHashSet::default());
    let mut skin_extents = vec![Bounds::of([]); document.skins().len()];
    for part in &scene.parts {
        let (node, primitives) = (document.node(part.node), &document.mesh(part.mesh).primitives);
        let margin = || weight * morphs::reach(document, part.mesh);
        let has_joints = |primitive: &Primitive| primitive.attributes.get("JOINTS_0").is_some();
        let mount = rig.mounts[part.node];
        if let Some(skin) = node.skin.filter(|_| primitives.iter().any(has_joints)) {
            if skinned.insert((part.mesh, skin)) {
                let skin = skin as usize;
                let extent =
                    add_skinned(document, part.mesh, &document.skins()[skin], margin(), rig);
                skin_extents[skin] = skin_extents[skin].union(extent);
            }
        } else if let Some(bone) = mount.bone {
            let (outermost, margin) = outlines
                .entry(part.mesh)
                .or_insert_with(|| (outermost_points(document, part.mesh), margin()));
            if outermost.is_empty() {
                continue;
            }
            let bounds = Bounds::of(outermost.iter().copied()).widened(*margin);
            let bone = &mut rig.bones[bone];
            let copies = instances(document, node).map_or(vec![DAffine3::IDENTITY], Vec::from_iter);
            for to_bone in copies.into_iter().map(|copy| mount.to_bone * copy) {
                let to_world = bone.world * to_bone;
                let points = outermost.iter().map(|&point| to_world.transform_point3(point));
                bone.extent = bone.extent.union(Bounds::of(points));
                bone.load = bone.load.union(bounds.transformed(&to_bone));
            }
        }
    }
    let mut radii = vec![f64::INFINITY; rig.bones.len()];
    for (skin, extent) in document.skins().iter().zip(skin_extents) {
        for bone in bones_of(skin, rig).into_iter().filter(|_| !extent.is_empty()) {
            radii[bone] = radii[bone].min(extent.half().length());
        }
    }
    radii
}

/// Gives each joint the vertices that it has any weight in. Returns their box in the world.
fn add_skinned(
    document: &Document,
    mesh: MeshId,
    skin: &Skin,
    margin: f64,
    rig: &mut Rig,
) -> Bounds {
    let matrices = skin.inverse_bind_matrices.map(|slot| document.floats(slot));
    let bind = |joint: usize| {
        let columns = matrices.and_then(|matrices| matrices.get(joint)?.try_into().ok());
        DAffine3::from_mat4(columns.map_or(Mat4::IDENTITY, Mat4::from_cols_array).as_dmat4())
    };
    let bones = bones_of(skin, rig);
    let binds: Vec<DAffine3> = (0..bones.len()).map(bind).collect();
    let mut extent = Bounds::of([]);
    for primitive in &document.mesh(mesh).primitives {
        let influence = |set: usize| {
            let floats =
                |name| Some(document.floats(primitive.attributes.get(&format!("{name}_{set}"))?));
            floats("JOINTS").zip(floats("WEIGHTS"))
        };
        let influences: Vec<_> = (0..).map_while(influence).collect();
        for (vertex, point) in drawn_points(document, primitive) {
            let pairs = influences.iter().filter_map(|(joints, weights)| {
                Some(joints.get(vertex)?.iter().zip(weights.get(vertex)?))
            });
            for (&joint, _) in pairs.flatten().filter(|(_, weight)| **weight != 0.0) {
                let Some(bind) = binds.get(joint as usize) else { continue };
                let bone = &mut rig.bones[bones[joint as usize]];
                let load = Bounds::around(point, DVec3::splat(margin)).transformed(bind);
                let placed = Bounds::of([bone.world.transform_point3(load.centre())]);
                (bone.load, bone.extent) = (bone.load.union(load), bone.extent.union(placed));
                extent = extent.union(placed);
            }
        }
    }
    extent
}

fn bones_of(skin: &Skin, rig: &Rig) -> Vec<usize> {
    skin.joints.iter().filter_map(|&joint| rig.mounts[NodeId::from_raw(joint)].bone).collect()
}

/// The lowest and the highest vertex along each axis.
fn outermost_points(document: &Document, mesh: MeshId) -> Vec<DVec3> {
    let primitives = document.mesh(mesh).primitives.iter();
    let mut ends = None;
    for (_, point) in primitives.flat_map(|primitive| drawn_points(document, primitive)) {
        for (axis, [lowest, highest]) in ends.get_or_insert([[point; 2]; 3]).iter_mut().enumerate()
        {
            if point[axis] < lowest[axis] {
                *lowest = point;
            } else if point[axis] > highest[axis] {
                *highest = point;
            }
        }
    }
    ends.into_iter().flatten().flatten().collect()
}

/// The finite vertices that a primitive draws, with their indices.
fn drawn_points(document: &Document, primitive: &Primitive) -> Vec<(usize, DVec3)> {
    let Some(slot) = primitive.attributes.get("POSITION") else { return Vec::new() };
    let mut is_drawn = vec![primitive.indices.is_none(); document.len(slot)];
    for index in primitive.indices.into_iter().flat_map(|slot| document.indices(slot).to_vec()) {
        if let Some(is_drawn) = is_drawn.get_mut(index as usize) {
            *is_drawn = true;
        }
    }
    let point = |(vertex, numbers): (usize, &[f32])| {
        let point = Vec3::from_array(numbers.try_into().ok()?).as_dvec3();
        (is_drawn[vertex] && point.is_finite()).then_some((vertex, point))
    };
    document.floats(slot).iter().enumerate().filter_map(point).collect()
}
