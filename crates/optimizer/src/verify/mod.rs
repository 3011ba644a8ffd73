//! Compares what two files draw, in world space. Nothing here uses the matcher or the plan, so
//! that it can catch their mistakes.
//!
//! Each scene becomes a [`Picture`] in each [`Pose`]. The two pictures are cut into [`tiles`].
//! In a tile, equal faces cancel ([`pairs`]), and what is left of each side must lie on the
//! surface of the other ([`probes`]).

mod face;
mod geometry;
mod materials;
mod model;
mod pairs;
mod picture;
mod pose;
mod probes;
mod tiles;

use std::fmt;

use meshtwin_document::Document;
use serde_json::json;

use self::model::Model;
use self::picture::Picture;
use self::pose::Pose;
use self::tiles::Findings;
use crate::options::Options;
use crate::progress::{Cancelled, Progress};
use crate::report::Deviation;

/// The moments at which each animation is compared, as shares of its length.
const MOMENTS: [f32; 4] = [0.0, 0.37, 0.71, 1.0];

/// How two files compare.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// The largest deviation among the faces that agree.
    pub largest_deviation: Deviation,
    /// One for each name that differs, in the first scene and pose in which any does.
    pub differences: Vec<Difference>,
}

impl Comparison {
    /// Whether the files draw the same, within the bound.
    pub fn is_same(&self) -> bool {
        self.differences.is_empty()
    }

    /// The comparison as JSON.
    pub fn to_json(&self) -> String {
        let describe = |Difference { name, change, position, scene, .. }: &Difference| {
            let change = change.to_string();
            json!({ "name": name, "change": change, "position": position, "scene": scene })
        };
        let differences: Vec<_> = self.differences.iter().map(describe).collect();
        let (same, deviation) = (self.is_same(), self.largest_deviation);
        json!({ "same": same, "largestDeviation": deviation, "differences": differences })
            .to_string()
    }
}

/// One way in which two files differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The name of the part, camera or light. It is empty if there is none.
    pub name: String,
    /// What differs.
    pub change: Change,
    /// A point in the world where it shows.
    pub position: Option<[f64; 3]>,
    /// The index of the scene.
    pub scene: usize,
    /// The index of the animation and the time in seconds, unless it shows without one.
    pub moment: Option<(usize, f32)>,
}

/// What differs. Of several that could explain a difference, the last in this order is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Display` says what each one means")]
pub enum Change {
    Added,
    Missing,
    Facing,
    Material,
    Layout,
    Name,
    Normal,
    Tangent,
    Uv,
    Colour,
    Attribute,
    Doubled,
    CameraOrLight,
    Structure,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Added => "has a face where the original has none",
            Self::Missing => "a face has moved or is missing",
            Self::Facing => "a face is flipped",
            Self::Material => "the material differs",
            Self::Layout => "a vertex attribute is missing or new",
            Self::Name => "a face belongs to another name",
            Self::Normal => "a normal differs",
            Self::Tangent => "a tangent differs",
            Self::Uv => "a texture coordinate differs",
            Self::Colour => "a vertex colour differs",
            Self::Attribute => "a custom attribute differs",
            Self::Doubled => "a face is drawn more often than in the original",
            Self::CameraOrLight => "a camera or light has changed, moved, come or gone",
            Self::Structure => "the default scene, or the number of scenes or animations, differs",
        })
    }
}

/// Compares every scene of two readable models, at rest, morphed, and posed by each animation.
pub(crate) fn compare_documents(
    before: &Document,
    after: &Document,
    options: &Options,
    progress: Progress,
) -> Result<Comparison, Cancelled> {
    let (old, new) = rayon::join(|| Model::new(before), || Model::new(after));
    progress.reach(0.1)?;
    Ok(compare([&old, &new], options))
}

fn compare(models: [&Model; 2], options: &Options) -> Comparison {
    let documents = models.map(|model| model.document);
    let [old, new] =
        documents.map(|it| (it.scenes().len(), it.animations().len(), it.default_scene()));
    let mut all = Findings::default();
    if old != new {
        all.note("", Change::Structure, None);
        return all.into_comparison(0, None);
    }
    let (scenes, animations, _) = old;
    let rest = documents.map(Pose::at_rest);
    let moments = (0..animations).flat_map(|animation| {
        let length = pose::length(documents[0], animation);
        MOMENTS.map(|share| Some((animation, share * length)))
    });
    for scene in 0..scenes {
        let compare_in = |poses: &[Pose; 2], diagonal: f64, only_moved: bool| {
            let [old, new] = [0, 1].map(|side| {
                Picture::new(models[side], scene, &poses[side], only_moved.then_some(&rest[side]))
            });
            let diagonal = diagonal.max(old.diagonal());
            (tiles::compare(&old.with_bounds(diagonal, options), &new, options), diagonal)
        };
        let (findings, diagonal) = compare_in(&rest, 0.0, false);
        all = all.and(findings);
        if !all.is_clean() {
            return all.into_comparison(scene, None);
        }
        for moment in [None].into_iter().chain(moments.clone()) {
            let poses = documents.map(|it| {
                moment.map_or_else(|| Pose::morphed(it), |(index, time)| Pose::at(it, index, time))
            });
            // What stands still was compared at rest, unless the files disagree on what does.
            let moved = Some(compare_in(&poses, diagonal, true).0).filter(Findings::is_clean);
            all = all.and(moved.unwrap_or_else(|| compare_in(&poses, diagonal, false).0));
            if !all.is_clean() {
                return all.into_comparison(scene, moment);
            }
        }
    }
    all.into_comparison(0, None)
}
