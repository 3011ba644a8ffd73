//! Pairs the models of two folders, as `optimize --out-dir` would have named them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::folders::{Formats, Listing, has_ending};
use crate::host::Host;
use crate::ifc;
use anyhow::Error;

pub struct ModelPair {
    pub before: PathBuf,
    /// The path of the result, which need not exist.
    pub after: PathBuf,
}

pub struct FolderPairs {
    /// One pair for each original model.
    pub pairs: Vec<ModelPair>,
    /// The models in the second folder that no original goes with.
    pub unpaired: Vec<PathBuf>,
    pub errors: Vec<Error>,
}

impl FolderPairs {
    /// An original goes with the model at its path in the other folder or, failing that, with the
    /// one in the other container. Either folder may lie inside the other.
    pub fn find(host: &dyn Host, before: &Path, after: &Path) -> Self {
        let mut originals = Listing::of(host, &[before.to_owned()], Some(after), Formats::Any);
        for original in &mut originals.models {
            original.name = ifc::output_name(&original.name);
        }
        let results = Listing::of(host, &[after.to_owned()], Some(before), Formats::Gltf);
        let mut unclaimed: BTreeSet<PathBuf> =
            results.models.into_iter().map(|model| model.name).collect();
        let is_there: Vec<bool> =
            originals.models.iter().map(|model| unclaimed.remove(&model.name)).collect();

        let mut pairs = Vec::new();
        for (original, is_there) in originals.models.into_iter().zip(is_there) {
            let ending = if has_ending(&original.name, "glb") { "gltf" } else { "glb" };
            let converted = original.name.with_extension(ending);
            let name =
                if !is_there && unclaimed.remove(&converted) { converted } else { original.name };
            pairs.push(ModelPair { before: original.path, after: after.join(name) });
        }
        Self {
            pairs,
            unpaired: unclaimed.into_iter().map(|name| after.join(name)).collect(),
            errors: originals.errors.into_iter().chain(results.errors).collect(),
        }
    }
}
