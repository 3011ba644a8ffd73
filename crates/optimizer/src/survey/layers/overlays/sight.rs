//! Looks from the faces of one sheet along their normals, to both sides, for those of another.

use glam::{DVec3, Vec3Swizzles};
use meshtwin_core::geometry::Bounds;
use meshtwin_core::geometry::thickness::doubled_area;
use rstar::{AABB, RTreeObject, SelectionFunction};

use super::sheet::Sheet;
use crate::survey::layers::face::PlacedFace;
use crate::survey::layers::{BoundsEntry, BoundsIndex, tree_of};

/// Faces lie over each other from this cosine on, about 25°. Where steeper ones cross, their line moves
/// by no more than about twice as far as they do.
const ALONGSIDE: f64 = 0.9;

/// The faces of a sheet that others may lie over.
pub(super) struct Target<'t> {
    pub sheet: &'t Sheet<'t>,
    pub mean_face_area: f64,
    /// For each entry of the tree, its index in the primitive.
    faces: Vec<u32>,
    tree: BoundsIndex,
}

/// A sample of one face that lies over or under a face of the target.
pub(super) struct Hit {
    /// The face that was sampled.
    pub from: u32,
    /// The target's face.
    pub face: u32,
    pub gap: f64,
    /// The area of the triangle that the sample stands for, and the box around that.
    pub area: f64,
    pub bounds: Bounds,
}

/// A line that reaches equally far to both sides of its centre.
#[derive(Clone, Copy)]
struct Sight {
    centre: DVec3,
    /// Of unit length.
    direction: DVec3,
    reach: f64,
}

impl<'t> Target<'t> {
    /// Only the faces that meet `within` can be seen.
    pub fn new(sheet: &'t Sheet<'t>, within: Bounds) -> Self {
        let bounds_of = |&face: &u32| Bounds::of(sheet.surface.corners(face));
        let faces: Vec<u32> =
            sheet.faces.iter().copied().filter(|face| bounds_of(face).meets(&within)).collect();
        let tree = tree_of(faces.iter().map(bounds_of));
        Self { sheet, mean_face_area: sheet.area / sheet.faces.len() as f64, faces, tree }
    }

    /// Halves a face of `sheet` down to triangles of `sample_area`, and looks from the centre of each.
    pub fn look_from(&self, sheet: &Sheet, from: u32, sample_area: f64, hits: &mut Vec<Hit>) {
        let (whole, reach) = (sheet.surface.placed(from), sheet.widest_gap());
        let (mut next, mut waiting) = (Some(whole.corners), Vec::new());
        while let Some(corners) = next.take().or_else(|| waiting.pop()) {
            let (area, bounds) = (doubled_area(corners).length() / 2.0, Bounds::of(corners));
            if area == 0.0 || !bounds.widened(reach).meets(&self.sheet.bounds) {
                continue;
            }
            if area > sample_area {
                waiting.extend(halves(corners));
                continue;
            }
            let centre = corners.iter().sum::<DVec3>() / 3.0;
            let seen = self.nearest(sheet, from, Sight { centre, direction: whole.normal, reach });
            hits.extend(seen.map(|(face, gap)| Hit { from, face, gap, area, bounds }));
        }
    }

    /// The nearest face in sight that has an order to keep with the face `from`, and its distance.
    fn nearest(&self, sheet: &Sheet, from: u32, sight: Sight) -> Option<(u32, f64)> {
        let (ours, theirs) = (sheet.surface, self.sheet.surface);
        let may_oppose = ours.is_double_sided || theirs.is_double_sided;
        let gaps = ours.limits.with(theirs.limits).start..sight.reach;
        let seen = self.tree.locate_with_selection_function(sight).filter_map(|entry| {
            let face = self.faces[entry.data];
            let placed = theirs.placed(face);
            let cosine = sight.direction.dot(placed.normal);
            let is_alongside = cosine >= ALONGSIDE || may_oppose && -cosine >= ALONGSIDE;
            let gap = is_alongside.then(|| sight.distance_to(&placed))??;
            (gaps.contains(&gap) && ours.differs(from, theirs, face)).then_some((face, gap))
        });
        seen.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// Cuts a triangle in the middle of its longest edge.
fn halves([a, b, c]: [DVec3; 3]) -> [[DVec3; 3]; 2] {
    let first_edge = |[from, to, _]: &[DVec3; 3]| from.distance_squared(*to);
    let longer = |best, other| if first_edge(&other) > first_edge(&best) { other } else { best };
    let [from, to, apex] = [[b, c, a], [c, a, b]].into_iter().fold([a, b, c], longer);
    [[from, from.midpoint(to), apex], [from.midpoint(to), to, apex]]
}

impl Sight {
    /// How far from its centre the line passes through a face, if it does.
    fn distance_to(&self, face: &PlacedFace) -> Option<f64> {
        let height = (face.centre - self.centre).dot(face.normal);
        face.is_pierced(self.centre, self.direction)
            .then(|| (height / self.direction.dot(face.normal)).abs())
    }
}

impl SelectionFunction<BoundsEntry> for Sight {
    /// A line misses a box if some axis separates them: one of the box's, or one across both.
    fn should_unpack_parent(&self, envelope: &AABB<[f64; 3]>) -> bool {
        let bounds = Bounds { low: envelope.lower().into(), high: envelope.upper().into() };
        let (offset, half, slope) =
            (self.centre - bounds.centre(), bounds.half(), self.direction.abs());
        let across = half.yzx() * slope.zxy() + half.zxy() * slope.yzx();
        offset.abs().cmple(half + slope * self.reach).all()
            && offset.cross(self.direction).abs().cmple(across).all()
    }

    fn should_unpack_leaf(&self, leaf: &BoundsEntry) -> bool {
        self.should_unpack_parent(&leaf.envelope())
    }
}
