//! Files that earlier releases wrote for `assets/frame.glb`. `tests/fixtures` says how.

use std::collections::BTreeSet;
use std::path::Path;

use meshtwin_optimizer::*;
use serde_json::Value;

const FRAME: &[u8] = include_bytes!("../../../assets/frame.glb");
const DEFAULT: &[u8] = include_bytes!("../../../tests/fixtures/frame-0.1.0.glb");
const WEB: &[u8] = include_bytes!("../../../tests/fixtures/frame-0.1.0-web.glb");
const REPORT: &str = include_str!("../../../tests/fixtures/frame-0.1.0.json");

const WITH_COLUMNS: &[u8] = include_bytes!("../../../tests/fixtures/579fcde/frame-web.glb");
const TILE_REPORT: &str = include_str!("../../../tests/fixtures/579fcde/tile-report.json");

fn options(preset: Preset) -> Options {
    let mut options = Options::default();
    (options.preset, options.verify_names) = (preset, true);
    options
}

fn assert_same(before: &[u8], after: &[u8], preset: Preset) {
    let comparison = verify(Input::Bytes(before), Input::Bytes(after), &options(preset)).unwrap();
    assert!(comparison.is_same(), "{preset}: {:?}", comparison.differences);
}

#[test]
fn released_outputs_still_show_the_sample_with_its_names() {
    assert_same(FRAME, DEFAULT, Preset::Instance);
    assert_same(FRAME, WEB, Preset::Web);
}

#[test]
fn a_released_table_with_columns_and_listed_nodes_is_whole() {
    let mut options = options(Preset::Web);
    (options.viewers, options.columns) = (vec![Viewer::Three], vec!["mark".to_owned()]);
    let (again, _) = optimize_bytes(WITH_COLUMNS, &options).unwrap();
    for file in [WITH_COLUMNS, &again] {
        assert!(verify(Input::Bytes(FRAME), Input::Bytes(file), &options).unwrap().is_same());
    }
}

#[test]
fn a_released_tileset_still_verifies() {
    let tileset = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tests/fixtures/579fcde/tiles/tileset.json");
    let input = Input::Memory { name: "frame.glb", bytes: FRAME, resolver: None };
    let comparison =
        verify_tileset(&[input], Input::Path(&tileset), &options(Preset::Web)).unwrap();
    assert!(comparison.is_same(), "{:?}", comparison.differences);
}

#[test]
fn the_tile_report_keeps_every_released_field() {
    let input = Input::Memory { name: "frame.glb", bytes: FRAME, resolver: None };
    let mut options = TileOptions::default();
    options.tile_size = 14_000;
    let folder = tempfile::tempdir().unwrap();
    let report = tile(&[input], TileTarget::Folder(folder.path()), &options).unwrap().to_json();
    let [released, today] =
        [TILE_REPORT, &report].map(|json| fields(&serde_json::from_str(json).unwrap(), ""));
    assert_eq!(released.difference(&today).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_changed_name_in_a_released_table_is_noticed() {
    for (file, preset) in [(DEFAULT, Preset::Instance), (WEB, Preset::Web)] {
        let mut renamed = file.to_vec();
        let start = file.windows(7).position(|window| window == b"Rail 74").unwrap();
        renamed[start] = b'T';
        let found = verify(Input::Bytes(FRAME), Input::Bytes(&renamed), &options(preset)).unwrap();
        assert!(found.differences.iter().any(|difference| difference.change == Change::Name));
    }
}

#[test]
fn released_outputs_can_be_optimized_again_and_keep_their_names() {
    for file in [DEFAULT, WEB] {
        for preset in [Preset::Share, Preset::Instance, Preset::Web] {
            let (again, _) = optimize_bytes(file, &options(preset)).unwrap();
            assert_same(file, &again, preset);
        }
    }
}

/// Each field as its path and its JSON type, such as `.shapes[].copies: integer`.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    let (kind, mut inner) = match value {
        Value::Object(members) => (
            "object",
            members
                .iter()
                .flat_map(|(key, member)| fields(member, &format!("{path}.{key}")))
                .collect(),
        ),
        Value::Array(items) => {
            ("array", items.iter().flat_map(|item| fields(item, &format!("{path}[]"))).collect())
        }
        Value::Number(number) if number.is_f64() => ("float", BTreeSet::new()),
        Value::Number(_) => ("integer", BTreeSet::new()),
        Value::String(_) => ("string", BTreeSet::new()),
        Value::Bool(_) => ("boolean", BTreeSet::new()),
        Value::Null => ("null", BTreeSet::new()),
    };
    inner.insert(format!("{path}: {kind}"));
    inner
}

#[test]
fn the_report_keeps_every_released_field() {
    // The released report kept the posts, so that it has reasons to list.
    let mut options = Options::default();
    options.keep = vec!["Post*".to_owned()];
    let report = optimize_bytes(FRAME, &options).unwrap().1.to_json();
    let [released, today] =
        [REPORT, &report].map(|text| serde_json::from_str::<Value>(text).unwrap());

    let (released_fields, fields_today) = (fields(&released, ""), fields(&today, ""));
    assert!(released_fields.contains(".reasons[].examples[]: string"));
    let lost: Vec<_> = released_fields.difference(&fields_today).collect();
    assert!(lost.is_empty(), "{lost:?}");
    for key in ["version", "preset"] {
        assert_eq!(today[key], released[key]);
    }
    for (key, value) in released["before"].as_object().unwrap() {
        assert_eq!(&today["before"][key], value, "{key}");
    }
}
