//! The search for a part by name: its form, and the index that `lookup.mjs` reads.

use std::fmt::{Result, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use crate::reason::Reason;
use crate::words::{capitalized, counted, list};
use crate::{Outcome, Report};
use meshtwin_core::grouping::OrderedSet;

const DEFLATE_LEVEL: u8 = 6;

/// Leads from the top of the page to the search, which is several screens down.
pub(super) const LINK: &str = r##"<a href="#lookup">Look up a part</a>"##;

/// What became of a part, and why.
#[derive(PartialEq, Eq, Hash)]
struct Fate<'r> {
    outcomes: &'r [Outcome],
    reason: Option<Reason>,
    merge_reason: Option<Reason>,
}

/// One list for each field, which compresses far better than one object for each part.
#[derive(Serialize)]
struct Index<'r> {
    names: Vec<&'r str>,
    /// Each part's node, less that of the part before it.
    steps: Vec<i64>,
    /// Indices into `sentences`.
    fates: Vec<usize>,
    shapes: Vec<&'r [u32]>,
    sentences: Vec<String>,
    /// For each shape.
    copies: Vec<u64>,
}

pub(super) fn write_form(out: &mut String, report: &Report) -> Result {
    if report.parts.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        r#"<section id="lookup"><h2>Look up a part</h2>
<p>What became of each of the model's {}: whether it was batched, merged, shared or left alone. Its node number tells it from others of its name.</p>
<input id="query" type="search" aria-label="Name of a part" placeholder="Any words of its name" autocomplete="off" disabled>
<p id="status" role="status">The search needs a browser that runs scripts.</p>
<ul id="results"></ul><button type="button" id="more" hidden>Show more</button></section>"#,
        counted(report.parts.len() as u64, "part")
    )
}

/// JSON, deflated and in base64. That keeps the page small, and no name can be read as markup.
pub(super) fn index(report: &Report) -> String {
    let parts = &report.parts;
    let mut distinct_fates = OrderedSet::default();
    let fates = parts.iter().map(|part| {
        let fate =
            Fate { outcomes: &part.outcomes, reason: part.reason, merge_reason: part.merge_reason };
        distinct_fates.insert_full(fate).0
    });
    let fates = fates.collect();
    let nodes = || parts.iter().map(|part| i64::from(part.node));
    let index = Index {
        names: parts.iter().map(|part| part.name.as_str()).collect(),
        steps: nodes().zip([0].into_iter().chain(nodes())).map(|(own, last)| own - last).collect(),
        fates,
        shapes: parts.iter().map(|part| part.shapes.as_slice()).collect(),
        sentences: distinct_fates.iter().map(sentence).collect(),
        copies: report.shapes.iter().map(|shape| shape.copies).collect(),
    };
    let json = serde_json::to_vec(&index).expect("the index has only string keys");
    STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&json, DEFLATE_LEVEL))
}

fn sentence(&Fate { outcomes, reason, merge_reason }: &Fate) -> String {
    let word = |outcome: &Outcome| match outcome {
        Outcome::Left => "left alone",
        Outcome::Shared => "shared",
        Outcome::Batched => "batched",
        Outcome::Merged => "merged",
    };
    let what = match outcomes {
        [only] => word(only).to_owned(),
        _ => list(outcomes.iter().map(|outcome| format!("partly {}", word(outcome)))),
    };
    let what = capitalized(&what);
    let first = match (reason.map(Reason::description), outcomes.first()) {
        (None, _) => format!("{what}."),
        (Some(why), Some(Outcome::Shared)) => format!("{what}. Not batched: {why}."),
        (Some(why), _) => format!("{what}: {why}."),
    };
    match (merge_reason.map(|reason| reason.description_for(Outcome::Merged)), outcomes) {
        (None, _) => first,
        (Some(why), [Outcome::Merged]) => format!("Merged: {why}."),
        (Some(why), _) => format!("{first} Why merged: {why}."),
    }
}
