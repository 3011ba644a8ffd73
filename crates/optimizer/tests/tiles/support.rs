//! Scenes, and a tileset in memory.

use std::collections::BTreeMap;
use std::io;

pub use meshtwin_optimizer::*;
pub use meshtwin_scenes::glam::DVec3;
pub use meshtwin_scenes::{Gltf, Rng, Solid, at, large, placement, site};
pub use serde_json::{Value, json};

pub const TILE_SIZE: u64 = 12_000;

/// Lumps that are all different, in rows of ten.
pub fn lumps(count: usize) -> Vec<Solid> {
    let mut rng = Rng::with_seed(1);
    let place = |index: usize| at(3.0 * (index % 10) as f64, 0.0, 3.0 * (index / 10) as f64);
    (0..count).map(|index| Solid::lump(&mut rng).transformed(place(index))).collect()
}

pub fn scene_of(solids: &[Solid]) -> Gltf {
    let mut gltf = Gltf::new();
    for (index, solid) in solids.iter().enumerate() {
        gltf.part(&format!("part {index}"), solid, None);
    }
    gltf
}

pub fn options() -> TileOptions {
    let mut options = TileOptions::default();
    (options.tile_size, options.options.verify_names) = (TILE_SIZE, true);
    options
}

#[derive(Clone)]
pub struct Site {
    inputs: Vec<Vec<u8>>,
    pub files: BTreeMap<String, Vec<u8>>,
    pub report: TileReport,
}

impl Site {
    /// Tiles the scenes, and checks that the tiles draw them.
    #[track_caller]
    pub fn of(scenes: &[&Gltf]) -> Self {
        Self::with(scenes, &options())
    }

    /// Likewise, with other options.
    #[track_caller]
    pub fn with(scenes: &[&Gltf], options: &TileOptions) -> Self {
        let site = Self::unchecked(scenes, options).unwrap();
        let comparison = site.compare().unwrap();
        assert!(comparison.is_same(), "{:?}", comparison.differences);
        site
    }

    pub fn unchecked(scenes: &[&Gltf], options: &TileOptions) -> Result<Self, Error> {
        let (inputs, mut files): (Vec<_>, _) =
            (scenes.iter().map(|gltf| gltf.glb()).collect(), BTreeMap::new());
        let borrowed: Vec<Input> = inputs.iter().map(|bytes| Input::Bytes(bytes)).collect();
        let report = tile(&borrowed, TileTarget::Memory(&mut files), options)?;
        Ok(Self { inputs, files, report })
    }

    pub fn compare(&self) -> Result<Comparison, Error> {
        let files = &self.files;
        let resolver = |path: &str| files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into());
        let name = "tileset.json";
        let tileset = Input::Memory { name, bytes: &files[name], resolver: Some(&resolver) };
        let inputs: Vec<Input> = self.inputs.iter().map(|bytes| Input::Bytes(bytes)).collect();
        verify_tileset(&inputs, tileset, &options().options)
    }

    pub fn tileset(&self) -> Value {
        serde_json::from_slice(&self.files["tileset.json"]).unwrap()
    }

    /// The JSON of each tile's GLB, the top one first.
    pub fn tiles(&self) -> Vec<Value> {
        let json = |tile: &TileSummary| {
            serde_json::from_slice(&gltf::Glb::from_slice(&self.files[&tile.uri]).unwrap().json)
                .unwrap()
        };
        self.report.tiles.iter().map(json).collect()
    }

    /// The indices of the tiles whose bytes hold some text.
    pub fn tiles_with(&self, text: &str) -> Vec<usize> {
        let holds =
            |tile: &TileSummary| String::from_utf8_lossy(&self.files[&tile.uri]).contains(text);
        (0..self.report.tiles.len()).filter(|&index| holds(&self.report.tiles[index])).collect()
    }

    /// The same, without the coarse tiles.
    pub fn leaves_with(&self, text: &str) -> Vec<usize> {
        let is_leaf = |&index: &usize| self.report.tiles[index].distance.is_none();
        self.tiles_with(text).into_iter().filter(is_leaf).collect()
    }

    /// The tiles that are not coarse.
    pub fn leaf_count(&self) -> usize {
        self.report.tiles.iter().filter(|tile| tile.distance.is_none()).count()
    }

    #[track_caller]
    pub fn assert_several_tiles_within_size(&self) {
        let sizes: Vec<u64> = self.report.tiles.iter().map(|tile| tile.bytes).collect();
        assert!(sizes.len() >= 3 && sizes.iter().all(|&size| size <= TILE_SIZE), "{sizes:?}");
    }
}
