//! Sentences that explain a result: what a viewer needs, why a figure rose, and why little was gained.

use meshtwin_document::{Category, Mode, names};
use meshtwin_report::words::{count, counted, list, percent, size};
use meshtwin_report::{Note, Textures, Topic};
use rustc_hash::FxHashSet;

use super::{FinishedRun, MatchKind, Outcome, ReasonCount, Report};
use crate::index::Lookup;
use crate::plan::Placement;

/// A file that shrank by less than this percentage gets an explanation.
const LITTLE_GAIN_PERCENT: u64 = 10;
/// Images are worth a note when they are half of the output, and at least this many bytes.
const LEAST_IMAGE_BYTES: u64 = 20_000;
const CODECS: [&str; 3] = [names::DRACO, names::MESHOPT, names::MESHOPT_KHR];

pub(super) fn notes(run: &FinishedRun, report: &Report) -> Vec<Note> {
    let texts = [
        (Topic::Needs, needs(report)),
        (Topic::Trade, more_draw_calls(run, report)),
        (Topic::Trade, more_bytes(run, report)),
        (Topic::Trade, more_triangles(run, report)),
        (Topic::LittleGain, little_gain(run, report)),
        (Topic::Textures, textures(run)),
    ];
    texts.into_iter().filter_map(|(topic, text)| Some(Note { topic, text: text? })).collect()
}

fn needs(report: &Report) -> Option<String> {
    let (needed, of_input) = (&report.needed_extensions, &report.input_extensions);
    if needed.is_empty() {
        return None;
    }
    let viewer = format!("A viewer with {}", list(needed));
    let has_new_webp = report.required_extensions.iter().any(|name| name == names::WEBP);
    let mildest = if has_new_webp { "--preset share --textures keep" } else { "--preset share" };
    Some(if report.required_extensions.is_empty() {
        format!("{viewer}, as the input does.")
    } else if of_input.is_empty() {
        format!("{viewer}. For any viewer, use {mildest}.")
    } else {
        format!(
            "{viewer}. The input already needs {}, and {mildest} would add nothing to that.",
            list(of_input)
        )
    })
}

fn more_draw_calls(run: &FinishedRun, report: &Report) -> Option<String> {
    let (before, after) = (&report.before, &report.after);
    let added = after.draw_calls.checked_sub(before.draw_calls).filter(|&calls| calls > 0)?;
    let rise = format!("Draw calls rose by {}", count(added));
    if run.options.cell_size.is_some() {
        return Some(format!(
            "{rise}. --cell-size splits the scene into cubes, each with draw calls of its own, so \
             that a viewer can skip those out of sight."
        ));
    }
    let has_pieces = report.shapes.iter().any(|shape| shape.kinds.contains(&MatchKind::Piece));
    let cause = match has_pieces {
        true => "Pieces that repeat within large meshes",
        false => "Some repeated shapes",
    };
    // What the trade alone saved would take a second run to measure, so no figure is given.
    Some(format!(
        "{rise} to save bytes. {cause} are now stored once, and so drawn by themselves. \
         --draw-call-cost sets what a draw call is worth. With --preset share, draw calls never rise."
    ))
}

fn more_bytes(run: &FinishedRun, report: &Report) -> Option<String> {
    let (before, after) = (&report.before, &report.after);
    let added = after.bytes.checked_sub(before.bytes).filter(|&bytes| bytes > 0)?;
    let rise = format!("The file grew by {}", size(added));
    let saved = before.draw_calls.saturating_sub(after.draw_calls);
    Some(if saved > 0 {
        format!(
            "{rise} to save {}. That is {} for each, and --draw-call-cost allows {}.",
            counted(saved, "draw call"),
            size(added.div_ceil(saved)),
            size(run.options.draw_call_cost)
        )
    } else if run.attempt.plan.is_simplified() {
        format!("{rise}, because the simplified shapes are compressed less than the input's were.")
    } else if report.image_totals.bytes_after > report.image_totals.bytes_before {
        format!(
            "{rise}, because images that --max-texture-size scaled down take more bytes than before."
        )
    } else if run.options.cell_size.is_some() && report.changed {
        format!("{rise}, because --cell-size describes each cube of the scene by itself.")
    } else {
        format!("{rise}, because it is written as another kind of file than the input.")
    })
}

fn more_triangles(run: &FinishedRun, report: &Report) -> Option<String> {
    let added = report.after.stored_triangles.checked_sub(report.before.stored_triangles);
    let added = added.filter(|&increase| increase > 0)?;
    let mut groups = run.attempt.plan.shapes.iter().flat_map(|shape| &shape.groups);
    let cause = match groups.any(|group| matches!(group.placement, Placement::Merged(_))) {
        true => "Small shapes are written out for each copy, so that many share one draw call",
        false => {
            "Some shapes are stored in more than one form, so that their copies can be batched"
        }
    };
    Some(format!("Stored triangles rose by {}. {cause}. No more are drawn.", count(added)))
}

fn little_gain(run: &FinishedRun, report: &Report) -> Option<String> {
    let (before, document) = (&report.before, run.scene.document);
    let saved = before.bytes.checked_sub(report.after.bytes)?;
    if saved * 100 >= before.bytes * LITTLE_GAIN_PERCENT {
        return None;
    }
    // The note on textures says it all.
    if textures(run).is_some() {
        return None;
    }
    let mut causes = Vec::new();
    for (category, name) in [
        (Category::Images, "Images are"),
        (Category::Animation, "Animation is"),
        (Category::Json, "JSON is"),
    ] {
        if let Some(bytes) = if_most_of_output(run, category) {
            causes.push(format!("{name} {} of the file.", percent(bytes, report.after.bytes)));
        }
    }
    if CODECS.iter().any(|name| document.uses(name)) {
        causes.push("The input's geometry is compressed already.".to_owned());
    }
    if shares_already(run) {
        causes.push("The input already stores its repeated shapes once.".to_owned());
    }
    let parts = run.scene.parts.len() as u64;
    let left: u64 = report
        .reasons
        .iter()
        .filter(|count| count.outcome == Outcome::Left)
        .map(|count| count.parts)
        .sum();
    if parts == 0 {
        causes.push("The file draws nothing.".to_owned());
    } else if left > 0 && (causes.is_empty() || 2 * left >= parts) {
        causes.push(left_alone(run, left, &report.reasons[0]));
    } else if causes.is_empty() {
        causes.push("What repeats is a small share of the file.".to_owned());
    }
    Some(causes.join(" "))
}

/// `left` parts were left alone, whole or in part, and `top` is the most common reason.
fn left_alone(run: &FinishedRun, left: u64, top: &ReasonCount) -> String {
    let groups = run.attempt.plan.shapes.iter().flat_map(|shape| &shape.groups);
    let changed: FxHashSet<_> =
        groups.flat_map(|group| &group.copies).map(|copy| copy.part).collect();
    let parts = run.scene.parts.len() as u64;
    let partly = match (left + changed.len() as u64).saturating_sub(parts) {
        0 => String::new(),
        partly => format!(", {} of them in part", count(partly)),
    };
    let share =
        if top.parts < left { format!("for {}, ", count(top.parts)) } else { String::new() };
    let all = counted(parts, "part");
    format!("Left alone: {} of {all}{partly} ({share}{}).", count(left), top.description)
}

/// Whether the input has batches, or draws at least a third more triangles than it stores.
fn shares_already(run: &FinishedRun) -> bool {
    let (document, before) = (run.scene.document, &run.before);
    let primitives = run.scene.parts.iter().flat_map(|part| &document.mesh(part.mesh).primitives);
    let corner_lists = primitives
        .filter(|primitive| primitive.mode == Mode::Triangles)
        .filter_map(|primitive| primitive.indices.or(primitive.attributes.get("POSITION")));
    let drawn: u64 = corner_lists.map(|slot| document.len(slot) as u64 / 3).sum();
    before.batches > 0 || 3 * drawn >= 4 * before.stored_triangles.max(1)
}

fn textures(run: &FinishedRun) -> Option<String> {
    let bytes =
        if_most_of_output(run, Category::Images).filter(|&bytes| bytes >= LEAST_IMAGE_BYTES)?;
    let remedy = match run.options.image_settings().level {
        Textures::Keep => "--textures medium stores PNG and JPEG as WebP, within a measured bound",
        Textures::Low => "--max-texture-size trades their detail for bytes and GPU memory",
        _ => "--textures low and --max-texture-size trade their detail for bytes",
    };
    Some(format!(
        "Images are {} of the result ({}). {remedy}.",
        percent(bytes, run.attempt.after.bytes),
        size(bytes)
    ))
}

/// The bytes of a category, if they are half of the output or more.
fn if_most_of_output(run: &FinishedRun, category: Category) -> Option<u64> {
    let bytes = run.attempt.output.breakdown().size(category);
    (2 * bytes >= run.attempt.after.bytes).then_some(bytes)
}
