//! A damaged tileset is not called the same.

use crate::support::*;

fn damaged(damage: impl FnOnce(&mut Value)) -> Result<Comparison, Error> {
    let mut site = Site::unchecked(&[&scene_of(&lumps(60))], &options()).unwrap();
    let mut tileset = site.tileset();
    damage(&mut tileset["root"]);
    site.files.insert("tileset.json".to_owned(), tileset.to_string().into_bytes());
    site.compare()
}

fn change(damage: impl FnOnce(&mut Value)) -> Change {
    damaged(damage).unwrap().differences[0].change
}

#[test]
fn a_missing_doubled_or_moved_tile_differs() {
    assert_eq!(change(|root| _ = root["children"].as_array_mut().unwrap().pop()), Change::Missing);
    assert_eq!(
        change(|root| root["children"] = json!([root.clone(), root.clone()])),
        Change::Doubled
    );
    let shift = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0.1, 0, 0, 1]);
    assert!(!damaged(|root| root["children"][0]["transform"] = shift.clone()).unwrap().is_same());
    // The root's only places the whole.
    assert!(damaged(|root| root["transform"] = shift).unwrap().is_same());
}

#[test]
fn a_coarse_tile_that_breaks_its_stated_error_differs() {
    let understate = |root: &mut Value| {
        root["geometricError"] = json!(root["geometricError"].as_f64().unwrap() / 3.0)
    };
    assert_eq!(change(understate), Change::CoarseTile);
    // A tile that shows only some of the site leaves a hole.
    assert_eq!(
        change(|root| root["content"] = root["children"][0]["content"].clone()),
        Change::CoarseTile
    );
    // Added to its children, it is no part of the model.
    assert!(!damaged(|root| root["refine"] = "ADD".into()).unwrap().is_same());
}

#[test]
fn a_box_that_cuts_a_part_off_differs() {
    let shrink = |tile: &mut Value| {
        let half = &mut tile["boundingVolume"]["box"][3];
        *half = json!(half.as_f64().unwrap() * 0.98);
    };
    assert_eq!(change(shrink), Change::Bounds);
    assert_eq!(change(|root| shrink(&mut root["children"][0])), Change::Bounds);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let problem = |damage: fn(&mut Value)| damaged(damage).unwrap_err().to_string();
    assert!(problem(|root| root["refine"] = "SWAP".into()).contains("root.refine"));
    assert!(problem(|root| root["geometricError"] = 0.into()).contains("geometricError"));
    assert!(
        problem(|root| root["content"]["uri"] = "../a.glb".into())
            .contains("not in the tileset's folder")
    );
    assert!(
        problem(|root| root["content"]["uri"] = "a.glb".into())
            .starts_with("tileset.json: cannot read \"a.glb\"")
    );
    assert!(problem(|root| root["boundingVolume"] = json!({})).contains("root.boundingVolume"));
}
