//! Works out what a viewer fetches and draws for the view that frames the whole site.

use std::collections::BTreeMap;

use glam::DVec3;
use meshtwin_core::geometry::Bounds;

use super::content::TileContent;
use super::items::ItemFinder;
use super::report::ViewCost;
use super::tileset::Entry;

/// CesiumJS and `3d-tiles-renderer` both refine a tile whose error covers more pixels than this.
const MOST_PIXELS_OF_ERROR: f64 = 16.0;
/// The pixels that one metre covers at a distance of one metre, in a window that is 1080 pixels high
/// and spans 60°. That is 540 / tan 30°.
const FOCAL_LENGTH: f64 = 540.0 * SQRT_3;
/// The camera, in radii from the site's centre. It looks north and 30° down, from where the sphere
/// around the site just fits the window's height, so no tile is out of sight.
const CAMERA: DVec3 = DVec3::new(0.0, -SQRT_3, 1.0);
const SQRT_3: f64 = 1.732_050_807_568_877_2;

/// What it takes to show one tile.
pub(super) struct TileCost {
    /// The bytes of its GLB and of its textures, by their file names.
    files: BTreeMap<String, u64>,
    triangles: u64,
}

impl TileCost {
    pub fn of(content: &TileContent, finder: &ItemFinder) -> Self {
        let texture = |&image: &usize| {
            let name = finder.textures.file_names.get(image)?.clone()?;
            Some((name, finder.scene.document.written_image(image).len() as u64))
        };
        let glb = (content.file_name.clone(), content.glb.len() as u64);
        Self {
            files: content.images.iter().filter_map(texture).chain([glb]).collect(),
            triangles: content.report.after.drawn_triangles,
        }
    }
}

/// The cost of the tiles, without `tileset.json`. `costs` has each tile's, by its URI.
pub(super) fn framing(root: &Entry, costs: &BTreeMap<String, TileCost>) -> ViewCost {
    let site = &root.bounding_volume;
    let mut shown = Vec::new();
    select(root, site.centre() + CAMERA * site.half().length(), &mut shown);
    let shown: Vec<&TileCost> = shown.iter().filter_map(|tile| costs.get(tile.uri()?)).collect();
    // A texture is fetched once, however many tiles use it.
    let files: BTreeMap<&String, &u64> = shown.iter().flat_map(|cost| &cost.files).collect();
    ViewCost {
        tiles: shown.len() as u64,
        bytes: files.into_values().sum(),
        triangles: shown.iter().map(|cost| cost.triangles).sum(),
    }
}

/// Adds a tile, and the descendants that a camera calls for. `camera` is in that tile's frame.
fn select<'e>(tile: &'e Entry, camera: DVec3, shown: &mut Vec<&'e Entry>) {
    shown.push(tile);
    let is_too_coarse = |volume: &Bounds, camera: DVec3| {
        let distance = camera.distance(camera.clamp(volume.low, volume.high));
        tile.geometric_error * FOCAL_LENGTH > MOST_PIXELS_OF_ERROR * distance
    };
    if !is_too_coarse(&tile.bounding_volume, camera) {
        return;
    }
    for child in &tile.children {
        // Both viewers skip a child if its parent is fine enough in the child's own box, but
        // `3d-tiles-renderer` does not skip a leaf. This follows the one that fetches more.
        let camera = camera - child.shift();
        if child.children.is_empty() || is_too_coarse(&child.bounding_volume, camera) {
            select(child, camera, shown);
        }
    }
}
