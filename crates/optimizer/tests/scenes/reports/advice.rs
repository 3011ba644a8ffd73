//! A flag is suggested only if it helps, and its figures are those of a real run.

use super::{advised, strangers};
use crate::support::*;

fn flags(report: &Report) -> Vec<&str> {
    report.advice.iter().flatten().map(|advice| advice.flags.as_str()).collect()
}

/// Balls that each differ from the first by a millimetre or less.
fn rough_copies() -> Gltf {
    let mut rng = Rng::with_seed(3);
    scattered((0..40).map(|_| {
        let mut solid = Solid::sphere(16, 8);
        let offsets: Vec<DVec3> = (0..3).map(|_| vector(&mut rng) * 0.0003).collect();
        for point in &mut solid.positions {
            let waves = (*point * 7.0).map(f64::sin).to_array();
            *point += offsets.iter().zip(waves).map(|(offset, wave)| offset * wave).sum::<DVec3>();
        }
        solid.transformed(scaling(1.0, 0.8, 0.6))
    }))
}

#[test]
fn the_figures_are_those_of_a_run_with_the_flag() {
    let model = strangers(40).glb();
    let report = advised(&model, |_| {});
    let advice =
        report.advice.iter().flatten().find(|advice| advice.flags == "--preset web").unwrap();
    let web = advised(&model, |options| options.preset = Preset::Web);
    assert_eq!(
        (advice.after, advice.download),
        (web.after, web.download.map(|download| download.after))
    );
    assert!(advice.risk.contains("decoder") && !flags(&web).contains(&"--preset web"));
}

#[test]
fn asking_for_advice_changes_no_byte() {
    let (model, mut options) = (frame().glb(), Options::default());
    let plain = optimize_bytes(&model, &options).unwrap().0;
    options.advise = true;
    assert!(optimize_bytes(&model, &options).unwrap().0 == plain);
}

#[test]
fn a_wider_tolerance_is_suggested_for_near_copies_and_not_for_strangers() {
    let near = advised(&rough_copies().glb(), |_| {});
    assert_eq!(near.advice_for(Reason::Unique).unwrap().flags, "--tolerance 0.1 --max-error 0.002");

    let strangers = advised(&strangers(40).glb(), |_| {});
    assert_eq!(strangers.reasons[0].reason, Reason::Unique);
    assert!(strangers.advice_for(Reason::Unique).is_none());
    assert!(!flags(&strangers).iter().any(|flag| flag.contains("--tolerance")));
}

#[test]
fn the_price_of_keeping_many_nodes_is_named() {
    let keeping = |pattern: &str| {
        advised(&rocks(40).glb(), |options| options.keep = vec![pattern.to_owned()])
    };
    assert_eq!(keeping("copy *").advice_for(Reason::Kept).unwrap().flags, "without --keep");
    assert!(keeping("copy 7").advice_for(Reason::Kept).is_none());
}

#[test]
fn draco_is_suggested_for_a_dense_surface_and_a_server_that_does_not_compress() {
    let mut gltf = Gltf::new();
    gltf.part("ball", &Solid::sphere(120, 80), None);
    let report = advised(&gltf.glb(), |options| options.preset = Preset::Web);
    let advice = report.advice.iter().flatten().find(|advice| advice.flags == "--codec draco");
    assert!(advice.unwrap().risk.contains("does not compress"));
    assert_eq!(report.output_download, run(&gltf, Preset::Web).report.output_download);
    assert!(report.output_download.unwrap() < report.after.bytes);
}

#[test]
fn a_brief_report_leaves_the_download_unmeasured() {
    let mut options = options(Preset::Web);
    options.detail = Detail::Brief;
    assert_eq!(run_with(&rocks(3).glb(), &options).report.output_download, None);
}
