//! Faces and attributes copied out of the input, to be welded, reordered and transformed.

pub(crate) mod face_order;
mod face_walk;
pub mod flat_faces;

use glam::{DMat3, DVec3, Vec3};
use meshtwin_core::geometry::thickness::Triangle;
use meshtwin_core::{AttributeKind, Primitive, Topology};
use meshtwin_document::Format;
use rustc_hash::FxHashMap;

/// The faces and vertices of one primitive of the output. Its positions are in a list of points
/// that it may share with others, so that they are all rounded alike.
#[derive(Clone)]
pub struct Surface<'a> {
    /// Whether its faces are triangles, lines or points.
    pub topology: Topology,
    /// The vertex at each corner of each face.
    pub indices: Vec<u32>,
    /// The point of each vertex.
    pub points: Vec<u32>,
    /// The other attributes of the vertices.
    pub columns: Vec<Column<'a>>,
}

/// An attribute other than the positions.
#[derive(Clone)]
pub struct Column<'a> {
    /// Its name in glTF.
    pub name: &'a str,
    /// What its values mean.
    pub kind: AttributeKind,
    /// A format that holds the values exactly.
    pub format: Format,
    /// The components of each vertex's value.
    pub values: Vec<f32>,
}

impl<'a> Column<'a> {
    /// A column without values.
    pub fn empty(name: &'a str, kind: AttributeKind, format: Format) -> Self {
        Self { name, kind, format, values: Vec::new() }
    }

    pub(crate) fn is_direction(&self) -> bool {
        matches!(self.kind, AttributeKind::Normal | AttributeKind::Tangent)
    }

    /// The matrix that carries this column's directions through `linear`.
    pub fn carrier(&self, linear: DMat3) -> DMat3 {
        if self.kind == AttributeKind::Normal { linear.inverse().transpose() } else { linear }
    }

    pub(crate) fn get(&self, vertex: u32) -> &[f32] {
        &self.values[vertex as usize * self.format.width()..][..self.format.width()]
    }

    fn turn_from(&mut self, first_vertex: usize, linear: DMat3) {
        let (carrier, width) = (self.carrier(linear), self.format.width());
        let handedness = linear.determinant().signum() as f32;
        self.format = Format::floats(self.format.shape);
        for value in self.values[first_vertex * width..].chunks_exact_mut(width) {
            let turned = carrier * Vec3::from_slice(value).normalize_or_zero().as_dvec3();
            turned.normalize_or_zero().as_vec3().write_to_slice(value);
            value[3..].iter_mut().for_each(|sign| *sign *= handedness);
        }
    }
}

impl<'a> Surface<'a> {
    /// A surface without faces. The `columns` must be empty too.
    pub fn empty(topology: Topology, columns: Vec<Column<'a>>) -> Self {
        Self { topology, indices: Vec::new(), points: Vec::new(), columns }
    }

    /// An empty surface with its layout, and room for this many vertices and indices.
    pub fn emptied(&self, vertices: usize, indices: usize) -> Self {
        let column = |column: &Column<'a>| Column {
            values: Vec::with_capacity(vertices * column.format.width()),
            ..Column::empty(column.name, column.kind, column.format)
        };
        Self {
            topology: self.topology,
            indices: Vec::with_capacity(indices),
            points: Vec::with_capacity(vertices),
            columns: self.columns.iter().map(column).collect(),
        }
    }

    /// The column of its normals, if it has one.
    pub fn normals(&self) -> Option<&Column<'a>> {
        self.columns.iter().find(|column| column.kind == AttributeKind::Normal)
    }

    /// The vertices of each triangle. Lines and points have none.
    pub fn triangles(&self) -> &[[u32; 3]] {
        if self.topology == Topology::Triangles { self.indices.as_chunks().0 } else { &[] }
    }

    pub(crate) fn points_of(&self, vertices: [u32; 3]) -> Triangle {
        vertices.map(|vertex| self.points[vertex as usize])
    }

    /// The points of each triangle.
    pub fn point_triangles(&self) -> impl Iterator<Item = Triangle> {
        self.triangles().iter().map(|&vertices| self.points_of(vertices))
    }

    /// The position of each vertex.
    pub fn positions(&self, points: &[DVec3]) -> Vec<DVec3> {
        self.points.iter().map(|&point| points[point as usize]).collect()
    }

    /// Adds the faces of a primitive with this layout, and the vertices that they use. `point_of`
    /// is given each of those, and the first corner that it is at.
    pub fn gather(&mut self, primitive: &Primitive, mut point_of: impl FnMut(u32, usize) -> u32) {
        // Neighbouring vertices share an entry, so that a large map stays in the processor's cache.
        const NEIGHBOURS: u32 = 16;
        let mut new_indices: FxHashMap<u32, [Option<u32>; NEIGHBOURS as usize]> =
            FxHashMap::default();
        self.indices.extend(primitive.corners().enumerate().map(|(corner, vertex)| {
            let neighbours = new_indices.entry(vertex / NEIGHBOURS).or_default();
            *neighbours[(vertex % NEIGHBOURS) as usize].get_or_insert_with(|| {
                for (column, attribute) in self.columns.iter_mut().zip(&primitive.attributes) {
                    column.values.extend(attribute.values.get(vertex).unwrap_or_default());
                }
                self.points.push(point_of(vertex, corner));
                self.points.len() as u32 - 1
            })
        }));
    }

    /// Adds a turned copy of a surface with this layout. Each new vertex is a point of its own.
    pub fn append(&mut self, other: &Self, linear: DMat3) {
        let (first_vertex, first_index) = (self.points.len(), self.indices.len());
        self.points.extend((first_vertex as u32..).take(other.points.len()));
        self.indices.extend(other.indices.iter().map(|index| index + first_vertex as u32));
        for (ours, theirs) in self.columns.iter_mut().zip(&other.columns) {
            ours.values.extend(&theirs.values);
            if theirs.is_direction() {
                ours.format = Format::floats(ours.format.shape);
            }
        }
        self.turn_from(first_vertex, first_index, linear);
    }

    /// Carries its directions and its winding through a transform of its points.
    pub fn turn(&mut self, linear: DMat3) {
        self.turn_from(0, 0, linear);
    }

    fn turn_from(&mut self, first_vertex: usize, first_index: usize, linear: DMat3) {
        if linear == DMat3::IDENTITY {
            return;
        }
        if linear.determinant() < 0.0 && self.topology == Topology::Triangles {
            self.indices[first_index..].chunks_exact_mut(3).for_each(|face| face.swap(1, 2));
        }
        let directions = self.columns.iter_mut().filter(|column| column.is_direction());
        directions.for_each(|column| column.turn_from(first_vertex, linear));
    }

    /// Adds a vertex that no face uses, which widens the primitive's bounds.
    pub fn pad(&mut self, point: u32) {
        self.points.push(point);
        self.columns
            .iter_mut()
            .for_each(|column| column.values.extend_from_within(..column.format.width()));
    }

    /// Only these triangles, and only the vertices that they use.
    pub fn with_triangles(&self, triangles: &[[u32; 3]]) -> Self {
        let mut subset = Self { indices: triangles.as_flattened().to_vec(), ..self.clone() };
        subset.order_vertices();
        subset
    }

    /// Joins vertices that are equal, but for directions that round to the same multiples of a step.
    pub fn weld(&mut self, points: &[DVec3], direction_step: f32) {
        // Adding zero makes a negative zero positive.
        let key = |value: f32, step: f32| {
            if step > 0.0 { (value / step + 0.5).floor() + 0.0 } else { value + 0.0 }.to_bits()
        };
        let width = 6 + self.columns.iter().map(|column| column.format.width()).sum::<usize>();
        let mut keys: Vec<u32> = Vec::with_capacity(width * self.points.len());
        for (&point, vertex) in self.points.iter().zip(0..) {
            keys.extend(bytemuck::cast::<_, [u32; 6]>((points[point as usize] + 0.0).to_array()));
            for column in &self.columns {
                let step = if column.is_direction() { direction_step } else { 0.0 };
                keys.extend(column.get(vertex).iter().map(|&value| key(value, step)));
            }
        }
        let mut first_with: FxHashMap<&[u32], u32> = FxHashMap::default();
        first_with.reserve(self.points.len());
        let firsts: Vec<u32> = keys
            .chunks_exact(width)
            .zip(0..)
            .map(|(key, vertex)| *first_with.entry(key).or_insert(vertex))
            .collect();
        if first_with.len() < self.points.len() {
            self.indices.iter_mut().for_each(|index| *index = firsts[*index as usize]);
            self.order_vertices();
        }
    }

    /// Numbers the vertices in the order of their first use, and drops the unused.
    pub fn order_vertices(&mut self) {
        let order = number_by_first_use(&mut self.indices, self.points.len());
        self.points = order.iter().map(|&old| self.points[old as usize]).collect();
        for column in &mut self.columns {
            column.values = order.iter().flat_map(|&old| column.get(old)).copied().collect();
        }
    }
}

/// Renumbers the vertices that `indices` use, and returns the old number of each.
pub fn number_by_first_use(indices: &mut [u32], vertex_count: usize) -> Vec<u32> {
    let mut new_index = vec![None; vertex_count];
    let mut order = Vec::with_capacity(vertex_count.min(indices.len()));
    for index in indices {
        let old = *index;
        *index = *new_index[old as usize].get_or_insert_with(|| {
            order.push(old);
            order.len() as u32 - 1
        });
    }
    order
}
