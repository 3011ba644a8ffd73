//! Rounds the transforms of a batch's instances, each attribute as far as the error budget allows.

use glam::{DAffine3, DQuat, DVec3, Quat};
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{Bounds, Trs, angle_gap};
use meshtwin_document::{Filtered, Format, NewAccessor, Type, Usage};

use crate::accessors::{decode, short_vectors};
use crate::points::grid_step;

/// The share of its budget that an instance may have used once its scale has been rounded.
const AFTER_SCALE: f64 = 0.3;
/// The share that it may have used once its rotation has been rounded too. Its translation gets the rest.
const AFTER_ROTATION: f64 = 0.5;
// Each attribute has a stream of its own, which compresses better.
const SCALES: Usage = Usage::Other(1);
const ROTATIONS: Usage = Usage::Other(2);
const TRANSLATIONS: Usage = Usage::Other(3);

/// The steps to try for scales, as shares of the widest that could do. Errors on three axes add up.
const SCALE_STEPS: [f64; 2] = [0.9, 0.4];
const ROTATION_BITS: [u32; 5] = [8, 10, 12, 14, 16];

/// The transform of one instance, and its budget, in the units of the batch's node.
pub struct Instance {
    exact: DAffine3,
    stored: Trs,
    remaining: Deviation,
}

impl Instance {
    /// `remaining` is how far rounding may move and turn the instance's mesh.
    pub fn new(exact: DAffine3, remaining: Deviation) -> Self {
        Self { exact, stored: Trs::nearest(&exact).with_f32_rotation_and_scale(), remaining }
    }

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
pub struct InstanceRounder {
    /// The instances of one batch.
    pub instances: Vec<Instance>,
    /// The box around their mesh.
    pub bounds: Bounds,
    /// Whether anything coarser than floats may be used.
    pub quantizes: bool,
}

impl InstanceRounder {
    /// Makes `change` to every instance, if all then stay within `share` of their remaining budget.
    fn accepts(&mut self, share: f64, change: impl Fn(usize, Trs) -> Trs) -> bool {
        let fits = |(index, instance): (usize, &Instance)| {
            let error = instance.error(&change(index, instance.stored), &self.bounds);
            error.distance <= instance.remaining.distance * share
                && error.angle <= instance.remaining.angle * share as f32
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
        let values = self.instances.iter().flat_map(|instance| value(&instance.stored)).collect();
        Some(NewAccessor::new(usage, Format::floats(shape), values))
    }

    /// Vectors rounded to the finest of the instances' steps, since one exponent compresses best.
    fn stepped(
        &self,
        value: impl Fn(&Trs) -> DVec3,
        step: impl Fn(&Instance) -> DVec3,
    ) -> (Filtered, Vec<DVec3>) {
        let step = self.instances.iter().map(step).fold(DVec3::INFINITY, DVec3::min);
        let vectors: Vec<DVec3> =
            self.instances.iter().map(|instance| value(&instance.stored)).collect();
        let filtered = short_vectors(&vectors, std::iter::repeat(step));
        let decoded = decode(&filtered);
        (filtered, decoded)
    }

    /// The attributes that are needed, by name. There is at least one, or it would be no batch.
    pub fn attributes(&mut self) -> Vec<(&'static str, NewAccessor)> {
        let (scales, rotations) = (self.scales(), self.rotations());
        let translations = self.translations(scales.is_some() || rotations.is_some());
        let all = [("TRANSLATION", translations), ("ROTATION", rotations), ("SCALE", scales)];
        all.into_iter().filter_map(|(name, accessor)| Some((name, accessor?))).collect()
    }

    /// What rounding has done to each instance.
    pub fn errors(&self) -> impl Iterator<Item = Deviation> {
        self.instances.iter().map(|instance| instance.error(&instance.stored, &self.bounds))
    }

    fn scales(&mut self) -> Option<NewAccessor> {
        if self.accepts(AFTER_SCALE, |_, trs| Trs { scale: DVec3::ONE, ..trs }) {
            return None;
        }
        for fineness in if self.quantizes { &SCALE_STEPS[..] } else { &[] } {
            let step = |instance: &Instance| {
                let for_normals = instance.stored.scale * f64::from(instance.remaining.angle);
                (instance.remaining.distance / self.bounds.reach()).min(for_normals)
                    * AFTER_SCALE
                    * fineness
            };
            let (filtered, decoded) = self.stepped(|trs| trs.scale, step);
            if self.accepts(AFTER_SCALE, |index, trs| Trs { scale: decoded[index], ..trs }) {
                return Some(NewAccessor::filtered(SCALES, Type::Vec3, filtered));
            }
        }
        self.floats(SCALES, Type::Vec3, |trs| trs.scale.as_vec3().to_array())
    }

    fn rotations(&mut self) -> Option<NewAccessor> {
        if self.accepts(AFTER_ROTATION, |_, trs| Trs { rotation: DQuat::IDENTITY, ..trs }) {
            return None;
        }
        let exact: Vec<[f32; 4]> = self
            .instances
            .iter()
            .map(|instance| instance.stored.rotation.as_quat().to_array())
            .collect();
        for bits in if self.quantizes { &ROTATION_BITS[..] } else { &[] } {
            let filtered = Filtered::rotations(&exact, *bits);
            let decoded = filtered.decoded();
            let rotation = |index: usize| Quat::from_slice(&decoded[4 * index..]).as_dquat();
            if self.accepts(AFTER_ROTATION, |index, trs| Trs { rotation: rotation(index), ..trs }) {
                return Some(NewAccessor::filtered(ROTATIONS, Type::Vec4, filtered));
            }
        }
        self.floats(ROTATIONS, Type::Vec4, |trs| trs.rotation.as_quat().to_array())
    }

    fn translations(&mut self, may_omit: bool) -> Option<NewAccessor> {
        if may_omit && self.accepts(1.0, |_, trs| Trs { translation: DVec3::ZERO, ..trs }) {
            return None;
        }
        if self.quantizes {
            let left = |instance: &Instance| {
                instance.remaining.distance
                    - instance.error(&instance.stored, &self.bounds).distance
            };
            let (filtered, decoded) = self
                .stepped(|trs| trs.translation, |instance| DVec3::splat(grid_step(left(instance))));
            if self.accepts(1.0, |index, trs| Trs { translation: decoded[index], ..trs }) {
                return Some(NewAccessor::filtered(TRANSLATIONS, Type::Vec3, filtered));
            }
        }
        self.instances.iter_mut().for_each(|instance| {
            instance.stored.translation = instance.stored.translation.as_vec3().into()
        });
        self.floats(TRANSLATIONS, Type::Vec3, |trs| trs.translation.as_vec3().to_array())
    }
}
