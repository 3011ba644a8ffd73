//! Files at the edges of the format, through the whole optimizer.

use crate::support::*;

#[test]
fn a_part_too_large_for_floats_is_left_alone() {
    type Change = fn(&mut Gltf);
    let changes: [Change; 3] = [
        |gltf| gltf.json["nodes"][0]["translation"] = json!([1e308, 0, 0]),
        |gltf| gltf.json["nodes"][0]["scale"] = json!([1e39, 1e39, 1e39]),
        |gltf| {
            gltf.json["nodes"][0]["mesh"] =
                gltf.mesh(&rock().transformed(scaling(1e37, 1e37, 1e37)), None).into()
        },
    ];
    for change in changes {
        let mut gltf = rocks(6);
        change(&mut gltf);
        for preset in PRESETS {
            let (bytes, report) = optimize_bytes(&gltf.glb(), &options(preset)).unwrap();
            let json = gltf::Glb::from_slice(&bytes).unwrap().json;
            assert!(report.changed && !str::from_utf8(&json).unwrap().contains("null"));
            let counts = report.reasons.iter().filter(|count| count.reason == Reason::NotFinite);
            assert_eq!(counts.map(|count| count.parts).sum::<u64>(), 1);
            assert!(report.warnings[0].contains("copy 0"));
        }
    }
}

#[test]
fn colliders_keep_their_geometry_and_other_emptied_meshes_are_named() {
    let mut gltf = rocks(8);
    gltf.extend("", "OMI_physics_shape", json!({ "shapes": [{ "trimesh": { "mesh": 5 } }] }));
    let body = gltf.node(None, json!({ "name": "body" }));
    let collider = json!({ "collider": { "geometry": { "node": 6 } } });
    gltf.extend(&format!("/nodes/{body}"), "KHR_physics_rigid_bodies", collider);
    for preset in PRESETS {
        let result = run(&gltf, preset);
        assert_eq!(result.list("nodes")[6]["mesh"], 6);
        for mesh in &result.list("meshes")[5..=6] {
            assert_eq!(result.get("accessors", &mesh["primitives"][0]["indices"])["count"], 300);
        }
        assert!(
            result
                .report
                .warnings
                .iter()
                .any(|warning| warning.contains("emptied") && warning.contains("meshes[1]"))
        );
    }
}

#[test]
fn every_link_of_a_spring_chain_stays_a_node() {
    let mut gltf = rocks(8);
    gltf.json["scenes"][0]["nodes"] = json!([0]);
    (0..7).for_each(|index| gltf.json["nodes"][index]["children"] = json!([index + 1]));
    gltf.extend("", "VRM", json!({ "secondaryAnimation": { "boneGroups": [{ "bones": [0] }] } }));
    for preset in PRESETS {
        assert_eq!(run(&gltf, preset).file.json["nodes"], gltf.json["nodes"]);
    }
}

#[test]
fn a_file_that_needs_a_later_version_or_an_unknown_mode_is_unchanged() {
    let (mut later, mut voxels) = (rocks(8), rocks(8));
    later.json["asset"] = json!({ "version": "2.1", "minVersion": "2.1" });
    voxels.json["meshes"][0]["primitives"][0]["mode"] = i32::MAX.into();
    voxels.json["extensionsRequired"] = json!(["EXT_primitive_voxels"]);
    for (gltf, cause) in [(later, "glTF 2.1"), (voxels, "EXT_primitive_voxels")] {
        let (bytes, report) = optimize_bytes(&gltf.glb(), &options(Preset::Web)).unwrap();
        assert!(bytes == gltf.glb() && report.warnings[0].contains(cause));
    }
}

#[test]
fn a_part_whose_tangents_have_no_handedness_is_left_alone() {
    let mut gltf = rocks(4);
    let tangents = gltf.floats(rock().positions.iter().map(|_| [1.0, 0.0, 0.0, f64::NAN]));
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["TANGENT"] = tangents.into();
    assert_eq!(run(&gltf, Preset::Web).count(Reason::UnusualData), 1);
}
