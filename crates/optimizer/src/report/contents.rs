//! What the bytes of the input and the output are for.

use meshtwin_document::Category;
use meshtwin_report::{Content, ContentKind, Download};

use super::FinishedRun;
use super::brotli::{category_size, download_size};

fn kind_of(category: Category) -> ContentKind {
    match category {
        Category::Geometry => ContentKind::Geometry,
        Category::Instances => ContentKind::Instances,
        Category::Tables => ContentKind::Names,
        Category::Images => ContentKind::Images,
        Category::Animation => ContentKind::Animation,
        Category::Json => ContentKind::Json,
        _ => ContentKind::Other,
    }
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
        kind: kind_of(category),
        before: input.size(category),
        after: output.size(category),
        download: downloads.as_ref().map(|sizes| sizes[index]),
    };
    let contents = Category::ALL.iter().enumerate().map(content);
    Weighing {
        contents: contents.filter(|content| content.before + content.after > 0).collect(),
        download,
    }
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
