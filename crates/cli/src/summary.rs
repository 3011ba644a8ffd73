//! Reports as text for a terminal.

use bytesize::ByteSize;
use meshtwin_optimizer::Report;
use meshtwin_optimizer::report::{
    Advice, Deviation, ImageRole, ImageTotals, Outcome, ReasonCount, Shape, words,
};
use thousands::Separable;

use crate::terminal::{BOLD, DIM, GOOD, plain};

const TOP_SHAPES: usize = 10;
/// A row with its indent is then at most 100 columns wide.
const LABEL_WIDTH: usize = 18;
const TEXT_WIDTH: usize = 80;

/// Before and after, the largest error, what was left alone, and the report's notes.
pub fn summary(title: &str, report: &Report) -> String {
    let left = report.reasons.iter().filter(|reason| reason.outcome == Outcome::Left);
    let left = left.map(|reason| {
        row("left alone", &format!("{}: {}", parts(reason.parts), reason.description))
    });
    totals(title, report) + &left.collect::<String>() + &notes(report)
}

/// The summary, what the result is made of, the shapes that save most, every reason, and the flags
/// that would help.
pub fn inspection(title: &str, report: &Report) -> String {
    [
        totals(&format!("{title}, with --preset {}", report.preset), report),
        notes(report),
        contents(report),
        shapes(report),
        reasons(report),
        advice(report),
    ]
    .concat()
}

/// The last line of a run over several models.
pub fn of_run(done: usize, all: usize, before: u64, after: u64) -> String {
    format!(
        "{BOLD}{done} of {all} models optimized:{BOLD:#} {} → {}  {}\n",
        size(before),
        size(after),
        change(before, after)
    )
}

fn totals(title: &str, report: &Report) -> String {
    let (before, after) = (&report.before, &report.after);
    let error = if report.changed || report.largest_error != Deviation::default() {
        deviation(&report.largest_error)
    } else {
        "none: the scene is unchanged".to_owned()
    };
    let download = match (report.download, report.output_download) {
        (Some(both), _) => figures("after Brotli", size, both.before, both.after),
        (None, Some(after)) => row("after Brotli", &format!("{:>23}", size(after))),
        (None, None) => String::new(),
    };
    [
        format!("{BOLD}{}{BOLD:#}\n", plain(title)),
        report.ifc_bytes.map(converted).unwrap_or_default(),
        figures("bytes", size, before.bytes, after.bytes),
        download,
        image_figures(&report.image_totals),
        figures("stored triangles", count, before.stored_triangles, after.stored_triangles),
        figures("drawn triangles", count, before.drawn_triangles, after.drawn_triangles),
        figures("meshes", count, before.meshes, after.meshes),
        figures("draw calls", count, before.draw_calls, after.draw_calls),
        row("largest error", &error),
        worst_images(report),
    ]
    .concat()
}

fn converted(ifc_bytes: u64) -> String {
    row("converted", &format!("from {} of IFC; the left column is its plain glTF", size(ifc_bytes)))
}

/// Nothing for a model without images.
pub fn image_figures(totals: &ImageTotals) -> String {
    let rows = [
        ("images", totals.bytes_before, totals.bytes_after),
        ("their GPU memory", totals.gpu_bytes_before, totals.gpu_bytes_after),
    ];
    let rows = rows.into_iter().filter(|&(_, before, _)| before > 0);
    rows.map(|(label, before, after)| figures(label, size, before, after)).collect()
}

/// The worst measure in each role, among the images that have lost anything.
fn worst_images(report: &Report) -> String {
    let worst = |role: ImageRole| {
        let lossy = report.images.iter().filter(|image| image.worst_spot.is_some());
        let errors = lossy.flat_map(|image| &image.errors).filter(|error| error.role == role);
        let sign = if role == ImageRole::Colour { -1.0 } else { 1.0 };
        errors.max_by(|a, b| (sign * a.whole).total_cmp(&(sign * b.whole))).map(ToString::to_string)
    };
    let texts: Vec<String> = [ImageRole::Colour, ImageRole::Normal, ImageRole::Data]
        .into_iter()
        .filter_map(worst)
        .collect();
    if texts.is_empty() { String::new() } else { row("worst images", &texts.join(", ")) }
}

pub fn figures(label: &str, show: fn(u64) -> String, before: u64, after: u64) -> String {
    let (change, before, after) = (change(before, after), show(before), show(after));
    format!("  {label:<LABEL_WIDTH$}{before:>10} → {after:>10}  {change}").trim_end().to_owned()
        + "\n"
}

fn notes(report: &Report) -> String {
    let viewers: Vec<String> = report.viewers.iter().map(ToString::to_string).collect();
    let notes =
        report.notes.iter().map(|note| row(&note.topic.to_string().replace('-', " "), &note.text));
    row("made for", &viewers.join(", ")) + &notes.collect::<String>()
}

/// A label, and beside it a text that is wrapped between its words.
pub fn row(label: &str, text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in plain(text).split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < TEXT_WIDTH => {
                *line += &format!(" {word}");
            }
            _ => lines.push(word.to_owned()),
        }
    }
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    labels.zip(lines).map(|(label, line)| format!("  {label:<LABEL_WIDTH$}{line}\n")).collect()
}

fn heading(text: &str) -> String {
    format!("\n{BOLD}{text}{BOLD:#}\n")
}

fn contents(report: &Report) -> String {
    if report.contents.is_empty() {
        return String::new();
    }
    let line = |label: &str, [before, after, download]: [&str; 3]| {
        format!("  {label:<LABEL_WIDTH$}{before:>10}   {after:>10}  {download:>12}")
            .trim_end()
            .to_owned()
    };
    let brotli = if report.download.is_some() { "after Brotli" } else { "" };
    let mut text = heading("What it is made of");
    text += &format!("{DIM}{}{DIM:#}\n", line("", ["before", "after", brotli]));
    for content in &report.contents {
        let download = content.download.map(size).unwrap_or_default();
        text += &line(
            &content.kind.to_string(),
            [&size(content.before), &size(content.after), &download],
        );
        text += "\n";
    }
    text
}

fn shapes(report: &Report) -> String {
    if report.shapes.is_empty() {
        return String::new();
    }
    let (shown, all) = (report.shapes.len().min(TOP_SHAPES), count(report.shapes.len() as u64));
    let mut text = format!("\n{BOLD}Shapes that save most{BOLD:#} ({shown} of {all})\n");
    text += &format!(
        "{DIM}  {:>9} {:>9} {:>10}  {:<34} name{DIM:#}\n",
        "copies", "triangles", "saves", "match"
    );
    text.extend(report.shapes.iter().take(shown).map(shape_row));
    text
}

fn shape_row(shape: &Shape) -> String {
    let kinds: Vec<String> = shape.kinds.iter().map(ToString::to_string).collect();
    let saves = if shape.bytes_saved >= 0 {
        size(shape.bytes_saved as u64)
    } else {
        "draw calls".to_owned()
    };
    format!(
        "  {:>9} {:>9} {saves:>10}  {:<34} {}\n",
        count(shape.copies),
        count(shape.triangles),
        kinds.join(", "),
        name(&shape.name)
    )
}

fn reasons(report: &Report) -> String {
    let mut text = String::new();
    for group in report.reasons.chunk_by(|a, b| a.outcome == b.outcome) {
        text +=
            &heading(if group[0].outcome == Outcome::Left { "Left alone" } else { "Not batched" });
        text.extend(group.iter().map(|row| reason_rows(row, report.advice_for(row.reason))));
    }
    text
}

fn reason_rows(row: &ReasonCount, advice: Option<&Advice>) -> String {
    let flag = advice.map_or(String::new(), |advice| format!(" (try {})", advice.flags));
    let examples: Vec<String> = row.examples.iter().map(|example| name(example)).collect();
    format!(
        "  {:>9}  {}{flag}\n  {:>9}  {DIM}such as {}{DIM:#}\n",
        count(row.parts),
        row.description,
        "",
        examples.join(", ")
    )
}

fn advice(report: &Report) -> String {
    let Some(advice) = &report.advice else { return String::new() };
    let mut text = heading("What would help, as measured");
    text.extend(advice.iter().map(|advice| advice_rows(report, advice)));
    if advice.is_empty() {
        text += "  no flag that was tried helps much\n";
    }
    if !report.untried.is_empty() {
        text += &row("too large to try", &report.untried.join(", "));
    }
    text
}

fn advice_rows(report: &Report, advice: &Advice) -> String {
    let figure = |text: String, now: u64, then: u64| match change(now, then).as_str() {
        "" => text,
        change => format!("{text} ({change})"),
    };
    let (now, then) = (&report.after, &advice.after);
    let mut figures = vec![figure(size(then.bytes), now.bytes, then.bytes)];
    if let Some((now, then)) = report.download.zip(advice.download) {
        figures.push(figure(format!("{} after Brotli", size(then)), now.after, then));
    }
    figures.push(figure(counted(then.draw_calls, "draw call"), now.draw_calls, then.draw_calls));
    // What this flag gains most, GPU memory, is in no figure.
    let effect =
        advice.flags.starts_with("--max-texture-size").then(|| row("  effect", &advice.effect));
    format!(
        "  {BOLD}{}{BOLD:#}\n  {:<LABEL_WIDTH$}{}\n{}{}",
        advice.flags,
        "  gives",
        figures.join(", "),
        effect.unwrap_or_default(),
        row("  risk", &advice.risk)
    )
}

/// A long name loses its middle, since what tells it from the next is often at its end.
pub fn name(name: &str) -> String {
    const KEPT_AT_EACH_END: usize = 36;
    let characters: Vec<char> = name.chars().collect();
    if name.is_empty() {
        "(unnamed)".to_owned()
    } else if characters.len() <= 2 * KEPT_AT_EACH_END {
        plain(name)
    } else {
        let start = String::from_iter(&characters[..KEPT_AT_EACH_END]);
        let end = String::from_iter(&characters[characters.len() - KEPT_AT_EACH_END..]);
        plain(&format!("{start}…{end}"))
    }
}

pub fn deviation(error: &Deviation) -> String {
    let mut text = if error.distance > 0.0 {
        format!("{:.1e} units", error.distance)
    } else {
        "0 units".to_owned()
    };
    text += &format!(", {:.2}°", error.degrees);
    for (value, label) in [(error.uv, "UVs"), (error.colour, "colours")]
        .into_iter()
        .filter(|measured| measured.0 > 0.0)
    {
        text += &format!(", {value:.1e} in {label}");
    }
    text
}

fn change(before: u64, after: u64) -> String {
    match words::change(before, after) {
        Some(fall) if after < before => format!("{GOOD}{fall}{GOOD:#}"),
        rise => rise.unwrap_or_default(),
    }
}

pub fn parts(number: u64) -> String {
    counted(number, "part")
}

fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn count(number: u64) -> String {
    number.separate_with_commas()
}

pub fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}
