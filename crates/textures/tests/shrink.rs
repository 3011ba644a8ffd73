//! Shrinks small generated images, and measures the results without the crate's own measures.

use std::io::Cursor;
use std::num::NonZeroU32;
use std::ops::ControlFlow;

use glam::DVec3;
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{
    DynamicImage, ExtendedColorType, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgba, RgbaImage,
};
use meshtwin_textures::*;

const MEDIUM: Options = at(Level::Medium);
const GREEN: Usage = Usage::data([false, true, false]);
const CUT_OUT: Usage = Usage { alpha: Alpha::Coverage, ..Usage::COLOUR };

const fn at(level: Level) -> Options {
    Options { level, max_size: None }
}

fn file(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    image.into().write_to(&mut Cursor::new(&mut bytes), format).unwrap();
    bytes
}

fn png(image: &RgbaImage) -> Vec<u8> {
    file(image.clone(), ImageFormat::Png)
}

/// Waves under a fine grain, like a photograph of a material.
fn grainy(width: u32, height: u32, seed: u64) -> RgbaImage {
    let mut random = fastrand::Rng::with_seed(seed);
    RgbaImage::from_fn(width, height, |x, y| {
        let grain = random.f32() * 40.0;
        let wave = |at: u32, length: f32| (110.0 + 60.0 * (at as f32 / length).sin() + grain) as u8;
        Rgba([wave(x, 9.0), wave(y, 7.0), wave(x + y, 23.0), 255])
    })
}

fn normal(x: f64, y: f64) -> Rgba<u8> {
    let [x, y, z] = DVec3::new(x, y, 1.0)
        .normalize()
        .to_array()
        .map(|part| ((part + 1.0) * 127.5).round() as u8);
    Rgba([x, y, z, 255])
}

fn direction(texel: &Rgba<u8>) -> DVec3 {
    DVec3::new(texel[0].into(), texel[1].into(), texel[2].into()) / 127.5 - 1.0
}

fn shrunk(image: &RgbaImage, usage: Usage, options: Options) -> (Replacement, RgbaImage) {
    let result = shrink(&png(image), usage, options).unwrap().expect("it shrinks");
    let decoded = decode(&result.webp).unwrap();
    assert_eq!(decoded.dimensions(), (result.size.width, result.size.height));
    (result, decoded)
}

fn rms(a: &RgbaImage, b: &RgbaImage, error: impl Fn(&Rgba<u8>, &Rgba<u8>) -> f64) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    (a.pixels().zip(b.pixels()).map(|(a, b)| error(a, b).powi(2)).sum::<f64>()
        / a.pixels().len() as f64)
        .sqrt()
}

fn green_error(a: &Rgba<u8>, b: &Rgba<u8>) -> f64 {
    a[1].abs_diff(b[1]).into()
}

#[test]
fn looser_levels_are_smaller_and_each_keeps_its_score() {
    let image = grainy(128, 128, 1);
    let sizes =
        [(Level::High, 85.0), (Level::Medium, 70.0), (Level::Low, 50.0)].map(|(level, score)| {
            let (result, _) = shrunk(&image, Usage::COLOUR, at(level));
            assert!(result.errors.colour.unwrap().whole >= score);
            result.webp.len()
        });
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2], "{sizes:?}");
}

#[test]
fn the_reported_error_of_a_sampled_image_is_that_of_the_whole() {
    let image = grainy(450, 390, 2);
    let (result, decoded) = shrunk(&image, GREEN, MEDIUM);
    let error = rms(&image, &decoded, green_error);
    assert!((4.0..=6.0).contains(&error), "{error}");
    assert!((result.errors.data.unwrap().whole - error).abs() < 1e-9);
}

#[test]
fn normals_that_change_at_every_texel_keep_their_angle() {
    let mut random = fastrand::Rng::with_seed(3);
    let image = RgbaImage::from_fn(96, 96, |_, _| normal(random.f64() - 0.5, random.f64() - 0.5));
    let (result, decoded) = shrunk(&image, Usage::NORMAL, MEDIUM);
    assert!(matches!(result.encoding, Encoding::NearLossless { .. }));
    assert!(
        rms(&image, &decoded, |a, b| direction(a).angle_between(direction(b)).to_degrees()) <= 4.0
    );
}

#[test]
fn shallow_relief_on_a_flat_normal_map_survives() {
    let is_groove = |x: u32, y: u32| (64..96).contains(&x) && (64..96).contains(&y) && x % 8 < 2;
    let image =
        RgbaImage::from_fn(256, 256, |x, y| normal(if is_groove(x, y) { 0.3 } else { 0.0 }, 0.0));
    let (_, decoded) = shrunk(&image, Usage::NORMAL, MEDIUM);
    let shown = image::imageops::resize(&decoded, 256, 256, image::imageops::Triangle);
    assert!(shown[(72, 80)][0] > shown[(76, 80)][0] + 15);
}

#[test]
fn a_label_that_the_sample_misses_stays_sharp() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut image = RgbaImage::from_pixel(512, 512, Rgba([200, 30, 30, 255]));
    for (x, y) in (320..352).flat_map(|x| (96..128).map(move |y| (x, y))).filter(|_| random.bool())
    {
        image[(x, y)] = Rgba([30, 60, 220, 255]);
    }
    let (_, decoded) = shrunk(&image, Usage::COLOUR, MEDIUM);
    let label = |image: &RgbaImage| image::imageops::crop_imm(image, 320, 96, 32, 32).to_image();
    assert!(rms(&label(&image), &label(&decoded), |a, b| a[2].abs_diff(b[2]).into()) <= 18.0);
}

#[test]
fn alpha_stays_exact_and_the_colour_beside_a_cut_out_stays() {
    let mut image = grainy(128, 128, 5);
    for (x, y, texel) in image.enumerate_pixels_mut() {
        texel[3] = if x < 32 { (y * 2) as u8 } else { 0 };
    }
    let (result, decoded) = shrunk(&image, CUT_OUT, MEDIUM);
    assert!(image.pixels().zip(decoded.pixels()).all(|(a, b)| a[3] == b[3]));
    let fringe = |image: &RgbaImage| image::imageops::crop_imm(image, 32, 0, 8, 128).to_image();
    assert!(rms(&fringe(&image), &fringe(&decoded), green_error) < 10.0);
    let (all_read, _) = shrunk(&image, Usage { alpha: Alpha::Data, ..CUT_OUT }, MEDIUM);
    assert!(result.webp.len() < all_read.webp.len());
}

#[test]
fn channels_that_nobody_reads_cost_nothing() {
    let image = grainy(64, 64, 6);
    let mut random = fastrand::Rng::with_seed(6);
    let noisy = RgbaImage::from_fn(64, 64, |x, y| {
        Rgba([random.u8(..), image[(x, y)][1], random.u8(..), random.u8(..)])
    });
    for level in [Level::Lossless, Level::Medium] {
        assert_eq!(shrunk(&image, GREEN, at(level)).0, shrunk(&noisy, GREEN, at(level)).0);
    }
}

#[test]
fn one_colour_takes_four_by_four_texels_and_a_smooth_image_few() {
    let colour = Rgba([10, 200, 77, 90]);
    let (_, decoded) = shrunk(&RgbaImage::from_pixel(301, 200, colour), CUT_OUT, MEDIUM);
    assert_eq!(decoded, RgbaImage::from_pixel(4, 4, colour));
    let ramp = RgbaImage::from_fn(256, 256, |x, y| Rgba([0, (x / 2 + y / 3) as u8, 0, 255]));
    assert!(shrunk(&ramp, GREEN, MEDIUM).0.size.width <= 32);
}

#[test]
fn a_lossless_usage_keeps_every_texel_whatever_the_options() {
    let mut image = grainy(64, 48, 7);
    image.pixels_mut().step_by(3).for_each(|texel| texel[3] = 0);
    let options = Options { level: Level::Low, max_size: NonZeroU32::new(16) };
    assert_eq!(shrunk(&image, Usage::UNKNOWN, options).1, image);
    let deep = file(ImageBuffer::from_fn(64, 64, |x, y| Luma([(x * y) as u16])), ImageFormat::Png);
    assert_eq!(shrink(&deep, Usage::UNKNOWN, options).unwrap(), None);
}

#[test]
fn a_result_is_left_alone_unless_more_is_asked() {
    let image = grainy(128, 128, 8);
    for usage in [Usage::COLOUR, Usage::NORMAL, GREEN, CUT_OUT] {
        for level in [Level::Lossless, Level::High, Level::Low] {
            let options = Options { level, max_size: NonZeroU32::new(100) };
            assert_eq!(
                shrink(&shrunk(&image, usage, options).0.webp, usage, options).unwrap(),
                None
            );
        }
    }
    let high = shrunk(&image, Usage::COLOUR, at(Level::High)).0.webp;
    assert!(shrink(&high, Usage::COLOUR, at(Level::Low)).unwrap().is_some());
    assert!(
        shrink(&high, Usage::COLOUR, Options { max_size: NonZeroU32::new(32), ..MEDIUM })
            .unwrap()
            .is_some()
    );
}

#[test]
fn a_jpeg_is_replaced_only_for_a_clear_gain() {
    let jpeg = |quality| {
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, quality)
            .encode_image(&grainy(128, 128, 9))
            .unwrap();
        bytes
    };
    assert_eq!(shrink(&jpeg(15), Usage::COLOUR, at(Level::High)).unwrap(), None);
    assert!(shrink(&jpeg(100), Usage::COLOUR, MEDIUM).unwrap().is_some());
}

#[test]
fn scaling_is_in_linear_light_and_leaves_normals_unit() {
    let options = Options { level: Level::Lossless, max_size: NonZeroU32::new(16) };
    let stripes =
        |even, odd| RgbaImage::from_fn(64, 32, |x, _| if x % 2 == 0 { even } else { odd });
    let black_and_white = stripes(Rgba([0, 0, 0, 255]), Rgba([255; 4]));
    let (result, colour) = shrunk(&black_and_white, Usage::COLOUR, options);
    assert_eq!(result.size, Size { width: 16, height: 8 });
    assert!(colour[(8, 4)][1].abs_diff(188) <= 1);
    assert!(shrunk(&black_and_white, GREEN, options).1[(8, 4)][1].abs_diff(128) <= 1);
    let (_, normals) =
        shrunk(&stripes(normal(1.0, 0.0), normal(-1.0, 0.0)), Usage::NORMAL, options);
    assert!(normals.pixels().all(|texel| (direction(texel).length() - 1.0).abs() < 0.01));
}

#[test]
fn thin_and_tiny_images_are_handled() {
    for (width, height) in [(1, 1), (1, 300), (300, 2), (7, 9), (2000, 64)] {
        let bytes = png(&grainy(width, height, 10));
        let result = shrink(&bytes, Usage::COLOUR.union(GREEN), MEDIUM).unwrap();
        assert!(result.is_none_or(|result| result.webp.len() < bytes.len()));
    }
}

#[test]
fn alpha_hides_colour_only_if_it_does_for_every_reader() {
    assert_eq!(CUT_OUT.union(CUT_OUT), CUT_OUT);
    assert_eq!(Usage::default().union(CUT_OUT), CUT_OUT);
    assert_eq!(CUT_OUT.union(Usage::COLOUR).alpha, Alpha::Data);
    assert_eq!(GREEN.union(CUT_OUT).alpha, Alpha::Data);
    assert_eq!(GREEN.union(Usage::NORMAL).alpha, Alpha::Unread);
}

#[test]
fn equal_pixels_have_equal_digests_in_any_format() {
    let image = grainy(16, 8, 11);
    let digest = pixel_digest(&png(&image)).unwrap();
    assert_eq!(pixel_digest(&file(image.clone(), ImageFormat::WebP)).unwrap(), digest);
    assert_ne!(
        pixel_digest(&png(&RgbaImage::from_raw(8, 16, image.into_raw()).unwrap())).unwrap(),
        digest
    );
    assert_eq!(gpu_bytes(Size { width: 4096, height: 4096 }), 89_478_485);
}

#[test]
fn images_that_cannot_be_worked_on_say_why() {
    let refusal = |bytes: &[u8]| shrink(bytes, Usage::COLOUR, MEDIUM).unwrap_err();
    let image = grainy(32, 32, 12);
    assert!(matches!(refusal(b"\xABKTX 20\xBB\r\n\x1A\n"), Error::OtherFormat));
    assert!(matches!(refusal(&png(&image)[..200]), Error::Damaged(_)));

    let mut huge = Vec::new();
    JpegEncoder::new(&mut huge).encode_image(&image).unwrap();
    let frame = huge.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    huge[frame + 5..frame + 9].fill(0x30);
    assert_eq!(dimensions(&huge).unwrap(), Size { width: 0x3030, height: 0x3030 });
    assert!(matches!(refusal(&huge), Error::TooLarge { limit: MOST_ENCODED_TEXELS, .. }));

    let mut turned = Vec::new();
    let mut encoder = PngEncoder::new(&mut turned);
    encoder
        .set_exif_metadata(
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec(),
        )
        .unwrap();
    encoder.write_image(&image, 32, 32, ExtendedColorType::Rgba8).unwrap();
    assert!(matches!(refusal(&turned), Error::Oriented));
}

#[test]
fn a_batch_gives_the_same_at_any_thread_count_and_can_be_cancelled() {
    let files = [
        png(&grainy(48, 48, 13)),
        b"no image".to_vec(),
        png(&grainy(96, 64, 14)),
        png(&grainy(64, 64, 15)),
    ];
    let jobs = files.each_ref().map(|bytes| Job { bytes, usage: Usage::COLOUR });
    let alone: Vec<_> =
        files.iter().map(|bytes| shrink(bytes, Usage::COLOUR, MEDIUM).ok()).collect();
    for (threads, budget) in [(1, DEFAULT_MEMORY_BUDGET), (4, DEFAULT_MEMORY_BUDGET), (4, 0)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let outcomes = pool
            .install(|| shrink_all(&jobs, MEDIUM, budget, &|_| ControlFlow::Continue(())))
            .unwrap();
        assert_eq!(outcomes.into_iter().map(Result::ok).collect::<Vec<_>>(), alone);
    }
    let stop_halfway =
        |share| if share > 0.3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    assert!(shrink_all(&jobs, MEDIUM, 0, &stop_halfway).is_err());
}

#[test]
fn fine_detail_in_hue_is_not_smeared_away() {
    let (mut image, mut random) = (grainy(128, 128, 1), fastrand::Rng::with_seed(2));
    image.pixels_mut().for_each(|texel| texel[2] = texel[2] - 30 + random.u8(..60));
    let (_, decoded) = shrunk(&image, Usage::COLOUR, MEDIUM);
    assert!(rms(&image, &decoded, |a, b| a[2].abs_diff(b[2]).into()) <= 12.0);
}
