//! `meshtwin verify`.

mod hints;
mod pairs;
mod verdict;

use anyhow::{Context, Result, ensure};
use meshtwin_optimizer::{Comparison, Options, verify_observed};
use serde_json::{Value, json};

use self::pairs::{FolderPairs, ModelPair};
use crate::args::Verify;
use crate::batch::{self, Tally};
use crate::folders::is_folder;
use crate::host::Host;
use crate::model::{Model, is_stream};
use crate::terminal::{self, Spinner};
use crate::{Status, WrongUsage};

/// The version of the JSON for two folders.
const JSON_VERSION: u32 = 1;

pub fn run(host: &dyn Host, args: &Verify) -> Result<Status> {
    let mut options = args.common.options(host);
    options.verify_names = args.names;
    options.validate()?;
    let is_piped_twice = is_stream(&args.before) && is_stream(&args.after);
    ensure!(!is_piped_twice, WrongUsage("only one model can come from standard input".to_owned()));
    let check = Check { host, args, options };
    let file_system = &*check.options.file_system;
    let paths = [&args.before, &args.after];
    match paths.map(|path| is_folder(file_system, path)) {
        [true, true] => check.folders(),
        [false, false] => check.files(),
        _ => {
            // A path that does not exist is no mistake of usage.
            for path in paths.into_iter().filter(|path| !is_stream(path)) {
                file_system.kind(path).with_context(|| path.display().to_string())?;
            }
            Err(WrongUsage("give two models or two folders".to_owned()).into())
        }
    }
}

struct Check<'a> {
    host: &'a dyn Host,
    args: &'a Verify,
    options: Options,
}

impl Check<'_> {
    fn files(&self) -> Result<Status> {
        let (before, after) = (Model::new(&self.args.before), Model::new(&self.args.after));
        let comparison = self.compare_and_tell(&before, &after, "")?;
        if self.args.json {
            self.host.data(&(comparison.to_json() + "\n"))?;
        }
        Ok(status_of(&comparison))
    }

    fn folders(&self) -> Result<Status> {
        let FolderPairs { pairs, errors, unpaired } =
            FolderPairs::find(&*self.options.file_system, &self.args.before, &self.args.after);
        for path in unpaired {
            self.host
                .warning(&format!("{}: it has no original to be compared with", path.display()));
        }
        let name = |pair: &ModelPair| pair.before.display().to_string();
        // For each pair, its comparison or its error as JSON. One that panicked stays null.
        let compare = |pair: &ModelPair, tally: &mut Tally<Vec<Value>>| {
            let title = format!("{}: ", terminal::plain(&pair.after.display().to_string()));
            let result =
                self.compare_and_tell(&Model::new(&pair.before), &Model::new(&pair.after), &title);
            if self.args.json {
                tally.totals.resize(tally.position, Value::Null);
                tally.totals.push(match &result {
                    Ok(comparison) => json!({ "comparison": comparison }),
                    Err(error) => json!({ "error": format!("{error:#}") }),
                });
            }
            result.map(|comparison| status_of(&comparison))
        };
        let Tally { status, totals, .. } = batch::run(self.host, &errors, &pairs, name, compare)?;
        if self.args.json {
            let entry = |(index, pair): (usize, &ModelPair)| {
                let outcome = totals.get(index).unwrap_or(&Value::Null);
                json!({
                    "before": pair.before.to_string_lossy(),
                    "after": pair.after.to_string_lossy(),
                    "comparison": outcome["comparison"],
                    "error": outcome["error"],
                })
            };
            let files: Vec<Value> = pairs.iter().enumerate().map(entry).collect();
            let all =
                json!({ "version": JSON_VERSION, "same": status == Status::Done, "files": files });
            self.host.data(&format!("{all:#}\n"))?;
        }
        Ok(status)
    }

    /// Prints the verdict after `title`, unless JSON is wanted.
    fn compare_and_tell(&self, before: &Model, after: &Model, title: &str) -> Result<Comparison> {
        let subject = format!("{} and {}", before.name(), after.name());
        let (before, after) = (before.input(self.host)?, after.input(self.host)?);
        let compare = |options: &Options| {
            verify_observed(before, after, options, &Spinner::new(self.host, Some(&subject)))
        };
        let comparison = compare(&self.options)?;
        if !self.args.json {
            self.host.data(&format!("{title}{}", verdict::describe(&comparison)))?;
            let is_same = |options: &Options| compare(options).is_ok_and(|it| it.is_same());
            if let Some(hint) = hints::missing_flags(&comparison, &self.options, is_same) {
                self.host.message(&hint);
            }
        }
        Ok(comparison)
    }
}

fn status_of(comparison: &Comparison) -> Status {
    if comparison.is_same() { Status::Done } else { Status::Failed }
}
