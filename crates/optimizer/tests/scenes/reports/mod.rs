//! The report, as a value, as JSON and as a page.

mod advice;
mod names;
mod notes;
mod page;

use crate::support::*;

/// The report of a run with advice.
fn advised(model: &[u8], change: impl FnOnce(&mut Options)) -> Report {
    let mut options = Options::default();
    options.advise = true;
    change(&mut options);
    optimize_bytes(model, &options).unwrap().1
}

/// Parts that are all of different shapes.
fn strangers(count: usize) -> Gltf {
    let mut rng = Rng::with_seed(4);
    scattered((0..count).map(|_| Solid::lump(&mut rng)))
}

/// Balls on meshes of their own that all use the same accessors.
fn balls_that_share_data() -> Gltf {
    let mut gltf = Gltf::new();
    let primitive = gltf.primitive(&Solid::sphere(48, 24), None);
    for x in 0..6 {
        let mesh = gltf.add("meshes", json!({ "primitives": [primitive] }));
        gltf.node(None, json!({ "mesh": mesh, "translation": [3 * x, 0, 0] }));
    }
    gltf
}

#[test]
fn the_json_has_its_documented_fields() {
    let mut gltf = rocks(4);
    gltf.part("ball", &Solid::sphere(8, 4), None);
    let report: Value =
        serde_json::from_str(&run(&gltf, Preset::Instance).report.to_json()).unwrap();
    assert_eq!((&report["version"], &report["preset"]), (&json!(1), &json!("instance")));
    assert_eq!(
        (&report["before"]["drawCalls"], &report["after"]["storedTriangles"]),
        (&json!(5), &json!(164))
    );
    assert_eq!(
        (&report["shapes"][0]["copies"], &report["shapes"][0]["kinds"]),
        (&json!(4), &json!(["rigid"]))
    );
    assert_eq!(
        report["parts"][1],
        json!({ "node": 1, "name": "copy 1", "outcomes": ["batched"], "shapes": [0], "reason": null,
            "mergeReason": null })
    );
    assert_eq!(
        (&report["reasons"][0]["reason"], &report["reasons"][0]["examples"]),
        (&json!("unique"), &json!(["ball"]))
    );
    assert!(report["largestError"]["distance"].is_f64() && report["stages"][2]["stage"] == "match");
}

#[test]
fn the_reported_error_is_no_less_than_the_measured_one() {
    let input = frame().glb();
    for preset in PRESETS {
        let result = run_with(&input, &options(preset));
        let measured = verify(Input::Bytes(&input), Input::Bytes(&result.bytes), &options(preset))
            .unwrap()
            .largest_deviation;
        assert!(
            measured.distance > 0.0 && measured.distance <= result.report.largest_error.distance
        );
    }
}

#[test]
fn progress_names_each_stage_in_order() {
    let mut stages = Vec::new();
    optimize(Input::Bytes(&rocks(4).glb()), Target::Nowhere, &Options::default(), |stage| {
        stages.push(stage.to_string())
    })
    .unwrap();
    assert_eq!(stages, ["read", "parts", "match", "plan", "rewrite", "write", "report"]);
}

#[test]
fn options_that_make_no_sense_are_typed_errors() {
    let mut options = Options::default();
    options.tolerance = f64::NAN;
    assert!(matches!(
        optimize_bytes(b"", &options),
        Err(Error::Options { option: "tolerance", .. })
    ));
}

#[test]
fn shapes_claim_no_more_than_was_saved() {
    for gltf in [balls_that_share_data(), frame()] {
        for preset in PRESETS {
            let report = run(&gltf, preset).report;
            let claimed: i64 = report.shapes.iter().map(|shape| shape.bytes_saved.max(0)).sum();
            assert!(claimed as u64 <= report.before.bytes.saturating_sub(report.after.bytes));
            assert!(report.shapes.is_sorted_by(|a, b| a.bytes_saved >= b.bytes_saved));
        }
    }
    let report = run(&frame(), Preset::Instance).report;
    assert!(report.shapes[0].bytes_saved as u64 > report.before.bytes / 10);
}

#[test]
fn the_contents_add_up_to_the_files_and_to_the_download() {
    for model in [frame().glb(), frame().embedded().into_bytes()] {
        let report = advised(&model, |_| {});
        let sum =
            |field: fn(&report::Content) -> u64| report.contents.iter().map(field).sum::<u64>();
        let download = report.download.unwrap();
        assert_eq!(
            [report.before.bytes, report.after.bytes, download.after],
            [
                sum(|content| content.before),
                sum(|content| content.after),
                sum(|content| content.download.unwrap())
            ]
        );
        assert!(download.before < report.before.bytes / 2 && download.after < download.before);
        let added =
            report.contents.iter().filter(|content| content.before == 0 && content.after > 1000);
        assert_eq!(
            added.map(|content| content.kind.to_string()).collect::<Vec<_>>(),
            ["instances", "names"]
        );
    }
}

#[test]
fn a_plain_run_pays_for_neither_brotli_nor_advice() {
    let report = run(&frame(), Preset::Instance).report;
    assert!(report.download.is_none() && report.advice.is_none() && report.contents.is_empty());
}

#[test]
fn the_whole_report_survives_its_json() {
    let report = advised(&frame().glb(), |options| options.viewers = vec![Viewer::Cesium]);
    let json = report.to_json();
    assert_eq!(Report::from_json(&json).unwrap().to_json(), json);
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["viewers"], json!(["cesium"]));
}
