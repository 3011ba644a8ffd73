//! Builds the geometry of each stored shape.

use glam::{DAffine3, DVec3};
use meshtwin_core::Deviation;

use super::accessors::{Encoded, short_positions, whole_positions};
use super::surface::Surface;
use crate::budget::{self, share};
use crate::group::OrderedSet;
use crate::plan::{Placement, ShapeCopy, Storage, StoredShape};
use crate::scene::{Layout, Scene};
use crate::settings::Capabilities;
use crate::transform::{Bounds, anisotropy, column_lengths, largest_stretch, short_step};

/// The geometry of a rebuilt shape.
#[derive(Default)]
pub(super) struct BuiltShape<'a> {
    /// Each section that is shared or batched.
    pub encoded: Vec<Option<Encoded<'a>>>,
    /// Each section, if any is merged.
    pub surfaces: Vec<Surface<'a>>,
    pub rounding: Rounding,
}

/// What building did to a shape.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    /// The size of one stored unit along each axis.
    grid: DVec3,
    /// The most that welding moved a vertex along an axis, and a direction.
    welded: Deviation,
    /// The most that quantizing moved a vertex along each axis.
    moved: DVec3,
    attributes: Deviation,
}

impl Default for Rounding {
    fn default() -> Self {
        Self {
            grid: DVec3::ONE,
            welded: Deviation::default(),
            moved: DVec3::ZERO,
            attributes: Deviation::default(),
        }
    }
}

impl Rounding {
    /// A copy of the shape as it was encoded.
    pub fn encoded(&self, copy: &ShapeCopy) -> ShapeCopy {
        let mut copy = self.unencoded(copy);
        copy.deviation = copy.deviation + self.attributes;
        copy.deviation.distance += (self.moved * column_lengths(copy.transform.matrix3)).length();
        ShapeCopy { transform: copy.transform * DAffine3::from_scale(self.grid), ..copy }
    }

    /// A copy of the shape's surfaces, for merging.
    pub fn unencoded(&self, copy: &ShapeCopy) -> ShapeCopy {
        let mut welded = self.welded.scaled(largest_stretch(copy.transform.matrix3));
        welded.angle *=
            if copy.stretched { anisotropy(copy.transform.matrix3) as f32 } else { 1.0 };
        ShapeCopy { deviation: copy.deviation + welded, ..*copy }
    }

    /// The box around the shape as it was encoded.
    pub fn bounds(&self, shape: &StoredShape) -> Bounds {
        Bounds::around(
            shape.bounds.centre() / self.grid,
            (shape.bounds.half() + self.moved) / self.grid,
        )
    }
}

pub(super) fn build<'a>(
    scene: &Scene<'a>,
    shape: &StoredShape,
    can: &Capabilities,
) -> BuiltShape<'a> {
    let Storage::Rebuilt(frame) = shape.storage else { return BuiltShape::default() };
    let mut rounding = Rounding::default();
    let (position_step, direction_step) =
        if can.quantize { weld_steps(scene, shape, can) } else { (0.0, 0.0) };
    rounding.welded.distance = position_step * 3_f64.sqrt();
    rounding.welded.angle = (direction_step * 3_f64.sqrt()) as f32;
    let surface = |section: &Vec<usize>| {
        let first = section[0];
        let layout = Layout::of(scene.document, shape.mesh, shape.sources[first]);
        let mut surface = Surface::empty(shape.primitives[first].topology, &layout);
        section.iter().for_each(|&primitive| surface.gather(&shape.primitives[primitive]));
        surface.transform(&frame.inverse());
        surface.weld(position_step, direction_step);
        if can.quantize {
            surface.order_faces();
        }
        surface
    };
    let mut surfaces: Vec<Surface> = shape.sections.iter().map(surface).collect();
    if !can.quantize {
        return BuiltShape {
            encoded: surfaces.into_iter().map(|it| Some(Encoded::exact(it))).collect(),
            surfaces: Vec::new(),
            rounding,
        };
    }

    let (merged, drawn): (Vec<_>, Vec<_>) =
        shape.groups.iter().partition(|group| matches!(group.placement, Placement::Merged));
    if drawn.is_empty() {
        return BuiltShape { encoded: Vec::new(), surfaces, rounding };
    }
    let sections = drawn.iter().flat_map(|group| &group.sections);
    let needed: OrderedSet<usize> = sections.clone().map(|it| it.section).collect();
    let may_scale = sections.clone().all(|it| scene.materials.allows_scaling(it.key));
    let copies = drawn.iter().flat_map(|group| &group.copies).map(|copy| rounding.unencoded(copy));
    let quantizer = Quantizer::new(scene, shape, can, copies, may_scale);
    let own = if merged.is_empty() { std::mem::take(&mut surfaces) } else { surfaces.clone() };
    let encoded = own.into_iter().zip(0..).map(|(it, section)| {
        needed.contains(&section).then(|| quantizer.encode(it, &mut rounding))
    });
    BuiltShape { encoded: encoded.collect(), surfaces, rounding }
}

fn weld_steps(scene: &Scene, shape: &StoredShape, can: &Capabilities) -> (f64, f64) {
    let steps = shape.groups.iter().flat_map(|group| &group.copies).map(|copy| {
        let (remaining, linear) = (copy.remaining(scene, can), copy.transform.matrix3);
        (
            remaining.distance / largest_stretch(linear),
            f64::from(remaining.angle) / anisotropy(linear),
        )
    });
    let (distance, angle) = steps
        .fold((budget::ceiling(shape.bounds.half().length()), 1.0_f64), |a, b| {
            (a.0.min(b.0), a.1.min(b.1))
        });
    (distance * share::WELDING / 3_f64.sqrt(), angle * share::WELDING / 3_f64.sqrt())
}

/// The coarsest rounding that suits every copy of a shape.
struct Quantizer {
    steps: DVec3,
    /// Whether the positions become whole numbers of steps.
    is_whole: bool,
    limit: Deviation,
    /// The distinct proportions in which the stored shape is drawn.
    stretches: Vec<DVec3>,
}

impl Quantizer {
    fn new(
        scene: &Scene,
        shape: &StoredShape,
        can: &Capabilities,
        copies: impl Iterator<Item = ShapeCopy> + Clone,
        may_scale: bool,
    ) -> Self {
        let (mut steps, mut limit) =
            (DVec3::INFINITY, Deviation::allowing(0.0) + Deviation::allowing(0.0));
        limit.uv = f32::MAX;
        // The budget goes where it saves most bits: to the vertices, or to the copies' transforms.
        let faces = shape.primitives.iter().map(|it| it.face_count()).sum::<usize>() as f64;
        let vertices = (faces / (faces + copies.clone().count() as f64))
            .clamp(share::LEAST_FOR_VERTICES, share::MOST_FOR_VERTICES);
        for copy in copies.clone() {
            let (remaining, scales) =
                (copy.remaining(scene, can), column_lengths(copy.transform.matrix3));
            // A small component of a large part is held to its own radius.
            let distance =
                remaining.distance.min(budget::ceiling((shape.bounds.half() * scales).length()));
            steps = steps.min(budget::grid_step(vertices * distance) / scales);
            limit = limit.min(remaining);
        }
        limit.angle *= share::DIRECTIONS;
        if !copies.clone().any(|copy| copy.stretched) {
            steps = DVec3::splat(short_step(steps.min_element()));
        }
        let is_whole =
            may_scale && (shape.bounds.reach() / steps).cmplt(DVec3::splat(i16::MAX.into())).all();
        let proportions = copies.map(|copy| {
            let scales =
                column_lengths(copy.transform.matrix3) * if is_whole { steps } else { DVec3::ONE };
            (scales / scales.max_element()).as_vec3().to_array().map(f32::to_bits)
        });
        let stretches = proportions
            .collect::<OrderedSet<_>>()
            .into_iter()
            .map(|it| it.map(|bits| f32::from_bits(bits).into()).into());
        Self { steps, is_whole, limit, stretches: stretches.collect() }
    }

    fn encode<'a>(&self, mut surface: Surface<'a>, rounding: &mut Rounding) -> Encoded<'a> {
        let (positions, moved) = if self.is_whole {
            rounding.grid = self.steps;
            surface.transform(&DAffine3::from_scale(self.steps.recip()));
            whole_positions(&surface.positions)
        } else {
            short_positions(&surface.positions, std::iter::repeat(self.steps))
        };
        let encoded = Encoded::quantized(surface, positions, self.limit, &self.stretches);
        rounding.moved = rounding.moved.max(moved * rounding.grid);
        rounding.attributes = rounding.attributes.max(encoded.deviation);
        encoded
    }
}
