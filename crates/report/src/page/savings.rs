//! Where the bytes went: by what they are for, and by shape. Both lists add up to what was saved.

use std::fmt::{Result, Write};

use super::{bar, image, name};
use crate::pictures::TOP_SHAPES;
use crate::words::{count, counted, list, size};
use crate::{Content, ContentKind, MatchKind, Preset, Report, Shape};

pub(super) fn write(out: &mut String, report: &Report) -> Result {
    if !report.contents.is_empty() {
        write_contents(out, report)?;
    }
    if !report.shapes.is_empty() {
        write_shapes(out, report)?;
    }
    Ok(())
}

/// One unit for a whole table, so that a reader can add its columns up.
#[derive(Clone, Copy)]
struct Unit {
    name: &'static str,
    bytes: u64,
    has_tenths: bool,
}

impl Unit {
    fn for_report(report: &Report) -> Self {
        match report.before.bytes.max(report.after.bytes) {
            ..10_000 => Self { name: "bytes", bytes: 1, has_tenths: false },
            10_000..1_000_000 => Self { name: "kB", bytes: 1000, has_tenths: true },
            1_000_000..100_000_000 => Self { name: "kB", bytes: 1000, has_tenths: false },
            _ => Self { name: "MB", bytes: 1_000_000, has_tenths: true },
        }
    }

    /// The number alone.
    fn show(self, bytes: i64) -> String {
        let step = if self.has_tenths { self.bytes / 10 } else { self.bytes };
        let steps = (bytes.unsigned_abs() + step / 2) / step;
        let sign = if bytes < 0 && steps > 0 { "−" } else { "" };
        match self.has_tenths {
            true => format!("{sign}{}.{}", count(steps / 10), steps % 10),
            false => format!("{sign}{}", count(steps)),
        }
    }
}

fn write_contents(out: &mut String, report: &Report) -> Result {
    let unit = Unit::for_report(report);
    let download_heading = if report.download.is_some() { "<th>Download" } else { "" };
    write!(
        out,
        r#"<section><h2>What the file is made of</h2><table class="contents">
<thead><tr><th>In {}<th class="chart"><th>Before<th>After<th>Saved{download_heading}<tbody>"#,
        unit.name
    )?;
    let figures = |before: u64, after: u64, download: Option<u64>| -> String {
        let (before, after) = (before as i64, after as i64);
        let cells =
            [before, after, before - after].into_iter().chain(download.map(|bytes| bytes as i64));
        cells.map(|bytes| format!("<td>{}", unit.show(bytes))).collect()
    };
    let larger = |content: &Content| content.before.max(content.after);
    let largest = report.contents.iter().map(larger).max().unwrap_or(0);
    for content in
        report.contents.iter().filter(|content| unit.show(larger(content) as i64) != unit.show(0))
    {
        writeln!(
            out,
            r#"<tr><th>{}<td class="chart">{}{}{}"#,
            content_label(content.kind),
            bar("before", content.before, largest),
            bar("after", content.after, largest),
            figures(content.before, content.after, content.download)
        )?;
    }
    let totals = figures(
        report.before.bytes,
        report.after.bytes,
        report.download.map(|download| download.after),
    );
    writeln!(out, r#"<tfoot><tr><th>In all<td class="chart">{totals}</table></section>"#)
}

fn content_label(kind: ContentKind) -> &'static str {
    match kind {
        ContentKind::Geometry => "Geometry <small>the surfaces themselves</small>",
        ContentKind::Instances => "Instances <small>where each copy stands</small>",
        ContentKind::Names => "Names <small>and other data on parts, in a table</small>",
        ContentKind::Images => "Images <small>for textures</small>",
        ContentKind::Animation => "Animation",
        ContentKind::Json => "Structure <small>parts and materials, as JSON</small>",
        ContentKind::Other => "Other",
    }
}

fn write_shapes(out: &mut String, report: &Report) -> Result {
    let (top, others) = report.shapes.split_at(report.shapes.len().min(TOP_SHAPES));
    let copies: u64 = report.shapes.iter().map(|shape| shape.copies).sum();
    writeln!(
        out,
        r#"<section><h2>Shapes that repeat</h2><p>meshtwin found {}, drawn {} times in all. Each is
named after one part that has it, and its share of the saving is an estimate. A part can hold
several copies, as a railing holds posts.</p><ul class="shapes">"#,
        counted(report.shapes.len() as u64, "repeated shape"),
        count(copies)
    )?;
    for (rank, shape) in top.iter().enumerate() {
        write_shape(out, report, rank, shape)?;
    }
    write!(out, r#"</ul><table class="sum"><tbody>"#)?;

    let gain = |shapes: &[Shape]| shapes.iter().map(|shape| shape.bytes_saved.max(0)).sum::<i64>();
    let saved = report.before.bytes as i64 - report.after.bytes as i64;
    let unit = Unit::for_report(report);
    let row =
        |label: &str, bytes: i64| format!("<tr><th>{label}<td>{} {}", unit.show(bytes), unit.name);
    *out += &row(&format!("The {} above", counted(top.len() as u64, "shape")), gain(top));
    if !others.is_empty() {
        *out += &row(&counted(others.len() as u64, "further shape"), gain(others));
    }
    for (label, bytes) in other_savings(report, saved, gain(&report.shapes)) {
        if unit.show(bytes) != unit.show(0) {
            *out += &row(label, bytes);
        }
    }
    writeln!(out, "<tfoot>{}</table></section>", row("Saved in all", saved))
}

/// Divides what was `saved` beyond the saving `of_shapes` by its cause.
fn other_savings(report: &Report, saved: i64, of_shapes: i64) -> Vec<(&'static str, i64)> {
    if report.contents.is_empty() {
        return vec![("Tighter packing, less what was added", saved - of_shapes)];
    }
    let saved_on = |kind: ContentKind| -> i64 {
        let contents = report.contents.iter().filter(|content| content.kind == kind);
        contents.map(|content| content.before as i64 - content.after as i64).sum()
    };
    // A shape's saving is net of its instances. What geometry cannot account for, it saved on JSON.
    let on_geometry = saved_on(ContentKind::Geometry) + saved_on(ContentKind::Instances);
    let shapes_on_geometry = of_shapes.min(on_geometry.max(0));
    let on_structure = saved_on(ContentKind::Json) + saved_on(ContentKind::Other);
    let geometry = match (report.preset, on_geometry > shapes_on_geometry) {
        (_, false) => "Added geometry <small>the price of fewer draw calls</small>",
        (Preset::Web, _) => "Compressed geometry <small>rounded numbers, packed tightly</small>",
        _ => "Tidier geometry <small>without repeated or unused numbers</small>",
    };
    vec![
        (geometry, on_geometry - shapes_on_geometry),
        (
            "Structure <small>the text that describes each object</small>",
            on_structure - (of_shapes - shapes_on_geometry),
        ),
        ("Images", saved_on(ContentKind::Images)),
        ("Animation", saved_on(ContentKind::Animation)),
        (
            "Table of names <small>which keeps each part's name and data</small>",
            saved_on(ContentKind::Names),
        ),
    ]
}

fn write_shape(out: &mut String, report: &Report, rank: usize, shape: &Shape) -> Result {
    let thumbnail =
        report.pictures.as_ref().and_then(|pictures| pictures.thumbnails.get(rank)?.as_ref());
    write!(out, "<li>{}<div>", thumbnail.map_or(String::new(), |png| image(png, "")))?;
    write!(out, "<h3><span>{}</span> {}</h3>", rank + 1, name(&shape.name))?;
    write!(out, "<p>{} copies", count(shape.copies))?;
    if shape.triangles > 0 {
        write!(out, " of {}", counted(shape.triangles, "triangle"))?;
    }
    if (1..shape.copies).contains(&shape.parts) {
        write!(out, ", within {}", counted(shape.parts, "part"))?;
    }
    if !shape.kinds.is_empty() {
        write!(out, ": {}", list(shape.kinds.iter().copied().map(kind_label)))?;
    }
    write!(out, r#"<p class="gain">"#)?;
    match shape.bytes_saved {
        1.. => write!(out, "<b>saves {}</b>", size(shape.bytes_saved.unsigned_abs()))?,
        0 => write!(out, "<b>saves no bytes</b>")?,
        _ => write!(out, "<b>saves draw calls</b>")?,
    }
    if !report.parts.is_empty() {
        write!(out, r#"<button type="button" data-shape="{rank}" hidden>List its parts</button>"#)?;
    }
    writeln!(out, "</div>")
}

fn kind_label(kind: MatchKind) -> &'static str {
    match kind {
        MatchKind::Rigid => "moved",
        MatchKind::Mirrored => "mirrored",
        MatchKind::Stretched => "stretched",
        MatchKind::Piece => "found inside larger parts",
    }
}
