//! Finds the connected components of some triangles, and measures how thick each one is.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::grouping::{OrderedSet, grouped};
use crate::math::union_find::UnionFind;
use crate::mesh::{Shape, Topology};

/// Three points, counter-clockwise.
pub type Triangle = [u32; 3];

/// The triangles of a shape, as indices into its points.
pub fn triangles<'s>(shape: &'s Shape) -> impl Iterator<Item = Triangle> + Clone + 's {
    surfaces(shape).flat_map(|primitive| shape.faces(primitive))
}

/// The indices of the primitives that hold triangles.
fn surfaces<'s>(shape: &'s Shape) -> impl Iterator<Item = usize> + Clone + 's {
    let all = 0..shape.primitives().len();
    all.filter(|&primitive| shape.primitives()[primitive].topology == Topology::Triangles)
}

/// Triangles that share a point are in one component. Any other point is one on its own.
pub struct Components {
    /// The component of each point. Components are numbered in the order of their first points.
    pub of_point: Vec<u32>,
    /// How many components there are.
    pub count: usize,
}

impl Components {
    /// Finds the components of so many points.
    pub fn new(points: usize, triangles: impl Iterator<Item = Triangle>) -> Self {
        let mut sets = UnionFind::new(points);
        // Unlike a `for` loop, this runs through each primitive of a chain in a loop of its own.
        triangles.for_each(|[a, b, c]| {
            let joined = sets.join(a, b);
            sets.join(joined, c);
        });
        Self::numbered(points, sets)
    }

    /// The same for triangles that are already in a list. Small shapes take half the time.
    pub fn of_list(points: usize, triangles: &[Triangle]) -> Self {
        Self::numbered(points, UnionFind::of_triples(points, triangles))
    }

    fn numbered(points: usize, mut sets: UnionFind) -> Self {
        // A set's root is its least point, so the root is numbered before the others are met.
        let (mut of_point, mut count) = (Vec::with_capacity(points), 0);
        for point in 0..points as u32 {
            let root = sets.root(point);
            of_point.push(if root == point { count } else { of_point[root as usize] });
            count += u32::from(root == point);
        }
        Self { of_point, count: count as usize }
    }

    /// The component that a triangle is in.
    pub fn of(&self, triangle: Triangle) -> usize {
        self.of_point[triangle[0] as usize] as usize
    }
}

/// The pieces that welding has joined to others, which they only nearly touch. Such a piece may be
/// far thinner than the component that it has become a part of.
///
/// It counts if it is closed. An open one is as likely a single face of a noisy surface, and counts
/// only together with all that it is welded to in its own primitive.
pub fn joined_pieces(shape: &Shape) -> Vec<Vec<Triangle>> {
    if shape.is_exactly_welded() {
        return Vec::new();
    }
    let unwelded = Unwelded::of(shape);
    let welded = Components::new(shape.points().len(), triangles(shape));
    let mut welded_sizes = vec![0; welded.count];
    triangles(shape).for_each(|triangle| welded_sizes[welded.of(triangle)] += 1);
    let joined = |links: Vec<Triangle>, must_be_closed: bool| {
        let linked = unwelded.triangles.iter().copied().chain(links);
        let pieces = Components::new(unwelded.points.len(), linked);
        let (mut balances, mut sizes) = (vec![0_u64; pieces.count], vec![0_u32; pieces.count]);
        for &as_stored in &unwelded.triangles {
            let piece = pieces.of(as_stored);
            balances[piece] = balances[piece].wrapping_add(edge_balance(as_stored));
            sizes[piece] += 1;
        }
        let by_piece =
            unwelded.triangles.iter().map(|&triangle| pieces.of(triangle)).zip(triangles(shape));
        grouped(by_piece.filter(|&(piece, triangle)| {
            (balances[piece] == 0 || !must_be_closed)
                && sizes[piece] < welded_sizes[welded.of(triangle)]
        }))
    };
    let mut pieces: Vec<Vec<Triangle>> = joined(Vec::new(), true).into_values().collect();
    if surfaces(shape).nth(1).is_some() {
        pieces.extend(joined(unwelded.welds_within_primitives(shape), false).into_values());
    }
    pieces
}

/// A shape's [`triangles`], in their order, with one point for each distinct position.
pub struct Unwelded {
    /// The shape's own come first.
    pub points: Vec<DVec3>,
    /// The triangles, as indices into `points`.
    pub triangles: Vec<Triangle>,
}

impl Unwelded {
    /// Parts the points that welding has joined.
    pub fn of(shape: &Shape) -> Self {
        let (points, mut others, mut corners) = (shape.points(), OrderedSet::default(), Vec::new());
        for index in surfaces(shape) {
            let primitive = &shape.primitives()[index];
            for (point, vertex) in shape.faces(index).flatten().zip(primitive.corners()) {
                let own = primitive.positions.get(vertex).map_or(Vec3::ZERO, Vec3::from_slice);
                corners.push(if own == points[point as usize] {
                    point
                } else {
                    // Adding zero makes -0 equal to 0.
                    let (other, _) = others.insert_full((own + 0.0).to_array().map(f32::to_bits));
                    (points.len() + other) as u32
                });
            }
        }
        let others = others.into_iter().map(|bits| Vec3::from(bits.map(f32::from_bits)));
        let points = points.iter().copied().chain(others).map(|point| point.as_dvec3()).collect();
        Self { points, triangles: corners.as_chunks().0.to_vec() }
    }

    /// Triangles without area, which link the points that welding has joined in one primitive.
    fn welds_within_primitives(&self, shape: &Shape) -> Vec<Triangle> {
        let (mut own_points, mut links) = (self.triangles.as_flattened().iter(), Vec::new());
        for primitive in surfaces(shape) {
            let mut first_at = FxHashMap::default();
            for (welded, &own) in shape.faces(primitive).flatten().zip(&mut own_points) {
                let first = *first_at.entry(welded).or_insert(own);
                links.extend((first != own).then_some([first, own, own]));
            }
        }
        links
    }
}

/// A number for a point that looks random, so that sums over different points differ.
#[inline]
pub fn point_hash(point: u32) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let spread = (u64::from(point) + 1).wrapping_mul(ODD);
    let mixed = (spread ^ spread >> 32).wrapping_mul(ODD);
    mixed ^ mixed >> 32
}

/// Sums to zero over triangles if each edge is run as often one way as the other, and otherwise
/// almost surely does not. Unlike a table of edges, it needs no memory.
#[inline]
pub fn edge_balance(triangle: Triangle) -> u64 {
    let (a, b, c) = (point_hash(triangle[0]), point_hash(triangle[1]), point_hash(triangle[2]));
    // Each edge adds `from × turned(to) − to × turned(from)`. These are those terms, gathered by point.
    let corner = |own: u64, next: u64, previous: u64| {
        own.wrapping_mul(next.rotate_left(31).wrapping_sub(previous.rotate_left(31)))
    };
    corner(a, b, c).wrapping_add(corner(b, c, a)).wrapping_add(corner(c, a, b))
}

/// Sums over the triangles of one component.
#[derive(Clone, Copy, Default)]
pub struct Bulk {
    /// The point that the volume is measured from. It is on the component, for precision.
    apex: Option<DVec3>,
    /// Negative if the component faces inward. It means nothing unless the component is closed.
    pub volume: f64,
    /// The sum of the triangles' areas.
    pub area: f64,
    /// Of each triangle's longest edge.
    pub length: f64,
    balance: u64,
}

impl Bulk {
    /// Measures triangles whose points are at these positions.
    pub fn of(triangles: &[Triangle], position: impl Fn(u32) -> DVec3) -> Self {
        let mut bulk = Self::default();
        triangles.iter().for_each(|&triangle| bulk.add(triangle, &position));
        bulk
    }

    // As a call, passing the corners through memory takes longer than the arithmetic.
    #[inline(always)]
    fn add(&mut self, triangle: Triangle, position: impl Fn(u32) -> DVec3) {
        let corners = [position(triangle[0]), position(triangle[1]), position(triangle[2])];
        let (apex, normal) = (*self.apex.get_or_insert(corners[0]), doubled_area(corners));
        self.volume += (corners[0] - apex).dot(normal) / 6.0;
        self.area += normal.length() / 2.0;
        self.length += longest_edge(corners);
        self.balance = self.balance.wrapping_add(edge_balance(triangle));
    }

    /// Whether it is closed, and more than a sheet with a face on each side.
    pub fn is_solid(&self, noise: f64) -> bool {
        self.balance == 0 && 2.0 * self.volume.abs() > noise * self.area
    }

    /// Whether it has triangles but no area, as when welding has closed a gap within the noise.
    fn is_collapsed(&self) -> bool {
        self.apex.is_some() && self.area == 0.0
    }

    /// Twice the volume over the area: the thickness of a plate, or the radius of a cable, bent or
    /// not. For anything but a solid it is the mean width of the triangles.
    pub fn thickness(&self, noise: f64) -> f64 {
        match self.is_solid(noise) {
            true => 2.0 * self.volume.abs() / self.area,
            false if self.area > 0.0 => 2.0 * self.area / self.length,
            false => f64::INFINITY,
        }
    }
}

/// What measuring the components of a shape tells of it.
#[derive(Clone, Copy, Default)]
pub struct Solidity {
    /// The thickness of its thinnest component.
    pub thinnest: f64,
    /// Whether it is known to be one primitive of triangles that is all one component.
    pub is_one_piece: bool,
    /// Whether it is known to be one primitive of triangles that has no open edge.
    pub is_closed: bool,
}

impl Solidity {
    /// Measures a shape whose points the exporter's rounding may have moved by `noise`.
    pub fn of(shape: &Shape, noise: f64) -> Self {
        let points = shape.points();
        let mut corners = Vec::new();
        surfaces(shape).for_each(|primitive| shape.add_corners(primitive, &mut corners));
        let triangles: &[Triangle] = corners.as_chunks().0;
        let components = Components::of_list(points.len(), triangles);
        let position = |point: u32| points[point as usize].as_dvec3();
        let mut bulks = vec![Bulk::default(); components.count];
        for &triangle in triangles {
            bulks[components.of(triangle)].add(triangle, position);
        }
        let is_one_surface =
            matches!(shape.primitives(), [only] if only.topology == Topology::Triangles);
        let is_closed = is_one_surface && bulks.iter().all(|bulk| bulk.balance == 0);

        let joined = joined_pieces(shape).into_iter().map(|piece| Bulk::of(&piece, position));
        bulks.extend(joined.filter(|bulk| !bulk.is_collapsed()));
        let thickness = |bulk: &Bulk| if bulk.is_collapsed() { 0.0 } else { bulk.thickness(noise) };
        Self {
            thinnest: bulks.iter().map(thickness).fold(f64::INFINITY, f64::min),
            is_one_piece: is_one_surface && components.count == 1,
            is_closed,
        }
    }
}

/// Along the triangle's front.
#[inline]
pub fn doubled_area([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

#[inline]
fn longest_edge([a, b, c]: [DVec3; 3]) -> f64 {
    a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt()
}

/// The distance across a triangle at its narrowest.
#[inline]
pub fn width(corners: [DVec3; 3]) -> f64 {
    doubled_area(corners).length() / longest_edge(corners).max(f64::MIN_POSITIVE)
}

/// Whether a triangle's [`width`] is at least this. It takes no root.
#[inline]
pub fn is_as_wide_as(corners @ [a, b, c]: [DVec3; 3], width: f64) -> bool {
    let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    longest > 0.0 && doubled_area(corners).length_squared() >= width * width * longest
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Corner `k` has bit 0 of `k` for x, bit 1 for y and bit 2 for z.
    fn box_triangles() -> Vec<Triangle> {
        let quads =
            [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
        quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
    }

    fn plate(corner: u32) -> DVec3 {
        DVec3::from([0, 1, 2].map(|k| f64::from(corner >> k & 1))) * DVec3::new(10.0, 10.0, 0.01)
            + 1e4
    }

    #[test]
    fn a_plate_is_as_thick_as_it_looks() {
        let bulk = Bulk::of(&box_triangles(), plate);
        assert!(bulk.is_solid(1e-6) && (bulk.thickness(1e-6) - 0.01).abs() < 1e-4);
        assert!(!Bulk::of(&box_triangles()[1..], plate).is_solid(1e-6));
    }

    #[test]
    fn components_are_numbered_by_their_first_point() {
        let components = Components::new(9, [[6, 7, 8], [1, 3, 5], [0, 2, 8]].into_iter());
        assert_eq!((components.of_point, components.count), (vec![0, 1, 0, 1, 2, 1, 0, 0, 0], 3));
    }
}
