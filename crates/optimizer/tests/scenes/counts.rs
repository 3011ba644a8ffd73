//! Counts what a written file stores and draws from its JSON, so that no test trusts the report.

use std::collections::BTreeSet;

use serde_json::Value;

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64().map(|number| number as usize)
}

/// Primitives over the same positions and indices count once.
pub fn stored_triangles(json: &Value) -> u64 {
    let mut seen = BTreeSet::new();
    let mut triangles = 0;
    for primitive in items(&json["meshes"]).iter().flat_map(|mesh| items(&mesh["primitives"])) {
        let Some(positions) = index(&primitive["attributes"]["POSITION"]) else { continue };
        let corners = index(&primitive["indices"]).unwrap_or(positions);
        if seen.insert((positions, corners)) {
            let count = json["accessors"][corners]["count"].as_u64().unwrap();
            triangles += match primitive["mode"].as_u64() {
                None | Some(4) => count / 3,
                Some(5 | 6) => count.saturating_sub(2),
                _ => 0,
            };
        }
    }
    triangles
}

/// One for each primitive of each node in the default scene.
pub fn draw_calls(json: &Value) -> u64 {
    let scene = &json["scenes"][index(&json["scene"]).unwrap_or(0)];
    let mut waiting: Vec<usize> = items(&scene["nodes"]).iter().filter_map(index).collect();
    let (mut seen, mut calls) = (BTreeSet::new(), 0);
    while let Some(next) = waiting.pop() {
        // A node with two parents is invalid, and viewers disagree on how often to draw it.
        if seen.insert(next) {
            let node = &json["nodes"][next];
            waiting.extend(items(&node["children"]).iter().filter_map(index));
            calls += index(&node["mesh"])
                .map_or(0, |mesh| items(&json["meshes"][mesh]["primitives"]).len());
        }
    }
    calls as u64
}
