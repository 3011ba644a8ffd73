//! Geometry copied out of the input, to be welded, reordered and transformed.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use meshoptimizer_rs::{Limits, Workspace, optimize_vertex_cache_strip};
use meshtwin_core::{AttributeKind, Primitive, Topology};
use meshtwin_document::Format;
use rustc_hash::FxHashMap;

use crate::scene::{Layout, attribute_kind};
use crate::transform::mirrors;

/// The faces and vertices of one primitive of the output.
#[derive(Clone)]
pub(super) struct Surface<'a> {
    pub topology: Topology,
    pub indices: Vec<u32>,
    pub positions: Vec<DVec3>,
    pub columns: Vec<Column<'a>>,
}

/// An attribute other than the positions.
#[derive(Clone)]
pub(super) struct Column<'a> {
    pub name: &'a str,
    pub kind: AttributeKind,
    /// A format that holds the values exactly.
    pub format: Format,
    pub values: Vec<f32>,
}

impl Column<'_> {
    pub fn is_direction(&self) -> bool {
        matches!(self.kind, AttributeKind::Normal | AttributeKind::Tangent)
    }

    /// The matrix that carries this column's directions through `linear`.
    pub fn carrier(&self, linear: DMat3) -> DMat3 {
        if self.kind == AttributeKind::Normal { linear.inverse().transpose() } else { linear }
    }

    fn get(&self, vertex: usize) -> &[f32] {
        &self.values[vertex * self.format.width()..][..self.format.width()]
    }
}

impl<'a> Surface<'a> {
    pub fn empty(topology: Topology, layout: &Layout<'a>) -> Self {
        let column = |&(name, format): &(&'a str, Format)| Column {
            name,
            kind: attribute_kind(name),
            format,
            values: Vec::new(),
        };
        Self {
            topology,
            indices: Vec::new(),
            positions: Vec::new(),
            columns: layout.0.iter().map(column).collect(),
        }
    }

    /// Adds the faces of a primitive with this layout, and the vertices that they use.
    pub fn gather(&mut self, primitive: &Primitive) {
        // Neighbouring vertices share an entry, so that a large map stays in the processor's cache.
        let mut new_indices: FxHashMap<u32, [Option<u32>; 16]> = FxHashMap::default();
        self.indices.extend(primitive.corners().map(|vertex| {
            let neighbours = new_indices.entry(vertex / 16).or_default();
            *neighbours[vertex as usize % 16].get_or_insert_with(|| {
                for (column, attribute) in self.columns.iter_mut().zip(&primitive.attributes) {
                    column.values.extend(attribute.values.get(vertex).unwrap_or_default());
                }
                self.positions.push(
                    primitive.positions.get(vertex).map_or(Vec3::ZERO, Vec3::from_slice).into(),
                );
                self.positions.len() as u32 - 1
            })
        }));
    }

    /// Adds a transformed copy of a surface with this layout.
    pub fn append(&mut self, other: &Self, transform: &DAffine3) {
        let (first_vertex, first_index) = (self.positions.len(), self.indices.len());
        self.positions.extend(&other.positions);
        self.indices.extend(other.indices.iter().map(|index| index + first_vertex as u32));
        for (ours, theirs) in self.columns.iter_mut().zip(&other.columns) {
            ours.values.extend(&theirs.values);
            if theirs.is_direction() {
                ours.format = Format::floats(ours.format.shape);
            }
        }
        self.transform_from(first_vertex, first_index, transform);
    }

    pub fn transform(&mut self, transform: &DAffine3) {
        self.transform_from(0, 0, transform);
    }

    fn transform_from(&mut self, first_vertex: usize, first_index: usize, transform: &DAffine3) {
        self.positions[first_vertex..]
            .iter_mut()
            .for_each(|point| *point = transform.transform_point3(*point));
        if transform.matrix3 == DMat3::IDENTITY {
            return;
        }
        let is_mirrored = mirrors(transform);
        if is_mirrored && self.topology == Topology::Triangles {
            self.indices[first_index..].chunks_exact_mut(3).for_each(|face| face.swap(1, 2));
        }
        for column in self.columns.iter_mut().filter(|column| column.is_direction()) {
            let (carrier, width) = (column.carrier(transform.matrix3), column.format.width());
            column.format = Format::floats(column.format.shape);
            for value in column.values[first_vertex * width..].chunks_exact_mut(width) {
                (carrier * Vec3::from_slice(value).normalize_or_zero().as_dvec3())
                    .normalize_or_zero()
                    .as_vec3()
                    .write_to_slice(value);
                value[3..]
                    .iter_mut()
                    .filter(|_| is_mirrored)
                    .for_each(|handedness| *handedness = -*handedness);
            }
        }
    }

    /// Joins vertices that are equal, or whose positions and directions round to the same
    /// multiples of these steps.
    pub fn weld(&mut self, position_step: f64, direction_step: f64) {
        let key = |value: f64, step: f64| {
            if step > 0.0 { (value / step + 0.5).floor() + 0.0 } else { value + 0.0 }.to_bits()
        };
        let width = 3 + self.columns.iter().map(|column| column.format.width()).sum::<usize>();
        let mut keys = Vec::with_capacity(width * self.positions.len());
        for (vertex, position) in self.positions.iter().enumerate() {
            keys.extend(position.to_array().map(|value| key(value, position_step)));
            for column in &self.columns {
                let step = if column.is_direction() { direction_step } else { 0.0 };
                keys.extend(column.get(vertex).iter().map(|&value| key(value.into(), step)));
            }
        }
        let mut first_with: FxHashMap<&[u64], u32> = FxHashMap::default();
        first_with.reserve(self.positions.len());
        let firsts: Vec<u32> = keys
            .chunks_exact(width)
            .zip(0..)
            .map(|(key, it)| *first_with.entry(key).or_insert(it))
            .collect();
        if first_with.len() < self.positions.len() {
            self.indices.iter_mut().for_each(|index| *index = firsts[*index as usize]);
            self.order_vertices();
        }
    }

    /// Orders triangles for the vertex cache, in the strips that compress best.
    pub fn order_faces(&mut self) {
        if self.topology == Topology::Triangles {
            let unlimited = Limits { max_bytes: usize::MAX, max_work: u64::MAX };
            let (vertices, workspace) = (self.positions.len(), &mut Workspace::new(unlimited));
            // It fails only for want of memory, and any order draws the same.
            if let Ok(ordered) = optimize_vertex_cache_strip(&self.indices, vertices, workspace) {
                self.indices = ordered;
            }
            self.order_vertices();
        }
    }

    /// Numbers the vertices in the order of their first use, and drops the unused.
    fn order_vertices(&mut self) {
        let mut new_index = vec![None; self.positions.len()];
        let mut order: Vec<usize> = Vec::with_capacity(self.positions.len());
        for index in &mut self.indices {
            let old = *index as usize;
            *index = *new_index[old].get_or_insert_with(|| {
                order.push(old);
                order.len() as u32 - 1
            });
        }
        self.positions = order.iter().map(|&old| self.positions[old]).collect();
        for column in &mut self.columns {
            column.values = order.iter().flat_map(|&old| column.get(old)).copied().collect();
        }
    }
}
