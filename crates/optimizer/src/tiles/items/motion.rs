//! The box that holds a part in every pose, and with all its instances.

use glam::{DAffine3, DMat4, DQuat, DVec3, Mat4};
use meshtwin_core::geometry::{Bounds, Trs, largest_stretch};
use meshtwin_document::{Document, Primitive, Sampler, Skin, Slot};
use rustc_hash::FxHashMap;

use crate::index::{Lookup, NodeId};
use crate::scene::{instances, local_transform, node_trs};

/// A tangent takes a cubic spline at most this share of its length past the keys.
const OVERSHOOT: f64 = 4.0 / 27.0;

/// The values that animations give one node, its own among them.
struct Ranges {
    translation: Bounds,
    scale: Bounds,
    turns: bool,
    /// The largest magnitude of a morph weight.
    weight: f64,
}

/// The points within `radius` of a box. Unlike a box alone, it does not swell with every turn.
#[derive(Clone, Copy)]
struct RoundedBox {
    bounds: Bounds,
    radius: f64,
}

pub(super) struct Motions<'m> {
    document: &'m Document<'m>,
    ranges: FxHashMap<NodeId, Ranges>,
}

impl<'m> Motions<'m> {
    pub fn new(document: &'m Document<'m>) -> Self {
        let mut ranges = FxHashMap::<NodeId, Ranges>::default();
        for animation in document.animations() {
            for channel in &animation.channels {
                let Some((index, path)) = &channel.target else { continue };
                let Some(node) = document.nodes().get(*index as usize) else { continue };
                let Some(sampler) = animation.samplers.get(channel.sampler as usize) else {
                    continue;
                };
                let Trs { translation, scale, .. } = node_trs(node);
                let ranges = ranges.entry(NodeId::from_raw(*index)).or_insert_with(|| Ranges {
                    translation: Bounds::of([translation]),
                    scale: Bounds::of([scale]),
                    turns: false,
                    weight: 0.0,
                });
                let values = || values(document, sampler);
                match path.split('/').next() {
                    Some("translation") => ranges.translation = ranges.translation.union(values()),
                    Some("scale") => ranges.scale = ranges.scale.union(values()),
                    Some("rotation") => ranges.turns = true,
                    Some("weights") => ranges.weight = ranges.weight.max(values().reach().x),
                    _ => {}
                }
            }
        }
        Self { document, ranges }
    }

    /// In the world. `of_mesh` is the box around the node's mesh as it is stored.
    pub fn bounds(&self, id: NodeId, of_mesh: Bounds) -> Bounds {
        let node = self.document.node(id);
        let primitives =
            self.document.mesh_of(id).map_or(&[][..], |mesh| &self.document.mesh(mesh).primitives);
        let margin = self.morph_reach(id, primitives);
        if let Some(skin) = node.skin.map(|skin| &self.document.skins()[skin as usize]) {
            return self
                .skinned(skin, primitives, margin)
                .union(self.unskinned(id, primitives, of_mesh));
        }
        let morphed = of_mesh.widened(margin);
        let placed = instances(self.document, node)
            .map(|all| all.map(|instance| morphed.transformed(&instance)).collect());
        self.swept(id, placed.unwrap_or(morphed))
    }

    /// A skin does not move primitives that have no joints.
    fn unskinned(&self, node: NodeId, primitives: &[Primitive], of_mesh: Bounds) -> Bounds {
        let has_any =
            primitives.iter().any(|primitive| primitive.attributes.get("JOINTS_0").is_none());
        if has_any { self.swept(node, of_mesh) } else { Bounds::EMPTY }
    }

    /// How far morph targets can take a vertex.
    fn morph_reach(&self, id: NodeId, primitives: &[Primitive]) -> f64 {
        let of_mesh =
            self.document.mesh_of(id).and_then(|mesh| self.document.mesh(mesh).weights.as_ref());
        let at_rest = self.document.node(id).weights.as_ref().or(of_mesh).into_iter().flatten();
        let animated = self.ranges.get(&id).map_or(0.0, |range| range.weight);
        // An application may set any weight up to 1.
        let weight = at_rest.fold(animated.max(1.0), |most, weight| most.max(weight.abs()));
        let longest =
            |slot: Slot| vectors(self.document, slot).map(DVec3::length).fold(0.0, f64::max);
        let reach = |primitive: &Primitive| {
            primitive.targets.iter().filter_map(|target| target.get("POSITION")).map(longest).sum()
        };
        weight * primitives.iter().map(reach).fold(0.0, f64::max)
    }

    /// A skinned vertex lies between the places to which its joints take it.
    fn skinned(&self, skin: &Skin, primitives: &[Primitive], margin: f64) -> Bounds {
        let document = self.document;
        let mut carried = vec![Bounds::EMPTY; skin.joints.len()];
        for attributes in primitives.iter().map(|primitive| &primitive.attributes) {
            let Some(positions) = attributes.get("POSITION") else { continue };
            for (name, joints) in attributes.iter().filter(|(name, _)| name.starts_with("JOINTS_"))
            {
                let Some(weights) = attributes.get(&name.replace("JOINTS", "WEIGHTS")) else {
                    continue;
                };
                let influences =
                    document.floats(joints).iter().zip(document.floats(weights).iter());
                for (point, (joints, weights)) in vectors(document, positions).zip(influences) {
                    for (&joint, _) in
                        joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0)
                    {
                        if let Some(bounds) = carried.get_mut(joint as usize) {
                            *bounds = bounds.union(Bounds::of([point]));
                        }
                    }
                }
            }
        }
        let matrices = skin
            .inverse_bind_matrices
            .map(|slot| document.floats(slot))
            .filter(|floats| floats.width == 16);
        let moved = |(index, bounds): (usize, &Bounds)| {
            let matrix = matrices.and_then(|floats| floats.get(index)).map(Mat4::from_cols_slice);
            let to_joint =
                DAffine3::from_mat4(matrix.map_or(DMat4::IDENTITY, |matrix| matrix.as_dmat4()));
            self.swept(
                NodeId::from_raw(skin.joints[index]),
                bounds.widened(margin).transformed(&to_joint),
            )
        };
        let used = carried.iter().enumerate().filter(|(_, bounds)| bounds.low.is_finite());
        used.map(moved).collect()
    }

    /// Everywhere in the world that a box in a node's frame can be.
    fn swept(&self, node: NodeId, bounds: Bounds) -> Bounds {
        let (mut swept, mut fixed) = (RoundedBox { bounds, radius: 0.0 }, DAffine3::IDENTITY);
        for id in std::iter::successors(Some(node), |&child| self.document.parent(child)) {
            let node = self.document.node(id);
            match self.ranges.get(&id).filter(|_| node.matrix.is_none()) {
                Some(ranges) => {
                    swept = swept.transformed(&fixed).animated(ranges, node_trs(node).rotation);
                    fixed = DAffine3::IDENTITY;
                }
                None => fixed = local_transform(node) * fixed,
            }
        }
        let RoundedBox { bounds, radius } = swept.transformed(&fixed);
        bounds.widened(radius)
    }
}

impl RoundedBox {
    fn transformed(self, transform: &DAffine3) -> Self {
        let radius = self.radius * largest_stretch(transform.matrix3);
        Self { bounds: self.bounds.transformed(transform), radius }
    }

    fn animated(self, ranges: &Ranges, at_rest: DQuat) -> Self {
        let (Bounds { low, high }, scale) = (self.bounds, ranges.scale);
        let scaled = Self {
            bounds: Bounds::of([
                low * scale.low,
                low * scale.high,
                high * scale.low,
                high * scale.high,
            ]),
            radius: self.radius * scale.reach().max_element(),
        };
        let Self { bounds, radius } = match ranges.turns {
            true => Self {
                bounds: Bounds::of([DVec3::ZERO]),
                radius: scaled.radius + scaled.bounds.reach().length(),
            },
            false => scaled.transformed(&DAffine3::from_quat(at_rest)),
        };
        let Bounds { low, high } = ranges.translation;
        Self { bounds: Bounds { low: bounds.low + low, high: bounds.high + high }, radius }
    }
}

/// The box around every value of a curve.
fn values(document: &Document, sampler: &Sampler) -> Bounds {
    let all = Bounds::of(vectors(document, sampler.output));
    if sampler.interpolation.as_deref() != Some("CUBICSPLINE") {
        return all;
    }
    // The tangents are among the values, which only widens the box.
    let times: Vec<f32> = document.floats(sampler.input).iter().map(|key| key[0]).collect();
    let longest = times.array_windows().map(|[from, to]| to - from).fold(0.0, f32::max);
    all.widened(2.0 * OVERSHOOT * f64::from(longest) * all.reach().max_element())
}

/// The elements of a slot, cut or padded to three components.
fn vectors<'d>(document: &'d Document, slot: Slot) -> impl Iterator<Item = DVec3> + 'd {
    let vector = |element: &[f32]| {
        DVec3::from([0, 1, 2].map(|k| element.get(k).map_or(0.0, |&value| value.into())))
    };
    document.floats(slot).iter().map(vector)
}
