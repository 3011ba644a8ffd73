//! Frames some geometry, seen from above one corner, and draws it so that all of it shows: hairlines
//! stay visible, and the parts of a sparse scene become dots.

use std::f32::consts::PI;

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec3Swizzles};
use meshtwin_core::{Primitive, Topology};

use super::canvas::{Canvas, Colour, Png, SAMPLES_PER_PIXEL, Size, shaded};
use super::strays::bounds_without_strays;
use meshtwin_core::geometry::Bounds;

/// The share of the canvas that the geometry may span, which leaves room for dots at its edge.
const FILL: f64 = 0.96;
/// A scene that covers less of the canvas than this is sparse.
const SPARSE_COVER: f32 = 0.04;
/// Dots grow until together they would cover this share of the canvas.
const DOT_COVER: f32 = 0.25;
/// Radii in pixels.
const SMALLEST_DOT: f32 = 0.75;
const LARGEST_DOT: f32 = 6.0;
const LINE_RADIUS: f32 = 0.9;
/// Lines and points have no faces to shade, and need this brightness to stand out from white.
const UNLIT_BRIGHTNESS: f32 = 0.7;
/// How many points of a cloud are looked at to find its strays.
const CLOUD_SAMPLES: usize = 2000;

/// Geometry of one colour, and each place where it stands.
pub struct PictureSubject<'s> {
    /// The faces to draw.
    pub primitives: Vec<&'s Primitive<'s>>,
    /// From the primitives to the world, once for each place.
    pub transforms: Vec<DAffine3>,
    /// The colour of the faces before they are shaded.
    pub colour: Colour,
}

/// A picture, and the liberties that it took.
#[derive(Clone, Debug)]
pub struct Rendering {
    /// The picture itself.
    pub png: Png,
    /// Whether far-off geometry is outside the frame.
    pub omits_strays: bool,
    /// Whether small parts are drawn as dots, larger than they are.
    pub has_dots: bool,
}

/// One place of a subject.
struct Placed<'p> {
    subject: &'p PictureSubject<'p>,
    to_world: &'p DAffine3,
    /// In the camera's axes.
    bounds: Bounds,
}

/// Draws a picture of at most this size. `None` if there is nothing to see.
pub fn render(subjects: &[PictureSubject], size: Size) -> Option<Rendering> {
    let placed: Vec<Placed> = subjects.iter().flat_map(places).collect();
    let whole = placed.iter().map(|copy| copy.bounds).reduce(Bounds::union)?;
    let near = bounds_without_strays(&sample_boxes(&placed), &whole);
    let mut canvas = Canvas::new(size);
    let to_canvas = fit(&near.unwrap_or(whole), &canvas);

    let point_radius =
        dot_radius(placed.iter().map(|copy| point_count(copy.subject)).sum(), &canvas);
    for Placed { subject, to_world, .. } in &placed {
        let transform = to_canvas * camera() * **to_world;
        for primitive in &subject.primitives {
            let corners = primitive
                .corner_positions()
                .map(|position| transform.transform_point3(position).as_vec3());
            draw_faces(&mut canvas, primitive.topology, corners, subject.colour, point_radius);
        }
    }
    let has_dots = canvas.cover() < SPARSE_COVER && mark_small(&mut canvas, &placed, &to_canvas);
    Some(Rendering { png: canvas.to_png()?, omits_strays: near.is_some(), has_dots })
}

/// From the world to axes in which x points right, y up, and z at the viewer.
fn camera() -> DAffine3 {
    // Written out, since sines differ between systems: 30° down and 37° round.
    let (right, ahead) = (DVec3::new(0.8, 0.0, -0.6), DVec3::new(0.6, 0.0, 0.8));
    let back = ahead * 0.75_f64.sqrt() + DVec3::Y * 0.5;
    DAffine3::from_mat3(DMat3::from_cols(right, back.cross(right), back).transpose())
}

/// A subject that stands once is measured exactly. Copies are measured by its box, which is cheap.
fn places<'p>(subject: &'p PictureSubject<'p>) -> impl Iterator<Item = Placed<'p>> {
    let points = || {
        subject
            .primitives
            .iter()
            .flat_map(|primitive| primitive.corner_positions())
            .filter(|point| point.is_finite())
    };
    let own_box = (subject.transforms.len() > 1).then(|| Bounds::of(points()));
    let place = move |to_world: &'p DAffine3| {
        let to_camera = camera() * *to_world;
        let bounds = match own_box {
            Some(own_box) => own_box.transformed(&to_camera),
            None => Bounds::of(points().map(|point| to_camera.transform_point3(point))),
        };
        Placed { subject, to_world, bounds }
    };
    subject
        .transforms
        .iter()
        .map(place)
        .filter(|copy| (copy.bounds.high - copy.bounds.low).is_finite())
}

fn point_count(subject: &PictureSubject) -> usize {
    let clouds =
        subject.primitives.iter().filter(|primitive| primitive.topology == Topology::Points);
    clouds.map(|primitive| primitive.face_count()).sum()
}

/// The boxes among which strays are sought. A large cloud gives single points, since its strays
/// lie within its own box.
fn sample_boxes(placed: &[Placed]) -> Vec<Bounds> {
    let all_points: usize = placed.iter().map(|copy| point_count(copy.subject)).sum();
    let step = all_points.div_ceil(CLOUD_SAMPLES).max(1);
    let mut boxes = Vec::new();
    for Placed { subject, to_world, bounds } in placed {
        if point_count(subject) < CLOUD_SAMPLES / 10 {
            boxes.push(*bounds);
            continue;
        }
        let to_camera = camera() * **to_world;
        let points = subject
            .primitives
            .iter()
            .flat_map(|primitive| primitive.corner_positions())
            .step_by(step);
        let points =
            points.map(|point| to_camera.transform_point3(point)).filter(|point| point.is_finite());
        boxes.extend(points.map(|point| Bounds::of([point])));
    }
    boxes
}

/// From the camera's axes to the canvas's samples, so that `frame` fills the canvas.
fn fit(frame: &Bounds, canvas: &Canvas) -> DAffine3 {
    let middle = canvas.extent().as_dvec2() / 2.0;
    let zoom = FILL * (middle / frame.half().xy()).min_element();
    // A single point has no size to fit.
    let zoom = if zoom.is_finite() { zoom } else { 1.0 };
    DAffine3::from_translation(middle.extend(0.0))
        * DAffine3::from_scale(DVec3::new(zoom, -zoom, zoom))
        * DAffine3::from_translation(-frame.centre())
}

/// In samples. The fewer dots there are, the larger each one is.
fn dot_radius(dots: usize, canvas: &Canvas) -> f32 {
    let area_of_each = DOT_COVER * canvas.extent().element_product() / dots.max(1) as f32;
    let [smallest, largest] =
        [SMALLEST_DOT, LARGEST_DOT].map(|pixels| pixels * SAMPLES_PER_PIXEL as f32);
    (area_of_each / PI).sqrt().clamp(smallest, largest)
}

fn draw_faces(
    canvas: &mut Canvas,
    topology: Topology,
    mut corners: impl Iterator<Item = Vec3>,
    colour: Colour,
    point_radius: f32,
) {
    let unlit = shaded(colour, UNLIT_BRIGHTNESS);
    match topology {
        Topology::Points => corners.for_each(|point| canvas.dot(point, point_radius, unlit)),
        Topology::Lines => {
            while let (Some(from), Some(to)) = (corners.next(), corners.next()) {
                canvas.line(from, to, LINE_RADIUS * SAMPLES_PER_PIXEL as f32, unlit);
            }
        }
        _ => {
            while let (Some(a), Some(b), Some(c)) = (corners.next(), corners.next(), corners.next())
            {
                canvas.triangle([a, b, c], colour);
            }
        }
    }
}

/// Puts a dot on each part that is smaller than one, and says whether there was any.
fn mark_small(canvas: &mut Canvas, placed: &[Placed], to_canvas: &DAffine3) -> bool {
    let radius = dot_radius(placed.len(), canvas);
    let mut has_marked = false;
    for Placed { subject, bounds, .. } in placed {
        let bounds = bounds.transformed(to_canvas);
        if bounds.half().xy().max_element() < radius.into() {
            let front = bounds.centre().with_z(bounds.high.z);
            canvas.dot(front.as_vec3(), radius, subject.colour);
            has_marked = true;
        }
    }
    has_marked
}
