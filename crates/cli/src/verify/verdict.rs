//! A comparison as text.

use meshtwin_optimizer::{Change, Comparison, Deviation, Difference, report};

use crate::summary;
use crate::terminal::{BAD, DIM, GOOD, plain};

/// The most differences that are listed.
const SHOWN: usize = 10;

pub fn describe(comparison: &Comparison) -> String {
    let Some(first) = comparison.differences.first() else {
        let Deviation { distance, degrees, uv, colour, .. } = comparison.largest_deviation;
        let deviation = summary::deviation(&report::Deviation { distance, degrees, uv, colour });
        return format!("{GOOD}same{GOOD:#}: the largest deviation is {deviation}\n");
    };
    let mut text = format!("{BAD}different{BAD:#}{}\n", place(first));
    text.extend(comparison.differences.iter().take(SHOWN).map(row));
    if let Some(more @ 1..) = comparison.differences.len().checked_sub(SHOWN) {
        text += &format!("  and {} more\n", summary::count(more as u64));
    }
    text
}

fn place(difference: &Difference) -> String {
    let scene = difference.is_in_scene.then(|| format!(" in scene {}", difference.scene));
    match (scene, difference.moment) {
        (scene, Some((animation, time))) => {
            format!("{}, {time:.2} s into animation {animation}", scene.unwrap_or_default())
        }
        (Some(scene), None) => scene,
        (None, None)
            if matches!(difference.change, Change::Structure | Change::Motion | Change::Image) =>
        {
            String::new()
        }
        (None, None) => " in what no scene shows".to_owned(),
    }
}

fn row(difference: &Difference) -> String {
    let Difference { name, position, .. } = difference;
    let change = plain(&difference.description());
    match position {
        Some([x, y, z]) => {
            format!("  {}: {change} {DIM}at ({x:.4}, {y:.4}, {z:.4}){DIM:#}\n", summary::name(name))
        }
        None if name.is_empty() => format!("  {change}\n"),
        None => format!("  {}: {change}\n", summary::name(name)),
    }
}
