//! Finds the components of a mesh, and gives each a key that its copies are likely to share.
//!
//! The keys decide only which parts are kept together. Each tile's own run does the matching, so a
//! wrong key costs bytes and never the picture.

use glam::{DMat3, DVec3, Vec3};
use meshtwin_core::geometry::thickness::Components;
use meshtwin_core::grouping::stable_hash;
use meshtwin_core::{Primitive, Shape};
use meshtwin_document::{Document, FaceRun};

use crate::cost::floats_per_vertex;
use crate::index::MeshId;
use crate::scene::core_primitives;
use meshtwin_layout::ShapeUse;

/// Shapes of so few points are nearly all boxes, whose thin sides would blur their moments.
const FEW_POINTS: usize = 8;
/// Keeps the moments of a flat shape finite. It is a share of the shape's variance.
const LEAST_VARIANCE: f64 = 1e-8;
/// Moments count as equal within about this share.
const MOMENT_STEP: f64 = 0.003;

/// Components of fewer faces than this, such as points and loose triangles, all count as one.
const FEW_FACES: u8 = 8;

/// Faces that are joined by equal positions, across primitives.
pub(super) struct MeshComponent {
    pub points: Vec<Vec3>,
    pub faces: Vec<FaceRun>,
    /// About how many numbers its vertices hold.
    pub floats: f64,
}

pub(super) fn of_mesh(document: &Document, mesh: MeshId) -> Vec<MeshComponent> {
    match Shape::new(core_primitives(document, mesh), 0.0) {
        Ok(shape) => of_shape(&shape),
        Err(_) => vec![unwelded(&core_primitives(document, mesh))],
    }
}

pub(super) fn of_shape(shape: &Shape) -> Vec<MeshComponent> {
    let (points, primitives) = (shape.points(), 0..shape.primitives().len());
    let found = with_small_ones_joined(
        points.len(),
        primitives.clone().flat_map(|primitive| shape.faces(primitive)),
    );
    let widest = shape.primitives().iter().map(floats_per_vertex).max().unwrap_or(0);
    let floats_per_point = (widest * shape.vertex_count()) as f64 / points.len() as f64;
    let empty = |_| MeshComponent {
        points: Vec::with_capacity(points.len() / found.count),
        faces: Vec::new(),
        floats: 0.0,
    };
    let mut components: Vec<MeshComponent> = (0..found.count).map(empty).collect();
    for (&position, &index) in points.iter().zip(&found.of_point) {
        components[index as usize].points.push(position);
        components[index as usize].floats += floats_per_point;
    }
    for primitive in primitives {
        for (face, corners) in (0..).zip(shape.faces(primitive)) {
            components[found.of(corners)].add_face(primitive as u32, face);
        }
    }
    components
}

fn with_small_ones_joined(
    points: usize,
    faces: impl Iterator<Item = [u32; 3]> + Clone,
) -> Components {
    let mut found = Components::new(points, faces.clone());
    if found.count == 1 {
        return found;
    }
    let mut face_counts = vec![0_u8; found.count];
    for face in faces {
        face_counts[found.of(face)] = face_counts[found.of(face)].saturating_add(1);
    }
    let (mut count, mut of_small_ones) = (0, None);
    let mut next = || {
        count += 1;
        count - 1
    };
    let number = |&faces: &u8| {
        if faces < FEW_FACES { *of_small_ones.get_or_insert_with(&mut next) } else { next() }
    };
    let numbers: Vec<u32> = face_counts.iter().map(number).collect();
    found.of_point.iter_mut().for_each(|component| *component = numbers[*component as usize]);
    Components { count: count as usize, ..found }
}

/// All that can be drawn of a mesh that has no faces, or positions that are not finite.
fn unwelded(primitives: &[Primitive]) -> MeshComponent {
    let finite = primitives
        .iter()
        .flat_map(Primitive::corner_positions)
        .filter(|position| position.is_finite());
    let points: Vec<Vec3> = finite.map(|position| position.as_vec3()).collect();
    let run = |(primitive, source): (u32, &Primitive)| FaceRun {
        primitive,
        faces: 0..source.face_count() as u32,
    };
    MeshComponent {
        floats: 3.0 * points.len() as f64,
        points,
        faces: (0..).zip(primitives).map(run).collect(),
    }
}

impl MeshComponent {
    /// The faces of both.
    pub fn and(mut self, other: Self) -> Self {
        self.points.extend(other.points);
        self.faces.extend(other.faces);
        Self { floats: self.floats + other.floats, ..self }
    }

    pub fn add_face(&mut self, primitive: u32, face: u32) {
        match self
            .faces
            .last_mut()
            .filter(|run| run.primitive == primitive && run.faces.end == face)
        {
            Some(run) => run.faces.end += 1,
            None => self.faces.push(FaceRun { primitive, faces: face..face + 1 }),
        }
    }

    /// What one copy of it takes in a tile.
    pub fn shape_use(&self) -> ShapeUse {
        ShapeUse::new(self.key(), self.floats, self.face_count())
    }

    pub fn face_count(&self) -> u32 {
        self.faces.iter().map(|run| run.faces.len() as u32).sum()
    }

    /// Equal for most copies, however they are moved, turned, mirrored, stretched or reordered.
    fn key(&self) -> u64 {
        let moments = if self.points.len() > FEW_POINTS { self.moments() } else { [0.0; 4] };
        let steps = moments.map(|moment| (libm::log1p(moment) / MOMENT_STEP).round() as u32);
        stable_hash([self.face_count(), self.points.len() as u32].into_iter().chain(steps))
    }

    /// Measures of the points' distances from their middle, once their spread has been made the
    /// same in every direction. No affine transform changes them.
    fn moments(&self) -> [f64; 4] {
        let share = 1.0 / self.points.len() as f64;
        let middle = self.points.iter().map(|point| point.as_dvec3()).sum::<DVec3>() * share;
        let offsets = self.points.iter().map(|point| point.as_dvec3() - middle);
        let outer = |offset: DVec3| {
            DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z)
        };
        let covariance = offsets.clone().map(outer).sum::<DMat3>() * share;
        let variance = covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z;
        let metric = (covariance + DMat3::IDENTITY * (variance * LEAST_VARIANCE)).inverse();

        let (mut nearest, mut furthest, mut kurtosis, mut skew) = (f64::MAX, 0.0, 0.0, DVec3::ZERO);
        for offset in offsets {
            let squared = offset.dot(metric * offset);
            (nearest, furthest) = (squared.min(nearest), squared.max(furthest));
            kurtosis += squared * squared * share;
            skew += offset * (squared * share);
        }
        [nearest, furthest, kurtosis, skew.dot(metric * skew)]
    }
}
