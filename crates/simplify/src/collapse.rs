//! Hands one patch to meshoptimizer's simplifier, with the points that it may not remove.

use glam::{DVec3, Vec3};
use meshoptimizer_rs::{
    Attributes, Limits, Positions, SimplifyOptions, SimplifySettings, VertexFlags, Workspace,
    simplify_with_attributes,
};
use meshtwin_core::AttributeKind;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::geometry::thickness::{Triangle, doubled_area, width};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cover::slope;
use crate::layers::Layers;
use crate::mesh::Mesh;
use crate::surface::{Face, Surface};

/// The simplifier multiplies the error of an attribute by the size of its triangle. For normals that
/// is a distance already. The weight is low, since the measurement guards the shading.
const NORMAL_WEIGHT: f32 = 0.2;
/// Other attributes are weighted for a triangle that is this many distances wide.
const USUAL_WIDTH: f32 = 10.0;
/// The simplifier works in f32, and cannot tell errors under this share of a patch's size from none.
pub(crate) const SMALLEST_ERROR: f64 = 1e-3;
/// Faces are taken for one plane if the sine between them is no larger than this.
const SAME_PLANE: f64 = 1e-3;
/// The attributes that the simplifier is told of, each with its number of components. The others
/// mostly follow these, and are measured all the same.
const CHANNELS: [(AttributeKind, usize); 3] =
    [(AttributeKind::Normal, 3), (AttributeKind::Uv, 2), (AttributeKind::Colour, 4)];

pub(crate) struct Collapser<'c> {
    mesh: &'c Mesh<'c>,
    triangles: &'c [Triangle],
    /// The mesh's vertex for each vertex of the patch.
    wedges: Vec<u32>,
    indices: Vec<u32>,
    positions: Vec<[f32; 3]>,
    /// For each vertex, one value for each of the `weights`.
    attributes: Vec<f32>,
    weights: Vec<f32>,
    /// The mesh's points that must stay.
    locked: FxHashSet<u32>,
    workspace: Workspace,
}

impl<'c> Collapser<'c> {
    /// Locks the `rim`, and the curved points that may move less far than the simplifier will `aim`.
    pub fn new(
        mesh: &'c Mesh<'c>,
        triangles: &'c [Triangle],
        rim: &FxHashSet<u32>,
        distance: f64,
        aim: f64,
    ) -> Self {
        let (mut numbers, mut wedges) = (FxHashMap::default(), Vec::new());
        let number = |&vertex: &u32| {
            *numbers.entry(mesh.vertex(vertex).wedge).or_insert_with_key(|&wedge| {
                wedges.push(wedge);
                wedges.len() as u32 - 1
            })
        };
        let indices: Vec<u32> = triangles.iter().flatten().map(number).collect();
        let points = wedges.iter().map(|&wedge| mesh.vertex(wedge).point);
        let is_pinned = |point: &u32| mesh.is_pinned[*point as usize] || rim.contains(point);
        let mut collapser = Self {
            mesh,
            triangles,
            positions: points.clone().map(|point| mesh.points[point as usize].into()).collect(),
            locked: points.filter(is_pinned).collect(),
            wedges,
            indices,
            attributes: Vec::new(),
            weights: Vec::new(),
            workspace: Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX }),
        };
        collapser.lock_curved_points(distance, aim);
        collapser.gather_attributes(distance, aim);
        collapser
    }

    /// A point with no more than two planes around it lies in a flat region or on a straight crease.
    fn lock_curved_points(&mut self, distance: f64, aim: f64) {
        let mut planes: FxHashMap<u32, Vec<DVec3>> = FxHashMap::default();
        for &triangle in self.triangles {
            for point in self.mesh.points_of(triangle) {
                // A point on a crease moves along it, which mostly keeps it in its layer.
                let layers = self.mesh.layers.get(point as usize);
                let layers = layers.filter(|_| !self.mesh.is_creased[point as usize]);
                let rooms = layers.into_iter().flat_map(Layers::iter).map(|layer| layer.room);
                let limit =
                    rooms.map(|room| room.max(self.mesh.resolution)).fold(distance, f64::min);
                if limit >= aim || self.locked.contains(&point) {
                    continue;
                }
                let (corners, origin) = (self.mesh.corners(triangle), self.mesh.point(point));
                let holds = |normal: &DVec3| {
                    corners.iter().all(|&corner| (corner - origin).dot(*normal).abs() <= limit)
                };
                let normals = planes.entry(point).or_default();
                let own = doubled_area(corners).normalize_or_zero();
                let is_parallel = |normal: &DVec3| normal.cross(own).length() <= SAME_PLANE;
                // The plane of a sliver is mostly rounding.
                if width(corners) > limit
                    && !normals.iter().any(|normal| holds(normal) || is_parallel(normal))
                {
                    normals.push(own);
                }
                self.locked.extend((normals.len() > 2).then_some(point));
            }
        }
    }

    fn gather_attributes(&mut self, distance: f64, aim: f64) {
        let mesh = self.mesh;
        let bounds = Bounds::of(self.positions.iter().map(|&position| Vec3::from(position).into()));
        // A larger weight would raise the simplifier's own rounding above its aim.
        let most_weight = (aim / (SMALLEST_ERROR * 2.0 * bounds.half().max_element())) as f32;
        let find =
            |vertex: u32, kind: AttributeKind| mesh.kinds(vertex).position(|own| own == kind);
        let is_used = |&(kind, _): &(AttributeKind, usize)| {
            self.wedges.iter().any(|&wedge| find(wedge, kind).is_some())
        };
        let channels: Vec<(AttributeKind, usize)> = CHANNELS.into_iter().filter(is_used).collect();
        for &(kind, width) in &channels {
            let slope_of = |&triangle: &Triangle| {
                let attribute = find(triangle[0], kind)?;
                let values = triangle.map(|vertex| mesh.value(vertex, attribute));
                Some(slope(&Face::new(mesh, triangle), values).max_element())
            };
            let weight = if kind == AttributeKind::Normal {
                NORMAL_WEIGHT
            } else {
                let mut slopes: Vec<f32> = self.triangles.iter().filter_map(slope_of).collect();
                let middle = slopes.len() / 2;
                let usual = *slopes.select_nth_unstable_by(middle, f32::total_cmp).1;
                let allowed = usual * distance as f32 + mesh.tolerance_for(kind);
                (USUAL_WIDTH * allowed).recip().min(most_weight.max(1.0))
            };
            self.weights.extend(std::iter::repeat_n(weight, width));
        }
        for &wedge in &self.wedges {
            for &(kind, width) in &channels {
                let value = find(wedge, kind).map(|attribute| mesh.value(wedge, attribute));
                self.attributes.extend(&value.unwrap_or_default().to_array()[..width]);
            }
        }
    }

    /// The triangles that are left at this error. It is `None` if the simplifier refuses the patch, as
    /// it does for attributes that are not finite.
    pub fn collapse(&mut self, error: f64) -> Option<Vec<Triangle>> {
        let flag = |&wedge: &u32| match self.locked.contains(&self.mesh.vertex(wedge).point) {
            true => VertexFlags::LOCK,
            false => VertexFlags::EMPTY,
        };
        let flags: Vec<VertexFlags> = self.wedges.iter().map(flag).collect();
        let (count, width) = (self.wedges.len(), self.weights.len());
        let simplified = simplify_with_attributes(
            &self.indices,
            Positions::from_packed(&self.positions),
            Attributes::from_interleaved(&self.attributes, count, width, width, 0).ok()?,
            &self.weights,
            Some(&flags),
            SimplifySettings {
                target_index_count: 0,
                target_error: error as f32,
                options: SimplifyOptions::ERROR_ABSOLUTE,
            },
            &mut self.workspace,
        );
        let indices = simplified.ok()?.indices;
        let in_mesh = |triangle: &Triangle| triangle.map(|vertex| self.wedges[vertex as usize]);
        let triangles: Vec<Triangle> = indices.as_chunks().0.iter().map(in_mesh).collect();
        let is_of_one_primitive = |triangle: &Triangle| {
            let [a, b, c] = triangle.map(|vertex| self.mesh.vertex(vertex).primitive);
            a == b && a == c
        };
        triangles.iter().all(is_of_one_primitive).then_some(triangles)
    }

    /// Locks the corners of the patch's triangle at each of these places. If it `is_sparing`, it locks
    /// only the nearest, and none in a triangle that has just had one locked.
    pub fn lock_near(&mut self, surface: &Surface, places: &[DVec3], is_sparing: bool) {
        let mesh = self.mesh;
        let mut fresh = FxHashSet::default();
        for &place in places {
            let has_free_corner = |face: &Face| {
                mesh.points_of(face.vertices).iter().any(|point| !self.locked.contains(point))
            };
            let Some(face) = surface.nearest(place, f64::INFINITY, has_free_corner) else { break };
            let points = mesh.points_of(surface.faces[face].vertices);
            if !is_sparing {
                fresh.extend(points);
            } else if !points.iter().any(|point| fresh.contains(point)) {
                let gap = |point: &u32| mesh.point(*point).distance_squared(place);
                let free = points.into_iter().filter(|point| !self.locked.contains(point));
                fresh.extend(free.min_by(|a, b| gap(a).total_cmp(&gap(b))));
            }
        }
        self.locked.extend(fresh);
    }
}
