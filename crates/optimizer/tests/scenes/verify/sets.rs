//! Several files on each side, as inputs and their tiles are.

use meshtwin_scenes::glam::DMat4;

use super::*;

type Placed = (Gltf, DAffine3);

fn found(before: &[Placed], after: &[Placed]) -> Vec<(String, Change)> {
    let files =
        [before, after].map(|side| side.iter().map(|(gltf, _)| gltf.glb()).collect::<Vec<_>>());
    let [old, new] = [(before, &files[0]), (after, &files[1])].map(|(side, files)| {
        let placed = side.iter().zip(files).map(|((_, transform), file)| {
            PlacedModel::new(Input::Bytes(file), DMat4::from(*transform).to_cols_array())
        });
        placed.collect::<Vec<_>>()
    });
    let differences = verify_sets(&old, &new, &web()).unwrap().differences;
    differences.into_iter().map(|difference| (difference.name, difference.change)).collect()
}

/// One file with these parts, stored around `origin`.
fn file(origin: DAffine3, parts: &[(&str, Solid)]) -> Placed {
    let mut gltf = Gltf::new();
    parts
        .iter()
        .for_each(|(name, solid)| _ = gltf.part(name, &solid.transformed(origin.inverse()), None));
    (gltf, origin)
}

const HERE: DAffine3 = DAffine3::IDENTITY;

#[test]
fn parts_may_be_dealt_out_to_other_files_with_other_origins() {
    let [a, b, c] = [("a", 0.0), ("b", 5.0), ("c", 10.0)]
        .map(|(name, x)| (name, rock().transformed(at(x, 0.0, 0.0))));
    let inputs = [file(HERE, &[a.clone(), b.clone()]), file(HERE, std::slice::from_ref(&c))];
    let first = file(at(1.0, 2.0, 3.0), &[a]);
    let second = file(DAffine3::from_rotation_x(1.0), &[b.clone(), c.clone()]);
    assert_eq!(found(&inputs, &[first.clone(), second.clone()]), []);
    assert_eq!(found(&inputs, std::slice::from_ref(&second)), [("a".to_owned(), Change::Missing)]);
    assert_eq!(found(&inputs, &[first.clone(), first.clone(), second])[0].1, Change::Doubled);
    assert_eq!(found(&inputs, &[first, file(HERE, &[b, ("d", c.1)])])[0].1, Change::Name);
}

#[test]
fn the_bound_and_the_seams_are_those_of_the_whole() {
    let site = |[first, second]: [f64; 2]| {
        let tile = |x: f64| sheet(2.0, 2.0, [1, 1]).transformed(at(x, 0.0, 0.0));
        // A single far rock would count as a stray.
        let far = |x: f64| rock().transformed(at(x, 0.0, 0.0));
        [
            ("left", tile(first)),
            ("right", tile(2.0 + second)),
            ("far", far(95.0)),
            ("farther", far(100.0)),
        ]
        .map(|part| file(HERE, &[part]))
    };
    assert_eq!(found(&site([0.0, 0.0]), &site([0.002, 0.002])), []);
    assert_eq!(found(&site([0.0, 0.0]), &site([0.0, 0.002]))[0].1, Change::Seam);
}

#[test]
fn each_file_may_hold_some_of_the_animations() {
    let moving = |parts: &[(&str, f64, f64)]| {
        let mut gltf = Gltf::new();
        for &(name, x, height) in parts {
            let node = gltf.part(name, &rock().transformed(at(x, 0.0, 0.0)), None);
            gltf.animate(
                json!({ "node": node, "path": "translation" }),
                &[[0.0; 3], [0.0, height, 0.0]],
            );
        }
        (gltf, HERE)
    };
    let (lift, crane) = (("lift", 0.0, 1.0), ("crane", 5.0, 2.0));
    let input = [moving(&[lift, crane])];
    assert_eq!(found(&input, &[moving(&[crane]), moving(&[lift])]), []);
    let tiles = [moving(&[("crane", 5.0, 3.0)]), moving(&[lift])];
    assert_eq!(found(&input, &tiles), [("crane".to_owned(), Change::Motion)]);
}
