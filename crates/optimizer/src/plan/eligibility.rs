//! The ways of drawing that are open to one copy of a stored shape, whatever they cost.

use std::cell::OnceCell;

use glam::DAffine3;
use meshtwin_core::Primitive;
use meshtwin_core::geometry::{
    Bounds, F32_ROUNDING, Trs, anisotropy, column_lengths, has_shear, is_stretched, mirrors,
};
use meshtwin_report::Reason;

use super::batch_bounds::covering_scale;
use super::candidates::{Candidate, Location};
use super::data::{ShapeCopy, Storage};
use super::normal_tilt::NormalTilt;
use super::origins::OriginRange;
use super::planner::{Planner, RootSide};
use crate::catalog::{ClassPart, Level};
use crate::index::RootId;
use crate::survey::Precision;

/// A mesh whose centre is further from its origin than this many radii is off centre.
const OFF_CENTRE: f64 = 2.0;

/// One way to store a shape.
pub(super) struct StoredForm {
    pub storage: Storage,
    pub bounds: Bounds,
    pub sections: Vec<Vec<usize>>,
    pub cost: f64,
}

/// The ways that are open to a copy, as far as its materials have no say.
pub(super) struct Eligibility {
    /// `None` if it must stay on its node.
    pub side: Option<RootSide>,
    /// Why it cannot be batched, if batches were asked for.
    pub obstacle: Option<Reason>,
    pub may_merge: bool,
}

/// Looks at the copies of one candidate in one form.
pub(super) struct CopyInspector<'p, 'c> {
    pub planner: &'p Planner<'p, 'c>,
    pub candidate: &'p Candidate<'c>,
    pub form: &'p StoredForm,
    tilt: OnceCell<NormalTilt>,
}

impl<'p, 'c> CopyInspector<'p, 'c> {
    pub fn new(
        planner: &'p Planner<'p, 'c>,
        candidate: &'p Candidate<'c>,
        form: &'p StoredForm,
    ) -> Self {
        Self { planner, candidate, form, tilt: OnceCell::new() }
    }

    pub fn copy(&self, location: &Location, drawn_by: ClassPart) -> ShapeCopy {
        let (scene, part) = (self.planner.scene, drawn_by.part);
        let (alignment, frame) =
            (drawn_by.alignment.after(&location.alignment), self.form.storage.frame());
        let (transform, mut deviation) = (alignment.transform * frame, alignment.deviation);
        if frame != DAffine3::IDENTITY {
            // In a new frame, the vertices are rounded to f32 again.
            let reach = self.form.bounds.reach() * column_lengths(transform.matrix3);
            deviation.distance += F32_ROUNDING * reach.length();
        }
        // Of a part with precise points, only the submeshes that have some need precision.
        let survey = self.planner.survey;
        let precision = match survey.precision[drawn_by.id] {
            precision if precision == Precision::NONE || location.level == Level::Whole => {
                precision
            }
            precision => {
                let to_world = scene.hierarchy.world(part.node) * alignment.transform;
                let points = self.candidate.primitives.iter().flat_map(Primitive::corner_positions);
                let own = Precision::for_points(
                    points.map(|point| to_world.transform_point3(point)),
                    &survey.points,
                );
                let moved = part.budget.mesh_to_world.apply(deviation).distance;
                Precision { cap: own.cap.min(precision.overall_cap(moved, &survey.points)), ..own }
            }
        };
        ShapeCopy {
            transform,
            deviation,
            leeway: alignment.leeway,
            cap: precision.limit(&part.budget) as f32,
            part: drawn_by.id,
            key: scene.materials.of_primitive(part.mesh, location.sources[0]),
            level: location.level,
            stretched: alignment.stretched,
        }
    }

    /// How many points of a copy lie on seams with other parts.
    pub fn seam_points(&self, copy: &ShapeCopy) -> usize {
        let Planner { scene, survey, .. } = self.planner;
        let part = &scene.parts[copy.part];
        let Some(shape) = self.candidate.shape.filter(|_| survey.precision[copy.part].has_seams)
        else {
            return 0;
        };
        let to_world =
            scene.hierarchy.world(part.node) * copy.transform * self.form.storage.frame().inverse();
        let points = shape.points().iter().map(|point| to_world.transform_point3(point.as_dvec3()));
        points
            .filter_map(|position| survey.points.find(position))
            .filter(|&index| survey.points.points[index].is_seam())
            .count()
    }

    pub fn eligibility(&self, copy: &ShapeCopy) -> Eligibility {
        let (scene, can) = (self.planner.scene, &self.planner.settings.can);
        if !can.batch {
            return Eligibility { side: None, obstacle: None, may_merge: false };
        }
        let root = match scene.root_of(&scene.parts[copy.part]) {
            Ok(root) => root,
            Err(reason) => {
                return Eligibility { side: None, obstacle: Some(reason), may_merge: false };
            }
        };
        let in_root = copy.in_root(scene);
        Eligibility {
            side: Some(RootSide { root, mirrored: mirrors(&in_root) }),
            obstacle: self.batch_obstacle(copy, root, &in_root),
            may_merge: may_merge(self.planner, self.form.storage, &self.form.bounds, copy),
        }
    }

    fn batch_obstacle(&self, copy: &ShapeCopy, root: RootId, in_root: &DAffine3) -> Option<Reason> {
        let (scene, can) = (self.planner.scene, &self.planner.settings.can);
        let root_to_world = scene.hierarchy.roots[root].world.matrix3;
        let tilt = || {
            let frame = self.form.storage.frame().matrix3;
            self.tilt.get_or_init(|| NormalTilt::of(&self.candidate.primitives, frame))
        };
        let scale = column_lengths(in_root.matrix3);
        if !self.fits_instance(copy, in_root) {
            Some(Reason::Sheared)
        } else if !can.shear_instances
            && is_stretched(anisotropy(root_to_world))
            && has_shear(root_to_world * in_root.matrix3)
        {
            Some(Reason::StretchedParent)
        } else if !can.stretch_instances
            && is_stretched(scale.max_element() / scale.min_element())
            && !tilt().is_unseen(scale)
        {
            Some(Reason::StretchedNormals)
        } else {
            None
        }
    }

    /// Whether an f32 rotation and scale leave most of the budget for the translation and vertices.
    fn fits_instance(&self, copy: &ShapeCopy, exact: &DAffine3) -> bool {
        let stored = Trs::nearest(exact).with_f32_rotation_and_scale();
        !has_shear(exact.matrix3)
            && self.form.bounds.gap(&stored.matrix(), exact) <= self.planner.f32_budget(copy)
    }

    /// Whether viewers would get usable bounds from a batch of these copies. A rebuilt shape is
    /// centred, so there they always do.
    pub fn has_usable_bounds(&self, copies: &[ShapeCopy]) -> bool {
        let (scene, can, bounds) =
            (self.planner.scene, &self.planner.settings.can, self.form.bounds);
        if !can.minds_bare_mesh() || matches!(self.form.storage, Storage::Rebuilt(_)) {
            return true;
        }
        let covers = || {
            let boxes: Vec<Bounds> = self
                .candidate
                .primitives
                .iter()
                .map(|primitive| Bounds::of(primitive.corner_positions()))
                .collect();
            // A reflection goes on the batch's node, and so outside the instances.
            let unmirrored = |transform: DAffine3| match mirrors(&transform) {
                true => DAffine3::from_scale([-1.0, 1.0, 1.0].into()) * transform,
                false => transform,
            };
            let instances: Vec<DAffine3> =
                copies.iter().map(|copy| unmirrored(copy.in_root(scene))).collect();
            let least =
                instances.iter().map(|instance| column_lengths(instance.matrix3).min_element());
            covering_scale(&boxes, &instances, least.fold(f64::MAX, f64::min)).is_some()
        };
        bounds.centre().length() <= OFF_CENTRE * bounds.half().length()
            && (can.outgrow_bare_mesh || covers())
    }
}

/// Whether a copy that may leave its node may be merged, as far as its own place has a say.
pub(super) fn may_merge(
    planner: &Planner,
    storage: Storage,
    bounds: &Bounds,
    copy: &ShapeCopy,
) -> bool {
    let (scene, part) = (planner.scene, &planner.scene.parts[copy.part]);
    // Baking its node's reflection would change how the viewer lights it.
    let is_lit_as_mirrored = || {
        mirrors(&scene.hierarchy.to_root(part.node))
            && scene
                .materials
                .of_mesh(part.mesh)
                .iter()
                .any(|&key| scene.materials.minds_mirrored_nodes(key))
    };
    planner.settings.can.merge
        && matches!(storage, Storage::Rebuilt(_))
        && OriginRange::of_vertices(planner, copy, bounds).is_some()
        && !is_lit_as_mirrored()
}
