//! Promises about the whole run: it never makes things worse, and threads change nothing.

use crate::support::*;

/// How many presets were planned before one was good enough.
fn plans_made(input: &[u8], options: &Options) -> usize {
    let mut plans = 0;
    let count = |stage| plans += usize::from(stage == Stage::Plan);
    optimize(Input::Bytes(input), Target::Nowhere, options, count).unwrap();
    plans
}

#[test]
fn a_preset_that_would_cost_more_gives_way_to_a_milder_one() {
    // The JSON that `web` adds outweighs a few small copies, when draw calls are free.
    let mut shared_instead = 0;
    for (sides, copies) in (3..8).flat_map(|sides| (2..5).map(move |copies| (sides, copies))) {
        let input = scattered(vec![Solid::rod(sides, 0.2, 1.0); copies]).glb();
        let [web, instance] = [Preset::Web, Preset::Instance].map(|preset| {
            let mut options = options(preset);
            options.draw_call_cost = 0;
            options
        });
        let result = run_with(&input, &web);
        let milder = run_with(&input, &instance);
        assert!(result.bytes.len() <= milder.bytes.len());
        if result.bytes == milder.bytes {
            assert!(plans_made(&input, &web) > 1);
            assert_eq!(result.report.preset, Preset::Web);
            shared_instead += usize::from(result.list("meshes").len() == 1);
        }
    }
    assert!(shared_instead > 0);
}

#[test]
fn thousands_of_similar_shapes_give_the_same_bytes_at_any_thread_count() {
    // Past 4,096 shapes, the matcher cuts a cluster in two and works on the halves in parallel.
    let input = large::boxes(6000).glb();
    for preset in [Preset::Instance, Preset::Web] {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| optimize_bytes(&input, &options(preset)).unwrap().0)
        });
        assert!(one.len() < input.len() / 2 && one == two && one == seven, "{preset}");
    }
}
