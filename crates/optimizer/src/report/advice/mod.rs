//! Finds the flags that would help this model, by running with each and measuring the result.

mod alternatives;
mod images;

use std::collections::BTreeMap;

use meshtwin_report::words::count;
use meshtwin_report::{Advice, Reason};

use super::brotli::download_size;
use super::{FinishedRun, ReasonCount, Report, Totals};
use crate::error::Error;
use crate::options::Options;
use crate::progress::Progress;

pub(crate) use self::alternatives::{Alternative, alternatives};

/// All the further runs together read at most this many bytes of input.
const WORK_LIMIT: u64 = 256_000_000;
/// A compressed model is as much work as a plain one, which has about this many bytes a triangle.
const BYTES_PER_TRIANGLE: u64 = 40;

/// A smaller download counts from this percentage and this many bytes.
const LEAST_BYTES_PERCENT: u64 = 5;
const LEAST_BYTES: u64 = 1000;
/// Fewer draw calls count from this percentage and this number.
const LEAST_DRAW_CALLS_PERCENT: u64 = 20;
const LEAST_DRAW_CALLS: u64 = 10;
/// Fewer drawn triangles count from this percentage, unless the download grows.
const LEAST_TRIANGLES_PERCENT: u64 = 20;
/// A smaller download may double the draw calls, or add this many.
const HARMLESS_DRAW_CALLS: u64 = 50;

/// What a run with other options gave.
pub(crate) struct Measured {
    after: Totals,
    download: Option<u64>,
    reasons: Vec<ReasonCount>,
}

impl Measured {
    pub fn of(run: &FinishedRun) -> Self {
        Self {
            after: run.attempt.after,
            download: download_size(&run.attempt.output.breakdown()),
            reasons: super::describe::reasons_of(run),
        }
    }

    fn score(&self, alternative: &Alternative) -> Score {
        let download = self.download.filter(|_| !alternative.is_for_plain_server);
        Score { bytes: download.unwrap_or(self.after.bytes), draw_calls: self.after.draw_calls }
    }
}

/// The two things that a viewer's user waits for.
#[derive(Clone, Copy)]
struct Score {
    bytes: u64,
    draw_calls: u64,
}

impl Score {
    /// Whether one figure is clearly better, and the other not much worse.
    fn beats(self, old: Self) -> bool {
        let falls = |new: u64, old: u64, least: u64, percent: u64| {
            old.saturating_sub(new) >= least.max(old * percent / 100)
        };
        let is_smaller = falls(self.bytes, old.bytes, LEAST_BYTES, LEAST_BYTES_PERCENT);
        let is_quicker =
            falls(self.draw_calls, old.draw_calls, LEAST_DRAW_CALLS, LEAST_DRAW_CALLS_PERCENT);
        let most_draw_calls = old.draw_calls + old.draw_calls.max(HARMLESS_DRAW_CALLS);
        let most_bytes = old.bytes + (old.bytes / 2).max(LEAST_BYTES);
        is_smaller && self.draw_calls <= most_draw_calls || is_quicker && self.bytes <= most_bytes
    }
}

/// Tries the alternatives in order until the work limit, and keeps those that help.
pub(crate) fn add_advice(
    report: &mut Report,
    mut alternatives: Vec<Alternative>,
    progress: Progress,
    measure: impl Fn(&Options, Progress) -> Result<Measured, Error>,
) -> Result<(), Error> {
    let work = report.before.bytes.max(report.before.stored_triangles * BYTES_PER_TRIANGLE);
    let runs = (WORK_LIMIT / work.max(1)).min(alternatives.len() as u64) as usize;
    report.untried = alternatives.drain(runs..).map(|alternative| alternative.flags).collect();

    let download = report.download.map(|download| download.after);
    let own = Measured { after: report.after, download, reasons: Vec::new() };
    let (mut advice, mut earlier) = (Vec::new(), BTreeMap::<String, Measured>::new());
    for (index, alternative) in alternatives.into_iter().enumerate() {
        let done = index as f32 / runs as f32;
        let measured = match measure(&alternative.options, progress.within(done..done)) {
            Ok(measured) => measured,
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            // The run that was asked for has succeeded, and must not fail over a suggestion.
            Err(_) => {
                report.untried.push(alternative.flags);
                continue;
            }
        };
        let beats =
            |other: &Measured| measured.score(&alternative).beats(other.score(&alternative));
        let extended = alternative.extends.as_ref().and_then(|flags| earlier.get(flags));
        let flags = alternative.flags.clone();
        let is_lighter = measured.score(&alternative).bytes <= own.score(&alternative).bytes
            && draws_fewer_triangles(report, &measured);
        if (beats(&own) || is_lighter) && extended.is_none_or(beats) {
            advice.push(advice_from(report, alternative, &measured));
        }
        earlier.insert(flags, measured);
    }
    report.advice = Some(advice);
    Ok(())
}

fn draws_fewer_triangles(report: &Report, measured: &Measured) -> bool {
    let (old, new) = (report.after.drawn_triangles, measured.after.drawn_triangles);
    new < old - old * LEAST_TRIANGLES_PERCENT / 100
}

fn advice_from(report: &Report, alternative: Alternative, measured: &Measured) -> Advice {
    let parts_with = |reasons: &[ReasonCount], reason: Reason| -> u64 {
        reasons.iter().filter(|count| count.reason == reason).map(|count| count.parts).sum()
    };
    // Merging does away with `unique`, for one, but `--preset web` is not its remedy.
    let is_remedy = |reason: Reason| {
        let name = reason.flag().and_then(|flag| flag.split(' ').next());
        name.is_none_or(|name| alternative.flags.split(' ').any(|word| word == name))
    };
    let mut lifts: Vec<Reason> = (report.reasons.iter().map(|count| count.reason))
        .filter(|&reason| {
            parts_with(&measured.reasons, reason) < parts_with(&report.reasons, reason)
        })
        .filter(|&reason| is_remedy(reason))
        .collect();
    lifts.sort();
    lifts.dedup();
    let Alternative { flags, mut effect, risk, .. } = alternative;
    if draws_fewer_triangles(report, measured) {
        let [old, new] = [report.after, measured.after].map(|totals| count(totals.drawn_triangles));
        effect += &format!(" It draws {new} triangles in place of {old}.");
    }
    Advice { flags, effect, risk, after: measured.after, download: measured.download, lifts }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_must_be_clear_and_its_price_modest() {
        let old = Score { bytes: 100_000, draw_calls: 100 };
        let beats = |bytes, draw_calls| Score { bytes, draw_calls }.beats(old);
        assert!(beats(95_000, 200) && beats(150_000, 80));
        assert!(!beats(96_000, 90) && !beats(50_000, 201) && !beats(151_000, 1));
    }

    #[test]
    fn a_large_model_gets_only_the_runs_that_the_limit_allows() {
        let model = meshtwin_scenes::frame().glb();
        let mut report = crate::optimize_bytes(&model, &Options::default()).unwrap().1;
        report.before.bytes = WORK_LIMIT / 2;
        let alternative = |flags: &str| Alternative::new(&Options::default(), flags, |_| {});
        let progress = Progress::new(&|_| std::ops::ControlFlow::Continue(()));
        let perfect = |_: &Options, _: Progress| {
            Ok(Measured { after: Totals::default(), download: None, reasons: Vec::new() })
        };
        add_advice(&mut report, ["a", "b", "c"].map(alternative).into(), progress, perfect)
            .unwrap();
        assert_eq!((report.advice.unwrap().len(), report.untried), (2, vec!["c".to_owned()]));
    }
}
