//! Encodes the instances of a batch, each attribute as briefly as the error budget allows.

use glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use meshtwin_core::Deviation;
use meshtwin_document::{Edit, Filtered, Format, NewAccessor, Object, Type, Usage, names};
use serde_json::Value;

use super::table::IdentityTable;
use crate::budget::grid_step;
use crate::budget::share::{AFTER_ROTATION, AFTER_SCALE};
use crate::index::MeshId;
use crate::plan::{BatchOrigin, ShapeCopy};
use crate::scene::Scene;
use crate::schema::FEATURE_ID;
use crate::settings::Capabilities;
use crate::transform::{Bounds, Trs, angle_gap, rounded};

// Each attribute has a stream of its own, which compresses better.
const SCALES: Usage = Usage::Other(1);
const ROTATIONS: Usage = Usage::Other(2);
const TRANSLATIONS: Usage = Usage::Other(3);
const ROWS: Usage = Usage::Other(4);

/// The steps to try for scales, as shares of the widest that could do. Errors on three axes add up.
const SCALE_STEPS: [f64; 2] = [0.9, 0.4];
const ROTATION_BITS: [u32; 5] = [8, 10, 12, 14, 16];

pub(super) struct Batch {
    node: Trs,
    attributes: Vec<(&'static str, NewAccessor)>,
    features: Value,
    /// The largest of any copy, in the world.
    pub deviation: Deviation,
}

impl Batch {
    pub fn new(
        scene: &Scene,
        table: &IdentityTable,
        origin: BatchOrigin,
        copies: impl Iterator<Item = ShapeCopy> + Clone,
        bounds: Bounds,
        can: &Capabilities,
    ) -> Self {
        let transforms = copies.clone().map(|copy| Trs::nearest(&copy.in_root(scene)));
        let node = common_transform(origin, transforms, can);
        let (to_node, unit) = (node.matrix().inverse(), node.scale.y);
        let instances = copies.clone().map(|copy| {
            let exact = to_node * copy.in_root(scene);
            Instance {
                exact,
                stored: Trs::nearest(&exact).with_f32_rotation_and_scale(),
                remaining: copy.remaining_in_root(scene, can).scaled(unit.recip()),
            }
        });
        let mut rounder =
            Rounder { instances: instances.collect(), bounds, quantizes: can.quantize };
        let attributes = [
            ("SCALE", rounder.scales()),
            ("ROTATION", rounder.rotations()),
            ("TRANSLATION", rounder.translations()),
        ];
        let mut attributes: Vec<_> =
            attributes.into_iter().rev().filter_map(|(name, it)| Some((name, it?))).collect();

        let parts = copies.clone().map(|copy| &scene.parts[copy.part]);
        let (ids, features) =
            table.features(ROWS, parts.clone().map(|part| table.row(part.node)).collect());
        attributes.push((FEATURE_ID, ids));
        let deviations =
            parts.zip(copies).zip(&rounder.instances).map(|((part, copy), instance)| {
                let rounding = instance.error(&instance.stored, &bounds).scaled(unit);
                part.budget.mesh_to_world.apply(copy.deviation)
                    + part.budget.root_to_world.apply(rounding)
            });
        Self {
            node,
            attributes,
            features,
            deviation: deviations.fold(Deviation::default(), Deviation::max),
        }
    }

    /// Adds the accessors, and returns the text of the batch's node.
    pub fn add_to(self, edit: &mut Edit, mesh: MeshId) -> String {
        edit.require_extension(names::INSTANCING);
        edit.use_extension(names::INSTANCE_FEATURES);
        let mut node = Object::default();
        node.set("mesh", mesh.index());
        self.node.write(&mut node);
        node.edit(&["extensions", names::INSTANCING, "attributes"], |attributes| {
            self.attributes
                .into_iter()
                .for_each(|(name, accessor)| attributes.set(name, edit.add_accessor(accessor)));
        });
        node.edit(&["extensions"], |extensions| {
            extensions.set(names::INSTANCE_FEATURES, self.features)
        });
        node.to_string()
    }
}

/// What all instances have in common goes on the node: the reflection, and any scale or rotation
/// that they share.
fn common_transform(
    origin: BatchOrigin,
    all: impl Iterator<Item = Trs> + Clone,
    can: &Capabilities,
) -> Trs {
    /// Scales that differ by less than this share are one. The instances make up any difference.
    const SAME_SCALE: f64 = 1e-4;
    const SAME_ROTATION: f64 = 1e-9;
    // The precision in which they are written.
    const SCALE_DIGITS: f64 = 1e-9;
    const ROTATION_DIGITS: f64 = 1e-12;
    let first = all.clone().next().unwrap_or(Trs::IDENTITY);
    let size = rounded(first.scale.y, first.scale.y * SCALE_DIGITS);
    let is_one_size =
        all.clone().all(|it| it.scale.abs().abs_diff_eq(DVec3::splat(size), size * SAME_SCALE));
    // A rotation would turn the rows of a building askew, and those compress well.
    let is_one_rotation = !can.compress
        && all.clone().all(|it| it.rotation.dot(first.rotation).abs() > 1.0 - SAME_ROTATION);
    let rotation = if is_one_rotation { first.rotation } else { DQuat::IDENTITY };
    Trs {
        translation: origin.position,
        rotation: DQuat::from_array(rotation.to_array().map(|it| rounded(it, ROTATION_DIGITS))),
        scale: DVec3::new(if origin.mirrored { -1.0 } else { 1.0 }, 1.0, 1.0)
            * if is_one_size { size } else { 1.0 },
    }
}

/// In the units of the batch's node.
struct Instance {
    exact: DAffine3,
    stored: Trs,
    remaining: Deviation,
}

impl Instance {
    fn error(&self, stored: &Trs, bounds: &Bounds) -> Deviation {
        let mut error = Deviation::default();
        // Some viewers normalize the quaternion, and some do not.
        for matrix in
            [stored.matrix(), Trs { rotation: stored.rotation.normalize(), ..*stored }.matrix()]
        {
            error.distance = error.distance.max(bounds.gap(&matrix, &self.exact));
            error.angle = error.angle.max(angle_gap(matrix.matrix3, self.exact.matrix3));
        }
        error
    }
}

/// For each attribute, tries to leave it out, then to quantize it. The plan has made sure that
/// floats will do.
struct Rounder {
    instances: Vec<Instance>,
    bounds: Bounds,
    quantizes: bool,
}

impl Rounder {
    /// Makes `change` to every instance, if all then stay within `share` of their remaining budget.
    fn accepts(&mut self, share: f64, change: impl Fn(usize, Trs) -> Trs) -> bool {
        let fits = |(index, it): (usize, &Instance)| {
            let error = it.error(&change(index, it.stored), &self.bounds);
            error.distance <= it.remaining.distance * share
                && error.angle <= it.remaining.angle * share as f32
        };
        let accepted = self.instances.iter().enumerate().all(fits);
        for (index, instance) in self.instances.iter_mut().enumerate().filter(|_| accepted) {
            instance.stored = change(index, instance.stored);
        }
        accepted
    }

    fn floats<const N: usize>(
        &self,
        usage: Usage,
        shape: Type,
        value: impl Fn(&Trs) -> [f32; N],
    ) -> Option<NewAccessor> {
        let values = self.instances.iter().flat_map(|it| value(&it.stored)).collect();
        Some(NewAccessor::new(usage, Format::floats(shape), values))
    }

    /// Vectors rounded to the finest of the instances' steps, since one exponent compresses best.
    fn stepped(
        &self,
        value: impl Fn(&Trs) -> DVec3,
        step: impl Fn(&Instance) -> DVec3,
    ) -> (Filtered, Vec<DVec3>) {
        let step = self.instances.iter().map(step).fold(DVec3::INFINITY, DVec3::min);
        let filtered = Filtered::floats(
            self.instances.iter().map(|it| [0, 1, 2].map(|k| (value(&it.stored)[k], step[k]))),
        );
        let decoded = filtered.decoded().chunks(3).map(|it| Vec3::from_slice(it).into()).collect();
        (filtered, decoded)
    }

    fn scales(&mut self) -> Option<NewAccessor> {
        if self.accepts(AFTER_SCALE, |_, it| Trs { scale: DVec3::ONE, ..it }) {
            return None;
        }
        for fineness in if self.quantizes { &SCALE_STEPS[..] } else { &[] } {
            let step = |it: &Instance| {
                let for_normals = it.stored.scale * f64::from(it.remaining.angle);
                (it.remaining.distance / self.bounds.reach()).min(for_normals)
                    * AFTER_SCALE
                    * fineness
            };
            let (filtered, decoded) = self.stepped(|it| it.scale, step);
            if self.accepts(AFTER_SCALE, |index, it| Trs { scale: decoded[index], ..it }) {
                return Some(NewAccessor::filtered(SCALES, Type::Vec3, filtered));
            }
        }
        self.floats(SCALES, Type::Vec3, |it| it.scale.as_vec3().to_array())
    }

    fn rotations(&mut self) -> Option<NewAccessor> {
        if self.accepts(AFTER_ROTATION, |_, it| Trs { rotation: DQuat::IDENTITY, ..it }) {
            return None;
        }
        let exact: Vec<[f32; 4]> =
            self.instances.iter().map(|it| it.stored.rotation.as_quat().to_array()).collect();
        for bits in if self.quantizes { &ROTATION_BITS[..] } else { &[] } {
            let filtered = Filtered::rotations(&exact, *bits);
            let decoded = filtered.decoded();
            let rotation = |index: usize| Quat::from_slice(&decoded[4 * index..]).as_dquat();
            if self.accepts(AFTER_ROTATION, |index, it| Trs { rotation: rotation(index), ..it }) {
                return Some(NewAccessor::filtered(ROTATIONS, Type::Vec4, filtered));
            }
        }
        self.floats(ROTATIONS, Type::Vec4, |it| it.rotation.as_quat().to_array())
    }

    fn translations(&mut self) -> Option<NewAccessor> {
        if self.accepts(1.0, |_, it| Trs { translation: DVec3::ZERO, ..it }) {
            return None;
        }
        if self.quantizes {
            let left =
                |it: &Instance| it.remaining.distance - it.error(&it.stored, &self.bounds).distance;
            let (filtered, decoded) =
                self.stepped(|it| it.translation, |it| DVec3::splat(grid_step(left(it))));
            if self.accepts(1.0, |index, it| Trs { translation: decoded[index], ..it }) {
                return Some(NewAccessor::filtered(TRANSLATIONS, Type::Vec3, filtered));
            }
        }
        self.instances
            .iter_mut()
            .for_each(|it| it.stored.translation = it.stored.translation.as_vec3().into());
        self.floats(TRANSLATIONS, Type::Vec3, |it| it.translation.as_vec3().to_array())
    }
}
