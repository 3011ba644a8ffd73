//! Runs the release binary side by side with native gltfpack, and prints Markdown tables.
//!
//! `cargo bench` generates its own scenes. `cargo bench -- --models DIR` adds real ones.

mod measure;
mod packages;
mod tiles;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use clap::Parser;
use meshtwin_document::{Disk, StagedFiles};
use meshtwin_scenes::{Gltf, large, site};
use thousands::Separable;

use crate::measure::{Measurement, Run};

/// A name, how to build it, and the sizes to build, each ten times the last.
type Series = (&'static str, fn(usize) -> Gltf, &'static [usize]);

const GENERATED: [Series; 10] = [
    ("plant", large::plant, &[5_000, 50_000, 500_000]),
    ("boxes", large::boxes, &[20_000, 200_000]),
    ("spheres", large::spheres, &[5, 50]),
    ("shared-positions", large::shared_positions, &[5_000, 50_000]),
    ("merged", large::merged, &[5_000, 50_000]),
    ("stacked", large::stacked, &[500, 5_000]),
    ("library", large::library, &[500, 5_000]),
    ("terrain", site::terrain, &[100_000, 1_000_000]),
    ("cloud", site::cloud, &[100_000, 1_000_000]),
    ("lattice", site::lattice, &[8_000, 80_000]),
];

/// The bytes from which a model counts as large.
const LARGE_MODEL: u64 = 30_000_000;

#[derive(Parser)]
struct Args {
    /// Also measure the .glb files in this folder, given as an absolute path
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
    /// Measure only the scenes whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Measure the npm and pip packages that are installed in this folder, given as an absolute path
    #[arg(long, value_name = "DIR")]
    packages: Option<PathBuf>,
    /// Measure `meshtwin tile` instead
    #[arg(long)]
    tiles: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenes");
    std::fs::create_dir_all(&folder)?;
    let mut models = generated_models(&args, &folder)?;
    models.extend(real_models(&args)?.into_iter().map(|path| vec![path]));
    if let Some(installed) = &args.packages {
        let rows = models.iter().flatten().map(|model| packages::row(model, installed, &folder));
        table(packages::HEADER, rows.collect::<Result<Vec<_>>>()?.into_iter());
        return Ok(());
    }
    if args.tiles {
        let rows = models.iter().flatten().map(|model| tiles::row(model, &folder));
        table(tiles::HEADER, rows.collect::<Result<Vec<_>>>()?.into_iter());
        return Ok(());
    }
    let measure =
        |sizes: &Vec<PathBuf>| sizes.iter().map(|model| Measurement::of(model, &folder)).collect();
    let series: Vec<Vec<Measurement>> = models.iter().map(measure).collect::<Result<_>>()?;

    let all = || series.iter().flatten();
    table(
        "Scene | Input | gltfpack | meshtwin | Ratio | `web` ratio | `verify` ÷ `web` | 2 threads ÷ 1 | Peak memory | Under `web` | Allowed | gltfpack's",
        all().map(speed),
    );
    let (large, small) = all().partition(|model| model.input > LARGE_MODEL);
    table(
        "Geometric means | Models | Ratio | `web` ratio",
        [("Under 30 MB", small), ("Over 30 MB", large)].into_iter().filter_map(means),
    );
    table("Scene | Read | Parts | Match | Plan | Rewrite | Write", all().map(stages));
    table(
        "Scene | Default | `web` | gltfpack | Draw calls before | Default | `web` | gltfpack",
        all().map(results),
    );
    table(
        "Ten times the parts | Time | Memory",
        series.iter().flat_map(|measurements| measurements.array_windows().map(growth)),
    );
    Ok(())
}

/// For each series, its scenes from the smallest to the largest.
fn generated_models(args: &Args, folder: &Path) -> Result<Vec<Vec<PathBuf>>> {
    let mut series = Vec::new();
    for (kind, build, sizes) in GENERATED {
        let mut paths = Vec::new();
        for &size in sizes {
            let name = format!("{kind}-{size}.glb");
            if !name.contains(&args.only) {
                continue;
            }
            let path = folder.join(name);
            // Scenes are seeded, so one that an earlier run left is still good.
            if !path.exists() {
                let bytes = build(size).glb();
                let mut files = StagedFiles::new(&Disk);
                files.add(&path, &mut |out| out.write_all(&bytes))?;
                files.commit()?;
            }
            paths.push(path);
        }
        series.push(paths);
    }
    Ok(series)
}

fn real_models(args: &Args) -> Result<Vec<PathBuf>> {
    let Some(folder) = &args.models else { return Ok(Vec::new()) };
    let entries = std::fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension == "glb")
            && path.to_string_lossy().contains(&args.only)
    });
    paths.sort();
    Ok(paths)
}

fn table(header: &str, rows: impl Iterator<Item = Vec<String>>) {
    println!("\n| {header} |\n|---|{}", "--:|".repeat(header.matches('|').count()));
    rows.for_each(|row| println!("| {} |", row.join(" | ")));
}

fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

fn allowed_memory(input: u64) -> u64 {
    2 * input + (64 << 20)
}

fn speed(model: &Measurement) -> Vec<String> {
    let ratio = |a: &Run, b: &Run| format!("{:.2}", a.seconds / b.seconds);
    let of_peer =
        |cell: &dyn Fn(&Run) -> String| model.peer.as_ref().map_or("fails".to_owned(), cell);
    vec![
        model.name.clone(),
        size(model.input),
        of_peer(&|peer| format!("{:.3} s", peer.seconds)),
        format!("{:.3} s", model.default.seconds),
        of_peer(&|peer| ratio(&model.default, peer)),
        of_peer(&|peer| ratio(&model.web, peer)),
        format!("{:.1}", model.verify_seconds / model.web.seconds),
        ratio(&model.default, &model.one_thread),
        size(model.default.peak),
        size(model.web.peak),
        size(allowed_memory(model.input)),
        of_peer(&|peer| size(peer.peak)),
    ]
}

/// Models that gltfpack fails on are left out.
fn means((label, models): (&str, Vec<&Measurement>)) -> Option<Vec<String>> {
    let logarithms = |model: &Measurement| {
        let peer = model.peer.as_ref()?;
        Some([&model.default, &model.web].map(|run| (run.seconds / peer.seconds).ln()))
    };
    let all: Vec<[f64; 2]> = models.into_iter().filter_map(logarithms).collect();
    let mean = |preset: usize| {
        let sum: f64 = all.iter().map(|pair| pair[preset]).sum();
        format!("{:.2}", (sum / all.len() as f64).exp())
    };
    (!all.is_empty()).then(|| vec![label.to_owned(), all.len().to_string(), mean(0), mean(1)])
}

fn stages(model: &Measurement) -> Vec<String> {
    let total: f64 = model.stages.iter().sum();
    let shares = model.stages.iter().map(|seconds| format!("{:.0}%", 100.0 * seconds / total));
    [model.name.clone()].into_iter().chain(shares).collect()
}

fn results(model: &Measurement) -> Vec<String> {
    let runs = [Some(&model.default), Some(&model.web), model.peer.as_ref()];
    let sizes = runs.map(|run| run.map_or("fails".to_owned(), |run| size(run.bytes)));
    let calls =
        runs.map(|run| run.map_or("fails".to_owned(), |run| run.draw_calls.separate_with_commas()));
    [std::slice::from_ref(&model.name), &sizes, &[model.draw_calls.separate_with_commas()], &calls]
        .concat()
}

fn growth([small, large]: &[Measurement; 2]) -> Vec<String> {
    vec![
        format!("{} to {}", small.name, large.name),
        format!("{:.1} ×", large.default.seconds / small.default.seconds),
        format!("{:.1} ×", large.default.peak as f64 / small.default.peak as f64),
    ]
}
