//! A shape's triangles over one list of vertices, with the equal ones welded.

use glam::{DVec3, Vec3, Vec4};
use meshtwin_core::geometry::thickness::{self, Bulk, Triangle, doubled_area};
use meshtwin_core::{AttributeKind, Deviation, Primitive, Shape, Topology};
use rustc_hash::FxHashMap;

use crate::{Layers, Limits};

/// Vertices are welded if their attributes differ by this share of the limits at most.
const WELDING: f32 = 0.5;
/// A vertex is compared with no more than this many others at its point.
const MOST_WEDGES: usize = 32;

pub(crate) struct Mesh<'m> {
    pub points: &'m [Vec3],
    pub vertices: Vec<Vertex>,
    /// For each point, whether it must stay.
    pub is_pinned: Vec<bool>,
    /// For each point, whether a hard edge, a UV seam or the border of a primitive runs through it.
    pub is_creased: Vec<bool>,
    /// For each point, unless the list is empty.
    pub layers: &'m [Layers],
    pub tolerance: Deviation,
    /// See [`Limits::joins_patches`].
    pub joins_patches: bool,
    /// Positions closer than this are one point.
    pub resolution: f64,
    pub primitives: &'m [Primitive<'m>],
    /// Triangles that welding has collapsed, though they have an area. They stay as they are.
    needles: Vec<Triangle>,
}

#[derive(Clone, Copy)]
pub(crate) struct Vertex {
    pub point: u32,
    pub primitive: u32,
    /// Its index in the primitive.
    index: u32,
    /// The first vertex of its primitive that has its point and its attributes. The simplifier takes
    /// an edge between two wedges for a seam, and collapses only along it.
    pub wedge: u32,
}

impl<'m> Mesh<'m> {
    /// Welds the shape, and pins the vertices that must not move.
    /// Also returns the triangles, as indices into [`Self::vertices`].
    pub fn new(shape: &'m Shape<'m>, limits: &'m Limits) -> (Self, Vec<Triangle>) {
        let mut is_pinned = limits.pinned.clone();
        is_pinned.resize(shape.points().len(), false);
        let mut mesh = Self {
            points: shape.points(),
            vertices: Vec::with_capacity(shape.vertex_count()),
            is_creased: vec![false; is_pinned.len()],
            is_pinned,
            layers: &limits.layers,
            tolerance: limits.deviation,
            joins_patches: limits.joins_patches,
            resolution: shape.resolution(),
            primitives: shape.primitives(),
            needles: Vec::new(),
        };
        let mut triangles = Vec::new();
        for (index, primitive) in shape.primitives().iter().enumerate() {
            if is_fixed(primitive, index, limits) {
                shape.faces(index).flatten().for_each(|point| mesh.pin(point));
            }
            if primitive.topology == Topology::Triangles {
                mesh.add_primitive(shape, index, &mut triangles);
            }
        }
        mesh.weld();
        mesh.pin_borders(&triangles);
        // A solid that only nearly touches another has a thickness of its own, which the piece that
        // it was welded into says nothing about.
        for piece in thickness::joined_pieces(shape) {
            if Bulk::of(&piece, |point| mesh.point(point)).is_solid(mesh.resolution) {
                piece.iter().flatten().for_each(|&point| mesh.pin(point));
            }
        }
        (mesh, triangles)
    }

    fn pin(&mut self, point: u32) {
        self.is_pinned[point as usize] = true;
    }

    fn add_primitive(&mut self, shape: &Shape, primitive: usize, triangles: &mut Vec<Triangle>) {
        let source = &self.primitives[primitive];
        let (mut numbers, mut corners) = (FxHashMap::default(), source.corners());
        for points in shape.faces(primitive) {
            let triangle = points.map(|point| {
                let index = corners.next().expect("a triangle has three corners");
                *numbers.entry(index).or_insert_with(|| {
                    let (primitive, wedge) = (primitive as u32, self.vertices.len() as u32);
                    self.vertices.push(Vertex { point, primitive, index, wedge });
                    wedge
                })
            });
            let [a, b, c] = points;
            if a == b || b == c || c == a {
                let stored = triangle.map(|vertex| {
                    let position = source.positions.get(self.vertex(vertex).index);
                    position.map_or(Vec3::ZERO, Vec3::from_slice).as_dvec3()
                });
                self.needles.extend((doubled_area(stored) != DVec3::ZERO).then_some(triangle));
                continue;
            }
            // Nothing says how a custom attribute may be blended.
            let varies = |attribute: usize| {
                let [a, b, c] = triangle.map(|vertex| self.value(vertex, attribute));
                source.attributes[attribute].kind == AttributeKind::Exact && (a != b || a != c)
            };
            if (0..source.attributes.len()).any(varies) {
                points.into_iter().for_each(|point| self.pin(point));
            }
            triangles.push(triangle);
        }
    }

    fn weld(&mut self) {
        // The wedges of each point form a list, with the latest first.
        let mut latest: Vec<Option<u32>> = vec![None; self.points.len()];
        let mut earlier: Vec<Option<u32>> = vec![None; self.vertices.len()];
        for vertex in 0..self.vertices.len() as u32 {
            let Vertex { point, primitive, .. } = self.vertex(vertex);
            let wedges =
                std::iter::successors(latest[point as usize], |&wedge| earlier[wedge as usize]);
            let own = wedges.take_while(|&wedge| self.vertex(wedge).primitive == primitive);
            match own.take(MOST_WEDGES).find(|&wedge| self.are_alike(vertex, wedge)) {
                Some(wedge) => self.vertices[vertex as usize].wedge = wedge,
                None => {
                    earlier[vertex as usize] = latest[point as usize].replace(vertex);
                    self.is_creased[point as usize] = earlier[vertex as usize].is_some();
                }
            }
        }
    }

    fn are_alike(&self, a: u32, b: u32) -> bool {
        self.kinds(a).enumerate().all(|(attribute, kind)| {
            (self.value(a, attribute) - self.value(b, attribute)).length()
                <= WELDING * self.tolerance_for(kind)
        })
    }

    /// Pins the points of open borders, but for those on a straight stretch. A border may lie against
    /// another surface without sharing its points, and a crack would open if it moved.
    fn pin_borders(&mut self, triangles: &[Triangle]) {
        let mut balances = vec![0_u64; self.points.len()];
        let points_of = |triangle: &Triangle| triangle.map(|vertex| self.vertex(vertex).point);
        let edges = triangles.iter().map(points_of).flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
        // Around an inner point, each neighbour is reached as often as it is left.
        let mark = |point: u32| (u64::from(point) + 1).pow(2) ^ u64::from(point) << 40;
        for [from, to] in edges.clone() {
            balances[from as usize] = balances[from as usize].wrapping_add(mark(to));
            balances[to as usize] = balances[to as usize].wrapping_sub(mark(from));
        }
        let mut runs: FxHashMap<[u32; 2], i32> = FxHashMap::default();
        for [from, to] in edges.filter(|ends| ends.iter().any(|&end| balances[end as usize] != 0)) {
            *runs.entry([from.min(to), from.max(to)]).or_default() +=
                if from < to { 1 } else { -1 };
        }
        let open = runs.into_iter().filter(|&(_, excess)| excess != 0);
        let mut neighbours: Vec<[u32; 2]> = open.flat_map(|([a, b], _)| [[a, b], [b, a]]).collect();
        neighbours.sort_unstable();
        for around in neighbours.chunk_by(|a, b| a[0] == b[0]) {
            if !matches!(*around, [[point, from], [_, to]] if self.lies_between(point, [from, to]))
            {
                self.pin(around[0][0]);
            }
        }
    }

    fn lies_between(&self, point: u32, ends: [u32; 2]) -> bool {
        let [from, to] = ends.map(|end| self.point(end) - self.point(point));
        from.dot(to) < 0.0 && from.cross(to).length() <= self.resolution * from.distance(to)
    }

    /// The corners of each primitive, once these triangles replace the shape's.
    pub fn indices(&self, triangles: &[Triangle], shape: &Shape, limits: &Limits) -> Vec<Vec<u32>> {
        let mut lists = vec![Vec::new(); shape.primitives().len()];
        for &vertex in triangles.iter().chain(&self.needles).flatten() {
            let Vertex { primitive, index, .. } = self.vertex(vertex);
            lists[primitive as usize].push(index);
        }
        for (index, (list, primitive)) in lists.iter_mut().zip(shape.primitives()).enumerate() {
            if list.is_empty() || is_fixed(primitive, index, limits) {
                *list = primitive.corners().collect();
            }
        }
        lists
    }

    #[inline]
    pub fn vertex(&self, vertex: u32) -> Vertex {
        self.vertices[vertex as usize]
    }

    #[inline]
    pub fn point(&self, point: u32) -> DVec3 {
        self.points[point as usize].as_dvec3()
    }

    #[inline]
    pub fn points_of(&self, [a, b, c]: Triangle) -> Triangle {
        [self.vertex(a).point, self.vertex(b).point, self.vertex(c).point]
    }

    #[inline]
    pub fn corners(&self, triangle: Triangle) -> [DVec3; 3] {
        let [a, b, c] = self.points_of(triangle);
        [self.point(a), self.point(b), self.point(c)]
    }

    /// The kind of each attribute that a vertex has.
    #[inline]
    pub fn kinds(&self, vertex: u32) -> impl Iterator<Item = AttributeKind> {
        let attributes = &self.primitives[self.vertex(vertex).primitive as usize].attributes;
        attributes.iter().map(|attribute| attribute.kind)
    }

    /// One attribute of a vertex, padded with zeros. Directions have unit length.
    #[inline]
    pub fn value(&self, vertex: u32, attribute: usize) -> Vec4 {
        let Vertex { primitive, index, .. } = self.vertex(vertex);
        let attribute = &self.primitives[primitive as usize].attributes[attribute];
        let value = attribute.values.padded(index);
        match is_direction(attribute.kind) {
            true => value.truncate().normalize_or_zero().extend(value.w),
            false => value,
        }
    }

    pub fn tolerance_for(&self, kind: AttributeKind) -> f32 {
        match kind {
            AttributeKind::Normal | AttributeKind::Tangent => self.tolerance.angle,
            AttributeKind::Uv => self.tolerance.uv,
            AttributeKind::Colour => self.tolerance.colour,
            AttributeKind::Exact => 0.0,
        }
    }
}

pub(crate) fn is_direction(kind: AttributeKind) -> bool {
    matches!(kind, AttributeKind::Normal | AttributeKind::Tangent)
}

fn is_fixed(primitive: &Primitive, index: usize, limits: &Limits) -> bool {
    primitive.topology != Topology::Triangles || limits.fixed_primitives.contains(&index)
}
