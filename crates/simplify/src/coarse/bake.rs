//! Gives stand-ins their vertices, in the coordinates of the copy that they are drawn for.

use glam::{DAffine3, DVec3, Vec3, Vec4};
use meshtwin_core::geometry::mirrors;
use meshtwin_core::geometry::thickness::doubled_area;
use meshtwin_core::grouping::grouped;
use meshtwin_core::{Attribute, AttributeKind, Primitive, Topology};
use rustc_hash::FxHashMap;

use super::StandIn;
use super::block::{Block, Side};
use super::piece::{Piece, key_of, position};
use super::stand_in::{Form, with_corners};

/// A face joins others in a normal if the cosine between it and their mean is at least this, about 50°.
const SMOOTH: f64 = 0.64;

/// Faces with vertices of their own.
pub struct BakedPrimitive<'a> {
    /// What a face is.
    pub topology: Topology,
    /// One for each vertex.
    pub positions: Vec<Vec3>,
    /// Those of the primitive that it stands for.
    pub attributes: Vec<BakedAttribute<'a>>,
    /// The vertex at each corner.
    pub corners: Vec<u32>,
}

/// Vertex data other than positions.
pub struct BakedAttribute<'a> {
    /// Its name in the primitive.
    pub name: &'a str,
    /// The number of floats for each vertex.
    pub width: usize,
    /// Those floats.
    pub values: Vec<f32>,
}

impl<'a> BakedPrimitive<'a> {
    /// One without faces, for the stand-ins of `primitive`.
    pub fn like(primitive: &Primitive<'a>) -> Self {
        let empty = |attribute: &Attribute<'a>| BakedAttribute {
            name: attribute.name,
            width: attribute.values.width(),
            values: Vec::new(),
        };
        let attributes = primitive.attributes.iter().map(empty).collect();
        Self {
            topology: primitive.topology,
            positions: Vec::new(),
            attributes,
            corners: Vec::new(),
        }
    }
}

/// Adds to one primitive.
struct Baker<'b, 'a> {
    target: &'b mut BakedPrimitive<'a>,
    source: &'b Primitive<'b>,
    transform: &'b DAffine3,
}

impl StandIn {
    /// Adds the stand-in of `piece` to a `mesh`, which must have a primitive [like](BakedPrimitive::like)
    /// each of the mesh that the piece is of. `transform` may move, turn, mirror and evenly scale it.
    pub fn bake(&self, piece: &Piece, transform: &DAffine3, mesh: &mut [BakedPrimitive]) {
        let fewer;
        let (primitives, normals) = match &self.0 {
            Form::Block(block) => {
                let (target, source) =
                    (&mut mesh[piece.main_primitive()], &piece.primitives[piece.main]);
                return Baker { target, source, transform }.add_block(block, piece.main_face);
            }
            Form::Exact => (&piece.primitives, None),
            Form::Fewer(lists) => {
                fewer = with_corners(&piece.primitives, lists);
                (&fewer, Some(smooth_normals(&fewer)))
            }
        };
        for (index, source) in primitives.iter().enumerate() {
            let normals = normals.as_ref().map_or(&[][..], |normals| &normals[index]);
            Baker { target: &mut mesh[piece.sources[index]], source, transform }.add_faces(normals);
        }
    }
}

impl Baker<'_, '_> {
    /// The whole box looks like the middle of one face.
    fn add_block(&mut self, block: &Block, face: [u32; 3]) {
        for Side { normal, corners } in block.sides() {
            let tangent = (corners[1] - corners[0]).normalize_or_zero();
            let value_of = |attribute: &Attribute| match attribute.kind {
                AttributeKind::Normal => normal.as_vec3().extend(0.0),
                AttributeKind::Tangent => tangent.as_vec3().extend(1.0),
                AttributeKind::Exact => attribute.values.padded(face[0]),
                AttributeKind::Uv | AttributeKind::Colour => {
                    face.iter().map(|&vertex| attribute.values.padded(vertex)).sum::<Vec4>() / 3.0
                }
            };
            let vertices = corners.map(|corner| self.add_vertex(corner, value_of));
            for triangle in Side::TRIANGLES {
                self.add_face(&mut triangle.map(|corner| vertices[corner]));
            }
        }
    }

    /// `normals` has one for each corner, unless the source's own are to stay.
    fn add_faces(&mut self, normals: &[Vec3]) {
        let (source, mut known) = (self.source, FxHashMap::default());
        let vertex_at = |(corner, vertex): (usize, u32)| {
            let normal = normals.get(corner).copied().filter(|&normal| normal != Vec3::ZERO);
            let value_of = |attribute: &Attribute| match (attribute.kind, normal) {
                (AttributeKind::Normal, Some(normal)) => normal.extend(0.0),
                _ => attribute.values.padded(vertex),
            };
            let add = || self.add_vertex(position(source, vertex).as_dvec3(), value_of);
            *known.entry((vertex, normal.map(key_of))).or_insert_with(add)
        };
        let mut vertices: Vec<u32> = source.corners().enumerate().map(vertex_at).collect();
        vertices.chunks_mut(source.topology.corners()).for_each(|face| self.add_face(face));
    }

    fn add_face(&mut self, vertices: &mut [u32]) {
        if mirrors(self.transform) {
            vertices.reverse();
        }
        self.target.corners.extend(&*vertices);
    }

    fn add_vertex(&mut self, position: DVec3, value_of: impl Fn(&Attribute) -> Vec4) -> u32 {
        let handedness = if mirrors(self.transform) { -1.0 } else { 1.0 };
        let turned = |direction: Vec4| {
            let placed = self.transform.transform_vector3(direction.truncate().as_dvec3());
            placed.normalize_or(DVec3::Y).as_vec3().extend(direction.w * handedness)
        };
        for (baked, attribute) in self.target.attributes.iter_mut().zip(&self.source.attributes) {
            let value = match attribute.kind {
                AttributeKind::Normal | AttributeKind::Tangent => turned(value_of(attribute)),
                _ => value_of(attribute),
            };
            baked.values.extend(&value.to_array()[..baked.width]);
        }
        self.target.positions.push(self.transform.transform_point3(position).as_vec3());
        self.target.positions.len() as u32 - 1
    }
}

/// For each primitive of triangles with normals, a new normal at each corner: the mean of the faces there
/// that lie about as its own does. The normals of the faces that have gone would tilt those that are left.
fn smooth_normals(primitives: &[Primitive]) -> Vec<Vec<Vec3>> {
    let of_primitive = |primitive: &Primitive| {
        let stored =
            primitive.attributes.iter().find(|attribute| attribute.kind == AttributeKind::Normal);
        let Some(stored) = stored.filter(|_| primitive.topology == Topology::Triangles) else {
            return Vec::new();
        };
        let areas: Vec<DVec3> = (0..primitive.face_count())
            .map(|face| doubled_area(primitive.face_positions(face)))
            .collect();
        let corners = primitive.corners().enumerate().map(|(corner, vertex)| (vertex, corner / 3));
        // Some exporters wind their faces against their normals.
        let agreement = corners.clone().map(|(vertex, face)| {
            stored.values.padded(vertex).truncate().as_dvec3().dot(areas[face])
        });
        let sign = agreement.sum::<f64>().signum();
        let points = primitive.corners().map(|vertex| key_of(position(primitive, vertex)));
        let mut normals = vec![Vec3::ZERO; primitive.corner_count()];
        for mut around in grouped(points.zip(0..)).into_values() {
            let area = |corner: &usize| areas[corner / 3];
            around.sort_by(|a, b| area(b).length_squared().total_cmp(&area(a).length_squared()));
            for (sum, members) in smoothing_groups(&around, area) {
                members.into_iter().for_each(|corner| {
                    normals[corner] = (sign * sum.normalize_or_zero()).as_vec3()
                });
            }
        }
        normals
    };
    primitives.iter().map(of_primitive).collect()
}

/// Groups the corners at one point, each group with the sum of its faces' areas.
fn smoothing_groups(corners: &[usize], area: impl Fn(&usize) -> DVec3) -> Vec<(DVec3, Vec<usize>)> {
    let mut groups: Vec<(DVec3, Vec<usize>)> = Vec::new();
    for corner in corners {
        let own = area(corner);
        match groups
            .iter_mut()
            .find(|(sum, _)| sum.dot(own) >= SMOOTH * sum.length() * own.length())
        {
            Some((sum, members)) => {
                *sum += own;
                members.push(*corner);
            }
            None => groups.push((own, vec![*corner])),
        }
    }
    groups
}
