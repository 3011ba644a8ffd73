//! The error budget: how far each part may change, and which step may spend what share of that.
//!
//! | | Without quantizing | Quantizing adds |
//! |---|---|---|
//! | Points | `tolerance × r + min(noise, r / 100)` | `min(size / 2^15, r / 100)` |
//! | Normals and tangents | 1.5° | 1°; 0.25° on smooth glossy surfaces |
//! | UVs, after their texture transform | 0.0001 | 0.0005 |
//! | Colours as they are drawn, in sRGB | 1/255 | |
//! | Motion | | 1/500 of the radius of what moves, and 0.5°, at every moment |
//!
//! Simplifying gets what those leave of the distance that was asked for.
//!
//! Three rules hold on top of that, beyond `noise`: thin parts keep their section, seams stay shut,
//! and layers keep half their gap. The [survey](crate::survey) finds where they apply, and [`shares`]
//! divides the budget among the steps.
//!
//! `size` is the scene's diagonal, but at most four times that of the nine tenths of the parts that
//! reach least far from the middle, and never under the part's own. A surface is glossy if its
//! roughness is under 0.3 at any texel. Faces count as layers from a gap of `size / 2^18`.

pub(crate) mod shares;

use glam::DMat3;
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{F32_ROUNDING, anisotropy, largest_stretch};
use meshtwin_rounding::SRGB_SLOPE;

use crate::options::{Capabilities, Settings};

/// The error that an exporter's own rounding may have left, relative to a coordinate: four f32
/// steps.
const NOISE: f64 = 4.0 * f32::EPSILON as f64;
/// Neither noise nor quantizing may move a point by more than its part's radius divided by this.
const RADII: f64 = 100.0;
/// Quantizing may move a point by the scene's size divided by this.
const SCENE_STEPS: f64 = 32768.0;
const QUANTIZED_ANGLE: f32 = 1_f32.to_radians();
/// The angle that quantizing may add to the normals of a smooth glossy surface.
pub(crate) const GLOSSY_ANGLE: f32 = 0.25_f32.to_radians();
/// The amount by which the angle for a smooth glossy surface is less than the usual quantized
/// angle.
pub(crate) const NOT_FOR_GLOSSY: f32 = QUANTIZED_ANGLE - GLOSSY_ANGLE;
const QUANTIZED_UV: f32 = 5e-4;
/// How far f32 may turn a direction that is compared, or stored in another frame. A node that
/// squeezes its mesh magnifies even that.
pub(crate) const UNSEEN_ANGLE: f32 = 2.0 * f32::EPSILON;
/// Under a node of this anisotropy, [`UNSEEN_ANGLE`] takes a third of the budget. A part under such a
/// node counts as flattened.
pub(crate) const MOST_ANISOTROPY: f64 = 32768.0;
/// Fitted animations may move a point by the radius of what moves with it over this.
const MOTION_STEPS: f64 = 500.0;
/// How far fitted animations may turn a node.
pub(crate) const MOTION_ANGLE: f64 = 0.5_f64.to_radians();
/// How far they may change a morph weight, which also blends normals and colours.
pub(crate) const MORPH_WEIGHT: f64 = 1.0 / 255.0;
/// The gentlest slope of the sRGB curve, which it has at white.
const LEAST_SRGB_SLOPE: f32 = 1.055 / 2.4;

/// A scene's size is at most this many times the diagonal of its central parts.
const STRAY_FACTOR: f64 = 4.0;
/// Two layers must stay apart if their gap is at least the scene's size divided by this.
const LAYER_STEPS: f64 = 262_144.0;
/// The rules for thin parts, seams and layers allow for noise up to the scene's size divided by
/// this. A larger allowance would excuse all rounding.
const RULE_NOISE_STEPS: f64 = 8192.0;

/// The most that animation adds to the scale that a part has at rest.
#[derive(Clone, Copy)]
pub(crate) struct Motion {
    pub growth: f32,
    pub anisotropy: f32,
}

impl Motion {
    pub const RIGID: Self = Self { growth: 1.0, anisotropy: 1.0 };

    pub fn then(self, other: Self) -> Self {
        Self { growth: self.growth * other.growth, anisotropy: self.anisotropy * other.anisotropy }
    }
}

/// What a part's budget depends on. Lengths are in the world unless they say otherwise.
pub(crate) struct Measures {
    /// A lower bound on half the diagonal of the part's bounding box.
    pub radius: f64,
    pub scene: SceneSize,
    pub largest_coordinate: f64,
    /// Half the diagonal of the mesh's bounding box, in the mesh's units.
    pub mesh_radius: f64,
    pub mesh_to_world: DMat3,
    pub root_to_world: DMat3,
    /// The most that its materials magnify a change in UVs.
    pub uv_gain: f32,
    /// The most that its materials and its instances' tints magnify a change in vertex colours.
    pub colour_gain: f32,
    /// What animation does to its scale. It is `None` if the part stands still.
    pub motion: Option<Motion>,
}

/// A lower bound on the size of a scene.
#[derive(Clone, Copy, Default)]
pub(crate) struct SceneSize {
    pub at_rest: f64,
    pub in_any_pose: f64,
    /// The largest size that its central parts allow. A stray or huge part may be larger by itself.
    pub cap: f64,
}

impl SceneSize {
    pub fn exactly(size: f64) -> Self {
        Self { at_rest: size, in_any_pose: size, cap: size }
    }

    pub fn min(self, other: Self) -> Self {
        Self {
            at_rest: self.at_rest.min(other.at_rest),
            in_any_pose: self.in_any_pose.min(other.in_any_pose),
            cap: self.cap.min(other.cap),
        }
    }
}

/// How many of a scene's parts are central: the nine tenths that reach least far from its middle.
pub(crate) fn central_parts(parts: usize) -> usize {
    (parts * 9 / 10).max(1)
}

/// The cap on the size of a scene whose central parts have this diagonal.
pub(crate) fn largest_size(central_diagonal: f64) -> f64 {
    STRAY_FACTOR * central_diagonal
}

/// The most that multiplying a colour by one of `factors` magnifies a change in its sRGB form.
/// Factors should lie between 0 and 1, where they magnify nothing, but viewers draw others too.
pub(crate) fn colour_gain(factors: impl Iterator<Item = f32>) -> f32 {
    // A negative product falls on the steep end of the curve.
    let gain =
        |change: f32| if change < 0.0 { -change * SRGB_SLOPE / LEAST_SRGB_SLOPE } else { change };
    factors.map(gain).fold(1.0, f32::max)
}

/// How much a transform or a material magnifies errors, at most.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gain {
    pub distance: f64,
    pub angle: f32,
    pub uv: f32,
    pub colour: f32,
}

impl Gain {
    pub fn apply(self, deviation: Deviation) -> Deviation {
        let mut magnified = deviation.scaled(self.distance);
        magnified.angle *= self.angle;
        magnified.uv *= self.uv;
        magnified.colour *= self.colour;
        magnified
    }

    pub fn undo(self, mut deviation: Deviation) -> Deviation {
        deviation.distance /= self.distance;
        deviation.angle /= self.angle;
        deviation.uv /= self.uv;
        deviation.colour /= self.colour;
        deviation
    }
}

/// How far one part may change. Distances are in the units of its mesh.
#[derive(Clone, Copy, Default)]
pub(crate) struct ErrorBudget {
    distance: f64,
    /// The distance that quantizing may add to the budget.
    quantization: f64,
    /// How far simplifying may move the surface at rest, with all other steps, and how far any step
    /// may. Both are in the world.
    simplified: f32,
    cap: f32,
    /// The part of the distance that matching must leave for rounding.
    reserve: f64,
    /// How far the exporter's own rounding may have moved a point.
    pub noise: f64,
    /// Positions closer than this are one point.
    pub resolution: f64,
    pub mesh_to_world: Gain,
    /// How much the transform of the part's static root magnifies errors.
    pub root_to_world: Gain,
    /// The part's radius. This length and the three after it are in world units.
    radius: f32,
    size_at_rest: f32,
    least_layer_gap: f32,
    rule_noise: f32,
}

impl ErrorBudget {
    pub fn new(part: &Measures, settings: &Settings) -> Self {
        let (radius, motion) = (part.radius, part.motion.unwrap_or(Motion::RIGID));
        let (scale, squash) = (largest_stretch(part.mesh_to_world), f64::from(motion.anisotropy));
        // A moving part may be all that is left of the scene in some pose.
        let size =
            if part.motion.is_none() { part.scene.in_any_pose } else { 0.0 }.max(2.0 * radius);
        let size_at_rest = part.scene.at_rest.max(size);
        let noise = NOISE * part.largest_coordinate.max(size);
        let cap =
            settings.max_error.map_or(f64::INFINITY, |error| error / f64::from(motion.growth));

        let distance = settings.tolerance * radius + noise.min(ceiling(radius));
        let distance = (distance / squash).min(cap);
        let quantization = (size / SCENE_STEPS).min(ceiling(radius));
        let quantization = (quantization / squash).min(cap - distance);
        // An infinite gain would turn no error at all into NaN.
        let [uv, colour] = [part.uv_gain, part.colour_gain].map(|gain| gain.min(f32::MAX));
        Self {
            distance: distance / scale,
            quantization: quantization / scale,
            simplified: settings.simplify.map_or(0.0, |distance| {
                (distance.in_scene(part.scene.at_rest) / f64::from(motion.growth)) as f32
            }),
            cap: cap as f32,
            reserve: (distance / scale / shares::RESERVE_DIVISOR)
                .max(shares::RESERVE_ROUNDINGS * F32_ROUNDING * part.mesh_radius),
            noise: noise / scale,
            resolution: noise.min(ceiling(radius)).min(distance / 2.0) / scale / 2.0,
            mesh_to_world: Gain {
                distance: scale,
                angle: (anisotropy(part.mesh_to_world) * squash) as f32,
                uv,
                colour,
            },
            root_to_world: Gain {
                distance: largest_stretch(part.root_to_world),
                angle: anisotropy(part.root_to_world) as f32 * motion.anisotropy,
                uv,
                colour,
            },
            radius: radius as f32,
            size_at_rest: size_at_rest as f32,
            least_layer_gap: (size_at_rest.min(part.scene.cap) / LAYER_STEPS) as f32,
            rule_noise: noise.max(NOISE * size_at_rest).min(size_at_rest / RULE_NOISE_STEPS) as f32,
        }
    }

    /// The budget of a part that cannot be measured, and so may not change at all. The part can
    /// still be one side of a seam or a layer, and the rules then go by the size of its scene.
    pub fn immovable(scene: SceneSize) -> Self {
        let (size_at_rest, rule_noise) = (scene.at_rest as f32, (NOISE * scene.at_rest) as f32);
        let least_layer_gap = (scene.at_rest / LAYER_STEPS) as f32;
        Self { size_at_rest, least_layer_gap, rule_noise, ..Self::default() }
    }

    /// A budget for one mesh that holds wherever any of its drawings puts it. What is noise in a
    /// tiny drawing may be the whole thickness of a large one.
    pub fn strictest(budgets: impl Iterator<Item = Self>) -> Self {
        budgets.reduce(Self::stricter).unwrap_or_default()
    }

    fn stricter(self, other: Self) -> Self {
        let (ours, theirs) = (self.mesh_to_world, other.mesh_to_world);
        Self {
            distance: self.distance.min(other.distance),
            quantization: self.quantization.min(other.quantization),
            noise: self.noise.min(other.noise),
            resolution: self.resolution.min(other.resolution),
            mesh_to_world: Gain {
                distance: ours.distance.max(theirs.distance),
                angle: ours.angle.max(theirs.angle),
                colour: ours.colour.max(theirs.colour),
                ..ours
            },
            radius: self.radius.min(other.radius),
            rule_noise: self.rule_noise.min(other.rule_noise),
            ..self
        }
    }

    fn unquantized(&self) -> Deviation {
        let mut limit = Deviation::allowing(self.distance);
        limit.angle /= self.mesh_to_world.angle;
        limit.uv /= self.mesh_to_world.uv;
        limit.colour /= self.mesh_to_world.colour;
        limit
    }

    /// The whole budget.
    pub fn total(&self, can: &Capabilities) -> Deviation {
        let mut limit = self.unquantized();
        if can.quantize {
            limit.distance += self.quantization;
            limit.angle += QUANTIZED_ANGLE / self.mesh_to_world.angle;
            limit.uv += QUANTIZED_UV / self.mesh_to_world.uv;
        }
        limit
    }

    /// How far simplifying may move the surface: what the other steps leave of the distance that was
    /// asked for. A distance that they would use up is added to theirs, so that flat regions still fall.
    pub fn for_simplifying(&self, can: &Capabilities) -> f64 {
        let scale = self.mesh_to_world.distance;
        let [asked, cap] = [self.simplified, self.cap].map(|length| f64::from(length) / scale);
        let others = self.total(can).distance;
        shares::SIMPLIFYING * (asked - others).max(asked.min(others)).min(cap - others).max(0.0)
    }

    /// The deviation that all rounds of matching may use together.
    pub fn for_matching(&self) -> Deviation {
        let mut limit = self.unquantized();
        limit.distance = (limit.distance - self.reserve).max(0.0);
        limit.angle = limit.angle * shares::MATCHED_ANGLE - UNSEEN_ANGLE;
        limit.colour *= shares::MATCHED_COLOUR;
        limit
    }

    /// The most that the part's nodes make it thinner, as compared with its length.
    pub fn anisotropy(&self) -> f64 {
        self.mesh_to_world.angle.into()
    }

    /// The part's radius in the world.
    pub fn radius(&self) -> f64 {
        self.radius.into()
    }

    pub fn scene_radius(&self) -> f64 {
        f64::from(self.size_at_rest) / 2.0
    }

    /// The distance, in world units, that the rules put down to the exporter's rounding.
    pub fn rule_noise(&self) -> f64 {
        self.rule_noise.into()
    }

    /// How far a point of a seam may move, unless the other side moves with it.
    pub fn for_seam(&self) -> f64 {
        shares::SEAM * self.rule_noise() / self.mesh_to_world.distance
    }

    /// The narrowest gap between layers that must be kept, in the world.
    pub fn least_layer_gap(&self) -> f64 {
        self.least_layer_gap.into()
    }

    /// Whether there is room to store the part's vertices in another frame.
    pub fn allows_rounding(&self) -> bool {
        self.distance > self.reserve
    }

    /// Converts a limit from the units of the mesh to those of the static root.
    pub fn in_root(&self, limit: Deviation) -> Deviation {
        self.root_to_world.undo(self.mesh_to_world.apply(limit))
    }
}

/// The most that rounding may move a point of something with this radius.
pub(crate) fn ceiling(radius: f64) -> f64 {
    radius / RADII
}

/// How far fitted animations may move a point of something with this radius.
pub(crate) fn for_motion(radius: f64) -> f64 {
    if radius.is_finite() { radius / MOTION_STEPS } else { 0.0 }
}

/// How far each of two layers with this gap may move.
pub(crate) fn for_layer(gap: f64) -> f64 {
    gap * shares::OF_LAYER_GAP
}

/// How far one round of matching may move the sides of something this thick.
pub(crate) fn for_matching_thin(thickness: f64, noise: f64) -> f64 {
    (thickness * shares::MATCHED_THICKNESS).max(noise * shares::FIRST_ROUND)
}

/// The distance for the first round of matching. It gets more than its share if the exporter's
/// rounding needs that.
pub(crate) fn for_first_round(for_matching: f64, noise: f64) -> f64 {
    for_matching.min(for_matching.max(noise) * shares::FIRST_ROUND)
}

/// The budget of a component, which comes from its own radius so that a bolt is held to a bolt's
/// standard.
pub(crate) struct ComponentBudget {
    pub distance: f64,
    pub resolution: f64,
}

impl ComponentBudget {
    /// Makes a budget that is no wider than the part's (`of_part`), and no finer than the `step` of
    /// its stored positions allows: the prototype and the copy may each be off by one step.
    pub fn new(radius: f64, of_part: f64, noise: f64, step: f64, settings: &Settings) -> Self {
        let noise = noise.min(ceiling(radius));
        let distance = of_part.min((settings.tolerance * radius + noise).max(2.0 * step));
        Self { distance, resolution: noise.min(distance) / 2.0 }
    }
}

/// How far rounding an instance's translation to f32 may move it. Its rotation and scale get as
/// much again: each has half of what the vertices leave of the `remaining` distance.
pub(crate) fn for_f32_transform(remaining: f64, noise: f64, can: &Capabilities) -> f64 {
    let vertices = if can.quantize { shares::MOST_FOR_VERTICES } else { 0.0 };
    (remaining * (1.0 - vertices) / 2.0).max(shares::F32_TRANSFORM * remaining.min(noise))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::Options;

    fn settings() -> Settings {
        Settings::new(&Options::default()).unwrap()
    }

    fn capped_at(distance: f64) -> Settings {
        Settings::new(&Options { max_error: Some(distance), ..Options::default() }).unwrap()
    }

    fn quantizing() -> Capabilities {
        Capabilities { quantize: true, ..settings().can }
    }

    fn part(radius: f64, scene_size: f64) -> Measures {
        Measures {
            radius,
            scene: SceneSize::exactly(scene_size),
            largest_coordinate: 0.0,
            mesh_radius: radius,
            mesh_to_world: DMat3::IDENTITY,
            root_to_world: DMat3::IDENTITY,
            uv_gain: 1.0,
            colour_gain: 1.0,
            motion: None,
        }
    }

    fn assert_close(found: f64, expected: f64) {
        assert!((found / expected - 1.0).abs() < 1e-6, "{found} is not {expected}");
    }

    #[test]
    fn follows_the_table() {
        let budget = ErrorBudget::new(&part(2.0, 64.0), &settings());
        let (plain, quantized) = (budget.total(&settings().can), budget.total(&quantizing()));
        assert_close(plain.distance, 2e-4 + 64.0 * 4.0 / 8_388_608.0);
        assert_close(quantized.distance - plain.distance, 64.0 / 32768.0);
        assert_close(plain.angle.to_degrees().into(), 1.5);
        assert_close(quantized.angle.to_degrees().into(), 2.5);
        assert_close(quantized.uv.into(), 6e-4);
    }

    #[test]
    fn a_small_part_in_a_vast_scene_is_held_to_its_own_radius() {
        let budget = ErrorBudget::new(&part(0.01, 1e6), &settings());
        assert_close(budget.total(&quantizing()).distance, 1e-6 + 1e-4 + 1e-4);
    }

    #[test]
    fn the_largest_error_caps_quantizing_too_and_in_every_pose() {
        let capped = capped_at(1e-4);
        let growing =
            Measures { motion: Some(Motion { growth: 4.0, anisotropy: 1.0 }), ..part(2.0, 64.0) };
        assert_close(ErrorBudget::new(&growing, &capped).total(&quantizing()).distance, 2.5e-5);
    }

    #[test]
    fn a_stretched_node_narrows_what_its_mesh_may_change() {
        let stretch = DMat3::from_diagonal([10.0, 1.0, 1.0].into());
        let plain = ErrorBudget::new(&part(2.0, 64.0), &settings()).total(&quantizing());
        let stretched = Measures { mesh_to_world: stretch, ..part(2.0, 64.0) };
        let limit = ErrorBudget::new(&stretched, &settings()).total(&quantizing());
        assert_close(limit.distance, plain.distance / 10.0);
        assert_close(limit.angle.into(), f64::from(plain.angle) / 10.0);
    }

    #[test]
    fn a_texture_transform_narrows_what_uvs_may_change() {
        let tiled = ErrorBudget::new(&Measures { uv_gain: 2000.0, ..part(2.0, 64.0) }, &settings());
        let limit = tiled.total(&quantizing());
        assert_close(limit.uv.into(), 6e-4 / 2000.0);
        assert_close(tiled.mesh_to_world.apply(limit).uv.into(), 6e-4);
    }

    #[test]
    fn matching_leaves_room_for_rounding() {
        let budget = ErrorBudget::new(&part(2.0, 64.0), &settings());
        let (matching, total) = (budget.for_matching(), budget.total(&settings().can));
        assert!(matching.distance <= 0.91 * total.distance && matching.angle < total.angle);
        assert!(budget.allows_rounding());
        let exact = capped_at(0.0);
        assert!(!ErrorBudget::new(&part(2.0, 64.0), &exact).allows_rounding());
    }
}
