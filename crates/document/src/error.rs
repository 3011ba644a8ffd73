//! What can go wrong with a file.

use std::io;
use std::path::PathBuf;

/// Why a file could not be read or written. `at` is a JSON path such as `accessors[3].count`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("cannot read the file: {cause}")]
    Read { cause: io::Error },
    #[error("cannot write {path:?}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error("this is {found}, not glTF 2.0; {advice}")]
    NotGltf { found: &'static str, advice: &'static str },
    #[error("the GLB container is damaged: {problem}")]
    Container { problem: String },
    #[error("the JSON is malformed: {problem}")]
    Syntax { problem: String },
    #[error("{at}: {problem}")]
    Invalid { at: String, problem: String },
    #[error("{at}: cannot read {uri:?}: {cause}; put the file beside the model, or mend the URI")]
    MissingResource { at: String, uri: String, cause: io::Error },
    #[error("{at}: {uri:?} could mean any of {matches:?}; mend the URI, or remove all but one")]
    AmbiguousResource { at: String, uri: String, matches: Vec<String> },
    #[error(
        "{at}: {uri:?} is outside the model's folder; \
         to allow it, name a folder that holds it with --resource-root DIR"
    )]
    OutsideRoot { at: String, uri: String },
    #[error(
        "{at}: {uri:?} is a separate file, and a model read from a stream has no folder; \
         name one with --resource-root DIR"
    )]
    NoFolder { at: String, uri: String },
    #[error(
        "{at}: {uri:?} is not a relative path, and nothing is fetched; save it beside the model"
    )]
    Remote { at: String, uri: String },
    #[error("{at}: {what} {problem}")]
    Placeholder { at: String, what: String, problem: &'static str },
    #[error("{at}: {what} is {found}, past the limit of {limit}")]
    Limit { at: String, what: &'static str, found: u64, limit: u64 },
    #[error("the result has {bytes} bytes, and a GLB holds at most 4 GiB; write a .gltf instead")]
    TooLargeForGlb { bytes: u64 },
}

impl Error {
    pub(crate) fn invalid(at: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { at: at.into(), problem: problem.into() }
    }
}

/// Runs `check` on each index in parallel. Of several errors, the first is always the one reported.
pub(crate) fn check_each(
    count: usize,
    check: impl Fn(usize) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    use rayon::prelude::*;
    (0..count).into_par_iter().find_map_first(|index| check(index).err()).map_or(Ok(()), Err)
}

/// Runs `build` on each index in parallel. Of several errors, the first is always the one reported.
pub(crate) fn build_each<T: Send>(
    count: usize,
    build: impl Fn(usize) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    use rayon::prelude::*;
    let built: Vec<Result<T, Box<Error>>> =
        (0..count).into_par_iter().map(|index| build(index).map_err(Box::new)).collect();
    built.into_iter().collect::<Result<_, _>>().map_err(|error| *error)
}
