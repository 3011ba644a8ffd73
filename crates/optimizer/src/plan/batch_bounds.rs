//! CesiumJS culls a batch by a sphere around its bare mesh swept over its translations. It looks at
//! no instance's rotation or scale. So the bare mesh must be large enough: the batch's node scales
//! it up, and each instance down again. Where that sphere would dwarf the scene, the batch is divided.

use glam::DAffine3;
use meshtwin_core::geometry::{Bounds, largest_stretch};

use super::data::ShapeCopy;
use crate::scene::Scene;

/// The sphere may be this many times too large, before the camera is framed badly.
const MOST_EXCESS: f64 = 1.4;
/// An instance may stick out by this share of the radius, which is the rounding of its numbers.
const MARGIN: f64 = 1e-6;
const REFINEMENTS: usize = 3;

/// A batch's sphere may have this many times the radius of the scene.
const MOST_OF_SCENE: f64 = 1.3;
/// Copies whose radii differ by less than this factor are not worth dividing.
const UNLIKE_SIZES: f64 = 2.0;

/// The copies of a shape with these `bounds`, in as many batches as the camera needs to be framed
/// well. Short copies at one end of long ones draw the sphere's centre away, and it must then grow
/// to hold the long ones.
pub(super) fn divide_by_size(
    scene: &Scene,
    bounds: &Bounds,
    copies: Vec<ShapeCopy>,
) -> Vec<Vec<ShapeCopy>> {
    let budget = |copy: &ShapeCopy| &scene.parts[copy.part].budget;
    if !copies
        .iter()
        .any(|copy| budget(copy).radius() > (MOST_OF_SCENE - 1.0) * budget(copy).scene_radius())
    {
        return vec![copies];
    }
    let in_world = |copy: &ShapeCopy| {
        bounds.transformed(&(scene.hierarchy.world(scene.parts[copy.part].node) * copy.transform))
    };
    let boxes: Vec<Bounds> = copies.iter().map(in_world).collect();
    let centre = Bounds::of(boxes.iter().map(Bounds::centre)).centre();
    let reaches =
        boxes.iter().map(|bounds| ((bounds.centre() - centre).abs() + bounds.half()).length());
    let radii = boxes.iter().map(|bounds| bounds.half().length());
    let (least, most) = (radii.clone().fold(f64::MAX, f64::min), radii.fold(0.0, f64::max));
    let is_framed =
        reaches.fold(0.0, f64::max) <= MOST_OF_SCENE * budget(&copies[0]).scene_radius();
    if is_framed || most <= UNLIKE_SIZES * least {
        return vec![copies];
    }
    let (large, small): (Vec<ShapeCopy>, Vec<ShapeCopy>) =
        copies.into_iter().partition(|copy| in_world(copy).half().length() * UNLIKE_SIZES > most);
    [vec![large], divide_by_size(scene, bounds, small)].concat()
}

/// The least scale for the node, from `least` up, at which the sphere of each of the mesh's boxes
/// holds all its instances. `None` if that would make one far too large, as for a box that is off
/// its mesh's origin.
pub(crate) fn covering_scale(boxes: &[Bounds], instances: &[DAffine3], least: f64) -> Option<f64> {
    let translations = Bounds::of(instances.iter().map(|instance| instance.translation));
    let radius = |mesh: &Bounds, scale: f64| (mesh.half() * scale + translations.half()).length();
    let reach = |mesh: &Bounds, scale: f64, instance: &DAffine3| {
        let drawn = mesh.transformed(instance);
        let offset = drawn.centre() - translations.centre() - mesh.centre() * scale;
        let by_box = (offset.abs() + drawn.half()).length();
        by_box.min(offset.length() + mesh.half().length() * largest_stretch(instance.matrix3))
    };
    let covers = |scale: f64| {
        boxes.iter().all(|mesh| {
            let radius = radius(mesh, scale) * (1.0 + MARGIN);
            instances.iter().all(|instance| reach(mesh, scale, instance) <= radius)
        })
    };
    let whole: Bounds = boxes.iter().copied().collect();
    let largest =
        instances.iter().map(|instance| largest_stretch(instance.matrix3)).fold(least, f64::max);
    let widest = MOST_EXCESS * (translations.half().length() + whole.half().length() * largest);

    let (mut too_small, mut scale) = (least, least);
    while !covers(scale) {
        if radius(&whole, scale) > widest || !(whole.half() * scale).length().is_normal() {
            return None;
        }
        (too_small, scale) = (scale, 2.0 * scale);
    }
    if too_small < scale {
        for _ in 0..REFINEMENTS {
            let between = too_small.midpoint(scale);
            (too_small, scale) =
                if covers(between) { (too_small, between) } else { (between, scale) };
        }
    }
    (radius(&whole, scale) <= widest).then_some(scale)
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, DVec3};

    use super::*;

    fn beam() -> Bounds {
        Bounds::around(DVec3::ZERO, DVec3::new(0.1, 5.0, 0.1))
    }

    fn row(turn: f64) -> Vec<DAffine3> {
        let at = |x: f64| {
            DAffine3::from_rotation_translation(DQuat::from_rotation_z(turn), DVec3::X * x)
        };
        vec![at(-20.0), at(0.0), at(20.0)]
    }

    #[test]
    fn instances_that_only_move_need_nothing() {
        assert_eq!(covering_scale(&[beam()], &row(0.0), 1.0), Some(1.0));
    }

    #[test]
    fn beams_laid_end_to_end_need_a_larger_bare_mesh() {
        let scale = covering_scale(&[beam()], &row(std::f64::consts::FRAC_PI_2), 1.0).unwrap();
        let radius = (beam().half() * scale + DVec3::X * 20.0).length();
        assert!((25.0..27.0).contains(&radius), "{radius}");
    }

    #[test]
    fn a_mesh_far_from_its_origin_cannot_be_turned() {
        let far = Bounds::around(DVec3::Y * 500.0, DVec3::ONE);
        assert_eq!(covering_scale(&[far], &row(3.0), 1.0), None);
    }
}
