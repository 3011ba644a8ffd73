//! The frames of a tileset: glTF's is Y-up, a tile's is Z-up, and the globe's is Earth-centred.

use glam::{DAffine3, DMat3, DVec3};
use meshtwin_document::Document;

use super::options::Origin;

/// WGS 84, in metres.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;

/// What every viewer applies to a tile's glTF.
pub(super) const Y_UP_TO_Z_UP: DAffine3 =
    DAffine3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y, DVec3::ZERO);

/// What `CESIUM_RTC` adds to every point of a model, once they are Z-up.
pub(super) fn shift_of(document: &Document) -> DVec3 {
    let extensions = document.root().object("extensions");
    extensions.object("CESIUM_RTC").get("center").map_or(DVec3::ZERO, DVec3::from_array)
}

/// From the Z-up frame of the tiles to the globe's.
pub(super) fn on_globe(origin: &Origin) -> DAffine3 {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat), (sin_turn, cos_turn)] =
        [origin.longitude, origin.latitude, origin.heading]
            .map(|degrees| libm::sincos(degrees.to_radians()));
    let east = DVec3::new(-sin_lon, cos_lon, 0.0);
    let up = DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat);
    let north = up.cross(east);

    let eccentricity_squared = FLATTENING * (2.0 - FLATTENING);
    let to_axis = EQUATORIAL_RADIUS / (1.0 - eccentricity_squared * sin_lat * sin_lat).sqrt();
    let on_surface = up * to_axis * DVec3::new(1.0, 1.0, 1.0 - eccentricity_squared);
    let (x, y) = (east * cos_turn - north * sin_turn, east * sin_turn + north * cos_turn);
    DAffine3::from_mat3_translation(DMat3::from_cols(x, y, up), on_surface + up * origin.height)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pole_is_at_the_polar_radius() {
        let pole = on_globe(&Origin::new(0.0, 90.0, 100.0, 0.0).unwrap());
        assert!(pole.translation.distance(DVec3::Z * 6_356_852.314_245) < 1e-5);
    }

    #[test]
    fn a_heading_turns_the_models_clockwise() {
        // At 0°, 0°, up is +X, east is +Y and north is +Z.
        let towards = |heading: f64, direction: DVec3| {
            let origin = Origin::new(0.0, 0.0, 0.0, heading).unwrap();
            (on_globe(&origin) * Y_UP_TO_Z_UP).transform_vector3(direction)
        };
        assert!(towards(0.0, DVec3::Y).abs_diff_eq(DVec3::X, 1e-12));
        assert!(towards(0.0, DVec3::NEG_Z).abs_diff_eq(DVec3::Z, 1e-12));
        assert!(towards(90.0, DVec3::NEG_Z).abs_diff_eq(DVec3::Y, 1e-12));
    }
}
