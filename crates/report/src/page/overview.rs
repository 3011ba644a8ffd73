//! The top of the page: the result in a sentence, the totals, the notes and the picture.

use std::fmt::{Result, Write};

use super::{bar, escaped, image, prose};
use crate::pictures::Rendering;
use crate::words::{capitalized, change, count, counted, list, size};
use crate::words::{is_level, upper_limit, viewer_name};
use crate::{Report, Topic};

/// How the writer's warnings about data that nothing uses begin.
const UNUSED_DATA: &str = "unused data is left out";

/// One total, before and after.
struct Card {
    label: &'static str,
    meaning: &'static str,
    before: u64,
    after: u64,
    show: fn(u64) -> String,
}

pub(super) fn write(out: &mut String, report: &Report) -> Result {
    writeln!(out, r#"<p class="verdict">{} {}</p>"#, verdict(report), fidelity(report))?;
    write!(out, r#"<div class="cards">"#)?;
    cards(report).iter().try_for_each(|card| write_card(out, card))?;
    writeln!(out, "</div>")?;
    write_notes(out, report)?;
    match report.pictures.as_ref().and_then(|pictures| pictures.scene.as_ref()) {
        Some(rendering) => write_picture(out, report, rendering),
        None => Ok(()),
    }
}

fn verdict(report: &Report) -> String {
    let (before, after) = (&report.before, &report.after);
    let file = if report.ifc_bytes.is_some() { "As glTF, the model" } else { "The file" };
    let bytes = match size(before.bytes) == size(after.bytes) {
        true => format!("{file} stays at <b>{}</b>", size(after.bytes)),
        false => format!("{file} went from {} to <b>{}</b>", size(before.bytes), size(after.bytes)),
    };
    let draw_calls = counted(after.draw_calls, "draw call");
    match before.draw_calls == after.draw_calls {
        true => format!("{bytes}, and still takes <b>{draw_calls}</b> to show."),
        false => format!(
            "{bytes}, and takes <b>{draw_calls}</b> to show instead of {}.",
            count(before.draw_calls)
        ),
    }
}

fn fidelity(report: &Report) -> String {
    /// In millimetres. No drawing states a length more finely.
    const NEGLIGIBLE: f64 = 0.001;
    let error = &report.largest_error;
    let millimetres = error.distance * 1000.0;
    if error.distance == 0.0 && error.degrees == 0.0 {
        return if report.changed { "No point moved." } else { "The scene is unchanged." }
            .to_owned();
    }
    // Only a model that was converted from IFC is known to be in metres.
    let proviso = if report.ifc_bytes.is_some() { "" } else { " if the model is in metres" };
    format!(
        "No point moved by more than <b>{}&nbsp;mm</b>{proviso}, and shading turned by {}° at most.",
        if millimetres < NEGLIGIBLE { NEGLIGIBLE.to_string() } else { upper_limit(millimetres) },
        upper_limit(error.degrees.max(0.01))
    )
}

fn cards(report: &Report) -> Vec<Card> {
    let (before, after) = (&report.before, &report.after);
    let mut cards = vec![Card {
        label: "File size",
        meaning: "With every file that it uses.",
        before: before.bytes,
        after: after.bytes,
        show: size,
    }];
    cards.extend(report.download.map(|download| Card {
        label: "Download",
        meaning: "As a web server sends it, compressed with Brotli.",
        before: download.before,
        after: download.after,
        show: size,
    }));
    cards.push(Card {
        label: "Draw calls",
        meaning: "Orders to the graphics card for each frame. Fewer is smoother.",
        before: before.draw_calls,
        after: after.draw_calls,
        show: count,
    });
    cards.push(Card {
        label: "Drawn triangles",
        meaning: "Every copy counts. This is what a phone pays for in each frame.",
        before: before.drawn_triangles,
        after: after.drawn_triangles,
        show: count,
    });
    cards.push(Card {
        label: "Stored triangles",
        meaning: "A shape that is stored once counts once.",
        before: before.stored_triangles,
        after: after.stored_triangles,
        show: count,
    });
    cards
}

fn write_card(out: &mut String, card: &Card) -> Result {
    let Card { label, meaning, before, after, show } = *card;
    let class = if rose(before, after) { "card rise" } else { "card" };
    write!(
        out,
        r#"<div class="{class}"><h2>{label}</h2><strong>{}</strong>"#,
        change(before, after).unwrap_or("0%".to_owned())
    )?;
    for (when, value) in [("before", before), ("after", after)] {
        let bar = bar(when, value, before.max(after));
        write!(out, "<p><span>{when}</span>{}</p>{bar}", show(value))?;
    }
    write!(out, "<small>{meaning}</small></div>")
}

fn write_notes(out: &mut String, report: &Report) -> Result {
    let mut rows = String::new();
    let mut row = |class: &str, label: &str, text: &str| {
        write!(rows, r#"<div class="{class}"><dt>{label}<dd>{text}</div>"#)
    };
    if let Some(bytes) = report.ifc_bytes {
        let text = format!(
            "The input is an IFC file of {}. The figures for “before” are those of the same \
             model as plain glTF, which is what a viewer would load without meshtwin.",
            size(bytes)
        );
        row("plain", "From IFC", &text)?;
    }
    for note in report.notes.iter().filter(|note| note.topic != Topic::Needs) {
        let (class, label) = match note.topic {
            Topic::Trade => ("rise", "A trade"),
            Topic::Textures => ("plain", "Mostly images"),
            _ => ("plain", "Why not smaller"),
        };
        row(class, label, &prose(&note.text))?;
    }
    if let Some(text) = larger_download(report) {
        row("rise", "Larger download", &text)?;
    }
    if !report.viewers.is_empty() {
        row("plain", "Made for", &list(report.viewers.iter().copied().map(viewer_name)))?;
    }
    let (unused, warnings): (Vec<_>, Vec<_>) =
        report.warnings.iter().partition(|warning| warning.starts_with(UNUSED_DATA));
    if !unused.is_empty() {
        let text = "The input held leftover data that no part uses. Leaving it out changes \
                    nothing that you can see or select.";
        row("plain", "Tidied up", text)?;
    }
    for warning in warnings {
        row("rise", "Warning", &format!("{}.", escaped(&capitalized(warning))))?;
    }
    writeln!(out, r#"<dl class="notes">{rows}</dl>"#)
}

fn rose(before: u64, after: u64) -> bool {
    after > before && !is_level(before, after)
}

/// A download that rose with the file is explained by the note on the file.
fn larger_download(report: &Report) -> Option<String> {
    let download = report.download.filter(|download| rose(download.before, download.after))?;
    (report.after.bytes <= report.before.bytes).then(|| {
        format!(
            "The download grew by {}, although the file did not. Brotli is good at what repeats, \
             and the result repeats itself less than the input did.",
            size(download.after - download.before)
        )
    })
}

fn write_picture(out: &mut String, report: &Report, rendering: &Rendering) -> Result {
    let sentences = [
        (!report.shapes.is_empty(), "Copies of one shape have one colour, and the rest is grey."),
        (report.shapes.is_empty(), "All is grey, since meshtwin found no copies to store once."),
        (rendering.has_dots, "Parts that are too small to see are shown as dots."),
        (rendering.omits_strays, "Some geometry lies far outside this view."),
    ];
    let caption: Vec<&str> =
        sentences.into_iter().filter_map(|(holds, sentence)| holds.then_some(sentence)).collect();
    writeln!(
        out,
        "<figure>{}<figcaption>{}</figcaption></figure>",
        image(&rendering.png, "The scene, coloured by shape"),
        caption.join(" ")
    )
}
