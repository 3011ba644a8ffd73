//! What must agree between two faces in the same place, and by how much it does not.

use glam::{DVec3, Vec3, Vec4, Vec4Swizzles};

use crate::comparison::{Change, Deviation};
use crate::limits::Limits;
use crate::model::{Meaning, OtherAttribute};
use crate::sides::Both;
use crate::world::Face;

/// The optimizer checks its limits in f32, and this check works in f32 too.
const F32_MARGIN: f64 = 1.0 + 1e-4;
/// Corner normals further apart than this chord make a face smooth.
const SMOOTH_CHORD: f32 = 1e-3;
/// The share by which the scale of a volume may change: a hundredth along each axis.
const VOLUME_CHANGE: f64 = 0.03;

pub(crate) type FacePair<'f> = Both<&'f Face<'f>>;

/// For each corner of the old face, the corner of the new one that stands for it.
pub(crate) type CornerOrder = [u8; 3];

/// The orders in which corners may go round without changing a face.
pub(super) fn corner_orders(face: &Face) -> &'static [CornerOrder] {
    if face.is_triangle() { &[[0, 1, 2], [1, 2, 0], [2, 0, 1]] } else { &[[0, 1, 2], [1, 0, 0]] }
}

/// The longest distance between corners in this order, unless it is over `reach`.
#[inline]
pub(super) fn corner_distance(faces: FacePair, order: CornerOrder, reach: f64) -> Option<f64> {
    let apart = |corner: usize| {
        let other = faces.new.corners[usize::from(order[corner])];
        Some(faces.old.corners[corner].distance_squared(other))
            .filter(|&squared| squared <= reach * reach)
    };
    Some(apart(0)?.max(apart(1)?).max(apart(2)?).sqrt())
}

/// Where two faces are compared.
#[derive(Clone, Copy)]
pub(super) enum SampleAt {
    AllCorners(CornerOrder),
    OneCorner(Both<usize>),
    /// A point of each face, by its corners' weights. The two need not be the same point of the
    /// surface, but lie within `uncertainty` of being so.
    Points {
        weights: Both<DVec3>,
        uncertainty: f64,
    },
    /// A point of each face likewise, where the old face's values may have slid by `distance`, even
    /// if that is further than the face is wide.
    Slid {
        weights: Both<DVec3>,
        distance: f64,
    },
}

/// Two faces with the same corners.
#[derive(Clone, Copy)]
pub(crate) struct Agreement {
    pub order: CornerOrder,
    pub deviation: Deviation,
}

/// How far two faces differ, if they agree corner by corner within `reach`. The corners of a
/// narrow face are within that either way round, so its facing is checked by itself.
#[inline]
pub(crate) fn same_face(faces: FacePair, reach: f64, limits: &Limits) -> Option<Agreement> {
    let (mut best, mut reach) = (None, reach);
    for &order in corner_orders(faces.old) {
        if let Some(distance) = corner_distance(faces, order, reach)
            && !faces.old.is_opposed_to(faces.new)
            && check_kind(faces, limits).is_ok()
            && let Ok(deviation) = compare_attributes(faces, SampleAt::AllCorners(order), limits)
        {
            best = Some(Agreement { order, deviation: Deviation { distance, ..deviation } });
            reach = distance;
        }
    }
    best
}

/// Checks what holds for a face as a whole.
#[inline]
pub(super) fn check_kind(Both { old, new }: FacePair, limits: &Limits) -> Result<(), Change> {
    let appearances = Both { old: &old.primitive.appearance, new: &new.primitive.appearance };
    let has_vertex_colours = Both { old, new }.map(|face| face.primitive.colours.is_some());
    let may_move_colour =
        limits.allows_vertex_colours && has_vertex_colours.new || limits.allows_instance_colours;
    let instance_colours = [old, new].map(|face| face.part.instance_colour);
    if old.primitive.corners_per_face != new.primitive.corners_per_face {
        Err(Change::Added)
    } else if appearances.old.key != appearances.new.key || has_rescaled_volume(old, new) {
        Err(Change::Material)
    } else if !limits.allows_instance_colours && colour_gap(instance_colours) as f64 > limits.colour
    {
        Err(Change::Colour)
    } else if !may_move_colour && !appearances.old.is_same_as(appearances.new) {
        Err(Change::Material)
    } else if !limits.allows_vertex_colours && !has_vertex_colours.are_equal() {
        Err(Change::Layout)
    } else if !old.part.moves_like(new.part) {
        Err(Change::Motion)
    } else if old.part.instance_data != new.part.instance_data {
        Err(Change::Attribute)
    } else if limits.keeps_names && !old.name.lives_on_as(new.name) {
        Err(Change::Name)
    } else if limits.keeps_names
        && let Some((old, new)) = old.labels().zip(new.labels())
    {
        old.check_kept_by(&new)
    } else {
        Ok(())
    }
}

/// Viewers multiply the thickness of a volume material by the scale of its node.
#[inline]
fn has_rescaled_volume(old: &Face, new: &Face) -> bool {
    old.primitive.appearance.has_volume
        && (new.part.volume_scale() - old.part.volume_scale()).abs()
            > VOLUME_CHANGE * old.part.volume_scale()
}

/// Whether the new face is of the kind that a piece of the old one would be, wherever it lies.
pub(crate) fn could_become(faces: FacePair, limits: &Limits) -> bool {
    let has_its_colour = || {
        faces.old.primitive.colours.is_some()
            || colour_gap([faces.old.base_colour(), faces.new.colours()[0]]) as f64
                <= limits.colour * F32_MARGIN
    };
    check_kind(faces, limits).is_ok() && has_its_colour()
}

/// How far the attributes differ at a spot, or which of them is over its limit.
///
/// A deviation is infinite where the limits let an attribute that both faces have go unseen.
#[inline]
pub(super) fn compare_attributes(
    faces: FacePair,
    sample_at: SampleAt,
    limits: &Limits,
) -> Result<Deviation, Change> {
    let mut check = AttributeCheck { faces, sample_at, limits, deviation: Deviation::default() };
    check.others()?;
    check.colours()?;
    check.normals()?;
    check.joints()?;
    Ok(check.deviation)
}

struct AttributeCheck<'f> {
    faces: FacePair<'f>,
    sample_at: SampleAt,
    limits: &'f Limits,
    deviation: Deviation,
}

impl AttributeCheck<'_> {
    #[inline]
    fn normals(&mut self) -> Result<(), Change> {
        match self.faces.map(Face::normals) {
            Both { old: None, new: None } => Ok(()),
            Both { old: Some(old), new: Some(new) } => {
                let degrees = degrees_of(self.largest_gap(Both { old, new }, chord));
                self.deviation.degrees = self.deviation.degrees.max(degrees);
                within(degrees, self.normal_limit(old), Change::Normal)
            }
            Both { old: Some(old), new: None } if self.limits.allows_flat_faces => {
                self.flat_normals(old)
            }
            _ => Err(Change::Layout),
        }
    }

    fn normal_limit(&self, [a, b, c]: [Vec4; 3]) -> f64 {
        let is_smooth = || a.distance(b).max(a.distance(c)) > SMOOTH_CHORD;
        if self.faces.old.primitive.appearance.is_glossy && is_smooth() {
            self.limits.glossy_degrees
        } else {
            self.limits.degrees
        }
    }

    /// A viewer shades a triangle without normals by its plane, and ignores its tangents.
    fn flat_normals(&self, normals: [Vec4; 3]) -> Result<(), Change> {
        let Both { old, new } = self.faces;
        let is_read_tangent =
            |attribute: &OtherAttribute| attribute.meaning == Meaning::Tangent && attribute.is_read;
        if !old.is_triangle() || old.primitive.others.iter().any(is_read_tangent) {
            return Err(Change::Layout);
        }
        let degrees_from = |face: &Face| {
            let plane = face.area_vector().normalize_or_zero().as_vec3().extend(0.0);
            degrees_of(normals.into_iter().map(|normal| chord([normal, plane])).fold(0.0, f32::max))
        };
        let limit = self.normal_limit(normals);
        // Rounding may tilt a sliver any way, so it is enough that the original was flat, as far
        // as its own rounding lets one tell.
        let was_flat_sliver = || {
            let unknown = (old.part.limits.noise / old.width()).to_degrees();
            let may_tilt = self.limits.allows_tilted_flat_faces
                || old.is_sliver(old.bound())
                || new.is_sliver(old.bound());
            may_tilt && degrees_from(old) <= limit + unknown
        };
        within(degrees_from(new), limit, Change::Normal)
            .or_else(|change| if was_flat_sliver() { Ok(()) } else { Err(change) })
    }

    #[inline]
    fn colours(&mut self) -> Result<(), Change> {
        let colours = self.faces.map(Face::colours);
        let gap = self.largest_gap(colours, colour_gap);
        self.deviation.colour = self.deviation.colour.max(gap.into());
        within(gap.into(), self.limits.colour, Change::Colour).map_err(|change| {
            let Both { old, new } = self.faces.map(|face| face.primitive);
            let is_in_material = !old.appearance.is_same_as(&new.appearance)
                && old.colours.is_some() == new.colours.is_some()
                && self.faces.map(|face| face.part.instance_colour).are_equal();
            if is_in_material { Change::Material } else { change }
        })
    }

    #[inline]
    fn others(&mut self) -> Result<(), Change> {
        let Both { old, new } = self.faces.map(|face| &face.primitive.others);
        let counts =
            |attribute: &&OtherAttribute| attribute.is_read || self.limits.keeps_unread_attributes;
        let (mut ours, mut theirs) = (old.iter().filter(counts), new.iter().filter(counts));
        loop {
            match (ours.next(), theirs.next()) {
                (None, None) => break,
                (Some(old), Some(new)) if old.name == new.name => self.other(Both { old, new })?,
                _ => return Err(Change::Layout),
            }
        }
        if new.iter().any(|attribute| !counts(&attribute)) {
            (self.deviation.uv, self.deviation.degrees) = (f64::INFINITY, f64::INFINITY);
        }
        Ok(())
    }

    fn other(&mut self, attributes: Both<&OtherAttribute>) -> Result<(), Change> {
        let values = Both::from_fn(|side| self.faces[side].values(attributes[side]));
        match attributes.old.meaning {
            Meaning::Tangent => {
                let degrees = degrees_of(self.largest_gap(values, chord));
                self.deviation.degrees = self.deviation.degrees.max(degrees);
                within(degrees, self.limits.degrees, Change::Tangent)
            }
            Meaning::Uv { set } => {
                let reads = self.faces.old.primitive.appearance.uv_reads.iter();
                let reads = reads.filter(|read| read.set == set);
                let gap = self.largest_gap(values, |[a, b]| {
                    let shifts = reads.clone().map(|read| read.transform * (a - b).xy());
                    let widest = shifts.map(|shift| shift.abs().max_element()).reduce(f32::max);
                    widest.unwrap_or_else(|| plain_gap([a, b]))
                });
                self.deviation.uv = self.deviation.uv.max(gap.into());
                within(gap.into(), self.limits.uv, Change::Uv)
            }
            Meaning::Colour => {
                let gap = self.largest_gap(values, colour_gap);
                self.deviation.colour = self.deviation.colour.max(gap.into());
                within(gap.into(), self.limits.colour, Change::Colour)
            }
            Meaning::Custom => {
                within(self.largest_gap(values, plain_gap).into(), 0.0, Change::Attribute)
            }
        }
    }

    #[inline]
    fn joints(&self) -> Result<(), Change> {
        if self.faces.old.part.skinning.is_none() {
            return Ok(());
        }
        // Weight that two joints gain, two others lose.
        let gap = self.largest_gap(self.faces.map(Face::joint_marks), plain_gap);
        within(gap.into(), 2.0 * self.limits.weight, Change::Skin)
    }

    /// The largest `gap` between the two faces' values at the spot.
    #[inline]
    fn largest_gap(&self, values: Both<[Vec4; 3]>, gap: impl Fn([Vec4; 2]) -> f32) -> f32 {
        let gap = |a: Vec4, b: Vec4| match (a - b).is_nan() {
            _ if a == b => 0.0,
            false => gap([a, b]),
            true if a.is_nan() && b.is_nan() => 0.0,
            true => f32::INFINITY,
        };
        match self.sample_at {
            SampleAt::AllCorners(order) => {
                let at =
                    |corner: usize| gap(values.old[corner], values.new[usize::from(order[corner])]);
                at(0).max(at(1)).max(at(2))
            }
            SampleAt::OneCorner(corners) => gap(values.old[corners.old], values.new[corners.new]),
            SampleAt::Slid { weights, distance } => {
                let Both { old, new } = Both::from_fn(|side| blend(values[side], weights[side]));
                let widths = (distance / self.faces.old.width()) as f32;
                let play = spread(values.old) * widths + old.abs() * 4.0 * f32::EPSILON;
                gap(old, old.max(new - play).min(new + play))
            }
            SampleAt::Points { weights, uncertainty } => {
                let Both { old, new } = Both::from_fn(|side| blend(values[side], weights[side]));
                let play = Both::from_fn(|side| match spread(values[side]) {
                    spread if spread == Vec4::ZERO => spread,
                    spread => {
                        let width = self.faces[side].width().max(f64::MIN_POSITIVE);
                        let share = (uncertainty / width).min(1.0) as f32;
                        spread * share + old.abs() * 4.0 * f32::EPSILON
                    }
                });
                let play = play.old.max(play.new);
                gap(old, old.max(new - play).min(new + play))
            }
        }
    }
}

#[inline]
fn within(gap: f64, limit: f64, change: Change) -> Result<(), Change> {
    if gap <= limit * F32_MARGIN { Ok(()) } else { Err(change) }
}

fn plain_gap([a, b]: [Vec4; 2]) -> f32 {
    (a - b).abs().max_element()
}

/// The distance between two directions. They are not normalized again, since a blend of opposed
/// normals is short, and points anywhere. Tangents of another handedness count as opposed.
#[inline]
fn chord([a, b]: [Vec4; 2]) -> f32 {
    if (a.w - b.w).abs() > 0.5 { 2.0 } else { a.xyz().distance(b.xyz()) }
}

#[inline]
fn degrees_of(chord: f32) -> f64 {
    (2.0 * libm::asin(f64::from(chord / 2.0).min(1.0))).to_degrees()
}

/// Between linear colours, as sRGB. Alpha is linear.
#[inline]
fn colour_gap([a, b]: [Vec4; 2]) -> f32 {
    if a == b {
        return 0.0;
    }
    let encoded = |colour: Vec3| colour.map(srgb);
    (encoded(a.xyz()) - encoded(b.xyz())).abs().max_element().max((a.w - b.w).abs())
}

/// The transfer function of IEC 61966-2-1.
fn srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055
    }
}

/// Exact where the corners agree.
fn blend([a, b, c]: [Vec4; 3], weights: DVec3) -> Vec4 {
    a + (b - a) * weights.y as f32 + (c - a) * weights.z as f32
}

fn spread([a, b, c]: [Vec4; 3]) -> Vec4 {
    a.max(b).max(c) - a.min(b).min(c)
}
