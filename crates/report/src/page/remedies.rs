//! Why more was not done, and the flags that were measured to help.

use std::fmt::{Result, Write};

use super::{escaped, name, prose};
use crate::words::{capitalized, change, count, counted, list, size};
use crate::{Advice, Outcome, Report};

pub(super) fn write_advice(out: &mut String, report: &Report) -> Result {
    let Some(advice) = &report.advice else { return Ok(()) };
    let introduction = match (advice.is_empty(), report.untried.is_empty()) {
        (false, _) => "meshtwin ran again with each of these settings, and measured the result.",
        (true, true) => "No other setting of meshtwin is known to help this model much.",
        (true, false) => "No setting that was tried helps this model much.",
    };
    write!(
        out,
        r#"<section><h2>What would gain more</h2><p>{introduction}</p><ul class="advice">"#
    )?;
    for suggestion in advice {
        writeln!(
            out,
            r#"<li><h3><code>{}</code></h3><p class="gains">{}<p>{}<p class="risk"><b>Risk:</b> {}"#,
            escaped(&suggestion.flags),
            gains(report, suggestion),
            prose(&suggestion.effect),
            prose(&suggestion.risk)
        )?;
    }
    write!(out, "</ul>")?;
    if !report.untried.is_empty() {
        let flags =
            list(report.untried.iter().map(|flags| format!("<code>{}</code>", escaped(flags))));
        write!(out, "<p>Not tried, because the model is large: {flags}.</p>")?;
    }
    writeln!(out, "</section>")
}

fn gains(report: &Report, advice: &Advice) -> String {
    let figure = |now: u64, then: u64, text: String| {
        let Some(change) = change(now, then) else { return format!("<span>{text}</span>") };
        let class = if then > now { "rise" } else { "fall" };
        format!(r#"<span>{text} <b class="{class}">{change}</b></span>"#)
    };
    let (label, now, then) = match report.download.zip(advice.download) {
        Some((download, then)) => ("download", download.after, then),
        None => ("file", report.after.bytes, advice.after.bytes),
    };
    let draw_calls = advice.after.draw_calls;
    figure(now, then, format!("{} {label}", size(then)))
        + &figure(report.after.draw_calls, draw_calls, counted(draw_calls, "draw call"))
}

pub(super) fn write_reasons(out: &mut String, report: &Report) -> Result {
    for group in report.reasons.chunk_by(|a, b| a.outcome == b.outcome) {
        let (heading, meaning) = match group[0].outcome {
            Outcome::Left => {
                ("Left alone", "These parts, or some pieces of them, keep their own geometry.")
            }
            Outcome::Shared => ("Not batched", "These parts each keep draw calls of their own."),
            _ => ("Held back", "These parts were improved, but less than they could have been."),
        };
        write!(out, r#"<section><h2>{heading}</h2><p>{meaning}</p><ul class="reasons">"#)?;
        for row in group {
            let advice = report.advice_for(row.reason);
            write_reason(out, row.parts, row.description, advice, &row.examples)?;
        }
        writeln!(out, "</ul></section>")?;
    }
    Ok(())
}

pub(super) fn write_merged(out: &mut String, report: &Report) -> Result {
    if report.merge_reasons.is_empty() {
        return Ok(());
    }
    write!(
        out,
        r#"<section><h2>Merged</h2><p>These parts, or some pieces of them, were joined with others
to save draw calls. Each says why it was not batched instead.</p><ul class="reasons">"#
    )?;
    for row in &report.merge_reasons {
        write_reason(out, row.parts, row.description, None, &row.examples)?;
    }
    writeln!(out, "</ul></section>")
}

fn write_reason(
    out: &mut String,
    parts: u64,
    why: &str,
    advice: Option<&Advice>,
    examples: &[String],
) -> Result {
    write!(out, "<li><b>{}</b><div><p>{}.", count(parts), prose(&capitalized(why)))?;
    if let Some(advice) = advice {
        write!(out, " Helped by <code>{}</code>.", escaped(&advice.flags))?;
    }
    let more = match parts.saturating_sub(examples.len() as u64) {
        0 => String::new(),
        more => format!("<br>and {} more", count(more)),
    };
    let examples: Vec<String> = examples.iter().map(|example| name(example)).collect();
    writeln!(out, "<p><small>{}{more}</small></div>", examples.join("<br>"))
}
