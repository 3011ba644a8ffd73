//! A model as Python hands it over.

use std::collections::HashMap;
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;

use meshtwin_optimizer::files::Resolver;
use meshtwin_optimizer::{Input, Options};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// A path, or a `meshtwin.Model`. Bytes are borrowed from Python, not copied.
#[derive(FromPyObject)]
pub enum Model {
    File(PathBuf),
    Memory { data: PyBackedBytes, name: String, files: GivenFiles },
}

impl Model {
    pub fn input(&self, options: &Options) -> Input<'_> {
        match self {
            Self::File(path) => Input::Path(path),
            Self::Memory { data, name, files } => {
                let resolver = options.resource_root.is_none().then_some(files as &dyn Resolver);
                Input::Memory { name, bytes: data, resolver }
            }
        }
    }
}

/// The files that the caller gave with a model. They are never changed.
pub struct GivenFiles(AssertUnwindSafe<HashMap<String, PyBackedBytes>>);

impl FromPyObject<'_, '_> for GivenFiles {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self(AssertUnwindSafe(object.extract()?)))
    }
}

impl Resolver for GivenFiles {
    fn resolve(&self, path: &str) -> io::Result<Vec<u8>> {
        let missing = || io::Error::other("it is not among the files that were given");
        self.0.get(path).map(|bytes| bytes.to_vec()).ok_or_else(missing)
    }

    fn allows_parent_folders(&self) -> bool {
        true
    }
}
