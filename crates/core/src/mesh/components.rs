//! Splits a shape into its connected components, which the public API calls pieces.

use std::ops::Range;

use rayon::prelude::*;

use super::primitive::Primitive;
use super::shape::Shape;
use super::weld::VertexMap;
use crate::math::union_find::UnionFind;

/// Only a large mesh is worth dividing among threads.
const LEAST_FACES_PER_TASK: usize = 1 << 14;

impl<'a> Shape<'a> {
    /// For each primitive, its connected pieces in the order of their first faces. Faces that share
    /// a point are connected. A primitive that is all one piece has an empty list.
    pub fn pieces(&self) -> Vec<Vec<Primitive<'a>>> {
        let mut splitter = Splitter::new(self.points.len());
        self.primitives
            .iter()
            .zip(&self.weld.maps)
            .map(|(primitive, map)| splitter.split(primitive, map))
            .collect()
    }
}

/// Numbers the points of one primitive at a time, so that many small primitives in one large
/// shape cost only their own size.
struct Splitter {
    /// For each point of the shape, a slot of the current primitive that lies on it.
    local: Vec<u32>,
}

impl Splitter {
    fn new(points: usize) -> Self {
        Self { local: vec![0; points] }
    }

    fn split<'a>(&mut self, primitive: &Primitive<'a>, map: &VertexMap) -> Vec<Primitive<'a>> {
        for (vertex, point) in map.used() {
            self.local[point.index()] = map.slot(vertex) as u32;
        }
        let local = |vertex: u32| self.local[map.point(vertex).index()];
        let faces = (0..primitive.face_count()).into_par_iter().with_min_len(LEAST_FACES_PER_TASK);
        let faces: Vec<[u32; 3]> = faces.map(|face| primitive.face(face).map(local)).collect();
        let mut sets = UnionFind::of_triples(map.len(), &faces);

        // Each component is a list of runs of faces.
        let mut component_of_root: Vec<Option<u32>> = vec![None; map.len()];
        let mut components: Vec<Vec<Range<u32>>> = Vec::new();
        for (&[slot, ..], face) in faces.iter().zip(0..) {
            let component = *component_of_root[sets.root(slot) as usize].get_or_insert_with(|| {
                components.push(Vec::with_capacity(1));
                components.len() as u32 - 1
            });
            let runs = &mut components[component as usize];
            match runs.last_mut().filter(|run| run.end == face) {
                Some(run) => run.end += 1,
                None => runs.push(face..face + 1),
            }
        }
        if components.len() == 1 {
            return Vec::new();
        }
        components.into_iter().map(|runs| primitive.with_faces(&runs)).collect()
    }
}
