//! The rotation that two pairs of vectors determine, as the product of two quaternions.

use glam::{DQuat, DVec3, DVec4};

/// The first of two quaternions. It turns `u` onto its partner, which leaves only a turn about `u`.
pub(super) struct AxisAlignment {
    rotation: DQuat,
    axis: DVec3,
}

impl AxisAlignment {
    pub fn new(u: DVec3, to_u: DVec3) -> Self {
        let (axis, target) = (u.normalize_or(DVec3::X), to_u.normalize_or(DVec3::X));
        // The arc between nearly opposite directions is ill-defined, so go by a half turn first.
        let rotation = if axis.dot(target) < 0.0 {
            let half_turn = DQuat::from_vec4(axis.any_orthonormal_vector().extend(0.0));
            short_arc(-axis, target) * half_turn
        } else {
            short_arc(axis, target)
        };
        Self { rotation, axis }
    }

    /// The whole rotation, which also brings `v` as near to `to_v` as it can.
    pub fn with_turn(&self, v: DVec3, to_v: DVec3) -> DQuat {
        let from = v.reject_from_normalized(self.axis);
        let to = (self.rotation.inverse() * to_v).reject_from_normalized(self.axis);
        let (sine, cosine) = (from.cross(to).dot(self.axis), from.dot(to));
        let length = (from.length_squared() * to.length_squared()).sqrt();
        // Both are proportional to the sine and cosine of half the angle. Each fails at one extreme.
        let (along, w) =
            if cosine >= 0.0 { (sine, length + cosine) } else { (length - cosine, sine) };
        self.rotation * DQuat::from_vec4((self.axis * along).extend(w).normalize_or(DVec4::W))
    }
}

fn short_arc(from: DVec3, to: DVec3) -> DQuat {
    DQuat::from_vec4(from.cross(to).extend(1.0 + from.dot(to))).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_rotations_that_keep_or_reverse_the_first_vector() {
        let pair = [DVec3::new(1.0, 2.0, 3.0), DVec3::new(-2.0, 0.5, 1.0)];
        let across = pair[0].normalize().any_orthonormal_vector();
        for expected in [
            DQuat::IDENTITY,
            DQuat::from_axis_angle(pair[0].normalize(), 2.0),
            DQuat::from_axis_angle(across, std::f64::consts::PI),
            DQuat::from_axis_angle(across, std::f64::consts::PI - 1e-9),
            DQuat::from_rotation_y(1.0),
        ] {
            let found = AxisAlignment::new(pair[0], expected * pair[0])
                .with_turn(pair[1], expected * pair[1]);
            assert!(
                DVec3::AXES.iter().all(|&axis| (found * axis).distance(expected * axis) < 1e-12)
            );
        }
    }
}
