//! Bounds how far a node's two paths can part during an animation, from its curves' gaps alone.
//! Most nodes pass by this, and only the others are followed key by key.

use glam::{DAffine3, DMat3, DVec3};

use super::curves::{CurveGap, CurveGaps};
use super::rig::Rig;
use crate::model::AnimatedProperty;
use crate::sides::Both;
use crate::world::AnimationPair;

/// Upper bounds on how a node's frame differs between the two files, over a whole animation.
#[derive(Clone, Copy)]
pub(super) struct PathEstimate {
    /// The most that the frame stretches a length, in either file.
    stretch: f64,
    /// How far apart the two files put the frame's origin.
    origin_gap: f64,
    /// How far apart the two files put the tip of a unit vector in the frame.
    axis_gap: f64,
    /// How far the frame's axes turn between the two files, in radians.
    pub turn: f64,
}

impl PathEstimate {
    pub const WORLD: Self = Self { stretch: 1.0, origin_gap: 0.0, axis_gap: 0.0, turn: 0.0 };

    /// The estimate for a child of this frame, or `None` if the child differs in anything but its
    /// keys.
    pub fn of_child(
        &self,
        rig: &Rig,
        number: usize,
        animation: &AnimationPair,
        gaps: &mut CurveGaps,
    ) -> Option<Self> {
        let (node, nodes) = (&rig.nodes[number], rig.moving.transformed.pairs[number]);
        let rest = nodes.map(|node| node.transform_at_rest());
        let is_mounted_alike = node.parent.are_equal()
            && node.to_parent.are_equal()
            && node.at_rest.are_equal()
            && rest.are_equal()
            && node.old_to_new == DAffine3::IDENTITY;
        if !is_mounted_alike {
            return None;
        }
        let mut gap =
            |property: AnimatedProperty, extent: f64| match animation.curves_of(number, property) {
                Both { old: None, new: None } => Some(CurveGap { largest: 0.0, extent }),
                Both { old, new } => {
                    Some(gaps.of(Both { old: old?, new: new? }, nodes.new.model.ordinal, property))
                }
            };
        let (at_rest, to_parent) = (node.at_rest.old, node.to_parent.old);
        let translation = gap(AnimatedProperty::Translation, at_rest.translation.length())?;
        let rotation = gap(AnimatedProperty::Rotation, 0.0)?;
        let scale = gap(AnimatedProperty::Scale, stretch_of(at_rest.matrix3))?;

        let to_parent_stretch = stretch_of(to_parent.matrix3);
        let lever = to_parent.translation.length() + to_parent_stretch * translation.extent;
        let own_axis_gap = rotation.largest * scale.extent + scale.largest;
        Some(Self {
            stretch: self.stretch * to_parent_stretch * scale.extent,
            origin_gap: self.gap_at(lever) + self.stretch * to_parent_stretch * translation.largest,
            axis_gap: to_parent_stretch
                * (self.axis_gap * scale.extent + self.stretch * own_axis_gap),
            turn: self.turn + rotation.largest,
        })
    }

    /// How far apart the two files can put a point at this distance from the frame's origin.
    pub fn gap_at(&self, distance: f64) -> f64 {
        self.origin_gap + self.axis_gap * distance
    }
}

/// An upper bound on how much a matrix lengthens any vector, from Gershgorin's circle theorem.
fn stretch_of(linear: DMat3) -> f64 {
    ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt()
}
