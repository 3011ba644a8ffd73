//! The optimizer's own layout, as `docs/architecture.md` describes it.

use std::path::{Path, PathBuf};

use crate::support::PRESETS;

const STAGES: [&str; 8] =
    ["images", "scene", "survey", "catalog", "plan", "rewrite", "report", "pipeline"];

/// Each source file beneath a folder of the crate, without its comments and its tests.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    let mut folders = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)];
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = std::fs::read_to_string(&path).unwrap();
                let code = text.lines().take_while(|line| *line != "#[cfg(test)]");
                found.push((path, code.filter(|line| !line.trim().starts_with("//")).collect()));
            }
        }
    }
    assert!(!found.is_empty());
    found
}

fn assert_never_imports(folder: &str, modules: &[&str]) {
    for (path, code) in sources(folder) {
        let import = modules.iter().find(|module| code.contains(&format!("crate::{module}")));
        assert_eq!(import, None, "{}", path.display());
    }
}

#[test]
fn no_stage_imports_a_later_one() {
    for (index, stage) in STAGES.iter().enumerate() {
        assert_never_imports(stage, &STAGES[index + 1..]);
    }
}

#[test]
fn at_most_three_files_name_a_preset() {
    let names = PRESETS.map(|preset| format!("Preset::{preset:?}"));
    let naming =
        sources("").into_iter().filter(|(_, code)| names.iter().any(|name| code.contains(name)));
    let paths: Vec<PathBuf> = naming.map(|(path, _)| path).collect();
    assert!(paths.len() <= 3, "{paths:?}");
}
