//! Finds the models in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, ensure};
use meshtwin_optimizer::files::{FileKind, FileSystem};

use crate::host::Host;
use crate::ifc::has_ifc_ending;
use crate::model::is_stream;

const GLTF_ENDINGS: [&str; 2] = ["glb", "gltf"];
const HOW_TO_READ_IFC: &str = "meshtwin's Python package reads IFC: pip install \"meshtwin[ifc]\"";

/// Which files of a folder count as models.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Formats {
    Gltf,
    /// IFC too. A host that cannot convert it passes over such files, with a warning.
    Any,
}

/// A model that was named, or found in a folder.
pub struct Found {
    pub path: PathBuf,
    /// The model's path below the folder that was searched, or else its file name.
    pub name: PathBuf,
}

/// The models among some arguments, and the errors of the folders that could not be searched.
#[derive(Default)]
pub struct Listing {
    pub models: Vec<Found>,
    pub errors: Vec<Error>,
}

impl Listing {
    /// Searches those of `inputs` that are folders, in the order of the names. Hidden entries,
    /// links to folders, pipes and the `skipped` folder are passed over.
    pub fn of(
        host: &dyn Host,
        inputs: &[PathBuf],
        skipped: Option<&Path>,
        formats: Formats,
    ) -> Self {
        let file_system = &*host.file_system();
        let skipped = skipped.map(|folder| file_system.resolved(folder));
        let mut listing = Self::default();
        for input in inputs {
            if !is_folder(file_system, input) {
                let name = input.file_name().unwrap_or_default().into();
                listing.models.push(Found { path: input.clone(), name });
                continue;
            }
            let mut found = Self::default();
            found.search(file_system, input, Path::new(""), skipped.as_deref());
            let has_ifc = found.models.iter().any(|model| has_ifc_ending(&model.path));
            let cannot_convert = formats == Formats::Any && host.ifc_converter().is_none();
            if formats == Formats::Gltf || cannot_convert {
                found.models.retain(|model| !has_ifc_ending(&model.path));
            }
            let shown = input.display();
            match (found.models.is_empty() && found.errors.is_empty(), has_ifc && cannot_convert) {
                (true, true) => found
                    .errors
                    .push(anyhow!("{shown}: the folder holds only IFC files; {HOW_TO_READ_IFC}")),
                (true, false) => {
                    found.errors.push(anyhow!("{shown}: the folder holds no .glb or .gltf file"));
                }
                (false, true) => host.warning(&format!(
                    "{shown}: the folder's IFC files are skipped; {HOW_TO_READ_IFC}"
                )),
                (false, false) => {}
            }
            listing.models.extend(found.models);
            listing.errors.extend(found.errors);
        }
        listing
    }

    fn search(
        &mut self,
        file_system: &dyn FileSystem,
        folder: &Path,
        below: &Path,
        skipped: Option<&Path>,
    ) {
        let mut entries = file_system.list(folder).unwrap_or_else(|cause| {
            self.errors.push(anyhow!("{}: cannot read the folder: {cause}", folder.display()));
            Vec::new()
        });
        entries.sort();
        for entry in entries {
            let file_name = entry.path.file_name().unwrap_or_default();
            if file_name.as_encoded_bytes().starts_with(b".") {
                continue;
            }
            let name = below.join(file_name);
            if entry.is_folder {
                if skipped != Some(&file_system.resolved(&entry.path)) {
                    self.search(file_system, &entry.path, &name, skipped);
                }
            } else if is_model(file_system, &entry.path) {
                self.models.push(Found { path: entry.path, name });
            }
        }
    }
}

/// A pipe would block the run. A broken link counts as a model, so that it gets an error.
fn is_model(file_system: &dyn FileSystem, path: &Path) -> bool {
    // An IFC file with a glTF namesake has been converted already, and would count twice.
    let is_converted =
        || GLTF_ENDINGS.iter().any(|ending| file_system.kind(&path.with_extension(ending)).is_ok());
    let is_gltf = GLTF_ENDINGS.iter().any(|ending| has_ending(path, ending));
    (is_gltf || has_ifc_ending(path) && !is_converted())
        && file_system.kind(path).ok().is_none_or(|kind| kind == FileKind::File)
}

/// A pipe or a device that the user did not name, but that has a model's name in a folder, would
/// block the run.
pub fn refuse_pipe(file_system: &dyn FileSystem, path: &Path) -> Result<()> {
    ensure!(
        !is_pipe(file_system, path),
        "{}: it is a pipe or a device, not a file",
        path.display()
    );
    Ok(())
}

pub fn is_pipe(file_system: &dyn FileSystem, path: &Path) -> bool {
    file_system.kind(path).is_ok_and(|kind| kind == FileKind::Special)
}

pub fn is_folder(file_system: &dyn FileSystem, path: &Path) -> bool {
    !is_stream(path) && file_system.kind(path).is_ok_and(|kind| kind == FileKind::Folder)
}

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending))
}
