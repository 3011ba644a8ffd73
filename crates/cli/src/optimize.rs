//! `meshtwin optimize`.

use std::io::BufWriter;

use anyhow::{Result, anyhow};
use meshtwin_optimizer::files::StagedFiles;
use meshtwin_optimizer::report::Totals;
use meshtwin_optimizer::{Detail, Options, Report, Target};
use serde::{Deserialize, Serialize};

use crate::args::{Budget, Optimize};
use crate::folders::refuse_pipe;
use crate::host::Host;
use crate::jobs::{self, Job, ReportFormat};
use crate::model::is_stream;
use crate::summary::{self, count};
use crate::terminal::StandardOutput;
use crate::{Status, batch};

const OUTPUT_BUFFER_BYTES: usize = 1 << 16;

/// The sums over the models that were optimized.
#[derive(Default, Serialize, Deserialize)]
struct Savings {
    models: usize,
    bytes_before: u64,
    bytes_after: u64,
}

pub fn run(host: &dyn Host, args: &Optimize) -> Result<Status> {
    let mut options = args.shaping.options(host);
    options.verify = args.verify;
    options.validate()?;
    let (jobs, errors) = jobs::list(host, args, &options)?;
    let name = |job: &Job| job.model.name();
    let tally = batch::run::<_, Savings>(host, &errors, &jobs, name, |job, tally| {
        if args.destination.out_dir.is_some() {
            refuse_pipe(&*options.file_system, &job.output)?;
        }
        let subject = match jobs.len() {
            1 => name(job),
            all => format!("{}/{all} {}", tally.position + 1, name(job)),
        };
        let report = run_job(host, job, options.clone(), (!args.quiet).then_some(&subject))?;
        if !args.quiet {
            host.message(&summary::summary(
                &format!("{} → {}", name(job), job.destination()),
                &report,
            ));
        }
        tally.totals.models += 1;
        tally.totals.bytes_before += report.before.bytes;
        tally.totals.bytes_after += report.after.bytes;
        Ok(check_budget(host, &args.budget, &name(job), &report.after))
    })?;
    if jobs.len() > 1 && !args.quiet {
        let Savings { models, bytes_before, bytes_after } = tally.totals;
        host.message(&summary::of_run(models, jobs.len(), bytes_before, bytes_after));
    }
    Ok(tally.status)
}

fn run_job(
    host: &dyn Host,
    job: &Job,
    mut options: Options,
    subject: Option<&str>,
) -> Result<Report> {
    let details = job.reports.iter().map(|(_, format)| match format {
        ReportFormat::Html => Detail::Pictures,
        ReportFormat::Json => Detail::Parts,
    });
    let printed = if subject.is_some() { Detail::Summary } else { Detail::Brief };
    options.detail = details.fold(printed, Detail::max);
    let mut stdout = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, StandardOutput(host));
    let target = if is_stream(&job.output) {
        Target::Writer(&mut stdout)
    } else {
        Target::Path(&job.output)
    };
    let report = job.model.optimize(host, target, &options, subject)?;

    // A report may be sent on, and the folders on this computer are nobody else's business.
    let file_name = job.model.path.file_name().filter(|_| !is_stream(&job.model.path));
    let title = file_name.map_or(job.model.name(), |name| name.display().to_string());
    let mut files = StagedFiles::new(&*options.file_system);
    for (path, format) in &job.reports {
        let text = match format {
            ReportFormat::Html => report.to_html(&title),
            ReportFormat::Json => report.to_json() + "\n",
        };
        files.add(path, &mut |out| out.write_all(text.as_bytes()))?;
    }
    files.commit()?;
    Ok(report)
}

pub fn check_budget(host: &dyn Host, budget: &Budget, name: &str, result: &Totals) -> Status {
    let limits = [
        ("--max-bytes", "bytes", budget.max_bytes.map(|limit| limit.as_u64()), result.bytes),
        ("--max-draw-calls", "draw calls", budget.max_draw_calls, result.draw_calls),
        ("--max-triangles", "drawn triangles", budget.max_triangles, result.drawn_triangles),
    ];
    let mut status = Status::Done;
    for (flag, unit, limit, found) in limits {
        if let Some(limit) = limit.filter(|&limit| found > limit) {
            host.error(&anyhow!(
                "{name}: over budget: the result has {} {unit}, and {flag} allows {}",
                count(found),
                count(limit)
            ));
            status = Status::OverBudget;
        }
    }
    status
}
