//! Finds a prototype's faces by their points.

use std::sync::OnceLock;

use crate::grouping::stable_hash;

use crate::mesh::{PointId, Primitive, Topology, VertexMap};

/// Ends a chain of faces.
const NONE: u32 = u32::MAX;
/// With this many, a face is nearly always the first in its bucket.
const BUCKETS_PER_FACE: usize = 4;

/// A face in the prototype's numbering of points, turned so that equal faces are equal.
#[derive(Clone, Copy)]
pub(super) struct WeldedFace {
    pub points: [PointId; 3],
    pub vertices: [u32; 3],
}

impl WeldedFace {
    /// `None` for a triangle that welding has collapsed, which [`needles`](super::needles) compares.
    #[inline(always)]
    pub fn new(topology: Topology, points: [PointId; 3], vertices: [u32; 3]) -> Option<Self> {
        let [a, b, c] = points;
        let order = match topology {
            Topology::Triangles if a == b || b == c || c == a => return None,
            // A table, since branches on the order of shuffled points are mispredicted.
            Topology::Triangles => {
                let lowest = usize::from((b < a) & (b < c)) + 2 * usize::from((c < a) & (c < b));
                [[0, 1, 2], [1, 2, 0], [2, 0, 1]][lowest]
            }
            Topology::Lines if b < a => [1, 0, 0],
            _ => [0, 1, 2],
        };
        let [i, j, k] = order;
        Some(Self {
            points: [points[i], points[j], points[k]],
            vertices: [vertices[i], vertices[j], vertices[k]],
        })
    }

    /// The faces of a primitive, in its order and in its own shape's numbering of points.
    pub fn all_of(primitive: &Primitive, map: &VertexMap) -> impl Iterator<Item = Option<Self>> {
        (0..primitive.face_count()).map(|face| {
            let vertices = primitive.face(face);
            Self::new(primitive.topology, vertices.map(|vertex| map.point(vertex)), vertices)
        })
    }
}

/// The faces of one primitive of a prototype.
pub(super) struct FaceList {
    /// The faces in the primitive's order. Collapsed triangles are `None`.
    pub faces: Vec<Option<WeldedFace>>,
    /// Built when a copy first lists its faces in another order.
    lookup: OnceLock<FaceLookup>,
    /// Built when a copy first lists them in the same order.
    drawn_vertices: OnceLock<Vec<u32>>,
}

/// A hash table of the faces by their points: the first face in each bucket, and from each face the
/// next in its bucket. It holds no keys, since the faces do, and so it stays in the cache longer.
struct FaceLookup {
    first: Vec<u32>,
    next: Vec<u32>,
}

impl FaceLookup {
    #[inline]
    fn bucket(&self, [a, b, c]: [PointId; 3]) -> usize {
        stable_hash([a.0, b.0, c.0]) as usize & (self.first.len() - 1)
    }
}

impl FaceList {
    pub fn new(primitive: &Primitive, map: &VertexMap) -> Self {
        let faces = WeldedFace::all_of(primitive, map).collect();
        Self { faces, lookup: OnceLock::new(), drawn_vertices: OnceLock::new() }
    }

    /// The vertices of the faces that have not collapsed, in order. `map` must be the primitive's.
    pub fn drawn_vertices(&self, map: &VertexMap) -> &[u32] {
        self.drawn_vertices.get_or_init(|| {
            let mut is_drawn = vec![false; map.len()];
            for vertex in self.faces.iter().flatten().flat_map(|face| face.vertices) {
                is_drawn[map.slot(vertex)] = true;
            }
            let used = map.used().map(|(vertex, _)| vertex);
            used.filter(|&vertex| is_drawn[map.slot(vertex)]).collect()
        })
    }

    fn lookup(&self) -> &FaceLookup {
        self.lookup.get_or_init(|| {
            let count = self.faces.len();
            let buckets = (BUCKETS_PER_FACE * count).next_power_of_two();
            let mut lookup = FaceLookup { first: vec![NONE; buckets], next: vec![NONE; count] };
            for (index, face) in self.faces.iter().enumerate().rev() {
                if let Some(face) = face {
                    let bucket = lookup.bucket(face.points);
                    lookup.next[index] = std::mem::replace(&mut lookup.first[bucket], index as u32);
                }
            }
            lookup
        })
    }

    /// Reads ahead what looking these faces up will need. In short loops, the reads overlap.
    /// Without this, the benchmark's spheres take about a tenth longer to match.
    pub fn prefetch(&self, wanted: &[Option<WeldedFace>]) {
        let Some(lookup) = self.lookup.get() else { return };
        let firsts = wanted.iter().flatten().map(|face| lookup.first[lookup.bucket(face.points)]);
        let firsts: Vec<u32> = firsts.collect();
        let is_there = |index: &&u32| matches!(self.faces.get(**index as usize), Some(Some(_)));
        std::hint::black_box(firsts.iter().filter(is_there).count());
    }

    /// The faces on `points`, starting with the one at `guess` if it is among them.
    #[inline]
    pub fn on(&self, points: [PointId; 3], guess: usize) -> impl Iterator<Item = usize> {
        /// Only coincident faces fill a bucket, and more than this many are not searched.
        const MOST_COINCIDENT: usize = 64;
        let is_on_points = move |&index: &usize| {
            let face = self.faces.get(index).and_then(Option::as_ref);
            face.is_some_and(|face| face.points == points)
        };
        let mut last: Option<u32> = None;
        let in_bucket = std::iter::from_fn(move || {
            let lookup = self.lookup();
            let index = match last {
                None => lookup.first[lookup.bucket(points)],
                Some(last) => lookup.next[last as usize],
            };
            last = Some(index);
            (index != NONE).then_some(index as usize)
        });
        [guess].into_iter().chain(in_bucket.take(MOST_COINCIDENT)).filter(is_on_points)
    }
}
