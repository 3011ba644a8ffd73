//! What the bytes of the input and the output are for.

use meshtwin_document::Category;
use serde::{Deserialize, Serialize};

use super::FinishedRun;
use super::brotli::{category_size, download_size};

/// The bytes of one kind. Over all kinds, each figure adds up to the model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Content {
    /// What they are for.
    pub kind: ContentKind,
    /// In the input.
    pub before: u64,
    /// In the output.
    pub after: u64,
    /// Their share of [`Download::after`].
    pub download: Option<u64>,
}

/// What bytes are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ContentKind {
    /// Vertices, indices and morph targets.
    Geometry,
    /// Where each instance of a batch stands.
    Instances,
    /// The table of names, and any other property table.
    Names,
    /// Images, embedded or in files of their own.
    Images,
    /// Keys, and the matrices of skins.
    Animation,
    /// Nodes, materials and the rest of the JSON.
    Json,
    /// Headers, and data that extensions hold.
    Other,
}

impl std::fmt::Display for ContentKind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl ContentKind {
    fn of(category: Category) -> Self {
        match category {
            Category::Geometry => Self::Geometry,
            Category::Instances => Self::Instances,
            Category::Tables => Self::Names,
            Category::Images => Self::Images,
            Category::Animation => Self::Animation,
            Category::Json => Self::Json,
            _ => Self::Other,
        }
    }
}

/// The bytes of all of a model's files after Brotli at quality 6, as a web server sends them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Download {
    /// The input.
    pub before: u64,
    /// The output.
    pub after: u64,
}

/// What it takes a pass over all the bytes to find out.
#[derive(Default)]
pub(super) struct Weighing {
    pub contents: Vec<Content>,
    pub download: Option<Download>,
}

pub(super) fn weigh(run: &FinishedRun) -> Weighing {
    let (input, output) = (run.scene.document.breakdown(), run.attempt.output.breakdown());
    let whole_sizes = || rayon::join(|| download_size(&input), || download_size(&output));
    let by_category = || -> Option<Vec<u64>> {
        Category::ALL.iter().map(|&category| category_size(&output, category)).collect()
    };
    let ((before, after), by_category) = rayon::join(whole_sizes, by_category);
    let download = before.zip(after).map(|(before, after)| Download { before, after });
    // Apart, the categories compress a little differently than they do together.
    let downloads = after.zip(by_category).map(|(whole, sizes)| apportion(whole, &sizes));

    let content = |(index, &category): (usize, &Category)| Content {
        kind: ContentKind::of(category),
        before: input.size(category),
        after: output.size(category),
        download: downloads.as_ref().map(|it| it[index]),
    };
    let contents = Category::ALL.iter().enumerate().map(content);
    Weighing { contents: contents.filter(|it| it.before + it.after > 0).collect(), download }
}

/// Divides `total` in proportion to `weights`, so that the shares add up exactly.
pub(super) fn apportion(total: u64, weights: &[u64]) -> Vec<u64> {
    let all_weight: u128 = weights.iter().copied().map(u128::from).sum();
    let (mut weight_so_far, mut given) = (0, 0);
    let share = |&weight: &u64| {
        weight_so_far += u128::from(weight);
        let due = (u128::from(total) * weight_so_far / all_weight.max(1)) as u64;
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_add_up_and_nothing_gets_nothing() {
        assert_eq!(apportion(100, &[1, 0, 1, 1]), [33, 0, 33, 34]);
        assert_eq!(apportion(6, &[1, 2, 3]), [1, 2, 3]);
    }
}
