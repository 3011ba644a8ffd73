//! A depth-buffered grid of samples, on which triangles, lines and dots are drawn.
//!
//! Coordinates are in samples: x points right, y down, and z at the viewer.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

/// Along each axis. A pixel is the mean of its samples, which smooths edges.
pub(super) const SAMPLES_PER_PIXEL: usize = 2;
/// The depth of a sample that nothing covers.
const BACKGROUND: f32 = f32::MIN;
/// Towards the light, which is above the viewer's left shoulder.
const LIGHT: Vec3 = Vec3::new(-0.35, -0.75, 0.56);
const AMBIENT: f32 = 0.68;
const DIFFUSE: f32 = 0.36;
/// A sample that lies this far behind its neighbours gets the whole of [`OUTLINE_DARKNESS`].
const OUTLINE_DEPTH: f32 = 24.0;
const OUTLINE_DARKNESS: f32 = 0.4;
/// The radius of a line that covers one sample at each step.
const HAIRLINE: f32 = 0.5;

/// Red, green and blue.
pub type Colour = [u8; 3];

/// In pixels.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
}

/// An encoded picture.
#[derive(Clone, Debug)]
pub struct Png {
    /// The PNG file.
    pub bytes: Vec<u8>,
    /// The size that it is to be shown at.
    pub size: Size,
}

pub(super) struct Canvas {
    columns: usize,
    rows: usize,
    depths: Vec<f32>,
    colours: Vec<Colour>,
}

pub(super) fn shaded(colour: Colour, brightness: f32) -> Colour {
    colour.map(|channel| (f32::from(channel) * brightness) as u8)
}

impl Canvas {
    pub fn new(size: Size) -> Self {
        let (columns, rows) = (size.width * SAMPLES_PER_PIXEL, size.height * SAMPLES_PER_PIXEL);
        let samples = columns * rows;
        Self { columns, rows, depths: vec![BACKGROUND; samples], colours: vec![[0; 3]; samples] }
    }

    pub fn extent(&self) -> Vec2 {
        Vec2::new(self.columns as f32, self.rows as f32)
    }

    /// The share of the samples that have been drawn on.
    pub fn cover(&self) -> f32 {
        self.depths.iter().filter(|&&depth| depth > BACKGROUND).count() as f32
            / self.depths.len() as f32
    }

    /// Flat-shaded, and lit alike from both sides.
    pub fn triangle(&mut self, [a, b, c]: [Vec3; 3], colour: Colour) {
        let normal = (b - a).cross(c - a);
        if !normal.z.is_normal() {
            return;
        }
        let facing = normal.normalize() * normal.z.signum();
        let colour = shaded(colour, AMBIENT + DIFFUSE * LIGHT.dot(facing));
        let edges = [[a, b], [b, c], [c, a]];

        // A sliver slips between the samples, and a railing made of slivers would vanish.
        let length = |[from, to]: &[Vec3; 2]| from.xy().distance(to.xy());
        let twice_the_area = normal.z.abs();
        if let Some(&[from, to]) = edges.iter().find(|edge| length(edge) > twice_the_area.max(1.0))
        {
            return self.line(from, to, HAIRLINE, colour);
        }

        let depth_per_sample = -normal.xy() / normal.z;
        for row in samples_between(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y), self.rows) {
            let y = centre_of(row);
            let (mut left, mut right) = (f32::MAX, f32::MIN);
            for [from, to] in edges.iter().filter(|[from, to]| (from.y <= y) != (to.y <= y)) {
                let crossing = from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y);
                (left, right) = (left.min(crossing), right.max(crossing));
            }
            for column in samples_between(left, right, self.columns) {
                let offset = Vec2::new(centre_of(column), y) - a.xy();
                self.plot(column, row, a.z + depth_per_sample.dot(offset), colour);
            }
        }
    }

    /// Steps along the axis on which the line is longer, and only where the canvas is.
    pub fn line(&mut self, from: Vec3, to: Vec3, radius: f32, colour: Colour) {
        let span = to - from;
        let (axis, limit) =
            if span.x.abs() >= span.y.abs() { (0, self.columns) } else { (1, self.rows) };
        self.square(from, radius, colour);
        for step in samples_between(from[axis].min(to[axis]), from[axis].max(to[axis]), limit) {
            let share = (centre_of(step) - from[axis]) / span[axis];
            self.square(from + span * share, radius, colour);
        }
    }

    /// A ball, so that dots that overlap stay apart.
    pub fn dot(&mut self, centre: Vec3, radius: f32, colour: Colour) {
        for row in samples_between(centre.y - radius, centre.y + radius, self.rows) {
            for column in samples_between(centre.x - radius, centre.x + radius, self.columns) {
                let offset = (Vec2::new(centre_of(column), centre_of(row)) - centre.xy()) / radius;
                if offset.length_squared() <= 1.0 {
                    let normal = offset.extend((1.0 - offset.length_squared()).sqrt());
                    let colour = shaded(colour, AMBIENT + DIFFUSE * LIGHT.dot(normal));
                    self.plot(column, row, centre.z + radius * normal.z, colour);
                }
            }
        }
    }

    fn square(&mut self, centre: Vec3, radius: f32, colour: Colour) {
        for row in samples_between(centre.y - radius, centre.y + radius, self.rows) {
            for column in samples_between(centre.x - radius, centre.x + radius, self.columns) {
                self.plot(column, row, centre.z, colour);
            }
        }
    }

    fn plot(&mut self, column: usize, row: usize, depth: f32, colour: Colour) {
        let sample = row * self.columns + column;
        if depth > self.depths[sample] {
            self.depths[sample] = depth;
            self.colours[sample] = colour;
        }
    }

    /// Cropped to what was drawn, on a clear background. `None` if nothing was.
    pub fn to_png(&self) -> Option<Png> {
        let (xs, ys) = self.drawn_pixels()?;
        let size = Size { width: xs.len(), height: ys.len() };
        let pixels: Vec<u8> =
            ys.flat_map(|y| xs.clone().flat_map(move |x| self.pixel(x, y))).collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, size.width as u32, size.height as u32);
        encoder.set_color(png::ColorType::Rgba);
        (encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)))
            .expect("the size fits the pixels, and writing to memory does not fail");
        Some(Png { bytes, size })
    }

    /// The columns and the rows of pixels that hold everything drawn.
    fn drawn_pixels(&self) -> Option<(Range<usize>, Range<usize>)> {
        let drawn = (0..self.depths.len()).filter(|&sample| self.depths[sample] > BACKGROUND);
        let xs = drawn.clone().map(|sample| sample % self.columns / SAMPLES_PER_PIXEL);
        let mut ys = drawn.map(|sample| sample / self.columns / SAMPLES_PER_PIXEL);
        Some((xs.clone().min()?..xs.max()? + 1, ys.clone().next()?..ys.next_back()? + 1))
    }

    /// Red, green, blue and alpha.
    fn pixel(&self, x: usize, y: usize) -> [u8; 4] {
        let samples_of = |pixel: usize| pixel * SAMPLES_PER_PIXEL..(pixel + 1) * SAMPLES_PER_PIXEL;
        let (mut sum, mut covered) = (Vec3::ZERO, 0);
        for row in samples_of(y) {
            for colour in samples_of(x).filter_map(|column| self.outlined(column, row)) {
                sum += Vec3::from(colour.map(f32::from));
                covered += 1;
            }
        }
        let mean = sum / covered.max(1) as f32;
        let alpha = usize::from(u8::MAX) * covered / SAMPLES_PER_PIXEL.pow(2);
        [mean.x as u8, mean.y as u8, mean.z as u8, alpha as u8]
    }

    /// A sample's colour, darkened where something nearer passes beside it. That parts faces of one
    /// colour, and gives a point cloud its relief. A slope is not darkened, since one neighbour is
    /// as much nearer as the opposite one is further.
    fn outlined(&self, column: usize, row: usize) -> Option<Colour> {
        let depth_at = |column: usize, row: usize| {
            let is_inside = column < self.columns && row < self.rows;
            is_inside
                .then(|| self.depths[row * self.columns + column])
                .filter(|&depth| depth > BACKGROUND)
        };
        let (own, step) = (depth_at(column, row)?, SAMPLES_PER_PIXEL);
        let behind = |one: Option<f32>, opposite: Option<f32>| {
            one.zip(opposite).map_or(0.0, |(one, opposite)| one.midpoint(opposite) - own)
        };
        let across = behind(depth_at(column.wrapping_sub(step), row), depth_at(column + step, row));
        let down = behind(depth_at(column, row.wrapping_sub(step)), depth_at(column, row + step));
        let darkness = OUTLINE_DARKNESS * (across.max(down) / OUTLINE_DEPTH).clamp(0.0, 1.0);
        Some(shaded(self.colours[row * self.columns + column], 1.0 - darkness))
    }
}

fn centre_of(sample: usize) -> f32 {
    sample as f32 + 0.5
}

/// The samples below `limit` whose centres lie between two coordinates.
fn samples_between(low: f32, high: f32, limit: usize) -> Range<usize> {
    (low + 0.5) as usize..((high + 0.5) as usize).min(limit)
}
