//! Cuts a large surface or point cloud into patches by place. No face is split.

use glam::{DVec3, Vec3};
use meshtwin_core::Shape;
use meshtwin_core::grouping::{OrderedMap, grouped};
use meshtwin_document::FaceRun;
use meshtwin_layout::halves::Plane;

use super::components::MeshComponent;
use super::parts::{Portion, TileItem};
use crate::index::PartId;

/// A plane is chosen by about so many faces.
const SAMPLED_FACES: usize = 2048;

/// A point of a mesh that several patches share.
#[derive(Clone, Copy)]
pub(in crate::tiles) struct CutPoint {
    position: Vec3,
    /// How many patches have it.
    patches: u32,
}

/// Some faces of a component.
pub(super) struct Patch {
    pub faces: MeshComponent,
    pub cut: Vec<CutPoint>,
}

#[derive(Clone, Copy)]
struct Face {
    primitive: u32,
    index: u32,
}

pub(super) struct Cutter<'c> {
    points: &'c [Vec3],
    /// For each primitive, the points of each face.
    faces: Vec<Vec<[u32; 3]>>,
}

impl<'c> Cutter<'c> {
    pub fn new(shape: &'c Shape) -> Self {
        let faces = (0..shape.primitives().len()).map(|primitive| shape.faces(primitive).collect());
        Self { points: shape.points(), faces: faces.collect() }
    }

    /// Cuts some faces of the shape into patches of at most `most_faces`. Those of the primitives that
    /// `must_stay_whole` form one more patch, however many they are.
    pub fn patches(
        &self,
        component: MeshComponent,
        most_faces: usize,
        must_stay_whole: impl Fn(u32) -> bool,
    ) -> Vec<Patch> {
        let floats_per_point = component.floats / component.points.len() as f64;
        let of_run =
            |FaceRun { primitive, faces }| faces.map(move |index| Face { primitive, index });
        drop(component.points);
        let (held, free) = component
            .faces
            .into_iter()
            .flat_map(of_run)
            .partition(|face| must_stay_whole(face.primitive));
        let mut lists = self.halved(free, most_faces.max(1));
        lists.push(held);
        lists.retain(|faces| !faces.is_empty());

        let points_of = |faces: &Vec<Face>| {
            let mut points: Vec<u32> =
                faces.iter().flat_map(|&face| self.points_of(face)).collect();
            points.sort_unstable();
            points.dedup();
            points.shrink_to_fit();
            points
        };
        let point_lists: Vec<Vec<u32>> = lists.iter().map(points_of).collect();
        let mut patches_at = vec![0_u32; self.points.len()];
        point_lists.iter().flatten().for_each(|&point| patches_at[point as usize] += 1);

        let patch = |(faces, points): (Vec<Face>, Vec<u32>)| {
            let placed = points.iter().map(|&point| CutPoint {
                position: self.points[point as usize],
                patches: patches_at[point as usize],
            });
            let mut own = MeshComponent {
                points: placed.clone().map(|point| point.position).collect(),
                faces: Vec::new(),
                floats: floats_per_point * points.len() as f64,
            };
            faces.into_iter().for_each(|face| own.add_face(face.primitive, face.index));
            Patch { faces: own, cut: placed.filter(|point| point.patches > 1).collect() }
        };
        lists.into_iter().zip(point_lists).map(patch).collect()
    }

    /// The faces keep their order within each list.
    fn halved(&self, mut faces: Vec<Face>, most: usize) -> Vec<Vec<Face>> {
        if faces.len() <= most {
            return vec![faces];
        }
        // An odd step is seldom in time with the rows of a grid.
        let sampled = faces.iter().step_by((faces.len() / SAMPLED_FACES) | 1);
        let centres: Vec<DVec3> = sampled.map(|&face| self.centre(face)).collect();
        let (first, second) = match Plane::between(&centres, &vec![1.0; centres.len()]) {
            Some(plane) => faces.into_iter().partition(|&face| plane.is_first(self.centre(face))),
            None => (faces.drain(..faces.len() / 2).collect(), faces),
        };
        let (mut lists, others) =
            rayon::join(|| self.halved(first, most), || self.halved(second, most));
        lists.extend(others);
        lists
    }

    fn points_of(&self, face: Face) -> [u32; 3] {
        self.faces[face.primitive as usize][face.index as usize]
    }

    fn centre(&self, face: Face) -> DVec3 {
        self.points_of(face)
            .map(|point| self.points[point as usize].as_dvec3())
            .iter()
            .sum::<DVec3>()
            / 3.0
    }
}

/// For each part that these items have patches of, the points that they share with patches elsewhere.
pub(in crate::tiles) fn open_cuts(items: &[&TileItem]) -> OrderedMap<PartId, Vec<Vec3>> {
    let points = items.iter().flat_map(|item| {
        let cut =
            if let Portion::Faces { cut, .. } = &item.payload.portion { &cut[..] } else { &[] };
        cut.iter()
            .map(|point| ((item.payload.part, point.position.to_array().map(f32::to_bits)), point))
    });
    let open =
        grouped(points).into_iter().filter(|(_, here)| here.len() < here[0].patches as usize);
    grouped(open.map(|((part, _), here)| (part, here[0].position)))
}
