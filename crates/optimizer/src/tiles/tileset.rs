//! Writes `tileset.json`, in 3D Tiles 1.1.

use super::content::Tile;
use glam::{DMat4, DVec3};
use meshtwin_core::geometry::{Bounds, rounded};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::frames::{Convention, on_globe};
use super::names;
use super::options::TileOptions;
use super::view::MOST_PIXELS_OF_ERROR;

/// The metadata class of the groups, of which each input has one.
const INPUT_CLASS: &str = "meshtwin_input";
/// A box is rounded outwards, by no more than its diagonal over this.
const BOX_STEPS: f64 = 1024.0;
/// An error is rounded up, by no more than this share.
const ERROR_STEP: f64 = 1e-3;

/// A coarse tile's `geometricError` is this many times its distance from the model, so that a viewer at
/// its default settings replaces it before that spans more than two pixels.
pub(super) const ERROR_PER_DISTANCE: f64 = MOST_PIXELS_OF_ERROR / 2.0;

/// What a tile's children do to its content.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Refine {
    Add,
    Replace,
}

/// A tile as the tileset describes it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    transform: Option<[f64; 16]>,
    #[serde(serialize_with = "as_volume")]
    pub bounding_volume: Bounds,
    pub geometric_error: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refine: Option<Refine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extras: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Entry>,
}

impl Entry {
    /// The top tile of an input. It also has the input's name, since viewers tell a tile's group
    /// only once it has been fetched. `shift` is the centre of the input's `CESIUM_RTC`.
    pub fn top(
        tile: &Tile,
        group: usize,
        name: &str,
        convention: Convention,
        shift: DVec3,
    ) -> Self {
        Self {
            transform: (shift != DVec3::ZERO)
                .then(|| DMat4::from_translation(shift).to_cols_array()),
            extras: Some(json!({ "input": name })),
            ..Self::new(tile, group, convention)
        }
    }

    /// The root over the top tile of each input that draws anything. There must be one.
    pub fn root(tops: Vec<Self>) -> Self {
        let tops = match <[Self; 1]>::try_from(tops) {
            Ok([only]) => return only,
            Err(tops) => tops,
        };
        let whole: Bounds = tops.iter().map(Self::shifted_volume).collect();
        let is_shifted = tops.iter().any(|top| top.transform.is_some());
        let bounding_volume = if is_shifted { snapped(whole) } else { whole };
        let root = Self::around(Bounds::EMPTY, tops);
        Self { bounding_volume, ..root.refined(Refine::Add, whole.diagonal()) }
    }

    /// The path of its content from the tileset, if it has any.
    pub fn uri(&self) -> Option<&str> {
        self.content.as_ref()?["uri"].as_str()
    }

    /// What the transform of an input's top tile adds to every point.
    pub fn shift(&self) -> DVec3 {
        self.transform
            .map_or(DVec3::ZERO, |matrix| DMat4::from_cols_array(&matrix).w_axis.truncate())
    }

    /// Its box in its parent's frame.
    fn shifted_volume(&self) -> Bounds {
        let Bounds { low, high } = self.bounding_volume;
        Bounds { low: low + self.shift(), high: high + self.shift() }
    }

    /// `group` is the index of the tile's input.
    fn new(tile: &Tile, group: usize, convention: Convention) -> Self {
        let content = tile.content.as_ref();
        let own = content.map_or(Bounds::EMPTY, |content| {
            snapped(content.bounds.transformed(&convention.to_tiles()))
        });
        let children =
            tile.children.iter().map(|child| Self::new(child, group, convention)).collect();
        let entry = Self {
            content: content
                .map(|content| json!({ "uri": names::uri(&content.file_name), "group": group })),
            ..Self::around(own, children)
        };
        let size = entry.bounding_volume.diagonal();
        match tile.distance() {
            Some(distance) => {
                let leaves =
                    tile.contents().into_iter().filter(|content| content.distance.is_none());
                let rounding =
                    leaves.map(|leaf| leaf.report.largest_error.distance).fold(0.0, f64::max);
                let error = ERROR_PER_DISTANCE * (distance + rounding) * convention.units.metres();
                // An error of zero would keep a viewer from ever fetching the children.
                entry.refined(Refine::Replace, error.max(size / BOX_STEPS))
            }
            None if tile.children.is_empty() => entry,
            // What it lacks is as large as itself, so its children show whenever it does.
            None => entry.refined(Refine::Add, size),
        }
    }

    /// No tile may have a smaller error than one below it.
    fn refined(self, refine: Refine, error: f64) -> Self {
        let below = self.children.iter().map(|child| child.geometric_error);
        Self {
            refine: Some(refine),
            geometric_error: below.fold(rounded_up(error), f64::max),
            ..self
        }
    }

    fn around(own: Bounds, children: Vec<Self>) -> Self {
        Self {
            transform: None,
            bounding_volume: children
                .iter()
                .fold(own, |all, child| all.union(child.bounding_volume)),
            geometric_error: 0.0,
            refine: None,
            content: None,
            extras: None,
            children,
        }
    }
}

pub(super) fn text(mut root: Entry, inputs: &[String], options: &TileOptions) -> String {
    root.refine.get_or_insert(Refine::Add);
    // An input that has a transform of its own takes no origin.
    if let Some(origin) = &options.origin {
        root.transform = Some(DMat4::from(on_globe(origin)).to_cols_array());
    }
    let mut asset = json!({ "version": "1.1" });
    if options.convention() != Convention::default() {
        asset["extras"] = json!({ "meshtwinInputs": options.convention() });
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Tileset {
        asset: Value,
        schema: Value,
        groups: Vec<Value>,
        geometric_error: f64,
        root: Entry,
    }
    let class = json!({ "properties": { "input": { "type": "STRING", "required": true } } });
    let group = |name| json!({ "class": INPUT_CLASS, "properties": { "input": name } });
    let tileset = Tileset {
        asset,
        schema: json!({ "id": "meshtwin_tileset", "classes": { INPUT_CLASS: class } }),
        groups: inputs.iter().map(group).collect(),
        geometric_error: rounded_up(root.bounding_volume.diagonal()).max(root.geometric_error),
        root,
    };
    serde_json::to_string(&tileset).expect("every key is a string") + "\n"
}

fn rounded_up(error: f64) -> f64 {
    if error > 0.0 {
        rounded(error * (1.0 + ERROR_STEP / 2.0), error * ERROR_STEP / 2.0)
    } else {
        0.0
    }
}

/// A slightly larger box on a grid of a power of two. Its centre and its halves are exact, so a
/// reader finds it inside its parent, and no side is zero, which viewers cannot invert.
fn snapped(bounds: Bounds) -> Bounds {
    let least = bounds.reach().max_element().max(1.0) * f64::from(f32::EPSILON) / BOX_STEPS;
    let step = libm::exp2(libm::log2((bounds.diagonal() / BOX_STEPS / 2.0).max(least)).floor());
    let Bounds { low, high } = bounds.widened(step / 2.0);
    Bounds { low: (low / step).floor() * step, high: (high / step).ceil() * step }
}

fn as_volume<S: serde::Serializer>(bounds: &Bounds, serializer: S) -> Result<S::Ok, S::Error> {
    let ([x, y, z], half) = (bounds.centre().to_array(), bounds.half());
    json!({ "box": [x, y, z, half.x, 0, 0, 0, half.y, 0, 0, 0, half.z] }).serialize(serializer)
}
