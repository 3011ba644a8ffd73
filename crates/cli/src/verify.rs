//! `meshtwin verify`.

use anyhow::{Result, ensure};
use meshtwin_optimizer::{Comparison, Difference, Preset, verify_observed};

use crate::args::Verify;
use crate::host::Host;
use crate::model::{Model, is_stream};
use crate::terminal::{BAD, DIM, GOOD, Spinner};
use crate::{Status, WrongUsage, summary};

const SHOWN: usize = 10;

pub fn run(host: &dyn Host, args: &Verify) -> Result<Status> {
    let mut options = args.common.options(host);
    options.verify_names = args.names;
    options.validate()?;
    let is_piped_twice = is_stream(&args.before) && is_stream(&args.after);
    ensure!(!is_piped_twice, WrongUsage("only one model can come from standard input".to_owned()));
    let (before, after) = (Model::new(&args.before), Model::new(&args.after));

    let subject = format!("{} and {}", before.name(), after.name());
    let (before, after) = (before.input(host)?, after.input(host)?);
    let comparison = verify_observed(before, after, &options, &Spinner::new(host, Some(&subject)))?;
    host.data(&verdict(&comparison))?;
    if comparison.differences.len() > 1 && options.preset != Preset::Web {
        host.message(
            "note: a file made with --preset web or a wider --tolerance needs the same flag here\n",
        );
    }
    Ok(if comparison.is_same() { Status::Done } else { Status::Failed })
}

fn verdict(comparison: &Comparison) -> String {
    let Some(first) = comparison.differences.first() else {
        return format!(
            "{GOOD}same{GOOD:#}: the largest deviation is {}\n",
            summary::deviation(&comparison.largest_deviation)
        );
    };
    let pose = first
        .moment
        .map_or(String::new(), |(index, time)| format!(", {time:.2} s into animation {index}"));
    let mut text = format!("{BAD}different{BAD:#} in scene {}{pose}\n", first.scene);
    text.extend(comparison.differences.iter().take(SHOWN).map(row));
    if let Some(more @ 1..) = comparison.differences.len().checked_sub(SHOWN) {
        text += &format!("  and {} more\n", summary::count(more as u64));
    }
    text
}

fn row(difference: &Difference) -> String {
    match difference.position {
        Some([x, y, z]) => {
            format!(
                "  {}: {} {DIM}at ({x:.4}, {y:.4}, {z:.4}){DIM:#}\n",
                summary::name(&difference.name),
                difference.change
            )
        }
        None => format!("  {}\n", difference.change),
    }
}
