//! Works out what a viewer fetches and draws for the view that frames the whole site.

use std::collections::BTreeMap;

use glam::DVec3;
use meshtwin_core::geometry::Bounds;

use super::content::TileContent;
use super::items::ItemFinder;
use super::report::ViewCost;
use super::tileset::{Entry, Refine};

/// CesiumJS and `3d-tiles-renderer` both refine a tile whose error covers more pixels than this.
pub(super) const MOST_PIXELS_OF_ERROR: f64 = 16.0;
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
        let texture = |image| {
            let (name, bytes) = finder.textures.file(finder.scene.document, image)?;
            Some((name.to_owned(), bytes.len() as u64))
        };
        let glb = (content.file_name.clone(), content.glb.len() as u64);
        Self {
            files: content.images.iter().filter_map(texture).chain([glb]).collect(),
            triangles: content.report.after.drawn_triangles,
        }
    }
}

/// A texture is fetched once, however many tiles use it.
pub(super) fn bytes_of<'c>(tiles: impl Iterator<Item = &'c TileCost>) -> u64 {
    let files: BTreeMap<&String, &u64> = tiles.flat_map(|cost| &cost.files).collect();
    files.into_values().sum()
}

/// The cost of the tiles, without `tileset.json`. `costs` has each tile's, by its URI.
pub(super) fn framing(root: &Entry, costs: &BTreeMap<String, TileCost>) -> ViewCost {
    let site = &root.bounding_volume;
    let mut visits = Vec::new();
    visit(root, site.centre() + CAMERA * site.half().length(), &mut visits);
    let cost = |visit: &Visit| costs.get(visit.tile.uri()?);
    let drawn = visits.iter().filter(|visit| !visit.is_replaced).filter_map(cost);
    ViewCost {
        tiles: visits.iter().filter_map(cost).count() as u64,
        bytes: bytes_of(visits.iter().filter_map(cost)),
        triangles: drawn.map(|cost| cost.triangles).sum(),
    }
}

/// A tile that a viewer fetches. It shows one that is replaced only until the children have arrived.
struct Visit<'e> {
    tile: &'e Entry,
    is_replaced: bool,
}

/// Adds a tile, and the descendants that a camera calls for. `camera` is in that tile's frame.
fn visit<'e>(tile: &'e Entry, camera: DVec3, visits: &mut Vec<Visit<'e>>) {
    let Bounds { low, high } = tile.bounding_volume;
    let distance = camera.distance(camera.clamp(low, high));
    let is_refined = tile.geometric_error * FOCAL_LENGTH > MOST_PIXELS_OF_ERROR * distance;
    visits.push(Visit { tile, is_replaced: is_refined && tile.refine == Some(Refine::Replace) });
    for child in tile.children.iter().filter(|_| is_refined) {
        visit(child, camera - child.shift(), visits);
    }
}
