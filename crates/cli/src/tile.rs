//! `meshtwin tile`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use meshtwin_optimizer::files::StagedFiles;
use meshtwin_optimizer::report::Outcome;
use meshtwin_optimizer::{FileCounts, Options, TileOptions, TileReport, TileTarget};

use crate::args::Tile;
use crate::folders::{Formats, Listing, has_ending};
use crate::host::Host;
use crate::ifc::Reader;
use crate::model::{Model, is_stream};
use crate::optimize::check_budget;
use crate::summary::{count, deviation, figures, parts, row, size};
use crate::terminal::{BOLD, Spinner, plain};
use crate::{Status, WrongUsage};

pub fn run(host: &dyn Host, args: &Tile) -> Result<Status> {
    let mut options = TileOptions::default();
    let preset = args.shaping.common.preset().unwrap_or(options.options.preset);
    options.options = args.shaping.options(host);
    (options.options.preset, options.options.verify) = (preset, args.verify);
    (options.tile_size, options.origin) = (args.tile_size.as_u64(), args.origin);
    (options.units, options.up) = (args.units, args.up);
    options.validate()?;

    let tileset = args.out_dir.join("tileset.json");
    let models = models(host, &args.inputs, &tileset)?;
    check_paths(args, &models, &tileset, &options.options)?;
    let inputs = models.iter().map(|model| model.input(host)).collect::<Result<Vec<_>>>()?;
    let subject = subject(&models);
    let (report, georeference) = {
        let observer = &Spinner::new(host, (!args.quiet).then_some(&subject));
        let reader =
            Reader { converter: host.ifc_converter(), options: &options.options, observer };
        reader.check_units(&inputs, &options)?;
        let site = reader.read_site(&inputs)?;
        (site.tile(TileTarget::Folder(&args.out_dir), &options, observer)?, site.origin())
    };
    report.warnings.iter().for_each(|warning| host.warning(warning));

    if let Some(path) = &args.report {
        let (mut files, text) =
            (StagedFiles::new(&*options.options.file_system), report.to_json() + "\n");
        files.add(path, &mut |out| out.write_all(text.as_bytes()))?;
        files.commit()?;
    }
    if !args.quiet {
        host.message(&summary(&format!("{subject} → {}", tileset.display()), &report));
        if let Some(origin) = georeference.filter(|_| args.origin.is_none()) {
            host.message(&row("georeference", &format!("as --origin {origin}")));
        }
    }
    Ok(check_budget(host, &args.budget, &tileset.display().to_string(), &report.after))
}

/// The models that a tileset is made of. Its own tiles are not among those found in a folder.
pub fn models(host: &dyn Host, inputs: &[PathBuf], tileset: &Path) -> Result<Vec<Model>> {
    let is_piped_twice = inputs.iter().filter(|path| is_stream(path)).count() > 1;
    ensure!(!is_piped_twice, WrongUsage("only one model can come from standard input".to_owned()));
    let tiles = tileset.with_file_name("tiles");
    let Listing { models, errors } = Listing::of(host, inputs, Some(&tiles), Formats::Any);
    // A tileset that lacks a discipline would replace one that has it.
    errors.into_iter().next().map_or(Ok(()), Err)?;
    Ok(models.into_iter().map(|found| Model::new(found.path)).collect())
}

pub fn subject(models: &[Model]) -> String {
    match models {
        [only] => only.name(),
        _ => format!("{} models", models.len()),
    }
}

fn check_paths(args: &Tile, models: &[Model], tileset: &Path, options: &Options) -> Result<()> {
    let wrong = |problem: &str| WrongUsage(problem.to_owned());
    ensure!(
        !is_stream(&args.out_dir),
        wrong("a tileset has many files, so --out-dir must be a folder")
    );
    let Some(report) = &args.report else { return Ok(()) };
    ensure!(has_ending(report, "json"), wrong("the report of a tileset must end in .json"));
    let real = |path: &Path| options.file_system.resolved(path);
    let mut others = models.iter().map(|model| model.path.as_path()).chain([tileset]);
    ensure!(
        others.all(|other| real(other) != real(report)),
        wrong("--report would replace an input or the tileset")
    );
    Ok(())
}

fn summary(title: &str, report: &TileReport) -> String {
    let TileReport { before, after, tiles, first_bytes, framing_view, .. } = report;
    let largest = tiles.iter().map(|tile| tile.bytes).max().unwrap_or(0);
    let coarse = tiles.iter().filter(|tile| tile.distance.is_some()).count();
    let layout = match tiles.len() {
        1 => "1".to_owned(),
        many => format!(
            "{}, of which {} coarse; the largest has {}",
            count(many as u64),
            count(coarse as u64),
            size(largest)
        ),
    };
    let with_share = |bytes: u64| {
        format!("{}, {:.1}% of all", size(bytes), 100.0 * bytes as f64 / after.bytes as f64)
    };
    let framed = format!(
        "{}; {} triangles drawn",
        with_share(framing_view.bytes),
        count(framing_view.triangles)
    );
    let FileCounts { written, kept, removed, .. } = report.files;
    let [written, kept, removed] = [written, kept, removed].map(count);
    let left = report.reasons.iter().filter(|reason| reason.outcome == Outcome::Left);
    [
        format!("{BOLD}{}{BOLD:#}\n", plain(title)),
        figures("bytes", size, before.bytes, after.bytes),
        crate::summary::image_figures(&report.image_totals),
        figures("stored triangles", count, before.stored_triangles, after.stored_triangles),
        figures("draw calls", count, before.draw_calls, after.draw_calls),
        row("tiles", &layout),
        row("top tiles", &with_share(*first_bytes)),
        row("site in view", &framed),
        row("files", &format!("{written} written, {kept} kept, {removed} removed")),
        row("largest error", &deviation(&report.largest_error)),
        left.map(|reason| {
            row("left alone", &format!("{}: {}", parts(reason.parts), reason.description))
        })
        .collect(),
    ]
    .concat()
}
