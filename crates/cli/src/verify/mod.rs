//! `meshtwin verify`.

mod hints;
mod pairs;
mod verdict;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use meshtwin_optimizer::{
    Comparison, Error, Input, Options, TileOptions, verify_observed, verify_tileset_observed,
};
use serde_json::{Value, json};

use self::pairs::{FolderPairs, ModelPair};
use crate::args::Verify;
use crate::batch::{self, Tally};
use crate::folders::{has_ending, is_folder, refuse_pipe};
use crate::host::Host;
use crate::ifc::{self, Models, Reader};
use crate::model::{Model, is_stream};
use crate::terminal::{self, Spinner};
use crate::{Status, WrongUsage, tile};

/// The version of the JSON for two folders.
const JSON_VERSION: u32 = 1;

pub fn run(host: &dyn Host, args: &Verify) -> Result<Status> {
    let mut options = args.common.options(host);
    options.verify_names = args.names;
    options.columns = args.column.clone();
    options.validate()?;
    if is_tileset(&args.after, &options) {
        options.preset = args.common.preset().unwrap_or(TileOptions::default().options.preset);
        return Check { host, args, options }.tileset();
    }
    let [before] = &args.before[..] else {
        return Err(WrongUsage(
            "several originals can only be compared with a tileset.json".to_owned(),
        )
        .into());
    };
    let is_piped_twice = is_stream(before) && is_stream(&args.after);
    ensure!(!is_piped_twice, WrongUsage("only one model can come from standard input".to_owned()));
    let check = Check { host, args, options };
    let file_system = &*check.options.file_system;
    let paths = [before, &args.after];
    match paths.map(|path| is_folder(file_system, path)) {
        [true, true] => check.folders(before),
        [false, false] => check.files(before),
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
    fn files(&self, before: &Path) -> Result<Status> {
        let (before, after) = (Model::new(before), Model::new(&self.args.after));
        self.conclude(&self.compare_and_tell(&before, &after, "")?)
    }

    fn tileset(&self) -> Result<Status> {
        let models = tile::models(self.host, &self.args.before, &self.args.after)?;
        let inputs =
            models.iter().map(|model| model.input(self.host)).collect::<Result<Vec<_>>>()?;
        let subject = format!("{} and {}", tile::subject(&models), self.args.after.display());
        let site = self.convert(&subject, |reader| reader.read_site(&inputs))?;
        let inputs = site.inputs();
        self.conclude(&self.tell("", |options| {
            let spinner = Spinner::new(self.host, Some(&subject));
            verify_tileset_observed(&inputs, Input::Path(&self.args.after), options, &spinner)
        })?)
    }

    fn conclude(&self, comparison: &Comparison) -> Result<Status> {
        if self.args.json {
            self.host.data(&(comparison.to_json() + "\n"))?;
        }
        Ok(status_of(comparison))
    }

    fn folders(&self, before: &Path) -> Result<Status> {
        let FolderPairs { pairs, errors, unpaired } =
            FolderPairs::find(self.host, before, &self.args.after);
        for path in unpaired {
            self.host
                .warning(&format!("{}: it has no original to be compared with", path.display()));
        }
        let name = |pair: &ModelPair| pair.before.display().to_string();
        // For each pair, its comparison or its error as JSON. One that panicked stays null.
        let compare = |pair: &ModelPair, tally: &mut Tally<Vec<Value>>| {
            let title = format!("{}: ", terminal::plain(&pair.after.display().to_string()));
            let result = refuse_pipe(&*self.options.file_system, &pair.after).and_then(|()| {
                self.compare_and_tell(&Model::new(&pair.before), &Model::new(&pair.after), &title)
            });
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

    fn compare_and_tell(&self, before: &Model, after: &Model, title: &str) -> Result<Comparison> {
        let subject = format!("{} and {}", before.name(), after.name());
        let inputs = [before.input(self.host)?, after.input(self.host)?];
        let models = self.convert(&subject, |reader| reader.read(&inputs))?;
        let inputs = models.inputs();
        let (before, after) = (inputs[0], inputs[1]);
        self.tell(title, |options| {
            verify_observed(before, after, options, &Spinner::new(self.host, Some(&subject)))
        })
    }

    /// Converts IFC inputs once, however many comparisons the search for a hint takes.
    fn convert<'m>(
        &self,
        subject: &str,
        read: impl FnOnce(Reader) -> Result<Models<'m>, ifc::Error>,
    ) -> Result<Models<'m>> {
        let models = {
            let observer = &Spinner::new(self.host, Some(subject));
            read(Reader { converter: self.host.ifc_converter(), options: &self.options, observer })?
        };
        models.warnings().for_each(|warning| self.host.warning(&warning));
        Ok(models)
    }

    /// Prints the verdict after `title`, unless JSON is wanted.
    fn tell(
        &self,
        title: &str,
        compare: impl Fn(&Options) -> Result<Comparison, Error>,
    ) -> Result<Comparison> {
        let comparison = compare(&self.options)?;
        if !self.args.json {
            self.host.data(&format!("{title}{}", verdict::describe(&comparison)))?;
            let is_same =
                |options: &Options| compare(options).is_ok_and(|comparison| comparison.is_same());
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

/// A glTF file may end in .json too, but it has no `root`.
fn is_tileset(path: &Path, options: &Options) -> bool {
    #[derive(serde::Deserialize)]
    struct Tileset {
        #[serde(rename = "root")]
        _root: serde::de::IgnoredAny,
    }
    let has_root = || {
        options.file_system.read(path).is_ok_and(|contents| {
            serde_json::from_str::<Tileset>(&String::from_utf8_lossy(contents.as_ref())).is_ok()
        })
    };
    path.ends_with("tileset.json") || has_ending(path, "json") && has_root()
}
