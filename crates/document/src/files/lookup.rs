//! Finds the file that a URI means, without leaving the allowed folders.
//!
//! A model that was made on another system may spell a file's name in another letter case or
//! Unicode form, or give the path that it had on its author's disk. Such a near match is taken if
//! there is only one.

use std::collections::BTreeSet;
use std::io;
use std::path::{Component, Path, PathBuf};

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use rustc_hash::FxHashMap;

use crate::files::bytes::Bytes;
use crate::files::resources::Resource;
use crate::files::source::Resolver;
use crate::files::system::{FileKind, FileSystem};

/// Why a file was not loaded.
pub(super) enum Refusal {
    Missing(io::Error),
    OutsideRoot,
    NoFolder,
    /// These files are all near matches.
    Ambiguous(Vec<String>),
}

/// For each folder that has been searched, the paths of its entries by their [`folded`] names.
#[derive(Default)]
pub(crate) struct Listings(FxHashMap<PathBuf, FxHashMap<String, Vec<PathBuf>>>);

/// A model's folder, and the resource root that it may also read from. Both are real paths.
pub(super) struct AllowedFolders<'a> {
    file_system: &'a dyn FileSystem,
    folder: PathBuf,
    root: Option<PathBuf>,
}

impl<'a> AllowedFolders<'a> {
    pub fn new(
        file_system: &'a dyn FileSystem,
        folder: &Path,
        root: Option<&Path>,
    ) -> Result<Self, Refusal> {
        let folder = file_system.real_path(folder).map_err(Refusal::Missing)?;
        let root = root.and_then(|root| file_system.real_path(root).ok());
        Ok(Self { file_system, folder, root })
    }

    /// The file with exactly this name.
    pub fn exact(&self, name: &str) -> Result<Resource<'static>, Refusal> {
        // An absolute path works on this machine alone, so an output must not repeat it.
        self.read(self.real_file(&self.folder.join(name))?, is_absolute(name))
    }

    /// The one near match of a name, if it has any.
    pub fn near(
        &self,
        name: &str,
        listings: &mut Listings,
    ) -> Result<Option<Resource<'static>>, Refusal> {
        let mut matches = BTreeSet::new();
        for steps in relative_paths(&steps_of(name), is_absolute(name)) {
            match self.real_file(&self.folder.join(steps.join("/"))) {
                Ok(file) => _ = matches.insert(file),
                Err(_) => matches.extend(self.files_spelled_like(steps, listings)),
            }
        }
        if matches.len() > 1 {
            return Err(Refusal::Ambiguous(
                matches.iter().map(|file| self.name_of(file)).collect(),
            ));
        }
        matches.pop_first().map(|file| self.read(file, true)).transpose()
    }

    fn files_spelled_like(&self, steps: &[&str], listings: &mut Listings) -> Vec<PathBuf> {
        let mut paths = BTreeSet::from([self.folder.clone()]);
        for step in steps {
            let mut next = BTreeSet::new();
            for path in &paths {
                if *step == ".." {
                    next.extend(path.parent().map(Path::to_owned));
                } else if self.allows(path) {
                    let entries = listings.entries(self.file_system, path, step);
                    next.extend(entries.iter().filter_map(|entry| self.real_path(entry).ok()));
                }
            }
            paths = next;
        }
        paths.iter().filter_map(|path| self.real_file(path).ok()).collect()
    }

    fn allows(&self, path: &Path) -> bool {
        path.starts_with(&self.folder) || self.root.iter().any(|root| path.starts_with(root))
    }

    /// The path is checked before the disk is touched, so that the answer does not reveal what
    /// exists outside, and again after links have been followed.
    fn real_path(&self, path: &Path) -> Result<PathBuf, Refusal> {
        let allowed =
            |path: PathBuf| self.allows(&path).then_some(path).ok_or(Refusal::OutsideRoot);
        let path = allowed(without_dots(path))?;
        allowed(self.file_system.real_path(&path).map_err(Refusal::Missing)?)
    }

    fn real_file(&self, path: &Path) -> Result<PathBuf, Refusal> {
        let path = self.real_path(path)?;
        match self.file_system.kind(&path).map_err(Refusal::Missing)? {
            FileKind::File => Ok(path),
            _ => Err(Refusal::Missing(io::Error::other("not a regular file"))),
        }
    }

    fn read(&self, file: PathBuf, is_misnamed: bool) -> Result<Resource<'static>, Refusal> {
        let bytes = self.file_system.read(&file).map_err(Refusal::Missing)?.0;
        let found_as = is_misnamed.then(|| self.name_of(&file));
        Ok(Resource { bytes, path: Some(file), found_as })
    }

    /// The path from the model's folder to a file, divided by `/`.
    fn name_of(&self, file: &Path) -> String {
        let shared = self.folder.iter().zip(file).take_while(|(a, b)| a == b).count();
        let up = self.folder.iter().skip(shared).map(|_| "..".into());
        let down = file.iter().skip(shared).map(|step| step.to_string_lossy());
        up.chain(down).collect::<Vec<_>>().join("/")
    }
}

impl Listings {
    /// The entries of a folder that are spelled like `name`.
    fn entries(&mut self, file_system: &dyn FileSystem, folder: &Path, name: &str) -> &[PathBuf] {
        let listing = self.0.entry(folder.to_owned()).or_insert_with(|| {
            let mut listing = FxHashMap::<String, Vec<PathBuf>>::default();
            for entry in file_system.list(folder).unwrap_or_default() {
                let name = folded(&entry.path.file_name().unwrap_or_default().to_string_lossy());
                listing.entry(name).or_default().push(entry.path);
            }
            listing
        });
        listing.get(&folded(name)).map_or(&[], Vec::as_slice)
    }
}

/// Asks a resolver for the file with exactly this name.
pub(super) fn resolve(resolver: &dyn Resolver, name: &str) -> Result<Resource<'static>, Refusal> {
    let steps = steps_of(name);
    let (path, climbs) = (steps.join("/"), steps.first() == Some(&".."));
    if is_absolute(name) || is_absolute(&path) || (climbs && !resolver.allows_parent_folders()) {
        return Err(Refusal::OutsideRoot);
    }
    let bytes = Bytes::Memory(resolver.resolve(&path).map_err(Refusal::Missing)?.into());
    Ok(Resource { bytes, path: Some(path.into()), found_as: None })
}

/// The one near match that a resolver has, if any. It cannot list its files, so it is asked for
/// each Unicode form, and letter case is its own concern.
pub(super) fn resolve_near(
    resolver: &dyn Resolver,
    name: &str,
) -> Result<Option<Resource<'static>>, Refusal> {
    let find = |steps: &[&str]| {
        let path = steps.join("/");
        let composed = ComposingNormalizerBorrowed::new_nfc().normalize(&path).into_owned();
        [path.clone(), composed, decomposed(&path)].into_iter().find_map(|path| {
            let resource = resolve(resolver, &path).ok()?;
            Some(Resource { found_as: Some(path), ..resource })
        })
    };
    let steps = steps_of(name);
    let mut matches: Vec<_> = relative_paths(&steps, is_absolute(name)).filter_map(find).collect();
    if matches.len() > 1 {
        let names = matches.into_iter().filter_map(|resource| resource.found_as);
        return Err(Refusal::Ambiguous(names.collect()));
    }
    Ok(matches.pop())
}

/// Whether a path that is divided by `/` starts at the root or at a drive, on any system.
fn is_absolute(name: &str) -> bool {
    name.starts_with('/') || name.as_bytes().get(1) == Some(&b':')
}

/// The folders and the file name of a path. Only its first steps can be `..`.
fn steps_of(name: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    for step in name.split('/') {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| *last != "..") => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps
}

/// What a path may mean from the model's folder. Any ending of an absolute one may be the part that
/// was copied along with the model.
fn relative_paths<'s>(
    steps: &'s [&'s str],
    is_absolute: bool,
) -> impl Iterator<Item = &'s [&'s str]> {
    /// No exporter nests a model's files deeper than this.
    const MOST_STEPS: usize = 16;
    let starts =
        if is_absolute { steps.len().saturating_sub(MOST_STEPS)..steps.len() } else { 0..1 };
    let endings = starts.map(|start| &steps[start..]);
    endings.filter(move |ending| !is_absolute || ending[0] != "..")
}

/// A key that is equal for names that differ only in letter case or Unicode form.
fn folded(name: &str) -> String {
    decomposed(name).chars().flat_map(char::to_lowercase).collect()
}

fn decomposed(text: &str) -> String {
    DecomposingNormalizerBorrowed::new_nfd().normalize(text).into_owned()
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
