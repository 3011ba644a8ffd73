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
        if seen.insert((positions, index(&primitive["indices"]).unwrap_or(positions))) {
            triangles += triangles_of(json, primitive);
        }
    }
    triangles
}

fn triangles_of(json: &Value, primitive: &Value) -> u64 {
    let Some(positions) = index(&primitive["attributes"]["POSITION"]) else { return 0 };
    let corners = index(&primitive["indices"]).unwrap_or(positions);
    let count = json["accessors"][corners]["count"].as_u64().unwrap();
    match primitive["mode"].as_u64() {
        None | Some(4) => count / 3,
        Some(5 | 6) => count.saturating_sub(2),
        _ => 0,
    }
}

/// Those of each node in the default scene, once for each of its instances.
pub fn drawn_triangles(json: &Value) -> u64 {
    sum_over_drawn(json, |node, primitive| {
        let attributes = node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"].as_object();
        let first = attributes.and_then(|attributes| index(attributes.values().next()?));
        let copies = first.map_or(1, |first| json["accessors"][first]["count"].as_u64().unwrap());
        copies * triangles_of(json, primitive)
    })
}

/// One for each primitive of each node in the default scene.
pub fn draw_calls(json: &Value) -> u64 {
    sum_over_drawn(json, |_, _| 1)
}

fn sum_over_drawn(json: &Value, count: impl Fn(&Value, &Value) -> u64) -> u64 {
    let scene = &json["scenes"][index(&json["scene"]).unwrap_or(0)];
    let mut waiting: Vec<usize> = items(&scene["nodes"]).iter().filter_map(index).collect();
    let (mut seen, mut sum) = (BTreeSet::new(), 0);
    while let Some(next) = waiting.pop() {
        // A node with two parents is invalid, and viewers disagree on how often to draw it.
        if seen.insert(next) {
            let node = &json["nodes"][next];
            waiting.extend(items(&node["children"]).iter().filter_map(index));
            let primitives = index(&node["mesh"])
                .map_or(&[][..], |mesh| items(&json["meshes"][mesh]["primitives"]));
            sum += primitives.iter().map(|primitive| count(node, primitive)).sum::<u64>();
        }
    }
    sum
}
