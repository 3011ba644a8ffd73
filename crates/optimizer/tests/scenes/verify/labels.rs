//! Extras, the names of meshes and columns, in the JSON and in the identity table.

use crate::support::*;

/// Twenty bolts with a label in every place, and a marker. Bolt 3 has only its mesh's name.
fn labelled() -> Gltf {
    let mut gltf = rocks(20);
    for index in 0..20 {
        gltf.json["nodes"][index]["extras"] =
            json!({ "Fire Rating": format!("F{index}"), "load": index, "set": { "outer": true } });
        let mesh = &mut gltf.json["meshes"][index];
        (mesh["name"], mesh["extras"]) = (json!(format!("mesh {index}")), json!({ "tag": index }));
        mesh["primitives"][0]["extras"] = json!({ "face": index });
    }
    gltf.json["nodes"][3].as_object_mut().unwrap().remove("name");
    adopt(&mut gltf, json!({ "name": "storey", "extras": { "height": 3 } }));
    gltf.node(None, json!({ "name": "marker", "extras": { "kind": "exit" } }));
    gltf
}

fn with_columns(preset: Preset) -> Options {
    let mut options = Options::default();
    (options.preset, options.verify_names) = (preset, true);
    options.columns = ["Fire Rating", "load", "set.outer", "tag"].map(str::to_owned).into();
    options
}

fn changes(before: &[u8], after: &[u8], options: &Options) -> Vec<Change> {
    let comparison = verify(Input::Bytes(before), Input::Bytes(after), options).unwrap();
    let mut changes = Vec::from_iter(comparison.differences.iter().map(|found| found.change));
    changes.dedup();
    changes
}

#[test]
fn a_label_that_differs_is_found_wherever_the_output_keeps_it() {
    let places = [
        ("/nodes/5/extras", Change::Extras),
        ("/nodes/20/extras/height", Change::Extras),
        ("/nodes/21/extras/kind", Change::Extras),
        ("/meshes/5/extras", Change::Extras),
        ("/meshes/5/primitives/0/extras/face", Change::Extras),
        ("/meshes/3/name", Change::MeshName),
    ];
    for preset in PRESETS {
        let mut options = with_columns(preset);
        let output = run_with(&labelled().glb(), &options).bytes;
        for (place, change) in places {
            let mut other = labelled();
            *other.json.pointer_mut(place).unwrap() = json!("other");
            options.verify_names = true;
            assert_eq!(changes(&other.glb(), &output, &options), [change], "{preset}: {place}");
            options.verify_names = false;
            assert_eq!(changes(&other.glb(), &output, &options), [], "{preset}: {place}");
        }
    }
}

#[test]
fn extras_may_be_spelled_otherwise_or_gained_but_not_lost() {
    let with_extras = |extras: &str| {
        let mut gltf = rocks(1);
        gltf.json["nodes"][0]["extras"] = json!("EXTRAS");
        gltf.embedded().replace(r#""EXTRAS""#, extras).into_bytes()
    };
    let compare = |before, after| {
        changes(&with_extras(before), &with_extras(after), &with_columns(Preset::Share))
    };
    assert_eq!(compare(r#"{"a":1,"b":"é"}"#, r#"{ "b": "\u00e9", "a": 1.0 }"#), []);
    assert_eq!(compare("{}", r#"{"a":1}"#), []);
    assert_eq!(compare(r#"{"a":1}"#, "{}"), [Change::Extras]);
    assert_eq!(compare("[9007199254740993]", "[9007199254740992]"), [Change::Extras]);
}

#[test]
fn a_column_that_is_wrong_or_missing_is_found() {
    let (input, asked) = (labelled().glb(), with_columns(Preset::Instance));
    let mut unasked = asked.clone();
    unasked.columns.clear();
    let whole = run_with(&input, &asked).bytes;
    let damaged = |damage: &dyn Fn(&mut Value)| {
        let mut output = run_with(&input, &asked);
        let metadata = &mut output.file.json["extensions"]["EXT_structural_metadata"];
        damage(&mut metadata["propertyTables"][0]["properties"]);
        output.edited_glb()
    };
    assert_eq!(changes(&input, &whole, &unasked), []);
    for (id, other) in [("Fire_Rating", "name"), ("load", "extras"), ("set_outer", "parent")] {
        let wrong = damaged(&|columns| columns[id] = columns[other].clone());
        assert_eq!(changes(&input, &wrong, &unasked), [Change::Column], "{id}");
        let missing = damaged(&|columns| _ = columns.as_object_mut().unwrap().remove(id).unwrap());
        assert_eq!(changes(&input, &missing, &asked), [Change::Column], "{id}");
        assert_eq!(changes(&whole, &missing, &unasked), [Change::Column], "{id}");
    }
}
