//! Simplifies a piece patch by patch, so that a failure costs another try at one patch only.
//!
//! The points that a patch shares with others stay. Where they are a large part of what is left of
//! two neighbours, the two are simplified once more as one.

use std::cell::LazyCell;

use glam::DVec3;
use meshtwin_core::geometry::thickness::Triangle;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::collapse::{Collapser, SMALLEST_ERROR};
use crate::cover::{Compare, Coverer};
use crate::mesh::Mesh;
use crate::surface::{Surface, centre, halve};

/// The most triangles in a patch.
pub(crate) const PATCH_SIZE: usize = 4096;
/// Two patches are simplified again as one if they have fewer triangles than this for each point
/// between them.
const TRIANGLES_PER_SHARED_POINT: usize = 16;
/// The simplifier's error is a mean, so it is asked for this share of the distance.
const AIM: f64 = 0.85;
/// The first tries only lock more points. That leaves most triangles as they were, and measured.
const STEADY_TRIES: usize = 4;
/// Each later try also asks for this share of the error before it.
const GENTLER: f64 = 0.7;
/// A patch that still fails after this many tries stays as it is.
const MOST_TRIES: usize = 12;

/// Triangles that stand for others.
#[derive(Default)]
pub(crate) struct Approximation {
    pub triangles: Vec<Triangle>,
    /// An upper bound on the distance between the two, in both directions.
    pub distance: f64,
}

impl Approximation {
    pub fn exact(triangles: &[Triangle]) -> Self {
        Self { triangles: triangles.to_vec(), distance: 0.0 }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.triangles.extend(other.triangles);
        Self { distance: self.distance.max(other.distance), ..self }
    }
}

/// Simplifies a connected piece, whose triangles it may reorder.
pub(crate) fn simplify(mesh: &Mesh, piece: &mut [Triangle], distance: f64) -> Approximation {
    simplify_within(mesh, piece, &FxHashSet::default(), distance)
}

/// `rim` holds the points that the triangles share with other patches.
fn simplify_within(
    mesh: &Mesh,
    triangles: &mut [Triangle],
    rim: &FxHashSet<u32>,
    distance: f64,
) -> Approximation {
    if triangles.len() <= PATCH_SIZE {
        return improve(mesh, triangles, Approximation::exact(triangles), rim, distance);
    }
    let mut placed: Vec<(DVec3, Triangle)> =
        triangles.iter().map(|&triangle| (centre(mesh, triangle), triangle)).collect();
    halve(&mut placed);
    triangles.iter_mut().zip(placed).for_each(|(slot, (_, triangle))| *slot = triangle);
    let (low, high) = triangles.split_at_mut(triangles.len() / 2);

    let shared = shared_points(mesh, low, high);
    let inner_rim: FxHashSet<u32> = rim.union(&shared).copied().collect();
    let (low, high) = rayon::join(
        || simplify_within(mesh, low, &inner_rim, distance),
        || simplify_within(mesh, high, &inner_rim, distance),
    );
    let joined = low.and(high);
    let is_mostly_rim = joined.triangles.len() < TRIANGLES_PER_SHARED_POINT * shared.len();
    match is_mostly_rim && mesh.joins_patches {
        true => improve(mesh, triangles, joined, rim, distance),
        false => joined,
    }
}

fn shared_points(mesh: &Mesh, low: &[Triangle], high: &[Triangle]) -> FxHashSet<u32> {
    let mut is_low = vec![0_u64; mesh.points.len().div_ceil(64)];
    for point in low.iter().flat_map(|&triangle| mesh.points_of(triangle)) {
        is_low[point as usize / 64] |= 1 << (point % 64);
    }
    let of_high = high.iter().flat_map(|&triangle| mesh.points_of(triangle));
    of_high.filter(|point| is_low[*point as usize / 64] >> (point % 64) & 1 == 1).collect()
}

/// Simplifies `best` further, and measures the result against the `original` that it stands for.
fn improve(
    mesh: &Mesh,
    original: &[Triangle],
    mut best: Approximation,
    rim: &FxHashSet<u32>,
    distance: f64,
) -> Approximation {
    if best.triangles.len() <= 2 {
        return best;
    }
    let original = Surface::new(mesh, original);
    let mut gauge = Gauge::new(mesh, &original, distance);
    // Flat regions collapse only if the error allows for the simplifier's own rounding. So if the
    // distance is smaller, a first pass asks for that much, with every curved point locked.
    let smallest = SMALLEST_ERROR * 2.0 * original.bounds().half().max_element();
    let for_flat_regions = (AIM * distance < smallest).then_some(smallest);
    // A curved layer loses points only in a pass that aims no further than its room.
    let for_layers = usual_room(&original, distance).map(|room| AIM * room);
    for mut aim in for_flat_regions.into_iter().chain(for_layers).chain([AIM * distance]) {
        let mut collapser = Collapser::new(mesh, &best.triangles, rim, distance, aim);
        // The points near a failure are looked for among those that this pass starts from.
        let start = LazyCell::new(|| Surface::new(mesh, &best.triangles));
        let mut passed = None;
        for attempt in 0..MOST_TRIES {
            let is_steady = attempt < STEADY_TRIES;
            aim *= if is_steady { 1.0 } else { GENTLER };
            let triangles = collapser.collapse(aim).filter(|new| new.len() < best.triangles.len());
            let Some(triangles) = triangles else { break };
            match gauge.measure(&triangles) {
                Ok(distance) => {
                    passed = Some(Approximation { triangles, distance });
                    break;
                }
                Err(failures) => {
                    let is_whole = best.triangles.len() == original.faces.len();
                    let start = if is_whole { &original } else { &*start };
                    collapser.lock_near(start, &failures, is_steady);
                }
            }
        }
        drop(start);
        best = passed.unwrap_or(best);
    }
    best
}

/// The median room of those faces that have some, but less than the distance.
fn usual_room(surface: &Surface, distance: f64) -> Option<f64> {
    let rooms = surface.faces.iter().map(|face| face.room);
    let mut rooms: Vec<f64> = rooms.filter(|&room| 0.0 < room && room < distance).collect();
    let middle = rooms.len() / 2;
    (!rooms.is_empty()).then(|| *rooms.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// Measures one try after another against the original, and repeats no work that still holds.
struct Gauge<'g> {
    mesh: &'g Mesh<'g>,
    original: &'g Surface,
    distance: f64,
    /// A number for each new triangle that any try has had.
    numbers: FxHashMap<Triangle, usize>,
    /// For each of those, how far it lies from the original, if it has passed.
    of_new: Vec<Option<f64>>,
    /// For each original face, how far it lies from the last try, if it has passed.
    of_original: Vec<Option<f64>>,
    /// Each original face that has passed, with the number of each new triangle that covers it.
    covers: Vec<(usize, usize)>,
}

impl<'g> Gauge<'g> {
    fn new(mesh: &'g Mesh<'g>, original: &'g Surface, distance: f64) -> Self {
        let (numbers, of_new, covers) = Default::default();
        let of_original = vec![None; original.faces.len()];
        Self { mesh, original, distance, numbers, of_new, of_original, covers }
    }

    /// The distance between the two surfaces, or else the places where they may be too far apart.
    fn measure(&mut self, triangles: &[Triangle]) -> Result<f64, Vec<DVec3>> {
        let new = Surface::new(self.mesh, triangles);
        let numbers: Vec<usize> = new.faces.iter().map(|face| self.number(face.vertices)).collect();
        self.of_new.resize(self.numbers.len(), None);
        self.forget_all_but(&numbers);

        let mut failures = Vec::new();
        let mut coverer = Coverer::new(&new, Compare::PlaceAndAttributes(self.mesh));
        for (index, face) in self.original.faces.iter().enumerate() {
            if self.of_original[index].is_none() {
                match coverer.cover(face, self.distance) {
                    Ok(distance) => {
                        self.of_original[index] = Some(distance);
                        self.covers.extend(coverer.covers.iter().map(|&new| (index, numbers[new])));
                    }
                    Err(place) => failures.push(place),
                }
            }
        }
        let mut coverer = Coverer::new(self.original, Compare::PlaceAndFacing);
        for (face, &number) in new.faces.iter().zip(&numbers) {
            if self.of_new[number].is_none() {
                let distance = coverer.cover(face, self.distance);
                self.of_new[number] = distance.map_err(|place| failures.push(place)).ok();
            }
        }
        let of_new = numbers.iter().map(|&number| &self.of_new[number]);
        let furthest = of_new.chain(&self.of_original).flatten().copied().fold(0.0, f64::max);
        if failures.is_empty() { Ok(furthest) } else { Err(failures) }
    }

    fn number(&mut self, triangle: Triangle) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(triangle).or_insert(next)
    }

    /// Forgets that a face has passed unless all that covered it is among these triangles.
    fn forget_all_but(&mut self, numbers: &[usize]) {
        let mut is_present = vec![false; self.numbers.len()];
        numbers.iter().for_each(|&number| is_present[number] = true);
        for &(face, _) in self.covers.iter().filter(|&&(_, number)| !is_present[number]) {
            self.of_original[face] = None;
        }
        self.covers.retain(|&(face, _)| self.of_original[face].is_some());
    }
}
