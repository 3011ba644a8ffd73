//! Gives each input the name by which an application knows its tiles.

use std::path::{Component, PathBuf};

use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::options::Options;
use crate::pipeline::Input;

/// Each file's name, with only as many of its folders as tell it from the others. The tileset will
/// be published, and the other folders on this computer are nobody else's business.
pub(super) fn names(inputs: &[Input], options: &Options) -> Result<Vec<String>, Error> {
    let wrong = |problem: String| Error::Options { option: "inputs", problem };
    if inputs.is_empty() {
        return Err(wrong("must name at least one model".to_owned()));
    }
    let path = |(number, input): (u32, &Input)| match input {
        Input::Path(path) => options.file_system.real_path(path).unwrap_or(path.to_path_buf()),
        _ => input.name().unwrap_or_else(|| format!("input {number}").into()),
    };
    let paths: Vec<PathBuf> = (1..).zip(inputs).map(path).collect();
    let mut seen = FxHashMap::default();
    for (input, path) in inputs.iter().zip(&paths) {
        if seen.insert(path, ()).is_some() {
            return Err(wrong(format!(
                "name {} twice",
                input.name().unwrap_or_default().display()
            )));
        }
    }

    let steps = |(input, path): (&Input, &PathBuf)| {
        let folders = path.parent().into_iter().flat_map(|parent| parent.components());
        let folders = folders
            .filter(|component| matches!(component, Component::Normal(_)))
            .map(|component| component.as_os_str());
        // A link keeps its own name.
        let given = input.name().unwrap_or(path.clone());
        folders.chain(given.file_name()).map(|step| step.to_string_lossy().into_owned()).collect()
    };
    let all: Vec<Vec<String>> = inputs.iter().zip(&paths).map(steps).collect();
    let shortest = |own: &Vec<String>| {
        let mut endings = (0..own.len()).rev().map(|start| &own[start..]);
        let is_unique =
            |ending: &&[String]| all.iter().filter(|path| path.ends_with(ending)).count() == 1;
        endings.find(is_unique).unwrap_or(own).join("/")
    };
    Ok(all.iter().map(shortest).collect())
}
