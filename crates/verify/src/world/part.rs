//! One drawing of a mesh, and its vertices in the world.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec4};

use crate::geometry::column_lengths;
use crate::limits::PartLimits;
use crate::model::{CheckedModel, MorphWeights, Name, Row, StoredPrimitive, digest};

/// A node with a mesh, or an instance of a batch.
#[derive(Clone)]
pub(crate) struct DrawnPart<'a> {
    pub model: &'a CheckedModel<'a>,
    pub mesh: u32,
    pub name: &'a Name<'a>,
    pub node: Option<u32>,
    /// The row that an instance refers to.
    pub row: Option<Row>,
    world: DAffine3,
    /// Takes stored normals to the world, but for their length.
    normal_matrix: DMat3,
    has_mirroring_world: bool,
    pub weights: MorphWeights<'a>,
    pub skinning: Option<Skinning>,
    pub instance_colour: Vec4,
    /// A digest of its custom instance attributes. It is 0 if it has none.
    pub instance_data: u64,
    /// Whether it shares its draw calls with other instances, which viewers do not sort by depth.
    pub is_in_batch: bool,
    /// The number of the moving node that carries it.
    pub carrier: Option<usize>,
    /// Its node's number, if its morph weights are animated.
    pub morph_number: Option<usize>,
    /// A digest of what hides it or may, such as a level of detail. It is 0 if nothing does.
    pub hiding: u64,
    /// All zero on the side that is being checked.
    pub limits: PartLimits,
}

#[derive(Clone)]
pub(crate) struct Skinning {
    pub skin: u32,
    pub joints: Arc<[Joint]>,
}

pub(crate) struct Joint {
    /// Its number among the moving nodes.
    pub number: usize,
    /// Takes stored positions to the world.
    pub matrix: DAffine3,
    /// A point in the unit cube that depends on `number` alone.
    mark: Vec4,
}

impl Joint {
    pub fn new(number: usize, matrix: DAffine3) -> Self {
        let random = digest(number as u64);
        let mark = [0, 16, 32, 48].map(|shift| f32::from((random >> shift) as u16) / 65536.0);
        Self { number, matrix, mark: mark.into() }
    }
}

impl<'a> DrawnPart<'a> {
    /// The mesh as it is stored.
    pub fn of_mesh(model: &'a CheckedModel<'a>, mesh: u32) -> Self {
        let weights = model.document.meshes()[mesh as usize].weights.as_deref();
        Self {
            model,
            mesh,
            name: model.names.of_mesh(mesh),
            node: None,
            row: None,
            world: DAffine3::IDENTITY,
            normal_matrix: DMat3::IDENTITY,
            has_mirroring_world: false,
            weights: MorphWeights::Listed(weights.unwrap_or_default()),
            skinning: None,
            instance_colour: Vec4::ONE,
            instance_data: 0,
            is_in_batch: false,
            carrier: None,
            morph_number: None,
            hiding: 0,
            limits: PartLimits::default(),
        }
    }

    pub fn placed(self, world: DAffine3) -> Self {
        let has_mirroring_world = world.matrix3.determinant() < 0.0;
        let normal_matrix = cofactors(world.matrix3) * if has_mirroring_world { -1.0 } else { 1.0 };
        Self { world, normal_matrix, has_mirroring_world, ..self }
    }

    /// With one morph target applied in full, and no other.
    pub fn morphed(&self, target: usize) -> Self {
        Self { weights: MorphWeights::Only(target), ..self.clone() }
    }

    pub fn primitives(&self) -> &'a [StoredPrimitive<'a>] {
        &self.model.meshes[self.mesh as usize]
    }

    pub fn target_count(&self) -> usize {
        self.primitives().iter().map(StoredPrimitive::target_count).max().unwrap_or(0)
    }

    /// Whether the same nodes move, morph and hide both parts.
    #[inline]
    pub fn moves_like(&self, other: &Self) -> bool {
        self.carrier == other.carrier
            && self.morph_number == other.morph_number
            && self.hiding == other.hiding
            && self.skinning.is_some() == other.skinning.is_some()
    }

    /// A viewer reverses the winding under such a transform.
    pub fn is_mirrored(&self) -> bool {
        self.has_mirroring_world && self.skinning.is_none()
    }

    /// World units in a unit of each stored axis.
    pub fn scales(&self) -> DVec3 {
        let joint = self.skinning.as_ref().and_then(|skinning| skinning.joints.first());
        column_lengths(joint.map_or(self.world, |joint| joint.matrix).matrix3)
    }

    /// The volume in the world of a stored unit cube.
    pub fn volume_scale(&self) -> f64 {
        self.world.matrix3.determinant().abs()
    }

    // As a call, passing the result through memory takes longer than the arithmetic.
    #[inline(always)]
    pub fn position(&self, primitive: &StoredPrimitive, vertex: u32) -> DVec3 {
        let stored = primitive.positions.at(vertex, self.weights).truncate().as_dvec3();
        match &self.skinning {
            None => self.world.transform_point3(stored),
            Some(_) => self.transform_of(primitive, vertex).transform_point3(stored),
        }
    }

    /// At unit length. As in a shader, a stored normal whose length does not fit an f32 has none.
    #[inline(always)]
    pub fn normal(&self, primitive: &StoredPrimitive, vertex: u32, stored: Vec4) -> Vec4 {
        let squared = stored.truncate().length_squared();
        if squared == 0.0 || !squared.is_finite() {
            return Vec4::ZERO;
        }
        let stored = stored.truncate().as_dvec3();
        let placed = match &self.skinning {
            None => self.normal_matrix * stored,
            Some(_) => cofactors(self.transform_of(primitive, vertex).matrix3) * stored,
        };
        placed.normalize_or_zero().as_vec3().extend(0.0)
    }

    /// At unit length, with its handedness in the world.
    pub fn tangent(&self, primitive: &StoredPrimitive, vertex: u32, stored: Vec4) -> Vec4 {
        let direction = stored.truncate().normalize_or_zero().as_dvec3();
        let placed = self.transform_of(primitive, vertex).matrix3 * direction;
        let handedness = stored.w.signum() * if self.is_mirrored() { -1.0 } else { 1.0 };
        placed.normalize_or_zero().as_vec3().extend(handedness)
    }

    /// The joints that move a vertex, each with its weight.
    pub fn joints_of(
        &self,
        primitive: &StoredPrimitive,
        vertex: u32,
    ) -> impl Iterator<Item = (&Joint, f32)> {
        let joints = self.skinning.as_ref().map_or(&[][..], |skinning| &skinning.joints);
        let known = |(index, weight): (usize, f32)| Some((joints.get(index)?, weight));
        primitive.joints_of(vertex).filter_map(known)
    }

    /// Sums up a vertex's joints and weights, whatever their order and their indices in the skin.
    pub fn joint_mark(&self, primitive: &StoredPrimitive, vertex: u32) -> Vec4 {
        self.joints_of(primitive, vertex).map(|(joint, weight)| joint.mark * weight).sum()
    }

    #[inline(never)]
    fn transform_of(&self, primitive: &StoredPrimitive, vertex: u32) -> DAffine3 {
        if self.skinning.is_none() || !primitive.has_joints() {
            return self.world;
        }
        let mut blend = DAffine3::ZERO;
        for (joint, weight) in self.joints_of(primitive, vertex) {
            blend.matrix3 += joint.matrix.matrix3 * f64::from(weight);
            blend.translation += joint.matrix.translation * f64::from(weight);
        }
        blend
    }
}

/// Unlike the inverse transpose, they exist for a flattened part too.
fn cofactors(linear: DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}
