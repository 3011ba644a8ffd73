//! Writes `tileset.json`, in 3D Tiles 1.1.

use super::content::Tile;
use glam::{DMat4, DVec3};
use meshtwin_core::geometry::{Bounds, rounded};
use serde::Serialize;
use serde_json::{Value, json};

use super::frames::{Y_UP_TO_Z_UP, on_globe};
use super::names;
use super::options::Origin;

/// The metadata class of the groups, of which each input has one.
const INPUT_CLASS: &str = "meshtwin_input";
/// A box is rounded outwards, by no more than its diagonal over this.
const BOX_STEPS: f64 = 1024.0;
/// An error is rounded up, by no more than this share.
const ERROR_STEP: f64 = 1e-3;

/// A tile as the tileset describes it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    transform: Option<[f64; 16]>,
    #[serde(serialize_with = "as_volume")]
    bounding_volume: Bounds,
    geometric_error: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    refine: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extras: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Entry>,
}

impl Entry {
    /// The top tile of an input. It also has the input's name, since viewers tell a tile's group
    /// only once it has been fetched.
    pub fn top(tile: &Tile, group: usize, name: &str, shift: DVec3) -> Self {
        Self { extras: Some(json!({ "input": name })), ..Self::new(tile, group, shift) }
    }

    /// `group` is the index of the tile's input, and `shift` is what a viewer adds to its points.
    fn new(tile: &Tile, group: usize, shift: DVec3) -> Self {
        let Bounds { low, high } = tile.content.bounds.transformed(&Y_UP_TO_Z_UP);
        let own = snapped(Bounds { low: low + shift, high: high + shift });
        let children = tile.children.iter().map(|child| Self::new(child, group, shift)).collect();
        // An error of zero would keep a viewer from ever fetching children that are mere points.
        let least = if tile.children.is_empty() { 0.0 } else { diagonal(&own) / BOX_STEPS };
        let largest = tile.children.iter().map(|child| child.largest).fold(0.0, f64::max);
        Self {
            content: Some(json!({ "uri": names::uri(&tile.content.file_name), "group": group })),
            ..Self::around(own, children, if largest > 0.0 { largest } else { least })
        }
    }

    fn around(own: Bounds, children: Vec<Self>, error: f64) -> Self {
        Self {
            transform: None,
            bounding_volume: children
                .iter()
                .fold(own, |all, child| all.union(child.bounding_volume)),
            geometric_error: children
                .iter()
                .map(|child| child.geometric_error)
                .fold(rounded_up(error), f64::max),
            refine: None,
            content: None,
            extras: None,
            children,
        }
    }
}

/// `tops` has the top tile of each input that draws anything, and must not be empty.
pub(super) fn text(tops: Vec<Entry>, inputs: &[String], origin: Option<&Origin>) -> String {
    let whole = tops.iter().fold(Bounds::EMPTY, |all, top| all.union(top.bounding_volume));
    let mut root = match <[Entry; 1]>::try_from(tops) {
        Ok([only]) => only,
        Err(tops) => Entry::around(Bounds::EMPTY, tops, diagonal(&whole)),
    };
    root.refine = Some("ADD");
    root.transform = origin.map(|origin| DMat4::from(on_globe(origin)).to_cols_array());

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
        asset: json!({ "version": "1.1" }),
        schema: json!({ "id": "meshtwin_tileset", "classes": { INPUT_CLASS: class } }),
        groups: inputs.iter().map(group).collect(),
        geometric_error: rounded_up(diagonal(&whole)).max(root.geometric_error),
        root,
    };
    serde_json::to_string(&tileset).expect("every key is a string") + "\n"
}

fn diagonal(bounds: &Bounds) -> f64 {
    2.0 * bounds.half().length()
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
    let step = libm::exp2(libm::log2((diagonal(&bounds) / BOX_STEPS / 2.0).max(least)).floor());
    let Bounds { low, high } = bounds.widened(step / 2.0);
    Bounds { low: (low / step).floor() * step, high: (high / step).ceil() * step }
}

fn as_volume<S: serde::Serializer>(bounds: &Bounds, serializer: S) -> Result<S::Ok, S::Error> {
    let ([x, y, z], half) = (bounds.centre().to_array(), bounds.half());
    json!({ "box": [x, y, z, half.x, 0, 0, 0, half.y, 0, 0, 0, half.z] }).serialize(serializer)
}
