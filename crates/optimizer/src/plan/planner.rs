//! What every step of planning looks at.

use meshtwin_core::Primitive;
use rustc_hash::FxHashMap;

use super::data::ShapeCopy;
use super::input_cost::InputCost;
use crate::catalog::Catalog;
use crate::cost::{GeometrySize, Prices};
use crate::index::{MaterialKeyId, RootId};
use crate::options::Settings;
use crate::scene::Scene;
use crate::scene::schema::FEATURE_ID;
use crate::survey::Survey;

pub(super) struct Planner<'p, 'c> {
    pub scene: &'p Scene<'p>,
    pub survey: &'p Survey,
    pub catalog: &'c Catalog<'c>,
    pub settings: &'p Settings,
    pub prices: Prices,
    pub input_cost: InputCost,
    /// The number of primitives that could share the draw call of each merged mesh.
    mergeable: FxHashMap<(RootId, MaterialKeyId), u32>,
}

/// A static root, and whether some copies are mirrored in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RootSide {
    pub root: RootId,
    pub mirrored: bool,
}

impl<'p, 'c> Planner<'p, 'c> {
    pub fn new(
        scene: &'p Scene<'p>,
        survey: &'p Survey,
        catalog: &'c Catalog<'c>,
        settings: &'p Settings,
    ) -> Self {
        let prices = settings.prices();
        let (input_cost, mergeable) =
            rayon::join(|| InputCost::new(scene, &prices), || count_mergeable(scene, settings));
        Self { scene, survey, catalog, settings, prices, input_cost, mergeable }
    }

    /// How far an instance's f32 numbers may move a copy, in the units of its static root.
    pub fn f32_budget(&self, copy: &ShapeCopy) -> f64 {
        let mut remains = copy.remaining(self.scene, &self.settings.can);
        remains.distance = copy.f32_budget(remains.distance, self.scene, &self.settings.can);
        self.scene.parts[copy.part].budget.in_root(remains).distance
    }

    /// The cost of merging one copy of some geometry, if it can be merged: its data, and its share
    /// of a draw call for each of its material keys.
    pub fn merge_cost(
        &self,
        primitives: &[Primitive],
        size: &GeometrySize,
        mut keys: impl Iterator<Item = MaterialKeyId>,
        side: RootSide,
    ) -> Option<f64> {
        if !self.settings.can.merge || has_feature_ids(primitives) {
            return None;
        }
        keys.try_fold(self.prices.data(size), |cost, key| {
            let sharers =
                *self.mergeable.get(&(side.root, self.scene.materials.colour_family(key)))?;
            let is_allowed = self.scene.materials.allows_merging(key, side.mirrored);
            is_allowed.then(|| cost + self.prices.draws(f64::from(sharers).recip()))
        })
    }
}

/// A merged mesh needs that attribute for its own.
pub(super) fn has_feature_ids(primitives: &[Primitive]) -> bool {
    primitives
        .iter()
        .flat_map(|primitive| &primitive.attributes)
        .any(|attribute| attribute.name == FEATURE_ID)
}

fn count_mergeable(scene: &Scene, settings: &Settings) -> FxHashMap<(RootId, MaterialKeyId), u32> {
    let mut counts = FxHashMap::default();
    for part in scene.parts.iter().filter(|part| settings.can.merge && part.may_change()) {
        let Ok(root) = scene.root_of(part) else { continue };
        for &key in scene.materials.of_mesh(part.mesh) {
            *counts.entry((root, scene.materials.colour_family(key))).or_default() += 1;
        }
    }
    counts
}
