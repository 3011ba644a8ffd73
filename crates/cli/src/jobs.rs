//! Turns the arguments into a list of files to read and write, and refuses any clash before
//! anything is written.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use meshtwin_optimizer::files::{FileKind, FileSystem};
use meshtwin_optimizer::{Input, Options};

use crate::WrongUsage;
use crate::args::{Destination, Optimize};
use crate::folders::{Formats, Found, Listing, has_ending, is_folder, is_pipe};
use crate::host::Host;
use crate::ifc;
use crate::model::{Model, is_stream};

pub struct Job {
    pub model: Model,
    pub output: PathBuf,
    pub reports: Vec<(PathBuf, ReportFormat)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReportFormat {
    Json,
    Html,
}

impl Job {
    pub fn destination(&self) -> String {
        if is_stream(&self.output) {
            "standard output".to_owned()
        } else {
            self.output.display().to_string()
        }
    }
}

/// The jobs, and the errors for the folders that could not be searched.
pub fn list(
    host: &dyn Host,
    args: &Optimize,
    options: &Options,
) -> Result<(Vec<Job>, Vec<anyhow::Error>)> {
    let file_system = &*options.file_system;
    let Destination { output, out_dir, in_place } = &args.destination;
    let is_one_file = args.inputs.len() == 1 && !is_folder(file_system, &args.inputs[0]);
    ensure!(
        output.is_none() || is_one_file,
        usage("-o takes one model; for several or a folder, use --out-dir or --in-place")
    );
    ensure!(
        output.is_some() || !args.inputs.iter().any(|input| is_stream(input)),
        usage("standard input has no name, so it needs -o")
    );
    if let Some(output) = output {
        ensure!(
            !is_stream(output) || !host.is_output_a_terminal(),
            usage("standard output is a terminal; redirect it, or name a file")
        );
        ensure!(
            !is_folder(file_system, output),
            usage(format!("{} is a folder; use --out-dir", output.display()))
        );
    }

    let formats = if *in_place { Formats::Gltf } else { Formats::Any };
    // Earlier results are not taken as inputs.
    let Listing { models, errors } = Listing::of(host, &args.inputs, out_dir.as_deref(), formats);
    let mut jobs = Vec::new();
    for Found { path, name } in models {
        let would_replace_ifc = *in_place
            && host.ifc_converter().is_some()
            && ifc::is_ifc(Input::Path(&path), file_system);
        ensure!(
            !would_replace_ifc,
            usage(format!(
                "{} is IFC, which cannot be replaced; use -o or --out-dir",
                path.display()
            ))
        );
        let in_out_dir = out_dir.as_ref().map(|folder| folder.join(ifc::output_name(&name)));
        let output = output.clone().or(in_out_dir).unwrap_or(path.clone());
        let reports =
            args.report.iter().map(|pattern| report(pattern, &name)).collect::<Result<_>>()?;
        jobs.push(Job { model: Model::new(path), output, reports });
    }
    check_for_clashes(file_system, &jobs, *in_place)?;
    check_reports_spare_used_files(host, &jobs, options)?;
    Ok((jobs, errors))
}

fn usage(message: impl Into<String>) -> WrongUsage {
    WrongUsage(message.into())
}

fn report(pattern: &Path, name: &Path) -> Result<(PathBuf, ReportFormat)> {
    let formats = [("json", ReportFormat::Json), ("html", ReportFormat::Html)];
    let format = formats.into_iter().find(|(ending, _)| has_ending(pattern, ending));
    let (_, format) = format.ok_or_else(|| {
        usage(format!("--report {}: the name must end in .json or .html", pattern.display()))
    })?;
    let filled = pattern.to_str().map(|text| text.replace("{}", &name.to_string_lossy()));
    Ok((filled.map_or(pattern.to_owned(), PathBuf::from), format))
}

fn check_for_clashes(file_system: &dyn FileSystem, jobs: &[Job], in_place: bool) -> Result<()> {
    let inputs: HashSet<PathBuf> =
        jobs.iter().map(|job| file_system.resolved(&job.model.path)).collect();
    let mut writers: HashMap<PathBuf, &Path> = HashMap::new();
    for job in jobs {
        let reports = job.reports.iter().map(|(path, _)| (path, true));
        for (path, is_report) in
            [(&job.output, false)].into_iter().chain(reports).filter(|target| !is_stream(target.0))
        {
            let (file, shown) = (file_system.resolved(path), path.display());
            if inputs.contains(&file) && (is_report || !in_place) {
                bail!(usage(format!("{shown} is an input; to replace inputs, use --in-place")));
            }
            if let Some(other) = writers.insert(file, &job.model.path) {
                let advice = if is_report {
                    "put {} in the report's name"
                } else {
                    "give each once, or optimize them into different folders"
                };
                let (first, second) = (other.display(), job.model.path.display());
                bail!(usage(format!("{first} and {second} would both write {shown}; {advice}")));
            }
        }
    }
    Ok(())
}

/// A report's name may be that of a buffer, or of a schema that a model links to.
fn check_reports_spare_used_files(host: &dyn Host, jobs: &[Job], options: &Options) -> Result<()> {
    let file_system = &*options.file_system;
    let reports = jobs.iter().flat_map(|job| &job.reports).map(|(path, _)| path);
    let existing: HashMap<PathBuf, &PathBuf> = reports
        .map(|path| (file_system.resolved(path), path))
        .filter(|(file, _)| holds_something_else(file_system, file))
        .collect();
    if existing.is_empty() {
        return Ok(());
    }
    // A named pipe can be read only once.
    for model in
        jobs.iter().map(|job| &job.model).filter(|model| !is_pipe(file_system, &model.path))
    {
        // A model that cannot be read gets its error when its turn comes.
        let used = model.input(host)?.used_files(options).unwrap_or_default();
        if let Some(report) = used.iter().find_map(|file| existing.get(file)) {
            let (report, model) = (report.display(), model.name());
            bail!(usage(format!("--report {report}: {model} uses that file; choose another name")));
        }
    }
    Ok(())
}

/// Whether there is a file that is not an earlier report. Only then must the models be read twice.
fn holds_something_else(file_system: &dyn FileSystem, report: &Path) -> bool {
    const PEEK_BYTES: usize = 1024;
    const MARKS: [&str; 2] = ["\n  \"preset\": \"", "meshtwin report</title>"];
    if !file_system.kind(report).is_ok_and(|kind| kind == FileKind::File) {
        return false;
    }
    let start = file_system.read_start(report, PEEK_BYTES).unwrap_or_default();
    !MARKS.iter().any(|mark| String::from_utf8_lossy(&start).contains(mark))
}
