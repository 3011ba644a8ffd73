//! Measures `meshtwin tile` against one `web` file.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use meshtwin_document::{Container, Document, Edit, Kind, Object, Source};
use serde_json::Value;

use crate::measure::{MESHTWIN, Run, timed, verified};
use crate::{allowed_memory, size};

const ROUNDS: usize = 2;
/// How far a part is moved for the revision.
const SHIFT: [f64; 3] = [0.5, 0.0, 0.25];

pub const HEADER: &str = "Scene | Tiles | Bytes ÷ `web` | Top tiles | Site in view | Time ÷ `web` | Peak memory | Allowed | Changed by one part";

pub fn row(model: &Path, folder: &Path) -> Result<Vec<String>> {
    let name = model.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    eprintln!("measuring {name}");
    let (site, path) = (folder.join("site"), folder.join("report.json"));
    let optimize = [MESHTWIN, "optimize", "--quiet", "--threads=2", "--preset=web"];
    let web = || Run::of(&optimize, model, &folder.join("output.glb"));
    let web_bytes = web()?.bytes;
    let tile = |model: &Path| {
        let mut command = Command::new(MESHTWIN);
        command.args(["tile", "--quiet", "--threads=2"]);
        let usage =
            timed(command.arg(model).arg("--out-dir").arg(&site).arg("--report").arg(&path))?;
        anyhow::Ok((usage, serde_json::from_slice::<Value>(&std::fs::read(&path)?)?))
    };
    let (mut web_seconds, mut seconds, mut peak, mut report) = (f64::MAX, f64::MAX, 0, Value::Null);
    for _ in 0..ROUNDS {
        _ = std::fs::remove_dir_all(&site);
        let usage;
        (usage, report) = tile(model)?;
        (seconds, peak) = (seconds.min(usage.seconds), peak.max(usage.peak));
        web_seconds = web_seconds.min(web()?.seconds);
    }
    verified(model, &site.join("tileset.json"), "web")?;

    let revised = folder.join("revised.glb");
    move_one_part(model, &revised)?;
    let number = |value: &Value| value.as_u64().context("the report lacks a number");
    let bytes = number(&report["after"]["bytes"])? as f64;
    Ok(vec![
        name,
        report["tiles"].as_array().map_or(0, Vec::len).to_string(),
        format!("{:.2}", bytes / web_bytes as f64),
        format!("{:.1}%", 100.0 * number(&report["firstBytes"])? as f64 / bytes),
        format!("{:.1}%", 100.0 * number(&report["framingView"]["bytes"])? as f64 / bytes),
        format!("{:.2}", seconds / web_seconds),
        size(peak),
        size(allowed_memory(number(&report["before"]["bytes"])?)),
        number(&tile(&revised)?.1["files"]["written"])?.to_string(),
    ])
}

/// Shifts the part in the middle of the file.
fn move_one_part(model: &Path, revised: &Path) -> Result<()> {
    let source = Source::open(model)?;
    let document = Document::read(&source)?;
    let parts: Vec<usize> =
        (0..document.nodes().len()).filter(|&node| document.nodes()[node].mesh.is_some()).collect();
    let index = *parts.get(parts.len() / 2).context("the model has no parts")?;
    let mut node = Object::parse(document.text(Kind::Node, index));
    let (key, mut numbers) = match &document.nodes()[index] {
        parsed if parsed.matrix.is_some() => {
            ("matrix", node.get::<Vec<f64>>("matrix").unwrap_or_default())
        }
        parsed => {
            ("translation", parsed.translation.as_deref().copied().unwrap_or_default().to_vec())
        }
    };
    let first = if key == "matrix" { 12 } else { 0 };
    numbers[first..].iter_mut().zip(SHIFT).for_each(|(number, shift)| *number += shift);
    node.set(key, numbers);
    let mut edit = Edit::new(&document);
    edit.replace(Kind::Node, index, node.to_string());
    Ok(document.output(edit, &Container::Glb)?.save(revised, std::iter::empty())?)
}
