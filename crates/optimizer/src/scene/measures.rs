//! Measures each part and its scene, for the error budget.
//!
//! Sizes in the world are underestimated from each mesh's box. That is exact unless a node is
//! turned askew, and never loosens a budget.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use meshtwin_core::geometry::{Bounds, column_lengths};
use meshtwin_document::Document;
use rayon::prelude::*;

use super::hierarchy::Hierarchy;
use super::materials::MaterialKeys;
use super::part::Part;
use super::placements::{INSTANCE_COLOUR, joint_transforms, placements};
use super::range::{is_sound, is_too_large};
use super::visibility::UnsoundBounds;
use crate::budget;
use crate::budget::{ErrorBudget, Measures, Motion, SceneSize};
use crate::index::{IndexVec, Lookup, MeshId, PartId, SceneSetId};
use crate::options::Settings;

/// A skin may stand curled up, so only this share of its mesh's size is counted on.
const CURLED: f64 = 0.25;

pub(super) struct Measurer<'m> {
    pub document: &'m Document<'m>,
    pub hierarchy: &'m Hierarchy,
    pub materials: &'m MaterialKeys,
    /// Empty for a mesh whose faces are not sound.
    pub mesh_bounds: &'m IndexVec<MeshId, Bounds>,
    pub unsound_bounds: &'m UnsoundBounds,
    pub settings: &'m Settings,
}

/// What is known of the box of one drawing in the world.
pub(crate) struct EstimatedBox {
    /// The true box reaches at least this far on each side. An askew part may turn it inside out.
    bounds: Bounds,
    /// The true box may reach this much further on each side.
    doubt: Vec3,
    stands_still: bool,
}

impl EstimatedBox {
    pub fn moved(self, offset: DVec3) -> Self {
        Self { bounds: self.bounds.transformed(&DAffine3::from_translation(offset)), ..self }
    }
    fn outer(&self) -> Bounds {
        let doubt = self.doubt.as_dvec3();
        Bounds { low: self.bounds.low - doubt, high: self.bounds.high + doubt }
    }
}

impl Measurer<'_> {
    pub fn assign_budgets(
        &self,
        parts: &mut IndexVec<PartId, Part>,
        sizes: &IndexVec<SceneSetId, SceneSize>,
    ) {
        parts.raw.par_iter_mut().for_each(|part| {
            let size = sizes[self.hierarchy.scene_set_of(part.node)];
            let skin = self.document.node(part.node).skin;
            let skin = skin.map(|skin| &self.document.skins()[skin as usize]);
            let skin_motion = skin.map(|skin| self.hierarchy.motion_of_joints(skin));
            let worlds = match skin {
                Some(skin) => joint_transforms(self.document, self.hierarchy, skin).collect(),
                None => placements(self.document, self.hierarchy, part.node),
            };
            let colour_gain = self.colour_gain(part);
            let sound = worlds.iter().filter(|world| self.is_sound(part, world));
            let budgets =
                sound.map(|world| self.budget(part, world.matrix3, size, skin_motion, colour_gain));
            part.budget = ErrorBudget::strictest(budgets);
            if !part.has_budget() {
                part.budget = ErrorBudget::immovable(size);
            }
        });
    }

    fn is_sound(&self, part: &Part, world: &DAffine3) -> bool {
        !self.mesh_bounds[part.mesh].is_empty() && is_sound(world)
    }

    /// Vertex colours are multiplied by their material's base colour, and by their instance's.
    fn colour_gain(&self, part: &Part) -> f32 {
        let instances = self.document.node(part.node).instances();
        let tints = instances
            .and_then(|attributes| attributes.get(INSTANCE_COLOUR))
            .map(|slot| self.document.floats(slot));
        let factors = tints.iter().flat_map(|floats| floats.iter()).flatten().copied();
        self.materials.colour_gain(part.mesh) * budget::colour_gain(factors)
    }

    fn budget(
        &self,
        part: &Part,
        linear: DMat3,
        scene: SceneSize,
        skin_motion: Option<Motion>,
        colour_gain: f32,
    ) -> ErrorBudget {
        let (node, local) = (&self.hierarchy.nodes[part.node], &self.mesh_bounds[part.mesh]);
        // Each face of the box holds a point, so some two are as far apart as two opposite faces.
        let across = (local.half() / column_lengths(linear.inverse().transpose())).max_element();
        let (radius, motion) = match (skin_motion, node.motion) {
            (Some(motion), _) => (across * CURLED, Some(motion)),
            // In another pose the part's box may be smaller.
            (None, Some(motion)) => (across, Some(motion)),
            (None, None) => (across.max(inner_half(local, linear).max(DVec3::ZERO).length()), None),
        };
        let measures = Measures {
            radius,
            scene,
            largest_coordinate: (local.reach() * column_lengths(linear)).max_element(),
            mesh_radius: local.half().length(),
            mesh_to_world: linear,
            root_to_world: self.hierarchy.roots[node.root].world.matrix3,
            uv_gain: self.materials.uv_gain(part.mesh),
            colour_gain,
            motion,
        };
        ErrorBudget::new(&measures, self.settings)
    }

    /// For each set of scenes, the least of their sizes.
    pub fn scene_sizes(&self, parts: &IndexVec<PartId, Part>) -> IndexVec<SceneSetId, SceneSize> {
        let scene_sets = &self.hierarchy.scene_sets;
        let mut of_sets: IndexVec<SceneSetId, Vec<EstimatedBox>> =
            scene_sets.iter().map(|_| Vec::new()).collect();
        for part in parts {
            of_sets[self.hierarchy.scene_set_of(part.node)].extend(estimated_boxes(
                self.document,
                self.hierarchy,
                part,
                self.unsound_bounds.get(part.mesh).unwrap_or(self.mesh_bounds[part.mesh]),
            ));
        }
        let mut sets_of_scenes = vec![Vec::new(); self.document.scenes().len()];
        for (set, scenes) in scene_sets.iter_enumerated() {
            scenes.iter().for_each(|&scene| sets_of_scenes[scene].push(set));
        }
        // Scenes that show the same parts are measured once.
        let mut known = rustc_hash::FxHashMap::default();
        let mut size = |sets: &Vec<SceneSetId>| {
            let boxes = || sets.iter().flat_map(|&set| &of_sets[set]);
            *known.entry(sets.clone()).or_insert_with(|| scene_size(boxes().collect()))
        };
        let sizes: Vec<SceneSize> = sets_of_scenes.iter().map(&mut size).collect();
        let least =
            |scenes: &Vec<usize>| scenes.iter().map(|&scene| sizes[scene]).reduce(SceneSize::min);
        scene_sets.iter().map(|scenes| least(scenes).unwrap_or_default()).collect()
    }
}

/// `local` is the box around the part's mesh.
pub(crate) fn estimated_boxes(
    document: &Document,
    hierarchy: &Hierarchy,
    part: &Part,
    local: Bounds,
) -> impl Iterator<Item = EstimatedBox> {
    let stands_still =
        hierarchy.nodes[part.node].motion.is_none() && document.node(part.node).skin.is_none();
    let worlds = placements(document, hierarchy, part.node).into_iter();
    worlds.filter(move |world| !is_too_large(*world) && !local.is_empty()).map(move |world| {
        let centre = world.transform_point3(local.centre());
        let (inner, outer) = (inner_half(&local, world.matrix3), local.transformed(&world).half());
        let doubt = (outer - inner).as_vec3();
        EstimatedBox { bounds: Bounds::around(centre, inner), doubt, stands_still }
    })
}

/// A scene's diagonal, unless a few stray or huge parts are to blame for most of it.
pub(crate) fn scene_size(boxes: Vec<&EstimatedBox>) -> SceneSize {
    let whole = SceneSize {
        at_rest: diagonal(boxes.iter().copied()),
        in_any_pose: diagonal(boxes.iter().copied().filter(|estimate| estimate.stands_still)),
        cap: f64::INFINITY,
    };
    match boxes.len() {
        0 | 1 => whole,
        _ => whole.min(SceneSize::exactly(budget::largest_size(central_diagonal(&boxes)))),
    }
}

fn diagonal<'f>(boxes: impl Iterator<Item = &'f EstimatedBox>) -> f64 {
    boxes.map(|estimate| estimate.bounds).collect::<Bounds>().diagonal()
}

/// The diagonal of the central parts, or less. The true boxes of askew parts are not known, so only
/// those parts count that are central whatever the true boxes are.
fn central_diagonal(boxes: &[&EstimatedBox]) -> f64 {
    let nth_least = |n: usize, measure: &dyn Fn(&EstimatedBox) -> f64| {
        let mut values: Vec<f64> = boxes.iter().map(|estimate| measure(estimate)).collect();
        *values.select_nth_unstable_by(n, f64::total_cmp).1
    };
    // The middle is the median of the centres, and each of those may be off by half its doubt.
    let [least_middle, most_middle] = [-0.5, 0.5].map(|share| {
        DVec3::from([0, 1, 2].map(|axis| {
            let centre = |estimate: &EstimatedBox| {
                estimate.bounds.centre()[axis] + share * f64::from(estimate.doubt[axis])
            };
            nth_least(boxes.len() / 2, &centre)
        }))
    });
    let reach = |bounds: Bounds, from_low: DVec3, from_high: DVec3| {
        (from_low - bounds.low).max(bounds.high - from_high).max(DVec3::ZERO).length()
    };
    let last = budget::central_parts(boxes.len()) - 1;
    let furthest = nth_least(last, &|estimate| reach(estimate.bounds, least_middle, most_middle));
    let is_central =
        |estimate: &&EstimatedBox| reach(estimate.outer(), most_middle, least_middle) <= furthest;
    // Whichever parts are central, one of them is at least this large.
    let largest = nth_least(last, &|estimate| estimate.bounds.diagonal());
    diagonal(boxes.iter().copied().filter(is_central)).max(largest)
}

/// How far the contents of a transformed box surely reach from its centre along each axis.
fn inner_half(local: &Bounds, linear: DMat3) -> DVec3 {
    let [x, y, z] = [0, 1, 2].map(|k| linear.col(k).abs() * local.half()[k]);
    2.0 * x.max(y).max(z) - (x + y + z)
}
