//! Holds every tile to the bound of the whole site.
//!
//! A tile's own run cannot know how large the site is, nor see a seam or a layer whose other side is
//! in another tile. So both are found beforehand, and handed to it as its [`Surroundings`].

mod contacts;

use std::collections::BTreeSet;

use glam::{DAffine3, DVec3};
use meshtwin_core::geometry::Bounds;
use meshtwin_rounding::{PrecisePoint, PrecisePoints};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::error::Error;
use crate::index::PartId;
use crate::options::{Options, Settings};
use crate::pipeline::Input;
use crate::progress::Progress;
use crate::scene::{ColumnTypes, Part, Scene, Surroundings, Tints, is_visible};
use crate::survey::{Overlay, Survey};
use crate::tiles::frames::Convention;
use crate::tiles::items::{TileItem, open_cuts};

/// The site's size and noise are rounded to one of so many steps to a doubling. Otherwise moving an
/// outermost part would change the budget, and so the bytes, of every tile.
const STEPS_PER_DOUBLING: f64 = 2.0;

/// What the inputs must know of each other.
#[derive(Default)]
pub(super) struct Site {
    /// The site's size, colours and columns, without any points. It is empty for a single input.
    pub surroundings: Surroundings,
    /// Where its inputs touch.
    points: PrecisePoints,
    crowded: Vec<CrowdedPart>,
    /// For each input, in its coordinates, where its surfaces lie over or under those of another.
    overlays: Vec<Vec<Overlay>>,
    /// Where each input's origin lies in the site's frame. Only `CESIUM_RTC` moves one.
    offsets: Vec<DVec3>,
}

/// A part with too many layers near it to list them, so that all its points have a cap.
struct CrowdedPart {
    bounds: Bounds,
    cap: f64,
}

impl Site {
    /// Measures the site. If there are several inputs, this reads each of them, one at a time.
    pub fn of(
        inputs: &[Input],
        convention: Convention,
        options: &Options,
        progress: Progress,
    ) -> Result<Self, Error> {
        if inputs.len() == 1 {
            Ok(Self::default())
        } else {
            contacts::survey(inputs, convention, options, progress)
        }
    }

    /// The surroundings of one input, in its coordinates, with only the points that lie on its `scene`.
    pub fn around(&self, input: usize, scene: &Scene) -> Surroundings {
        let offset = self.offset_of(input);
        let of_part = |part: &Part| {
            let (worlds, mut found) = (scene.placements(part), FxHashSet::default());
            for (primitive, _) in scene.visible_primitives(part.mesh) {
                for world in worlds.iter().filter(|world| is_visible(world)) {
                    let corners = primitive.corner_positions();
                    found.extend(corners.filter_map(|corner| {
                        self.points.find(world.transform_point3(corner) + offset)
                    }));
                }
            }
            found
        };
        let parts = if self.points.points.is_empty() { &[][..] } else { &scene.parts.raw };
        let found: BTreeSet<usize> = parts.par_iter().flat_map_iter(of_part).collect();
        let mut points = PrecisePoints::new(self.points.noise);
        for point in found.into_iter().map(|index| &self.points.points[index]) {
            points.inherit(&PrecisePoint {
                position: point.position - offset,
                seam_of: Vec::new(),
                ..*point
            });
        }
        Surroundings { points, ..self.surroundings.clone() }
    }

    /// Hands over the overlays between one input and the others.
    pub fn take_overlays(&mut self, input: usize) -> Vec<Overlay> {
        self.overlays.get_mut(input).map(std::mem::take).unwrap_or_default()
    }

    /// The crowded parts of all inputs, in the coordinates of one.
    fn crowded_parts(&self, input: usize) -> impl Iterator<Item = CrowdedPart> {
        let to_input = DAffine3::from_translation(-self.offset_of(input));
        self.crowded.iter().map(move |part| CrowdedPart {
            bounds: part.bounds.transformed(&to_input),
            cap: part.cap,
        })
    }

    fn offset_of(&self, input: usize) -> DVec3 {
        self.offsets.get(input).copied().unwrap_or_default()
    }
}

/// Gives each tile of one input its settings.
pub(super) struct TileSettings {
    base: Settings,
    size: f64,
    points: PrecisePoints,
    tints: Tints,
    columns: ColumnTypes,
    crowded: Vec<CrowdedPart>,
}

impl TileSettings {
    /// Prepares the settings for one input, whose `scene` and `survey` must have been made with the site's
    /// surroundings.
    pub fn new(
        site: &Site,
        input: usize,
        scene: &Scene,
        survey: Survey,
        settings: Settings,
    ) -> Self {
        let shown = scene.parts.iter().filter(|part| scene.is_in_default_scene(part.node));
        let sizes =
            shown.map(|part| scene.sizes[scene.hierarchy.scene_set_of(part.node)].in_any_pose);
        let own_size = || rounded_down(sizes.reduce(f64::min).unwrap_or(0.0));
        let own_columns = || {
            let mut columns = ColumnTypes::default();
            columns.add(scene, &settings.columns);
            columns
        };
        Self {
            columns: site.surroundings.columns.clone().unwrap_or_else(own_columns),
            size: site.surroundings.size.unwrap_or_else(own_size),
            crowded: site.crowded_parts(input).chain(crowded_parts(scene, &survey)).collect(),
            points: survey.points,
            tints: scene.materials.tints.clone(),
            base: settings,
        }
    }

    /// The settings and the surroundings of a tile of these items, which lie within `bounds`.
    pub fn of(
        &self,
        scene: &Scene,
        items: &[&TileItem],
        bounds: &Bounds,
    ) -> (Settings, Surroundings) {
        let whole: FxHashSet<PartId> =
            items.iter().flat_map(|item| item.payload.whole_parts()).copied().collect();
        let cuts = open_cuts(items);
        let noises = cuts.keys().map(|&part| scene.parts[part].budget.rule_noise());
        let noise = noises.fold(self.points.noise, f64::max);
        let within = bounds.widened(self.points.reach());
        let mut surroundings = Surroundings {
            size: Some(self.size),
            points: PrecisePoints::new(rounded_down(noise)),
            tints: self.tints.clone(),
            columns: Some(self.columns.clone()),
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
        for (part, points) in cuts {
            let world = scene.hierarchy.world(scene.parts[part].node);
            for point in points {
                surroundings.points.entry(world.transform_point3(point.as_dvec3())).is_pinned =
                    true;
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
    worlds.map(|world| local.transformed(&world)).collect()
}

fn rounded_down(value: f64) -> f64 {
    libm::exp2((libm::log2(value) * STEPS_PER_DOUBLING).floor() / STEPS_PER_DOUBLING)
}
