//! The images: what they take, and the worst spot of each, before beside after.

use std::cmp::Reverse;
use std::fmt::{Result, Write};

use super::{image, name};
use crate::words::{capitalized, count, list, size};
use crate::{Image, ImageEncoding, Report, StoredImage};

pub(super) fn write(out: &mut String, report: &Report) -> Result {
    if report.images.is_empty() {
        return Ok(());
    }
    let totals = &report.image_totals;
    write!(
        out,
        "<section><h2>Images</h2><p>They took {} of the file and now take {}. On the graphics card \
         they took {} and now take {}.",
        size(totals.bytes_before),
        size(totals.bytes_after),
        size(totals.gpu_bytes_before),
        size(totals.gpu_bytes_after)
    )?;
    if report.images.iter().any(|entry| entry.close_ups.is_some()) {
        out.push_str(" Each pair of pictures magnifies an image's worst spot, before and after.");
    }
    let mut entries: Vec<&Image> =
        report.images.iter().filter(|entry| entry.encoding != ImageEncoding::Kept).collect();
    entries.sort_by_key(|entry| Reverse(entry.before.bytes));
    out.push_str(r#"</p><ul class="images">"#);
    entries.into_iter().try_for_each(|entry| write_entry(out, entry))?;
    writeln!(out, "</ul></section>")
}

fn write_entry(out: &mut String, entry: &Image) -> Result {
    let title = match entry.name.as_str() {
        "" => format!("Image {}", entry.index),
        text => name(text),
    };
    write!(out, "<li><h3>{title}</h3>")?;
    if let Some([before, after]) = &entry.close_ups {
        write!(out, "<div>{}{}</div>", image(before, "Before"), image(after, "After"))?;
    }
    let texels = |stored: StoredImage| {
        format!("{} × {}", count(stored.width.into()), count(stored.height.into()))
    };
    let (before, after) = (texels(entry.before), texels(entry.after));
    let texels = if before == after { before } else { format!("{before} → {after}") };
    let errors = match entry.same_as {
        Some(first) => format!("it shares the data of image {first}"),
        None if entry.worst_spot.is_none() => "nothing that is read of it is lost".to_owned(),
        None => list(&entry.errors),
    };
    let (before, after) = (size(entry.before.bytes), size(entry.after.bytes));
    writeln!(out, "<p>{before} → {after}, at {texels} pixels. {}.</p>", capitalized(&errors))
}
