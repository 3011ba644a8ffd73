//! Images: their roles, their place in each container, and what `verify` makes of them.

use std::collections::BTreeMap;
use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};
use meshtwin_optimizer::report::{ImageEncoding, ImageRole};
use meshtwin_scenes::glam::DVec2;

use crate::support::*;

const WEBP: &str = "EXT_texture_webp";

/// Waves under a fine grain, like a photograph of a material.
fn grainy(side: u32, seed: u64) -> RgbaImage {
    let mut rng = Rng::with_seed(seed);
    RgbaImage::from_fn(side, side, |x, y| {
        let grain = rng.f32() * 40.0;
        let wave = |at: u32| (110.0 + 60.0 * (at as f32 / (7.0 + seed as f32)).sin() + grain) as u8;
        Rgba([wave(x), wave(y), wave(x + y) / 4 + 190, if x < side / 2 { 255 } else { 0 }])
    })
}

fn encoded(image: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    image.write_to(&mut Cursor::new(&mut bytes), format).unwrap();
    bytes
}

fn png(side: u32, seed: u64) -> Vec<u8> {
    encoded(&grainy(side, seed), ImageFormat::Png)
}

/// A mapped box for each material, and a texture for each file.
fn scene(files: &[Vec<u8>], materials: &[Value]) -> Gltf {
    scene_of(&Solid::cuboid(1.0, 2.0, 3.0).mapped(), files, materials)
}

fn scene_of(solid: &Solid, files: &[Vec<u8>], materials: &[Value]) -> Gltf {
    let mut gltf = Gltf::new();
    for (index, file) in files.iter().enumerate() {
        let view = gltf.view(file);
        gltf.add(
            "images",
            json!({ "name": format!("map {index}"), "bufferView": view, "mimeType": "image/png" }),
        );
        gltf.add("textures", json!({ "source": index }));
    }
    for (index, material) in materials.iter().enumerate() {
        gltf.add("materials", material.clone());
        gltf.part(
            &format!("box {index}"),
            &solid.transformed(at(5.0 * index as f64, 0.0, 0.0)),
            Some(index),
        );
    }
    gltf
}

fn painted(texture: usize) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": texture } } })
}

/// Cut-out colour, a normal map, and roughness.
fn furniture() -> Gltf {
    let pbr =
        json!({ "baseColorTexture": { "index": 0 }, "metallicRoughnessTexture": { "index": 2 } });
    let material = json!({ "pbrMetallicRoughness": pbr, "normalTexture": { "index": 1 }, "alphaMode": "MASK" });
    scene(&[png(96, 0), png(96, 1), png(96, 2)], &[material])
}

fn with_textures(preset: Preset, level: Textures) -> Options {
    let mut options = options(preset);
    options.textures = Some(level);
    options
}

fn encodings(gltf: &Gltf) -> Vec<ImageEncoding> {
    run(gltf, Preset::Web).report.images.iter().map(|image| image.encoding).collect()
}

#[test]
fn web_shrinks_each_image_by_its_role_and_the_other_presets_keep_them() {
    let result = run(&furniture(), Preset::Web);
    let roles: Vec<_> = result.report.images.iter().map(|image| image.errors[0].role).collect();
    assert_eq!(roles, [ImageRole::Colour, ImageRole::Normal, ImageRole::Data]);
    assert!(result.requires(WEBP));
    assert_eq!(result.list("textures")[1], json!({ "extensions": { WEBP: { "source": 1 } } }));
    let stored = |image: &Value| result.view(&image["bufferView"]).len() as u64;
    let totals = result.report.image_totals;
    assert_eq!(totals.bytes_after, result.list("images").iter().map(stored).sum::<u64>());
    assert!(2 * totals.bytes_after < totals.bytes_before);
    assert!(result.list("images").iter().all(|image| image["mimeType"] == "image/webp"));

    for options in [options(Preset::Instance), with_textures(Preset::Web, Textures::Keep)] {
        let result = run_with(&furniture().glb(), &options);
        assert_eq!(result.view(&result.list("images")[0]["bufferView"]), png(96, 0));
    }
}

#[test]
fn every_level_and_size_verifies_and_changes_nothing_the_second_time() {
    for level in
        [Textures::Keep, Textures::Lossless, Textures::High, Textures::Medium, Textures::Low]
    {
        for size in [None, Some(50)] {
            let mut options = with_textures(Preset::Share, level);
            options.max_texture_size = size;
            let once = run_with(&furniture().glb(), &options);
            assert!(once.report.images.iter().all(|image| image.after.width <= size.unwrap_or(96)));
            assert!(run_with(&once.bytes, &options).bytes == once.bytes, "{level:?} {size:?}");
        }
    }
}

#[test]
fn verify_names_the_image_its_role_and_its_error() {
    let input = furniture().glb();
    let low = run_with(&input, &with_textures(Preset::Share, Textures::Low)).bytes;
    let check = |level| {
        verify(Input::Bytes(&input), Input::Bytes(&low), &with_textures(Preset::Share, level))
            .unwrap()
    };
    let differences = check(Textures::High).differences;
    assert!(differences.iter().all(|difference| difference.change == Change::Image));
    let texts: Vec<_> = differences
        .iter()
        .map(|found| format!("{}: {}", found.name, found.description()))
        .collect();
    for start in [
        "images[0] (map 0): as colour",
        "images[1] (map 1): as a normal map it is off by",
        "images[2] (map 2): as data in",
    ] {
        assert!(texts.iter().any(|text| text.starts_with(start)), "{texts:?}");
    }
    assert!(!check(Textures::Lossless).is_same() && !check(Textures::Keep).is_same());
}

#[test]
fn verify_finds_a_ruined_block_changed_alpha_and_swapped_images() {
    let mut material = painted(0);
    material["alphaMode"] = "BLEND".into();
    let fault = |damage: fn(u32, u32, &mut Rgba<u8>)| {
        let mut image = grainy(256, 0);
        image.enumerate_pixels_mut().for_each(|(x, y, texel)| damage(x, y, texel));
        let [before, after] = [png(256, 0), encoded(&image, ImageFormat::Png)]
            .map(|file| scene(&[file], &[material.clone()]).glb());
        let comparison = verify(Input::Bytes(&before), Input::Bytes(&after), &options(Preset::Web));
        comparison.unwrap().differences.first().map(Difference::description).unwrap_or_default()
    };
    assert_eq!(fault(|x, _, texel| texel[0] += u8::from(x == 3)), "");
    assert!(
        fault(|x, y, texel| texel[0] *= u8::from(x / 32 != 1 || y / 32 != 2))
            .contains("block at (32, 64)")
    );
    assert!(fault(|x, y, texel| texel[3] -= u8::from(x + y == 0)).contains("alpha"));
    // Filtering shows the colour beside a cut-out edge.
    assert!(
        fault(|x, _, texel| texel[1] *= u8::from(!(128..134).contains(&x))).contains("as colour")
    );

    let input = scene(&[png(64, 0), png(64, 5)], &[painted(0), painted(1)]).glb();
    let options = with_textures(Preset::Share, Textures::Medium);
    let mut result = run_with(&input, &options);
    result.file.json["textures"].as_array_mut().unwrap().swap(0, 1);
    let comparison = verify(Input::Bytes(&input), Input::Bytes(&result.edited_glb()), &options);
    assert_eq!(comparison.unwrap().differences[0].change, Change::Material);
}

#[test]
fn pixel_art_and_palettes_stay_lossless() {
    let mut gltf = scene(&[png(64, 0)], &[painted(0)]);
    assert!(matches!(encodings(&gltf)[..], [ImageEncoding::Lossy | ImageEncoding::NearLossless]));
    gltf.json["textures"][0]["sampler"] = gltf.add("samplers", json!({ "magFilter": 9728 })).into();
    assert_eq!(encodings(&gltf), [ImageEncoding::Lossless]);

    let mut solid = Solid::cuboid(1.0, 2.0, 3.0).mapped();
    solid.uvs.fill(DVec2::new(0.3, 0.6));
    assert_eq!(
        encodings(&scene_of(&solid, &[png(64, 0)], &[painted(0)])),
        [ImageEncoding::Lossless]
    );
}

#[test]
fn images_with_readers_that_are_not_understood_are_kept() {
    let files = [0, 1, 2, 3].map(|seed| png(48, seed));
    let mut gltf = scene(&files, &[painted(0), painted(1), painted(2)]);
    gltf.extend("/materials/0", "ACME_glitter", json!({ "flakeTexture": { "index": 0 } }));
    let features = json!({ "featureIds": [{ "featureCount": 9, "texture": { "index": 1 } }] });
    gltf.extend("/meshes/1/primitives/0", "EXT_mesh_features", features);
    let result = run(&gltf, Preset::Web);
    let is_kept = |image: &report::Image| image.encoding == ImageEncoding::Kept;
    assert_eq!(Vec::from_iter(result.report.images.iter().map(is_kept)), [true, true, false, true]);
    // The unknown extension may read the alpha that the material does not.
    let decoded = image::load_from_memory(result.view(&result.list("images")[2]["bufferView"]));
    assert_eq!(decoded.unwrap().into_rgba8()[(47, 0)][3], 0);
}

#[test]
fn an_image_that_cannot_be_decoded_is_kept_with_a_warning() {
    let result = run(
        &scene(&[png(64, 0)[..300].to_vec(), png(64, 1)], &[painted(0), painted(1)]),
        Preset::Web,
    );
    assert!(result.report.warnings[0].starts_with("images[0] (map 0) is kept as it is: "));
    assert_eq!(result.list("textures")[0], json!({ "source": 0 }));
    assert_ne!(result.report.images[1].encoding, ImageEncoding::Kept);
}

#[test]
fn equal_pixels_are_stored_once_under_every_preset() {
    let padded = [png(64, 0), vec![0; 9]].concat();
    let gltf = scene(&[padded, png(64, 0), png(64, 0)], &[painted(0), painted(1), painted(2)]);
    for preset in PRESETS {
        let result = run(&gltf, preset);
        let views: Vec<_> =
            result.list("images").iter().map(|image| &image["bufferView"]).collect();
        assert!(views[0] == views[1] && views[1] == views[2], "{preset}");
        assert!(2 * result.report.after.bytes < result.report.before.bytes);
    }
}

#[test]
fn a_gltf_gets_webp_files_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut gltf = scene(&[png(64, 0)], &[painted(0)]);
    gltf.json["images"][0] = json!({ "uri": "oak.png" });
    std::fs::write(folder.path().join("oak.png"), png(64, 0)).unwrap();
    let [input, output] = ["in.gltf", "out.gltf"].map(|name| folder.path().join(name));
    std::fs::write(&input, gltf.embedded()).unwrap();
    let mut options = options(Preset::Web);
    options.verify = true;
    optimize_file(&input, &output, &options).unwrap();

    let json: Value = serde_json::from_slice(&std::fs::read(&output).unwrap()).unwrap();
    let uri = json["images"][0]["uri"].as_str().unwrap();
    assert!(uri.starts_with("oak.") && uri.ends_with(".webp"));
    assert_eq!(std::fs::read(folder.path().join("oak.png")).unwrap(), png(64, 0));
    assert!(verify(Input::Path(&input), Input::Path(&output), &options).unwrap().is_same());
}

#[test]
fn tiles_share_webp_files() {
    let input = scene(&[png(64, 0), png(64, 5)], &[painted(1), painted(0), painted(1)]).glb();
    let (mut options, mut files) = (TileOptions::default(), BTreeMap::new());
    (options.tile_size, options.options.verify) = (3000, true);
    let report = tile(&[Input::Bytes(&input)], TileTarget::Memory(&mut files), &options).unwrap();
    let textures: Vec<_> = files.iter().filter(|(name, _)| name.contains("texture-")).collect();
    assert!(textures.len() == 2 && textures.iter().all(|(name, _)| name.ends_with(".webp")));
    assert_eq!(
        report.image_totals.bytes_after,
        textures.iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>()
    );
    let needs_webp = |tile: &TileSummary| {
        let json: Value =
            serde_json::from_slice(&gltf::Glb::from_slice(&files[&tile.uri]).unwrap().json)
                .unwrap();
        json["extensionsRequired"].as_array().unwrap().contains(&WEBP.into())
    };
    assert!(report.tiles.iter().all(needs_webp));
}

#[test]
fn the_report_shows_worst_spots_and_advises_a_smaller_size() {
    let mut options = options(Preset::Web);
    options.detail = Detail::Pictures;
    let wide = RgbaImage::from_fn(2000, 32, {
        let tile = grainy(96, 0);
        move |x, y| tile[((x + x / 96 * 7) % 96, y)]
    });
    let input = scene(&[encoded(&wide, ImageFormat::Png)], &[painted(0)]).glb();
    let report = optimize_bytes(&input, &options).unwrap().1;
    let html = report.to_html("box");
    assert!(html.contains(r#"alt="Before""#) && html.contains(r#"alt="After""#));
    assert_eq!(Report::from_json(&report.to_json()).unwrap().image_totals, report.image_totals);
    let advice =
        report.advice.iter().flatten().find(|advice| advice.flags == "--max-texture-size 1024");
    assert!(advice.unwrap().effect.contains("GPU memory"));
}
