//! Puts an output into files, or back into a source.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files::bytes::Bytes;
use crate::files::disk::Disk;
use crate::files::outdated;
use crate::files::source::Source;
use crate::files::staging::StagedFiles;
use crate::files::system::{FileSystem, file_behind, folder_of};
use crate::write::file::output::{Container, Output};

/// The container for an output called `name` that goes to no folder, given the input's `own`.
pub(crate) fn container_named(own: Container, name: &Path) -> Container {
    let has_ending = |ending: &str| {
        name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending))
    };
    match own {
        _ if has_ending("glb") => Container::Glb,
        Container::Glb if !has_ending("gltf") => own,
        Container::Embedded => own,
        _ => Container::separate(&stem_of(name)),
    }
}

/// The container for an output at `path`, given the input's `own`. Through a link, the other files
/// go beside the real one and are named after it.
pub(crate) fn container_for(source: &Source, own: Container, path: &Path) -> Container {
    let container = container_named(own, path);
    if !matches!(container, Container::Separate { .. }) {
        return container;
    }
    let file_system = source.origin.file_system;
    let real = file_behind(file_system, path);
    let folder = file_system.real_path(folder_of(&real));
    let keeps_image_uris = folder.is_ok_and(|folder| source.origin.folders == [folder]);
    Container::Separate { stem: stem_of(&real), keeps_image_uris }
}

fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Output<'_> {
    /// Writes all its files, the main one last, at `path`. Then it removes the buffer that an
    /// earlier save at `path` wrote, unless a model beside it names that too. Files to `spare` are
    /// neither replaced nor removed.
    pub fn save<'p>(
        &self,
        path: &Path,
        spare: impl Iterator<Item = &'p Path>,
    ) -> Result<(), Error> {
        self.stage(&Disk, path, spare)?.commit()
    }

    /// The first half of [`Self::save`], in any file system. The result does not borrow the input,
    /// which can therefore be closed before it is replaced.
    pub fn stage<'f, 'p>(
        &self,
        file_system: &'f dyn FileSystem,
        path: &Path,
        spare: impl Iterator<Item = &'p Path>,
    ) -> Result<StagedFiles<'f>, Error> {
        let spare: Vec<&Path> = spare.collect();
        let real = file_behind(file_system, path);
        if spare.contains(&&*real) {
            let cause = io::Error::other("the input needs that file");
            return Err(Error::Write { path: path.to_owned(), cause });
        }
        let mut staged = StagedFiles::new(file_system);
        staged.add(path, &mut |out| self.write_to(out))?;
        if self.files.is_empty() {
            return Ok(staged);
        }

        let mut old_files: Vec<PathBuf> = outdated::buffers_of(file_system, &real);
        let is_outdated =
            |old: &&PathBuf| outdated::was_saved_for(&real, old) && !spare.contains(&old.as_path());
        staged.outdated_buffers = old_files.iter().filter(is_outdated).cloned().collect();
        old_files.push(real.clone());
        for (name, data) in &self.files {
            let file = folder_of(&real).join(name);
            staged.add_in_place_of(&file, &old_files, &mut |out| data.write_to(out))?;
            staged.outdated_buffers.retain(|old| *old != file);
        }
        Ok(staged)
    }

    /// The main file.
    pub fn to_vec(&self) -> Vec<u8> {
        self.main.to_vec()
    }

    /// The name and the bytes of each file that goes beside the main one.
    pub fn other_files(&self) -> impl Iterator<Item = (&str, Vec<u8>)> {
        self.files.iter().map(|(name, data)| (name.as_str(), data.to_vec()))
    }

    /// What a reader would find after saving, without saving. `input` supplies the files that stay
    /// where they are.
    pub fn to_source<'s>(&self, input: &Source<'s>) -> Source<'s> {
        Source {
            bytes: Bytes::Memory(self.to_vec().into()),
            origin: input.origin.clone(),
            unsaved_files: self.other_files().map(|(name, bytes)| (name.into(), bytes)).collect(),
        }
    }
}
