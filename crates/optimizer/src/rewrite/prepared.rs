//! Makes a stored shape ready to be rounded: one list of points for all its sections, so that their
//! seams stay shut, and its vertices welded and in an order that compresses well.

use std::borrow::Cow;

use glam::{DAffine3, DVec3, Vec3};
use meshtwin_core::geometry::thickness::Triangle;
use meshtwin_core::geometry::{anisotropy, column_lengths, largest_stretch};
use meshtwin_core::{Deviation, Shape};
use meshtwin_rounding::flat_faces::{FlatAndSmooth, Flatness};
use meshtwin_rounding::{DetailLimits, Geometry, Surface, flat_faces, order_faces};

use crate::budget;
use crate::budget::shares;
use crate::options::Settings;
use crate::plan::{DrawGroup, Placement, ShapeCopy, StoredShape};
use crate::scene::{Layout, Scene};

/// Merged sections share their draw call, so each pays about this much of one.
const MERGED_DRAW: f64 = 0.02;

pub(super) struct PreparedShape<'a> {
    /// Its points, in the frame that it is stored in.
    pub geometry: Geometry,
    /// For each section its surface, or its flat and its smooth faces apart.
    pub sections: Vec<Vec<Surface<'a>>>,
    /// For each section, whether it is smooth and some copy of it glossy.
    pub is_glossy: Vec<bool>,
    /// What preparing has moved and turned.
    pub deviation: Deviation,
    pub has_flat_faces: bool,
}

impl<'a> PreparedShape<'a> {
    pub fn new(
        scene: &Scene<'a>,
        shape: &StoredShape,
        frame: DAffine3,
        settings: &Settings,
    ) -> Self {
        let limits = strictest_limits(scene, shape, settings);
        let direction_step =
            (limits.angle / f64::from(shares::FLATNESS)) as f32 * shares::WELDING / 3_f32.sqrt();
        let welded = weld(scene, shape);
        let layouts = (0..shape.sections.len())
            .map(|section| scene.layout(shape.mesh, shape.source_of(section)));
        let GatheredShape { points, surfaces, spread } =
            GatheredShape::new(&welded, layouts.zip(&shape.sections), frame.inverse());
        let mut deviation = Deviation { distance: spread, ..Deviation::default() };

        let has_shared_points =
            surfaces.iter().map(|surface| surface.points.len()).sum::<usize>() > points.len();
        let (mut sections, mut is_glossy, mut flat) = (Vec::new(), Vec::new(), Vec::new());
        for (index, mut surface) in surfaces.into_iter().enumerate() {
            let welding = match surface.normals() {
                Some(_) => direction_step * 3_f32.sqrt() + budget::UNSEEN_ANGLE,
                None => 0.0,
            };
            let drawn = drawings_of(shape, index);
            let traits = || drawn.iter().map(|drawn| scene.materials.traits(drawn.key));
            is_glossy
                .push(traits().any(|traits| traits.is_glossy) && flat_faces::is_smooth(&surface));
            if has_shared_points {
                surface.weld(&points, direction_step);
            }

            let may_flatten =
                drawn.iter().all(|used| scene.materials.allows_dropping_normals(used.key));
            let split =
                may_flatten.then(|| flat_faces::split(&surface, &points, &limits)).flatten();
            let draws = drawn.iter().map(|drawn| drawn.draws).sum();
            let stays_whole = drawn.iter().any(|used| scene.materials.needs_own_draw(used.key));
            let keeps_order = drawn.iter().any(|used| scene.materials.needs_order(used.key));
            let order = |faces: &mut Surface| {
                if !keeps_order {
                    order_faces(faces, &points, limits.step())
                }
            };
            let is_worth_it = |split: &FlatAndSmooth| match stays_whole {
                true => split.smooth.is_none(),
                false => pays(split, &surface, draws, settings),
            };
            let (flat_faces, mut smooth_faces, angle) = match split.filter(is_worth_it) {
                Some(FlatAndSmooth { flat: mut faces, smooth, angle }) => {
                    order(&mut faces);
                    flat.extend(faces.point_triangles());
                    (Some(faces), smooth, angle)
                }
                None => (None, Some(surface), 0.0),
            };
            deviation.angle = deviation.angle.max(welding + angle);
            smooth_faces.iter_mut().for_each(order);
            sections.push(flat_faces.into_iter().chain(smooth_faces).collect::<Vec<_>>());
        }
        let triangles: Vec<Triangle> =
            sections.iter().flatten().flat_map(Surface::point_triangles).collect();
        let geometry = Geometry::new(points, &triangles, &flat, limits.noise)
            .with_pieces_of(&welded, limits.noise);
        Self { geometry, sections, is_glossy, deviation, has_flat_faces: !flat.is_empty() }
    }
}

/// A copy, with what `preparing` its shape has used of its budget.
pub(super) fn after_preparing(copy: &ShapeCopy, preparing: Deviation) -> ShapeCopy {
    let mut used = preparing.scaled(largest_stretch(copy.transform.matrix3));
    used.angle *= if copy.stretched { anisotropy(copy.transform.matrix3) as f32 } else { 1.0 };
    ShapeCopy { deviation: copy.deviation + used, ..*copy }
}

/// What a copy's details must keep to, in the units of its part's mesh, if its flat faces may tilt
/// by this angle.
pub(super) fn detail_limits(
    scene: &Scene,
    copy: &ShapeCopy,
    settings: &Settings,
    tilt: f32,
) -> DetailLimits {
    let budget = &scene.parts[copy.part].budget;
    DetailLimits {
        noise: budget.for_seam() / 2.0,
        tilt: tilt.into(),
        sliver_width: flat_faces::SLIVER_WIDTH * budget.total(&settings.can).distance,
    }
}

/// What holds for all copies, in the units of the shape as stored.
fn strictest_limits(scene: &Scene, shape: &StoredShape, settings: &Settings) -> Flatness {
    let mut all = Flatness { angle: f64::MAX, sliver_width: f64::MAX, noise: f64::MAX };
    for copy in shape.groups.iter().flat_map(|group| &group.copies) {
        let (scales, remaining) =
            (column_lengths(copy.transform.matrix3), copy.remaining(scene, &settings.can));
        let own = detail_limits(scene, copy, settings, remaining.angle * shares::FLATNESS);
        all.angle = all.angle.min(own.tilt * scales.min_element() / scales.max_element());
        all.sliver_width = all.sliver_width.min(own.sliver_width / scales.max_element());
        all.noise = all.noise.min(own.noise / scales.max_element());
    }
    all
}

pub(super) struct GatheredShape<'a> {
    pub points: Vec<DVec3>,
    /// One for each section.
    pub surfaces: Vec<Surface<'a>>,
    /// The furthest that a vertex lay from its point.
    pub spread: f64,
}

impl<'a> GatheredShape<'a> {
    /// Each section has a layout, and the indices of the primitives that are joined into it.
    pub fn new(
        welded: &Shape,
        sections: impl Iterator<Item = (Layout<'a>, impl AsRef<[usize]>)>,
        to_stored: DAffine3,
    ) -> Self {
        let (mut surfaces, mut spread) = (Vec::new(), 0.0_f64);
        for (layout, section) in sections {
            let section = section.as_ref();
            let mut surface =
                Surface::empty(welded.primitives()[section[0]].topology, layout.columns());
            for &index in section {
                let primitive = &welded.primitives()[index];
                let each = primitive.topology.corners();
                surface.gather(primitive, |vertex, corner| {
                    let point = welded.face(index, corner / each)[corner % each];
                    let own = primitive.positions.get(vertex).map_or(Vec3::ZERO, Vec3::from_slice);
                    let offset = (own - welded.points()[point as usize]).as_dvec3();
                    spread = spread.max((to_stored.matrix3 * offset).length_squared());
                    point
                });
            }
            surface.turn(to_stored.matrix3);
            surfaces.push(surface);
        }
        let points = welded
            .points()
            .iter()
            .map(|point| to_stored.transform_point3(point.as_dvec3()))
            .collect();
        Self { points, surfaces, spread: spread.sqrt() }
    }
}

fn weld<'s>(scene: &Scene, shape: &'s StoredShape) -> Cow<'s, Shape<'s>> {
    if let Some(welded) = shape.welded {
        return Cow::Borrowed(welded);
    }
    let copies = shape.groups.iter().flat_map(|group| &group.copies);
    let resolutions = copies.map(|copy| scene.parts[copy.part].budget.resolution);
    let resolution = resolutions.fold(f64::INFINITY, f64::min);
    Cow::Owned(Shape::new(shape.primitives.to_vec(), resolution).expect("they are part of a shape"))
}

/// One draw group's use of a section.
struct SectionUse {
    key: crate::index::MaterialKeyId,
    draws: f64,
}

fn drawings_of(shape: &StoredShape, section: usize) -> Vec<SectionUse> {
    let of_group = |group: &DrawGroup| {
        let position = group.sections.binary_search_by_key(&section, |drawn| drawn.section).ok()?;
        let draws = match group.placement {
            Placement::Shared(_) => group.copies.len() as f64,
            Placement::Batched(_) => 1.0,
            Placement::Merged(_) => MERGED_DRAW,
        };
        Some(SectionUse { key: group.sections[position].key, draws })
    };
    shape.groups.iter().filter_map(of_group).collect()
}

/// Whether the vertices that a split saves are worth drawing the surface twice, so many times.
fn pays(split: &FlatAndSmooth, whole: &Surface, draws: f64, settings: &Settings) -> bool {
    let Some(smooth) = &split.smooth else { return true };
    let floats = |surface: &Surface| {
        3 * surface.points.len()
            + surface.columns.iter().map(|column| column.values.len()).sum::<usize>()
    };
    let (saved, prices) =
        (floats(whole).saturating_sub(floats(&split.flat) + floats(smooth)), settings.prices());
    prices.floats(saved) > prices.draws(draws) + prices.another_primitive(draws.min(1.0))
}
