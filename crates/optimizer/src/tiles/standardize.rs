//! Makes a finished tile one that every viewer places alike: one scene, in metres, with Y up.
//!
//! The units cannot go into the tile's `transform`, since CesiumJS scales geometric errors by that
//! and `3d-tiles-renderer` does not. They go into a node above the scene, which changes no vertex.

use glam::DMat4;
use meshtwin_document::{Object, Raw};
use serde_json::json;

use super::frames::{CESIUM_RTC, Convention};

/// Where a GLB states its own length, and that of its JSON.
const FILE_LENGTH: usize = 8;
const JSON_LENGTH: usize = 12;
const JSON_START: usize = 20;
const ALIGNMENT: usize = 4;

/// Returns a GLB that the pipeline wrote, without its centre and its other scenes, and converted
/// from `convention`. Returns `None` if it would then be too large for a GLB.
pub(super) fn standardized(mut glb: Vec<u8>, convention: Convention) -> Option<Vec<u8>> {
    let length = u32::from_le_bytes(*glb[JSON_LENGTH..].first_chunk()?) as usize;
    let chunk = JSON_START..JSON_START + length;
    let text = String::from_utf8_lossy(&glb[chunk.clone()]);
    let mut root = Object::parse(text.trim_start_matches('\u{FEFF}').trim_end_matches('\0'));
    let has_centre = root.object("extensions").text(CESIUM_RTC).is_some();
    if !has_centre && list(&root, "scenes").len() <= 1 && convention == Convention::default() {
        return Some(glb);
    }
    remove_centre(&mut root);
    convert_default_scene(&mut root, convention);

    let mut json = root.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(ALIGNMENT), b' ');
    let lengths = [(FILE_LENGTH, glb.len() - length + json.len()), (JSON_LENGTH, json.len())];
    glb.splice(chunk, json);
    for (start, length) in lengths {
        *glb[start..].first_chunk_mut()? = u32::try_from(length).ok()?.to_le_bytes();
    }
    Some(glb)
}

/// The tileset holds the centre, as the transform of the input's top tile.
fn remove_centre(root: &mut Object) {
    root.edit(&["extensions"], |extensions| extensions.remove(CESIUM_RTC));
    if root.object("extensions").is_empty() {
        root.remove("extensions");
    }
    for key in ["extensionsUsed", "extensionsRequired"] {
        let mut names: Vec<String> = root.get(key).unwrap_or_default();
        names.retain(|name| name != CESIUM_RTC);
        if names.is_empty() { root.remove(key) } else { root.set(key, names) }
    }
}

/// Only an input that stays one tile still has other scenes. They are emptied and keep their
/// indices, to which an unknown extension may refer.
fn convert_default_scene(root: &mut Object, convention: Convention) {
    let shown = root.get::<f64>("scene").unwrap_or(0.0) as usize;
    let (mut scenes, mut nodes) = (list(root, "scenes"), list(root, "nodes"));
    for (index, text) in scenes.iter_mut().enumerate() {
        let mut scene = Object::parse(text);
        if index != shown {
            scene.remove("nodes");
        } else if convention != Convention::default() {
            let matrix = DMat4::from(convention.to_gltf()).to_cols_array();
            let children = scene.get::<Raw>("nodes");
            nodes.push(json!({ "matrix": matrix, "children": children }).to_string());
            scene.set("nodes", [nodes.len() - 1]);
        }
        *text = scene.to_string();
    }
    for (key, texts) in [("scenes", scenes), ("nodes", nodes)] {
        root.set_text(key, format!("[{}]", texts.join(",")));
    }
}

fn list(root: &Object, key: &str) -> Vec<String> {
    let objects = root.get::<Vec<Raw>>(key).unwrap_or_default();
    objects.into_iter().map(|object| object.get().to_owned()).collect()
}
