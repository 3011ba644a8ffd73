//! How the triangles of each mesh hang together: its components, and its open edges.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::union_find::JoinedSets;
use crate::OrderedMap;
use crate::model::StoredPrimitive;
use crate::sides::Side;
use crate::world::{DrawnScene, Face};

/// The topology of every part of a drawing. Its components are numbered part by part.
pub(super) struct Topologies {
    meshes: Vec<MeshTopology>,
    parts: Vec<PartEntry>,
    pub component_count: u32,
}

struct PartEntry {
    mesh: usize,
    first_component: u32,
}

/// Triangles are counted through all primitives.
pub(super) struct MeshTopology {
    /// For each primitive, the number of triangles before it.
    first_triangles: Box<[u32]>,
    /// For each triangle. It is empty if there is only one component.
    components: Box<[u32]>,
    /// For each component, whether every edge is run as often one way as the other.
    pub is_closed: Box<[bool]>,
    /// For each triangle, one bit for each edge that no triangle of its material runs back along.
    /// It is empty if there is no such edge, and on the side that is being checked.
    open_edges: Box<[u8]>,
}

impl Topologies {
    pub fn new(drawing: &DrawnScene, side: Side) -> Self {
        let mut meshes = OrderedMap::default();
        let mut parts: Vec<PartEntry> = Vec::with_capacity(drawing.parts.len());
        for part in &drawing.parts {
            let (mesh, _) = meshes.insert_full((part.model.ordinal, part.mesh), part.primitives());
            parts.push(PartEntry { mesh, first_component: 0 });
        }
        let meshes: Vec<&[StoredPrimitive]> = meshes.into_values().collect();
        let meshes: Vec<MeshTopology> =
            meshes.into_par_iter().map(|primitives| MeshTopology::new(primitives, side)).collect();
        let mut component_count = 0;
        for part in &mut parts {
            part.first_component = component_count;
            component_count += meshes[part.mesh].is_closed.len() as u32;
        }
        Self { meshes, parts, component_count }
    }

    pub fn of_part(&self, part: u32) -> &MeshTopology {
        &self.meshes[self.parts[part as usize].mesh]
    }

    /// Whether a triangle's component is closed.
    pub fn is_closed(&self, triangle: &Face) -> bool {
        let mesh = self.of_part(triangle.address.part);
        mesh.is_closed[mesh.component_of(triangle) as usize]
    }

    /// The number of a triangle's component among those of the whole drawing.
    #[inline]
    pub fn component_of(&self, triangle: &Face) -> u32 {
        let part = triangle.address.part;
        self.parts[part as usize].first_component + self.of_part(part).component_of(triangle)
    }
}

impl MeshTopology {
    fn new(primitives: &[StoredPrimitive], side: Side) -> Self {
        let welded = WeldedMesh::new(primitives);
        let mut sets = JoinedSets::new(welded.point_count);
        for &[a, b, c] in &welded.triangles {
            sets.join(a, b);
            sets.join(a, c);
        }
        // A component is closed if the terms of its edges cancel, each against its reverse.
        let (mut numbers, mut balances) = (vec![None; welded.point_count], Vec::<u64>::new());
        let component = |&triangle: &[u32; 3]| {
            let number = *numbers[sets.root(triangle[0]) as usize].get_or_insert_with(|| {
                balances.push(0);
                balances.len() as u32 - 1
            });
            let balance = &mut balances[number as usize];
            for [from, to] in edges(triangle) {
                *balance =
                    balance.wrapping_add(scrambled(from, to)).wrapping_sub(scrambled(to, from));
            }
            number
        };
        let components: Box<[u32]> = welded.triangles.iter().map(component).collect();
        let is_closed: Box<[bool]> = balances.iter().map(|&balance| balance == 0).collect();

        let has_one_material = primitives
            .iter()
            .all(|primitive| primitive.appearance.is_same_as(&primitives[0].appearance));
        let needs_open_edges =
            side == Side::Old && (!has_one_material || is_closed.contains(&false));
        Self {
            open_edges: if needs_open_edges {
                welded.open_edges(primitives)
            } else {
                Box::default()
            },
            first_triangles: welded.first_triangles.into(),
            components: if is_closed.len() > 1 { components } else { Box::default() },
            is_closed,
        }
    }

    #[inline]
    fn index_of(&self, triangle: &Face) -> usize {
        (self.first_triangles[triangle.address.primitive as usize] + triangle.address.face) as usize
    }

    #[inline]
    pub fn component_of(&self, triangle: &Face) -> u32 {
        if self.components.is_empty() { 0 } else { self.components[self.index_of(triangle)] }
    }

    /// The corners of a face that an open edge leaves.
    #[inline]
    pub fn open_edges(&self, face: &Face) -> impl Iterator<Item = usize> + use<> {
        let has_any = face.is_triangle() && !self.open_edges.is_empty();
        let bits = if has_any { self.open_edges[self.index_of(face)] } else { 0 };
        // A mirrored face goes round its stored edges backwards.
        let is_mirrored = face.part.is_mirrored();
        let is_open =
            move |&corner: &usize| bits >> if is_mirrored { 2 - corner } else { corner } & 1 != 0;
        (0..3).filter(is_open)
    }
}

/// A mesh's triangles, with one number for all vertices that have equal positions. Parts that
/// were merged stay apart, by their feature IDs.
struct WeldedMesh {
    triangles: Vec<[u32; 3]>,
    first_triangles: Vec<u32>,
    point_count: usize,
}

impl WeldedMesh {
    fn new(primitives: &[StoredPrimitive]) -> Self {
        let triangle_count = |primitive: &StoredPrimitive| {
            if primitive.has_triangles() { primitive.face_count() } else { 0 }
        };
        let total: usize = primitives.iter().map(triangle_count).sum();
        let mut points = FxHashMap::with_capacity_and_hasher(total * 2 / 3, Default::default());
        let (mut triangles, mut first_triangles) = (Vec::with_capacity(total), Vec::new());
        for primitive in primitives {
            first_triangles.push(triangles.len() as u32);
            let added_ids =
                primitive.named_ids.as_ref().filter(|ids| ids.added_attribute.is_some());
            let mut look_up = |vertex: u32| {
                let position = primitive.positions.unmorphed(vertex).truncate() + 0.0;
                let [x, y, z] = position.to_array().map(f32::to_bits);
                let (row, next) = (added_ids.map_or(0, |ids| ids.row(vertex)), points.len() as u32);
                *points.entry((x, y, z, row)).or_insert(next)
            };
            // Many primitives may each use a few vertices of one huge list.
            let count = triangle_count(primitive);
            let mut known = vec![None; primitive.vertex_count().min(3 * count)];
            let mut point = |vertex: u32| match known.get_mut(vertex as usize) {
                Some(known) => *known.get_or_insert_with(|| look_up(vertex)),
                None => look_up(vertex),
            };
            triangles.extend((0..count as u32).map(|face| primitive.face(face).map(&mut point)));
        }
        Self { triangles, first_triangles, point_count: points.len() }
    }

    fn open_edges(&self, primitives: &[StoredPrimitive]) -> Box<[u8]> {
        let ends = self.first_triangles[1..]
            .iter()
            .map(|&first| first as usize)
            .chain([self.triangles.len()]);
        let mut by_material = OrderedMap::<u64, Vec<usize>>::default();
        for ((primitive, &first), end) in primitives.iter().zip(&self.first_triangles).zip(ends) {
            by_material
                .entry(primitive.appearance.whole_key())
                .or_default()
                .extend(first as usize..end);
        }
        let mut bits = vec![0; self.triangles.len()];
        let mut balances = vec![0_u64; self.point_count];
        for indices in by_material.values() {
            let all_edges = || indices.iter().flat_map(|&index| edges(self.triangles[index]));
            // The terms of an edge and its reverse cancel, so only the ends of open edges keep a balance.
            all_edges().for_each(|[from, to]| {
                let term = scrambled(from, to).wrapping_sub(scrambled(to, from));
                for point in [from, to] {
                    balances[point as usize] = balances[point as usize].wrapping_add(term);
                }
            });
            let may_be_open = |edge: &[u32; 2]| {
                edge[0] != edge[1] && edge.iter().all(|&point| balances[point as usize] != 0)
            };
            let doubtful: FxHashSet<[u32; 2]> = all_edges().filter(may_be_open).collect();
            for &index in indices {
                for (corner, edge @ [from, to]) in
                    edges(self.triangles[index]).into_iter().enumerate()
                {
                    bits[index] |=
                        u8::from(may_be_open(&edge) && !doubtful.contains(&[to, from])) << corner;
                }
            }
            doubtful.iter().flatten().for_each(|&point| balances[point as usize] = 0);
        }
        bits.into()
    }
}

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// A number that looks random, by the finalizer of SplitMix64.
fn scrambled(from: u32, to: u32) -> u64 {
    let mut bits = u64::from(from) << 32 | u64::from(to);
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
