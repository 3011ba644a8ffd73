//! The faces and vertices of one primitive, as they are stored.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use meshtwin_document::{Document, Floats, IndexData, Mode, Primitive, Slot, names};

use super::labels::digest_of_extras;
use super::material::Appearance;
use super::names::{NamedIds, Names};

/// The most faces in one of [`StoredPrimitive::runs`].
const RUN_LENGTH: usize = 256;

pub(crate) struct StoredPrimitive<'a> {
    /// 3 for triangles, 2 for lines and 1 for points.
    pub corners_per_face: usize,
    face_count: usize,
    vertex_count: usize,
    corners: CornerList<'a>,
    /// The faces, ordered so that each run is compact. It is empty if there is only one run.
    compact_order: Box<[u32]>,
    pub positions: VertexData<'a>,
    pub normals: Option<VertexData<'a>>,
    /// `COLOR_0`.
    pub colours: Option<Box<VertexData<'a>>>,
    /// All other attributes that can show, sorted by name.
    pub others: Box<[OtherAttribute<'a>]>,
    influences: Box<[Influence<'a>]>,
    pub named_ids: Option<Box<NamedIds<'a>>>,
    pub appearance: Arc<Appearance>,
    /// A digest of its extras.
    pub extras: u64,
}

enum CornerList<'a> {
    Sequential,
    Listed(IndexData<'a>),
    Expanded(Vec<u32>),
}

/// An attribute with its morph targets.
pub(crate) struct VertexData<'a> {
    values: Floats<'a>,
    targets: Box<[Option<Floats<'a>>]>,
}

pub(crate) struct OtherAttribute<'a> {
    pub name: &'a str,
    pub meaning: Meaning,
    /// False for UVs and tangents that no material reads.
    pub is_read: bool,
    pub data: VertexData<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    Tangent,
    Uv { set: u32 },
    Colour,
    Custom,
}

/// `JOINTS_n` with `WEIGHTS_n`.
struct Influence<'a> {
    joints: Floats<'a>,
    weights: Floats<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum MorphWeights<'a> {
    Listed(&'a [f64]),
    /// This target in full, and no other.
    Only(usize),
}

impl<'a> StoredPrimitive<'a> {
    /// `None` without positions.
    pub(super) fn new(
        document: &'a Document,
        primitive: &'a Primitive,
        appearance: Arc<Appearance>,
        names: &Names<'a>,
    ) -> Option<Self> {
        let attribute = |name: &str| primitive.attributes.get(name);
        let data = |name: &str, slot: Slot| {
            let targets =
                primitive.targets.iter().map(|target| Some(document.floats(target.get(name)?)));
            VertexData { values: document.floats(slot), targets: targets.collect() }
        };
        let optional = |name: &str| Some(data(name, attribute(name)?));
        let positions = attribute("POSITION")?;
        let (corner_count, corners) =
            match (document.expanded_indices(primitive), primitive.indices) {
                (Some(list), _) => (list.len(), CornerList::Expanded(list)),
                (None, Some(slot)) => {
                    (document.len(slot), CornerList::Listed(document.indices(slot)))
                }
                (None, None) => (document.len(positions), CornerList::Sequential),
            };
        let corners_per_face = match primitive.mode {
            Mode::Points => 1,
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => 2,
            Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => 3,
        };

        let named_ids = names.find_ids(primitive.extensions, names::MESH_FEATURES, attribute);
        let added_attribute = named_ids.as_ref().and_then(|ids| ids.added_attribute.as_deref());
        let other = |(name, slot): (&'a str, Slot)| {
            let meaning = Meaning::of(name).filter(|_| Some(name) != added_attribute)?;
            let is_read = match meaning {
                Meaning::Tangent => appearance.reads_tangents,
                Meaning::Uv { set } => appearance.uv_reads.iter().any(|read| read.set == set),
                Meaning::Colour | Meaning::Custom => true,
            };
            Some(OtherAttribute { name, meaning, is_read, data: data(name, slot) })
        };
        let influence = |(name, joints): (&str, Slot)| {
            let weights = attribute(&format!("WEIGHTS_{}", name.strip_prefix("JOINTS_")?))?;
            Some(Influence { joints: document.floats(joints), weights: document.floats(weights) })
        };
        let this = Self {
            corners_per_face,
            face_count: corner_count / corners_per_face,
            vertex_count: document.len(positions),
            corners,
            compact_order: Box::default(),
            positions: data("POSITION", positions),
            normals: optional("NORMAL"),
            colours: optional("COLOR_0").map(Box::new),
            others: primitive.attributes.iter().filter_map(other).collect(),
            influences: primitive.attributes.iter().filter_map(influence).collect(),
            named_ids: named_ids.map(Box::new),
            appearance,
            extras: digest_of_extras(primitive.extras),
        };
        Some(this.in_compact_order())
    }

    /// Bare lines between its vertices, in place of its faces. `ends` has two for each line.
    pub(super) fn with_lines(self, ends: Vec<u32>) -> Self {
        let lines = Self {
            corners_per_face: 2,
            face_count: ends.len() / 2,
            corners: CornerList::Expanded(ends),
            compact_order: Box::default(),
            normals: None,
            colours: None,
            others: Box::default(),
            named_ids: None,
            ..self
        };
        lines.in_compact_order()
    }

    pub fn face_count(&self) -> usize {
        self.face_count
    }

    pub fn vertex_count(&self) -> usize {
        self.vertex_count
    }

    pub fn has_triangles(&self) -> bool {
        self.corners_per_face == 3
    }

    pub fn target_count(&self) -> usize {
        self.positions.targets.len()
    }

    pub fn has_joints(&self) -> bool {
        !self.influences.is_empty()
    }

    /// The vertices of a face. Lines and points repeat their last.
    #[inline]
    pub fn face(&self, face: u32) -> [u32; 3] {
        match (&self.corners, self.corners_per_face) {
            (CornerList::Listed(IndexData::U16(list)), 3) => {
                list.as_chunks::<3>().0[face as usize].map(u32::from)
            }
            (CornerList::Listed(IndexData::U32(list)), 3) => list.as_chunks().0[face as usize],
            _ => self.face_by_corners(face),
        }
    }

    fn face_by_corners(&self, face: u32) -> [u32; 3] {
        let (first, last) = (face as usize * self.corners_per_face, self.corners_per_face - 1);
        let vertex = |corner: usize| match &self.corners {
            CornerList::Sequential => corner as u32,
            CornerList::Listed(IndexData::U16(list)) => list[corner].into(),
            CornerList::Listed(IndexData::U32(list)) => list[corner],
            CornerList::Expanded(list) => list[corner],
        };
        [vertex(first), vertex(first + last.min(1)), vertex(first + last)]
    }

    /// The vertex at each corner of each face.
    pub fn used_vertices(&self) -> impl Iterator<Item = u32> {
        (0..self.face_count as u32).flat_map(|face| self.face(face))
    }

    /// Divides the faces into groups that lie close together, for [`Self::faces_in`].
    pub fn runs(&self) -> impl Iterator<Item = Range<u32>> + use<> {
        let count = self.face_count as u32;
        (0..count).step_by(RUN_LENGTH).map(move |start| start..count.min(start + RUN_LENGTH as u32))
    }

    #[inline]
    pub fn faces_in(&self, run: Range<u32>) -> impl Iterator<Item = u32> {
        run.map(|place| self.compact_order.get(place as usize).copied().unwrap_or(place))
    }

    /// The index in the skin and the weight of each joint that moves a vertex.
    #[inline]
    pub fn joints_of(&self, vertex: u32) -> impl Iterator<Item = (usize, f32)> {
        let of_set = move |set: &Influence<'a>| {
            let [joints, weights] = [set.joints, set.weights]
                .map(|floats| floats.get(vertex as usize).unwrap_or_default());
            joints.iter().zip(weights).map(|(&joint, &weight)| (joint as usize, weight))
        };
        self.influences.iter().flat_map(of_set).filter(|&(_, weight)| weight != 0.0)
    }

    fn in_compact_order(self) -> Self {
        if self.face_count <= RUN_LENGTH {
            return self;
        }
        let located = |face: u32| LocatedFace {
            face,
            corner: self.positions.unmorphed(self.face(face)[0]).truncate(),
        };
        let mut faces: Vec<LocatedFace> = (0..self.face_count as u32).map(located).collect();
        sort_into_runs(&mut faces);
        Self { compact_order: faces.into_iter().map(|entry| entry.face).collect(), ..self }
    }
}

struct LocatedFace {
    face: u32,
    corner: Vec3,
}

/// Halves the faces across their longest side, at the end of a run, until each half is one run.
fn sort_into_runs(faces: &mut [LocatedFace]) {
    if faces.len() <= RUN_LENGTH {
        return faces.sort_unstable_by_key(|entry| entry.face);
    }
    let (low, high) =
        faces.iter().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), entry| {
            (low.min(entry.corner), high.max(entry.corner))
        });
    let axis = (high - low).max_position();
    let middle = (faces.len() / 2).next_multiple_of(RUN_LENGTH);
    faces.select_nth_unstable_by(middle, |a, b| {
        a.corner[axis].total_cmp(&b.corner[axis]).then(a.face.cmp(&b.face))
    });
    let (first, second) = faces.split_at_mut(middle);
    rayon::join(|| sort_into_runs(first), || sort_into_runs(second));
}

impl Meaning {
    /// `None` for the attributes that have a field of their own.
    fn of(name: &str) -> Option<Self> {
        let is_skin = name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
        let uv_set = name.strip_prefix("TEXCOORD_").and_then(|set| set.parse().ok());
        match (name, uv_set) {
            ("POSITION" | "NORMAL" | "COLOR_0", _) => None,
            _ if is_skin => None,
            ("TANGENT", _) => Some(Self::Tangent),
            (_, Some(set)) => Some(Self::Uv { set }),
            _ if name.starts_with("COLOR_") => Some(Self::Colour),
            _ => Some(Self::Custom),
        }
    }
}

impl VertexData<'_> {
    /// A missing fourth component is 1.
    #[inline]
    pub fn unmorphed(&self, vertex: u32) -> Vec4 {
        padded(&self.values, vertex, 1.0)
    }

    #[inline(always)]
    pub fn at(&self, vertex: u32, weights: MorphWeights) -> Vec4 {
        if self.targets.is_empty() { self.unmorphed(vertex) } else { self.morphed(vertex, weights) }
    }

    fn morphed(&self, vertex: u32, weights: MorphWeights) -> Vec4 {
        let value = self.unmorphed(vertex);
        match weights {
            MorphWeights::Only(target) => value + self.morph(vertex, target),
            MorphWeights::Listed(weights) => {
                let applied = weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0);
                applied.fold(value, |sum, (target, &weight)| {
                    sum + self.morph(vertex, target) * weight as f32
                })
            }
        }
    }

    /// What a target adds at full weight.
    pub fn morph(&self, vertex: u32, target: usize) -> Vec4 {
        let floats = self.targets.get(target).and_then(Option::as_ref);
        floats.map_or(Vec4::ZERO, |floats| padded(floats, vertex, 0.0))
    }
}

#[inline]
fn padded(floats: &Floats, vertex: u32, w: f32) -> Vec4 {
    match floats.get(vertex as usize) {
        Some(&[x, y, z]) => Vec4::new(x, y, z, w),
        Some(&[x, y]) => Vec4::new(x, y, 0.0, w),
        Some(&[x]) => Vec4::new(x, 0.0, 0.0, w),
        Some(&[x, y, z, w, ..]) => Vec4::new(x, y, z, w),
        _ => Vec4::ZERO,
    }
}
