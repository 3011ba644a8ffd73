//! Holds every tile to the bound of the whole site.
//!
//! A tile's own run cannot know how large the site is, nor see a seam or a layer whose other side is
//! in another tile. So both are found beforehand, and handed to it as its [`Surroundings`].

mod contacts;

use meshtwin_core::geometry::Bounds;
use meshtwin_rounding::{PrecisePoint, PrecisePoints};
use rustc_hash::FxHashSet;

use crate::error::Error;
use crate::index::PartId;
use crate::options::{Options, Settings};
use crate::pipeline::Input;
use crate::progress::Progress;
use crate::scene::{Part, Scene, Shapes, Surroundings, Tints, is_visible};
use crate::survey::Survey;
use crate::tiles::items::TileItem;

/// The site's size and noise are rounded to one of so many steps to a doubling. Otherwise moving an
/// outermost part would change the budget, and so the bytes, of every tile.
const STEPS_PER_DOUBLING: f64 = 2.0;

/// What the inputs must know of each other.
#[derive(Clone, Default)]
pub(super) struct Site {
    /// The site's size, and the points where its inputs touch. It is empty for a single input.
    pub surroundings: Surroundings,
    crowded: Vec<CrowdedPart>,
}

/// A part with too many layers near it to list them, so that all its points have a cap.
#[derive(Clone)]
struct CrowdedPart {
    bounds: Bounds,
    cap: f64,
}

impl Site {
    /// Measures the site. If there are several inputs, this reads each of them, one at a time.
    pub fn of(inputs: &[Input], options: &Options, progress: Progress) -> Result<Self, Error> {
        if inputs.len() == 1 {
            Ok(Self::default())
        } else {
            contacts::survey(inputs, options, progress)
        }
    }
}

/// Gives each tile of one input its settings.
pub(super) struct TileSettings {
    base: Settings,
    size: f64,
    points: PrecisePoints,
    tints: Tints,
    crowded: Vec<CrowdedPart>,
}

impl TileSettings {
    /// Prepares the settings for one input, whose `scene` must have been made with the site's
    /// surroundings.
    pub fn new(site: &Site, scene: &Scene, shapes: &Shapes, settings: Settings) -> Self {
        let survey = Survey::new(scene, shapes, &settings.can, &site.surroundings);
        let shown = scene.parts.iter().filter(|part| scene.is_in_default_scene(part.node));
        let sizes =
            shown.map(|part| scene.sizes[scene.hierarchy.scene_set_of(part.node)].in_any_pose);
        let own_size = || rounded_down(sizes.reduce(f64::min).unwrap_or(0.0));
        Self {
            size: site.surroundings.size.unwrap_or_else(own_size),
            crowded: site.crowded.iter().cloned().chain(crowded_parts(scene, &survey)).collect(),
            points: survey.points,
            tints: scene.materials.tints.clone(),
            base: settings,
        }
    }

    /// The settings and the surroundings of a tile of these items, which lie within `bounds`.
    pub fn of<'i>(
        &self,
        items: impl Iterator<Item = &'i TileItem>,
        bounds: &Bounds,
    ) -> (Settings, Surroundings) {
        let whole: FxHashSet<PartId> =
            items.flat_map(|item| item.payload.whole_parts()).copied().collect();
        let within = bounds.widened(self.points.reach());
        let mut surroundings = Surroundings {
            size: Some(self.size),
            points: PrecisePoints::new(rounded_down(self.points.noise)),
            tints: self.tints.clone(),
        };
        for point in self.points.points.iter().filter(|point| within.holds(point.position)) {
            // The tile finds a seam that is all its own, and can keep it shut in fewer bytes.
            let is_pinned = point.is_pinned
                || point.seam_of.iter().any(|&part| !whole.contains(&PartId::from_raw(part)));
            if is_pinned || point.cap.is_finite() {
                surroundings.points.inherit(&PrecisePoint {
                    is_pinned,
                    seam_of: Vec::new(),
                    ..*point
                });
            }
        }
        let caps =
            self.crowded.iter().filter(|area| area.bounds.meets(&within)).map(|area| area.cap);
        let mut settings = self.base.clone();
        settings.max_error = caps.chain(self.base.max_error).reduce(f64::min);
        (settings, surroundings)
    }
}

fn crowded_parts<'s>(
    scene: &'s Scene,
    survey: &'s Survey,
) -> impl Iterator<Item = CrowdedPart> + 's {
    let crowded =
        scene.parts.iter().zip(&survey.precision).filter(|(_, needs)| needs.is_capped_throughout);
    crowded.map(|(part, needs)| CrowdedPart { bounds: bounds_at_rest(scene, part), cap: needs.cap })
}

fn bounds_at_rest(scene: &Scene, part: &Part) -> Bounds {
    let local = scene.visible_bounds(part.mesh);
    if local.is_empty() {
        return Bounds::EMPTY;
    }
    let worlds = scene.placements(part).into_iter().filter(is_visible);
    worlds.map(|world| local.transformed(&world)).fold(Bounds::EMPTY, Bounds::union)
}

fn rounded_down(value: f64) -> f64 {
    libm::exp2((libm::log2(value) * STEPS_PER_DOUBLING).floor() / STEPS_PER_DOUBLING)
}
