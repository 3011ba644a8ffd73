//! Transforms as glTF stores them, and how far two of them differ.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::bounds::Bounds;

/// The relative error of rounding to f32.
pub const F32_ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// How much a transform scales each axis.
pub fn column_lengths(linear: DMat3) -> DVec3 {
    DVec3::new(linear.x_axis.length(), linear.y_axis.length(), linear.z_axis.length())
}

/// No length grows by more than this. It is exact for a transform without shear.
pub fn largest_stretch(linear: DMat3) -> f64 {
    ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt()
}

/// No length shrinks to less than this share of itself. The shortest column would not do, since
/// under shear all three may be long.
pub fn least_stretch(linear: DMat3) -> f64 {
    largest_stretch(linear.inverse().transpose()).recip()
}

/// No angle between normals grows by more than this. It is not finite for a singular transform.
pub fn anisotropy(linear: DMat3) -> f64 {
    largest_stretch(linear) * largest_stretch(linear.inverse().transpose())
}

/// A bound on the angle between a normal under `exact`, which has no shear, and under `rough`.
pub fn angle_gap(rough: DMat3, exact: DMat3) -> f32 {
    (column_lengths(rough - exact) / column_lengths(exact)).length() as f32
}

/// Whether a transform of this [`anisotropy`] scales its axes by visibly different amounts.
pub fn is_stretched(anisotropy: f64) -> bool {
    const LEAST: f64 = 1.001;
    anisotropy >= LEAST || anisotropy.is_nan()
}

/// Whether its axes are not perpendicular, beyond what exporters' rounding leaves.
pub fn has_shear(linear: DMat3) -> bool {
    /// The cosine between two axes that exporters' rounding may leave.
    const MOST_COSINE: f64 = 2e-5;
    largest_cosine(linear) > MOST_COSINE
}

/// Whether the lengths of its columns alone would misjudge how it changes areas and thicknesses.
pub fn is_visibly_sheared(linear: DMat3) -> bool {
    const MOST_COSINE: f64 = 0.1;
    largest_cosine(linear) > MOST_COSINE
}

/// Between two of its columns.
fn largest_cosine(linear: DMat3) -> f64 {
    let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis].map(DVec3::normalize_or_zero);
    DVec3::new(x.dot(y), y.dot(z), z.dot(x)).abs().max_element()
}

/// Whether a transform turns faces inside out.
pub fn mirrors(transform: &DAffine3) -> bool {
    transform.matrix3.determinant() < 0.0
}

/// Scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    /// It applies last.
    pub translation: DVec3,
    /// It need not be of unit length.
    pub rotation: DQuat,
    /// It applies first. A reflection is a negative scale.
    pub scale: DVec3,
}

impl Trs {
    /// The transform that changes nothing.
    pub const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// Drops any shear. A reflection becomes a negative scale along x.
    pub fn nearest(transform: &DAffine3) -> Self {
        let mut scale = column_lengths(transform.matrix3);
        scale.x *= transform.matrix3.determinant().signum();
        let rotation = DQuat::from_mat3(&(transform.matrix3 * DMat3::from_diagonal(scale.recip())))
            .normalize();
        Self { translation: transform.translation, rotation: rotation * rotation.w.signum(), scale }
    }

    /// As an instance holds it, but for the translation, which depends on the batch origin.
    pub fn with_f32_rotation_and_scale(self) -> Self {
        Self {
            rotation: self.rotation.as_quat().as_dquat(),
            scale: self.scale.as_vec3().as_dvec3(),
            ..self
        }
    }

    /// Like three.js, this takes the quaternion as it is, of unit length or not.
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// The same in as few decimals as move no point of `bounds` by more than `error`, and turn
    /// no normal by more than `angle`.
    pub fn shortened(&self, bounds: &Bounds, error: f64, angle: f64) -> Self {
        let reach = (bounds.reach() * self.scale.abs()).element_sum();
        // Validators want a unit quaternion, and normals a true one, however small the shape is.
        let relative = ((error / reach).min(angle.max(0.0)) / 12.0).min(1e-6);
        Self {
            translation: self.translation.map(|value| rounded(value, error / 3.0)),
            rotation: DQuat::from_array(
                self.rotation.to_array().map(|value| rounded(value, relative)),
            ),
            scale: self.scale.map(|value| rounded(value, value.abs() * relative)),
        }
    }
}

/// `value` rounded to a power of ten no larger than `step`.
pub fn rounded(value: f64, step: f64) -> f64 {
    let decimals = (-libm::log10(step)).ceil().max(0.0);
    let power = libm::exp10(decimals.min(300.0));
    // Past these limits the division would not give the nearest double to a short decimal.
    if decimals <= 22.0 && (value * power).abs() < 1e15 {
        (value * power).round() / power
    } else {
        value
    }
}

/// The exponent of the largest power of two that is no larger than a positive number.
pub fn exponent(number: f64) -> i32 {
    libm::ilogb(number.clamp(1e-30, 1e30))
}

/// The same three axes, named and pointed so that they lie nearest to x, y and z. A shape that is
/// stored in them lies as its prototype does, so a viewer that measures a batch by its bare mesh is
/// about right, and parallel copies need no rotation.
pub fn least_turn(axes: DQuat) -> DQuat {
    // The 24 rotations of a cube: one of six faces goes on top, and takes one of four turns there.
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let quarter = |axis: DVec3| DQuat::from_vec4((axis * half).extend(half));
    let [x, y, z] = DVec3::AXES.map(quarter);
    let tops = [DQuat::IDENTITY, x, x * x, x.inverse(), y, y.inverse()];
    let turns = [DQuat::IDENTITY, z, z * z, z.inverse()];
    let all = tops.into_iter().flat_map(|top| turns.map(|turn| axes * top * turn));
    all.fold(axes, |best, rotation| if rotation.w.abs() > best.w.abs() { rotation } else { best })
}

/// Two to the power of `exponent`, exactly.
pub fn power_of_two(exponent: i32) -> f64 {
    libm::scalbn(1.0, exponent)
}

/// A step that is at most 2% finer, and short to write.
pub fn short_step(step: f64) -> f64 {
    rounded(step * 0.99, step / 60.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_stays_within_its_error_at_earth_scale() {
        let bounds = Bounds::around(DVec3::new(3.0, 0.0, -1.0), DVec3::new(20.0, 0.1, 2.0));
        let exact = Trs {
            translation: DVec3::new(5_447_439.535_612_345, 0.123_456_789, -7.0),
            rotation: DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 1.0),
            scale: DVec3::new(-1.234_567_891, 30.000_000_01, 0.5),
        };
        for error in [1e-2, 1e-5, 1e-8] {
            let short = Trs::nearest(&exact.matrix()).shortened(&bounds, error, 1.0);
            assert!(bounds.gap(&short.matrix(), &exact.matrix()) <= error);
        }
        assert_eq!(exact.shortened(&bounds, 1e-2, 1.0).translation.x, 5_447_439.536);
        let true_to_normals = exact.shortened(&bounds, 1.0, 1e-8);
        assert!(angle_gap(true_to_normals.matrix().matrix3, exact.matrix().matrix3) <= 1e-8);
    }
}
