//! The sentences that explain a result.

use meshtwin_optimizer::report::Topic;

use super::{balls_that_share_data, strangers};
use crate::support::*;

fn note(gltf: &Gltf, preset: Preset, topic: Topic) -> Option<String> {
    let notes = optimize_bytes(&gltf.glb(), &options(preset)).unwrap().1.notes;
    notes.into_iter().find(|note| note.topic == topic).map(|note| note.text)
}

#[test]
fn share_is_offered_for_any_viewer_only_if_the_input_needs_nothing() {
    let mut gltf = rocks(20);
    assert_eq!(note(&gltf, Preset::Share, Topic::Needs), None);
    assert!(note(&gltf, Preset::Instance, Topic::Needs).unwrap().contains("any viewer"));

    for list in ["extensionsUsed", "extensionsRequired"] {
        gltf.json[list] = json!(["KHR_texture_basisu"]);
    }
    for preset in PRESETS {
        let text = note(&gltf, preset, Topic::Needs).unwrap();
        assert!(text.contains("with KHR_texture_basisu") && !text.contains("any viewer"), "{text}");
    }
    let text = note(&gltf, Preset::Instance, Topic::Needs).unwrap();
    assert!(
        text.contains("The input already needs KHR_texture_basisu, and --preset share"),
        "{text}"
    );
}

#[test]
fn a_rise_in_draw_calls_is_explained_as_a_trade() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(5));
    let kinds = [Solid::sphere(16, 8), Solid::rod(24, 0.2, 2.0)];
    let pieces = kinds.iter().cycle().take(60).map(|kind| kind.transformed(placement(&mut rng)));
    gltf.part("everything", &Solid::joined(pieces), None);
    let text = note(&gltf, Preset::Instance, Topic::Trade).unwrap();
    let added = run(&gltf, Preset::Instance).draw_calls() - 1;
    assert!(
        text.starts_with(&format!("Draw calls rose by {added} to save bytes. Pieces")),
        "{text}"
    );
    assert_eq!(note(&frame(), Preset::Instance, Topic::Trade), None);
}

#[test]
fn a_small_gain_gets_its_cause() {
    let cause = |gltf: &Gltf| note(gltf, Preset::Share, Topic::LittleGain);
    let shared = run(&balls_that_share_data(), Preset::Share).file;
    assert!(cause(&shared).unwrap().contains("already stores"));
    assert!(cause(&strangers(5)).unwrap().contains("5 of 5 parts"));
    assert_eq!(cause(&frame()), None);

    let mut wordy = strangers(5);
    wordy.json["extras"] = json!("words ".repeat(100_000));
    assert!(cause(&wordy).unwrap().starts_with("JSON is 9"));
}

#[test]
fn parts_that_were_left_alone_are_counted_over_all_reasons() {
    let mut gltf = strangers(5);
    for node in 0..2 {
        gltf.json["nodes"][node]["scale"] = json!([0, 0, 0]);
    }
    let output = run(&gltf, Preset::Share);
    assert_eq!(output.file.json["meshes"], gltf.json["meshes"]);
    let text = &output.report.notes[0].text;
    assert!(text.contains("Left alone: 5 of 5 parts (for 3, no other part"), "{text}");
}

#[test]
fn images_are_pointed_out_when_they_are_most_of_the_result() {
    let with_image = |bytes: usize| {
        let mut gltf = frame();
        let view = gltf.view(&vec![7; bytes]);
        let image = gltf.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        gltf.add("textures", json!({ "source": image }));
        note(&gltf, Preset::Instance, Topic::Textures)
    };
    assert!(with_image(200_000).unwrap().contains("--textures medium"));
    assert_eq!(with_image(5000), None);
}
