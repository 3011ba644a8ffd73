//! Finds a prototype's faces by their points.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::mesh::{PointId, Primitive, Topology, VertexMap};

/// Ends a chain of faces.
const NONE: u32 = u32::MAX;

/// A face in the prototype's numbering of points, turned so that equal faces are equal.
#[derive(Clone, Copy)]
pub(super) struct WeldedFace {
    pub points: [PointId; 3],
    pub vertices: [u32; 3],
}

impl WeldedFace {
    /// `None` for a triangle that welding has collapsed, which [`needles`](super::needles) compares.
    #[inline]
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
}

/// The first face on each set of points, and from each face the next on the same points.
struct FaceLookup {
    first: FxHashMap<[PointId; 3], u32>,
    next: Vec<u32>,
}

impl FaceList {
    pub fn new(primitive: &Primitive, map: &VertexMap) -> Self {
        Self { faces: WeldedFace::all_of(primitive, map).collect(), lookup: OnceLock::new() }
    }

    fn lookup(&self) -> &FaceLookup {
        self.lookup.get_or_init(|| {
            let mut first = FxHashMap::default();
            first.reserve(2 * self.faces.len());
            let mut next = vec![NONE; self.faces.len()];
            for (index, face) in self.faces.iter().enumerate().rev() {
                if let Some(face) = face {
                    next[index] = first.insert(face.points, index as u32).unwrap_or(NONE);
                }
            }
            FaceLookup { first, next }
        })
    }

    /// Reads ahead what looking these faces up will need. In short loops, the reads overlap.
    /// Without this, the benchmark's spheres take about a tenth more processor time.
    pub fn prefetch(&self, faces: impl Iterator<Item = WeldedFace>) {
        let Some(lookup) = self.lookup.get() else { return };
        let wanted: Vec<WeldedFace> = faces.collect();
        let found: Vec<u32> =
            wanted.iter().filter_map(|face| lookup.first.get(&face.points).copied()).collect();
        std::hint::black_box(
            found.iter().filter(|&&index| self.faces[index as usize].is_some()).count(),
        );
    }

    /// The faces on `points`, starting with the one at `guess` if it is among them.
    #[inline]
    pub fn on(&self, points: [PointId; 3], guess: usize) -> impl Iterator<Item = usize> {
        /// More coincident faces than this are not searched.
        const MOST_COINCIDENT: usize = 64;
        let guessed = matches!(self.faces.get(guess), Some(Some(face)) if face.points == points);
        let mut last: Option<u32> = None;
        let looked_up = std::iter::from_fn(move || {
            let lookup = self.lookup();
            let index = match last {
                None => *lookup.first.get(&points)?,
                Some(last) => lookup.next[last as usize],
            };
            last = Some(index);
            (index != NONE).then_some(index as usize)
        });
        guessed.then_some(guess).into_iter().chain(looked_up.take(MOST_COINCIDENT))
    }
}
