//! Draws the report's pictures: the scene with the copies of each shape in one colour, and the shapes
//! that save most. `render` frames and draws geometry, and `canvas` holds the pixels.

mod canvas;
mod render;
mod strays;

use std::f64::consts::{PI, TAU};

pub use self::canvas::{Colour, Png, Size};
pub use self::render::{PictureSubject, Rendering, render};
pub use self::strays::bounds_without_strays;

/// How many shapes get a picture of their own.
pub const TOP_SHAPES: usize = 24;
/// The size of the picture of the whole scene.
pub const SCENE_SIZE: Size = Size { width: 1500, height: 1000 };
/// The size of the picture of one shape.
pub const THUMBNAIL_SIZE: Size = Size { width: 160, height: 160 };
/// The colour of what does not repeat.
pub const GREY: Colour = [196, 200, 207];

/// The pictures of one report.
#[derive(Clone, Debug)]
pub struct Pictures {
    /// The default scene, unless it shows nothing.
    pub scene: Option<Rendering>,
    /// One for each of the top shapes.
    pub thumbnails: Vec<Option<Png>>,
}

/// The colour of the shape with this rank. Hues lie a golden angle apart, so that neighbours in rank differ most.
pub fn colour(rank: usize) -> Colour {
    /// In radians: a blue.
    const FIRST_HUE: f64 = 3.9;
    const BRIGHTNESSES: [f64; 3] = [165.0, 170.0, 145.0];
    const SATURATION: f64 = 85.0;
    let golden_angle = PI * (3.0 - 5_f64.sqrt());
    let hue = FIRST_HUE + rank as f64 * golden_angle;
    let brightness = BRIGHTNESSES[rank % BRIGHTNESSES.len()];
    let channel = |own_hue: f64| (brightness + SATURATION * libm::cos(hue - own_hue)) as u8;
    [channel(0.0), channel(TAU / 3.0), channel(2.0 * TAU / 3.0)]
}
