//! Notices models whose size or place suggests a wrong unit, or coordinates of another kind.

use std::ops::RangeInclusive;

use glam::DVec3;
use meshtwin_core::geometry::Bounds;

use super::options::{TileOptions, Units};

// All of these are in metres.
/// A small house in millimetres passes this, and few sites in metres do.
const LARGEST_MODEL: f64 = 5000.0;
const SMALLEST_SITE: f64 = 1.0;
/// At this distance, the Earth curves 8 m away from the level of the origin.
const FURTHEST_FROM_ORIGIN: f64 = 10_000.0;
/// From the deepest trench to the highest peak.
const HEIGHTS: RangeInclusive<f64> = -11_000.0..=9000.0;
/// The distances of the Earth's surface from its centre, with room to spare.
const EARTH_RADII: RangeInclusive<f64> = 6_340_000.0..=6_400_000.0;

/// Where an input lies, in metres and with Z up.
pub(super) struct Extent {
    /// Without the shift.
    pub bounds: Bounds,
    /// The centre of its `CESIUM_RTC`.
    pub shift: DVec3,
}

impl Extent {
    fn distance(&self) -> f64 {
        (self.bounds.centre() + self.shift).length()
    }

    fn size(&self) -> f64 {
        2.0 * self.bounds.half().max_element()
    }

    fn is_on_globe(&self) -> bool {
        EARTH_RADII.contains(&self.distance())
    }

    /// Why an origin cannot place it.
    pub fn obstacle_to_origin(&self) -> Option<String> {
        let cause = if self.shift != DVec3::ZERO {
            "it is placed already, by CESIUM_RTC".to_owned()
        } else if self.is_on_globe() {
            let distance = length(self.distance());
            format!("it lies {distance} from its own origin, like a model that is placed already")
        } else {
            return None;
        };
        Some(format!("{cause}; leave out --origin"))
    }

    /// The warnings about this input.
    pub fn doubts(&self, options: &TileOptions) -> Vec<String> {
        let (mut doubts, distance) = (Vec::new(), length(self.distance()));
        if self.size() > LARGEST_MODEL && options.units != Some(Units::Metres) {
            let size = length(self.size());
            doubts.push(format!(
                "it is {size} across; if that is wrong, give its --units, and if it is right in metres, --units m"
            ));
        }
        if options.origin.is_some() && self.distance() > FURTHEST_FROM_ORIGIN.max(self.size()) {
            doubts.push(format!(
                "it lies {distance} from its point 0, 0, 0, and so as far from --origin; it may be in map coordinates"
            ));
        }
        if self.shift != DVec3::ZERO && !self.is_on_globe() {
            doubts.push(format!(
                "CESIUM_RTC puts it {distance} from the Earth's centre, which is not on the surface"
            ));
        }
        doubts
    }
}

/// The warnings about all inputs together.
pub(super) fn doubts_about_site(extents: &[Extent], options: &TileOptions) -> Vec<String> {
    let mut doubts = Vec::new();
    let size = extents.iter().map(Extent::size).fold(0.0, f64::max);
    let has_real_size = options.origin.is_some() || options.units.is_some();
    if size < SMALLEST_SITE && has_real_size && options.units != Some(Units::Metres) {
        doubts.push(format!("no input is more than {} across; check --units", length(size)));
    }
    if extents.iter().any(Extent::is_on_globe) && !extents.iter().all(Extent::is_on_globe) {
        doubts.push("only some inputs are placed on the globe, far from the others".to_owned());
    }
    if let Some(origin) = options.origin.filter(|origin| !HEIGHTS.contains(&origin.height)) {
        let height = origin.height;
        doubts.push(format!("no ground has the height of --origin, {height} m"));
    }
    doubts
}

fn length(metres: f64) -> String {
    match metres {
        1000.0.. => format!("{:.0} km", metres / 1000.0),
        1.0.. => format!("{metres:.0} m"),
        _ => format!("{:.0} mm", metres * 1000.0),
    }
}
