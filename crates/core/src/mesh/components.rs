//! Splits a shape into its connected components, which the public API calls pieces.

use std::ops::Range;

use super::primitive::Primitive;
use super::shape::Shape;
use super::weld::VertexMap;
use crate::math::union_find::UnionFind;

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
        let mut sets = UnionFind::new(map.len());
        // Neighbouring faces mostly join one set, so a run of them needs only one look-up later.
        let mut runs: Vec<ConnectedRun> = Vec::new();
        for index in 0..primitive.face_count() as u32 {
            let [a, b, c] = primitive.face(index as usize);
            let root = sets.join(local(a), local(b));
            let root = sets.join(root, local(c));
            match runs.last_mut().filter(|run| sets.root(run.slot) == root) {
                Some(run) => run.faces.end += 1,
                None => runs.push(ConnectedRun { slot: root, faces: index..index + 1 }),
            }
        }

        let mut component_of_root: Vec<Option<u32>> = vec![None; map.len()];
        let mut components: Vec<Vec<Range<u32>>> = Vec::new();
        for ConnectedRun { slot, faces } in runs {
            let component = *component_of_root[sets.root(slot) as usize].get_or_insert_with(|| {
                components.push(Vec::with_capacity(1));
                components.len() as u32 - 1
            });
            let ranges = &mut components[component as usize];
            match ranges.last_mut().filter(|range| range.end == faces.start) {
                Some(range) => range.end = faces.end,
                None => ranges.push(faces),
            }
        }
        if components.len() == 1 {
            return Vec::new();
        }
        components.into_iter().map(|ranges| primitive.with_faces(&ranges)).collect()
    }
}

/// Consecutive faces that are connected.
struct ConnectedRun {
    /// The slot of any vertex in the component that these faces belong to.
    slot: u32,
    faces: Range<u32>,
}
