//! The page's text and pictures. `js/test/browser/report.test.js` tests its search and layout.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::support::*;

fn pictured(model: &[u8]) -> Report {
    let mut options = Options::default();
    options.detail = Detail::Pictures;
    optimize_bytes(model, &options).unwrap().1
}

fn page_of(gltf: &Gltf) -> String {
    pictured(&gltf.glb()).to_html("model.glb")
}

/// How many pixels of the scene's picture are solid.
fn solid_pixels(page: &str) -> usize {
    let figure = page.split_once("<figure>").unwrap().1;
    let base64 = figure.split_once("base64,").unwrap().1.split_once('"').unwrap().0;
    let png = std::io::Cursor::new(STANDARD.decode(base64).unwrap());
    let mut reader = png::Decoder::new(png).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels.chunks(4).filter(|pixel| pixel[3] == u8::MAX).count()
}

/// One primitive of this glTF mode.
fn drawing(mode: u32, points: impl Iterator<Item = DVec3>) -> Gltf {
    let mut gltf = Gltf::new();
    let positions = gltf.bounded(points.map(|point| point.to_array()).collect::<Vec<_>>());
    let primitive = json!({ "mode": mode, "attributes": { "POSITION": positions } });
    let mesh = gltf.add("meshes", json!({ "primitives": [primitive] }));
    gltf.node(None, json!({ "mesh": mesh }));
    gltf
}

#[test]
fn it_has_pictures_and_keeps_names_as_text() {
    let mut gltf = rocks(4);
    gltf.json["nodes"][0]["name"] = "</script><script>alert(1)</script>".into();
    let page = pictured(&gltf.glb()).to_html("<b>title");
    assert!(page.contains("&lt;script&gt;alert") && !page.contains("<b>title"));
    assert_eq!([page.matches("<script").count(), page.matches("data:image/png").count()], [1, 2]);
    assert!(!page.contains(r#"="http"#) && !page.contains("unsafe-inline"));
}

#[test]
fn a_point_cloud_shows_despite_its_outliers() {
    let mut rng = Rng::with_seed(6);
    let cloud = (0..3000).map(|_| vector(&mut rng)).chain([DVec3::splat(5000.0)]);
    let page = page_of(&drawing(0, cloud));
    assert!(solid_pixels(&page) > 50_000 && page.contains("far outside"));
}

#[test]
fn lines_show() {
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
    assert!(solid_pixels(&page_of(&drawing(3, corners.into_iter()))) > 1000);
}

#[test]
fn the_parts_of_a_sparse_scene_become_dots() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(7));
    let mesh = gltf.mesh(&rock(), None);
    for _ in 0..50 {
        gltf.node(
            None,
            json!({ "mesh": mesh, "translation": (vector(&mut rng) * 1e4).to_array() }),
        );
    }
    let page = page_of(&gltf);
    assert!(solid_pixels(&page) > 50 * 50 && page.contains("shown as dots"));
    assert!(!page_of(&frame()).contains("shown as dots"));
}

#[test]
fn the_batches_of_an_input_show_every_instance() {
    let batched = optimize_bytes(&frame().glb(), &Options::default()).unwrap().0;
    let again = pictured(&batched).to_html("model.glb");
    let (first, second) = (solid_pixels(&page_of(&frame())), solid_pixels(&again));
    assert!(first.abs_diff(second) < first / 10, "{first} and {second}");
}

#[test]
fn an_empty_scene_gets_a_page_without_a_picture() {
    let page = page_of(&Gltf::new());
    assert!(page.contains("The scene is unchanged") && !page.contains("<img"));
}

#[test]
fn only_the_terms_on_the_page_are_explained() {
    let page = page_of(&rocks(20));
    assert!(page.contains("<dt>EXT_mesh_gpu_instancing") && !page.contains("<dt>Draco"));
}

fn web_report(gltf: &Gltf) -> Report {
    let mut options = options(Preset::Web);
    options.detail = Detail::Pictures;
    optimize_bytes(&gltf.glb(), &options).unwrap().1
}

#[test]
fn a_merged_part_has_a_reason_in_a_field_of_its_own() {
    let report = web_report(&super::strangers(5));
    for part in &report.parts {
        assert_eq!(part.outcomes, [meshtwin_optimizer::report::Outcome::Merged]);
        assert_eq!((part.reason, part.merge_reason), (None, Some(Reason::Unique)));
    }
    assert!(report.reasons.is_empty());
    let [counted] = &report.merge_reasons[..] else { panic!("{:?}", report.merge_reasons) };
    assert_eq!((counted.reason, counted.parts), (Reason::Unique, 5));
    let page = report.to_html("model.glb");
    let section = page.split_once("<h2>Merged</h2>").unwrap().1;
    assert!(section.contains("<b>5</b><div><p>No other part has its shape."));
}

#[test]
fn copies_that_share_parts_say_so() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(5));
    for name in ["left", "right"] {
        let pieces = (0..30).map(|_| Solid::sphere(16, 8).transformed(placement(&mut rng)));
        gltf.part(name, &Solid::joined(pieces), None);
    }
    let report = pictured(&gltf.glb());
    assert_eq!((report.shapes[0].copies, report.shapes[0].parts), (60, 2));
    assert!(report.to_html("model.glb").contains(", within 2 parts"));
    assert!(!page_of(&rocks(20)).contains(", within"));
}

#[test]
fn the_saving_is_divided_by_cause_and_adds_up() {
    let page = web_report(&frame()).to_html("model.glb");
    let table = page.split_once(r#"class="sum""#).unwrap().1.split_once("</table>").unwrap().0;
    assert!(table.contains("Compressed geometry") && table.contains("Structure"), "{table}");
    let number = |cell: &str| -> f64 {
        cell.split_once(' ').unwrap().0.replace(',', "").replace('−', "-").parse().unwrap()
    };
    let figures: Vec<f64> = table.split("<td>").skip(1).map(number).collect();
    let (total, rows) = figures.split_last().unwrap();
    assert!((rows.iter().sum::<f64>() - total).abs() <= 0.5 * figures.len() as f64, "{table}");
}

#[test]
fn unused_data_is_not_shown_as_a_loss() {
    let mut gltf = rocks(20);
    gltf.view(b"spare");
    let report = pictured(&gltf.glb());
    assert_eq!(report.warnings.len(), 1);
    let page = report.to_html("model.glb");
    assert!(page.contains("Tidied up") && !page.contains("<dt>Warning"));
}

#[test]
fn each_viewer_is_told_what_to_set_up() {
    let web = web_report(&frame()).to_html("model.glb");
    assert!(web.contains("<dt>three.js<dd>Call <code>loader.setMeshoptDecoder"));
    assert!(web.contains("meshoptDecoderLocation") && web.contains("<dt>CesiumJS<dd>Nothing"));
    assert_eq!(page_of(&frame()).matches("Nothing to set up").count(), 4);
}

#[test]
fn the_top_links_to_the_search() {
    let page = page_of(&rocks(4));
    let header = page.split_once("<header>").unwrap().1.split_once("</header>").unwrap().0;
    assert!(header.contains(r##"href="#lookup""##) && page.contains(r#"id="lookup""#));
}
