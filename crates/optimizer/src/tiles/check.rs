//! Reads a tileset, and compares its tiles with the inputs.

use std::io;
use std::path::{Path, PathBuf};

use glam::{DAffine3, DMat3, DMat4, DVec3};
use meshtwin_core::Primitive;
use meshtwin_core::geometry::Bounds;
use meshtwin_document::{Document, Resolver};
use meshtwin_verify::{
    Change, CoarseTile, Comparison, Difference, PlacedDocument, compare_levels, compare_sets,
};
use rayon::prelude::*;
use serde::Deserialize;

use super::frames::{Convention, Y_UP_TO_Z_UP, shift_of};
use super::tileset::{ERROR_PER_DISTANCE, Refine};
use crate::error::Error;
use crate::index::{Lookup, NodeId};
use crate::options::{KeepRules, Options};
use crate::pipeline::{Input, Observer, Unobserved, with_documents};
use crate::scene::{Hierarchy, core_primitives, placements};

/// How far the root's axes may be from those of a rotation, if it only places the tileset.
const RIGID: f64 = 1e-9;

/// Compares what the default scenes of `inputs` draw with what a tileset does once it is fully
/// refined. It also holds each coarse tile to its stated error, and checks that no tile reaches out of a
/// bounding box, where a viewer would miss it.
///
/// `options` are those that the tiles were made with: see [`TileOptions::options`](crate::TileOptions).
/// The tileset itself states the inputs' units and up axis, and distances are in those units. A place
/// that an origin gave it is ignored. For a tileset in memory, its resolver supplies the tiles.
pub fn verify_tileset(
    inputs: &[Input],
    tileset: Input,
    options: &Options,
) -> Result<Comparison, Error> {
    verify_tileset_observed(inputs, tileset, options, &Unobserved)
}

/// Like [`verify_tileset`], with progress and a way to cancel.
pub fn verify_tileset_observed(
    inputs: &[Input],
    tileset: Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Comparison, Error> {
    let kept = options.keep_rules()?;
    let wrong = |problem: String| Error::Tileset { path: tileset.name(), problem };
    let ReadTileset { tiles, place, convention } = read(tileset, options).map_err(wrong)?;
    let files = tiles.iter().map(|tile| TileFile::new(tileset, &tile.uri));
    let files: Vec<TileFile> = files.collect::<Result<_, _>>().map_err(wrong)?;
    let all: Vec<Input> = inputs.iter().copied().chain(files.iter().map(TileFile::input)).collect();

    with_documents(&all, options, observer, |documents, progress| {
        for (document, input) in documents.iter().zip(&all) {
            document.check_readable().map_err(input.blame())?;
        }
        // Everything is compared in the frame of the first input with a mesh, where the bound holds.
        let (models, contents) = documents.split_at(inputs.len());
        let first = models.iter().find(|model| !model.meshes().is_empty());
        let reference = first.map_or(DVec3::ZERO, shift_of);
        // A root that is only moved holds an input's centre, and that is part of what is compared.
        let is_centre = reference != DVec3::ZERO && place.matrix3 == DMat3::IDENTITY;
        let root = if is_centre { place.translation } else { DVec3::ZERO };
        let (to_input, moved) = (convention.to_input(), DAffine3::from_translation);
        let of_models = models
            .iter()
            .map(|model| moved(to_input.transform_vector3(shift_of(model) - reference)));
        let of_tiles = tiles
            .iter()
            .zip(contents)
            .map(|(tile, content)| to_input * (moved(root - reference) * tile.to_root(content)));
        let placed: Vec<PlacedDocument> = documents
            .iter()
            .zip(of_models.chain(of_tiles))
            .map(|(document, placement)| PlacedDocument { document, placement })
            .collect();
        let (before, after) = placed.split_at(inputs.len());
        let in_full = tiles.iter().zip(after).filter(|(tile, _)| tile.replacement.is_none());
        let in_full: Vec<PlacedDocument> = in_full.map(|(_, placed)| *placed).collect();
        let allowed = options.allowances();
        let mut comparison =
            compare_sets(before, &in_full, &allowed, &progress.within(0.0..0.9).listener())?;
        if comparison.is_same() {
            let coarse = tiles.iter().enumerate().filter_map(|(index, tile)| {
                let Replacement { error, end } = tile.replacement?;
                let distance = error / ERROR_PER_DISTANCE / convention.units.metres();
                Some(CoarseTile { name: &tile.uri, index, below: index + 1..end, distance })
            });
            let coarse: Vec<CoarseTile> = coarse.collect();
            comparison.differences =
                compare_levels(after, &coarse, &allowed, &progress.within(0.9..1.0).listener())?;
        }
        if comparison.is_same() {
            let both = tiles.par_iter().zip(after);
            comparison.differences =
                both.filter_map(|(tile, model)| tile.outlier(model.document, &kept)).collect();
        }
        Ok(comparison)
    })
}

/// What a viewer needs of a tile's JSON.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TileJson {
    bounding_volume: VolumeJson,
    geometric_error: f64,
    transform: Option<[f64; 16]>,
    refine: Option<Refine>,
    content: Option<ContentJson>,
    #[serde(default)]
    children: Vec<TileJson>,
}

#[derive(Deserialize)]
struct VolumeJson {
    #[serde(rename = "box")]
    centre_and_axes: [f64; 12],
}

#[derive(Deserialize)]
struct ContentJson {
    uri: String,
}

/// A tile that has content.
#[derive(Clone)]
struct PlacedTile {
    uri: String,
    /// To the frame of the root.
    transform: DAffine3,
    /// For its box and those of its ancestors, from the root's frame to one where the box is ±1.
    boxes: Vec<DAffine3>,
    /// Its own, or else the one that it inherits.
    refine: Refine,
    /// It is `None` for a tile that stays when the tileset is fully refined.
    replacement: Option<Replacement>,
}

/// What replaces a coarse tile: those that follow it in the list, up to `end`.
#[derive(Clone, Copy)]
struct Replacement {
    /// The coarse tile's `geometricError`.
    error: f64,
    end: usize,
}

struct ReadTileset {
    tiles: Vec<PlacedTile>,
    /// The root's transform, if it is rigid. The tiles' transforms then leave it out.
    place: DAffine3,
    convention: Convention,
}

fn read(tileset: Input, options: &Options) -> Result<ReadTileset, String> {
    #[derive(Deserialize)]
    struct TilesetJson {
        #[serde(default)]
        asset: serde_json::Value,
        root: TileJson,
    }
    let contents;
    let bytes = match tileset {
        Input::Bytes(bytes) | Input::Memory { bytes, .. } => bytes,
        Input::Path(path) => {
            contents = options
                .file_system
                .read(path)
                .map_err(|error| format!("cannot read the file: {error}"))?;
            contents.as_ref()
        }
    };
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{FEFF}');
    let TilesetJson { asset, mut root } =
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
            .map_err(|cause| format!("this is no tileset as meshtwin writes them: {cause}"))?;
    let is_rigid = |matrix: &mut [f64; 16]| {
        let linear = DMat3::from_mat4(DMat4::from_cols_array(matrix));
        (linear.transpose() * linear).abs_diff_eq(DMat3::IDENTITY, RIGID)
            && linear.determinant() > 0.0
    };
    let place = root.transform.take_if(is_rigid);
    let place = DAffine3::from_mat4(place.as_ref().map_or(DMat4::IDENTITY, DMat4::from_cols_array));
    let convention = Option::<Convention>::deserialize(&asset["extras"]["meshtwinInputs"])
        .map_err(|cause| format!("asset.extras.meshtwinInputs: {cause}"))?
        .unwrap_or_default();
    let refine = root.refine.ok_or("root: it lacks `refine`")?;

    let mut tiles = Vec::new();
    let above = PlacedTile {
        uri: String::new(),
        transform: DAffine3::IDENTITY,
        boxes: Vec::new(),
        refine,
        replacement: None,
    };
    collect(&root, above, &mut tiles)?;
    Ok(ReadTileset { tiles, place, convention })
}

fn collect(
    json: &TileJson,
    mut tile: PlacedTile,
    tiles: &mut Vec<PlacedTile>,
) -> Result<(), String> {
    tile.refine = json.refine.unwrap_or(tile.refine);
    if json.geometric_error <= 0.0 && !json.children.is_empty() {
        return Err(
            "a tile has no geometricError, so no viewer would fetch its children".to_owned()
        );
    }
    if let Some(matrix) = &json.transform {
        tile.transform *= DAffine3::from_mat4(DMat4::from_cols_array(matrix));
    }
    let (centre, axes) = json.bounding_volume.centre_and_axes.split_at(3);
    let volume =
        DAffine3::from_mat3_translation(DMat3::from_cols_slice(axes), DVec3::from_slice(centre));
    tile.boxes.push((tile.transform * volume).inverse());
    let index = tiles.len();
    tiles.extend(
        json.content.iter().map(|content| PlacedTile { uri: content.uri.clone(), ..tile.clone() }),
    );
    json.children.iter().try_for_each(|child| collect(child, tile.clone(), tiles))?;
    if tile.refine == Refine::Replace && json.content.is_some() && !json.children.is_empty() {
        tiles[index].replacement =
            Some(Replacement { error: json.geometric_error, end: tiles.len() });
    }
    Ok(())
}

impl PlacedTile {
    /// From the frame of its glTF to that of the root, as a viewer places it.
    fn to_root(&self, content: &Document) -> DAffine3 {
        self.transform * DAffine3::from_translation(shift_of(content)) * Y_UP_TO_Z_UP
    }
    /// A point at rest that lies outside one of the boxes. Skinned parts are passed over.
    fn outlier(&self, document: &Document, kept: &KeepRules) -> Option<Difference> {
        let hierarchy = Hierarchy::new(document, kept);
        let to_root = self.to_root(document);
        let holds = |bounds: &Bounds, world: &DAffine3| {
            self.boxes.iter().all(|to_box| {
                bounds.transformed(&(*to_box * to_root * *world)).reach().cmple(DVec3::ONE).all()
            })
        };
        let of_node = |node: NodeId| {
            let mesh = document.mesh_of(node).filter(|_| document.node(node).skin.is_none())?;
            let primitives = core_primitives(document, mesh);
            let points = || {
                primitives
                    .iter()
                    .flat_map(Primitive::corner_positions)
                    .filter(|position| position.is_finite())
            };
            let bounds = Bounds::of(points());
            // No viewer draws what has no size, or lies beyond its floats.
            let worlds = placements(document, &hierarchy, node).into_iter().filter(|world| {
                world.matrix3 != DMat3::ZERO
                    && world.to_cols_array().iter().all(|&n| (n as f32).is_finite())
            });
            worlds.filter(|world| !holds(&bounds, world)).find_map(|world| {
                points()
                    .find(|&point| !holds(&Bounds::of([point]), &world))
                    .map(|point| world.transform_point3(point))
            })
        };
        let is_shown = |&node: &NodeId| {
            hierarchy.is_in_scene(hierarchy.nodes[node].root, document.default_scene())
        };
        let point = document.top_down().filter(is_shown).find_map(of_node)?;
        Some(Difference {
            name: self.uri.clone(),
            change: Change::Bounds,
            detail: None,
            position: Some(point.to_array()),
            scene: 0,
            is_in_scene: true,
            moment: None,
        })
    }
}

/// Where a tile's bytes are.
enum TileFile<'t> {
    OnDisk(PathBuf),
    InMemory { uri: String, bytes: Vec<u8>, neighbours: Neighbours<'t> },
}

/// Supplies a tile's textures from the files of its tileset.
struct Neighbours<'t> {
    folder: String,
    of_tileset: &'t dyn Resolver,
}

impl Resolver for Neighbours<'_> {
    fn resolve(&self, path: &str) -> io::Result<Vec<u8>> {
        self.of_tileset.resolve(&format!("{}{path}", self.folder))
    }
}

impl<'t> TileFile<'t> {
    fn new(tileset: Input<'t>, uri: &str) -> Result<Self, String> {
        if uri.contains([':', '\\']) || uri.split('/').any(|step| step.is_empty() || step == "..") {
            return Err(format!(
                "the tile {uri:?} is not in the tileset's folder, and nothing is fetched"
            ));
        }
        match tileset {
            Input::Path(path) => Ok(Self::OnDisk(path.parent().unwrap_or(Path::new("")).join(uri))),
            Input::Memory { resolver: Some(of_tileset), .. } => {
                let bytes = of_tileset
                    .resolve(uri)
                    .map_err(|cause| format!("cannot read {uri:?}: {cause}"))?;
                let folder = uri[..uri.rfind('/').map_or(0, |slash| slash + 1)].to_owned();
                Ok(Self::InMemory {
                    uri: uri.to_owned(),
                    bytes,
                    neighbours: Neighbours { folder, of_tileset },
                })
            }
            _ => {
                Err("a tileset that is read from a stream has no folder in which to find its tiles"
                    .to_owned())
            }
        }
    }

    fn input(&self) -> Input<'_> {
        match self {
            Self::OnDisk(path) => Input::Path(path),
            Self::InMemory { uri, bytes, neighbours } => {
                Input::Memory { name: uri, bytes, resolver: Some(neighbours) }
            }
        }
    }
}
