//! Sets apart the copies that some viewer would shade wrongly if they were drawn from the same
//! stored shape as the rest. Their mirror or their stretch is baked into a shape of their own.

use glam::{DMat3, DVec3};
use meshtwin_core::geometry::column_lengths;
use meshtwin_core::grouping::grouped;
use meshtwin_report::Reason;
use rayon::prelude::*;

use super::candidates::{Candidate, Location};
use super::normal_tilt::NormalTilt;
use super::planner::Planner;
use crate::catalog::SHAPES_PER_TASK;
use crate::index::MaterialKeyId;

const MIRROR: DVec3 = DVec3::new(-1.0, 1.0, 1.0);

pub(super) fn set_apart<'c>(
    planner: &Planner,
    candidates: Vec<Candidate<'c>>,
) -> Vec<Candidate<'c>> {
    let candidates = candidates.into_par_iter().with_max_len(SHAPES_PER_TASK);
    let by_stretch = candidates.flat_map_iter(|candidate| by_stretch(planner, candidate));
    by_stretch.flat_map_iter(|candidate| by_mirroring(planner, candidate)).collect()
}

fn any_key(planner: &Planner, candidate: &Candidate, test: impl Fn(MaterialKeyId) -> bool) -> bool {
    let materials = &planner.scene.materials;
    candidate.parts(planner).any(|(location, member)| {
        location
            .sources
            .iter()
            .any(|&source| test(materials.of_primitive(member.part.mesh, source)))
    })
}

/// Tangent frames cannot be stretched at all. Normals can, but not in a batch, so those copies are
/// set apart only where there are enough of one proportion to pay for it.
fn by_stretch<'c>(planner: &Planner, mut candidate: Candidate<'c>) -> Vec<Candidate<'c>> {
    let (materials, can) = (&planner.scene.materials, &planner.settings.can);
    let Some(axes) = candidate.axes.map(DMat3::from_quat) else { return vec![candidate] };
    let must = any_key(planner, &candidate, |key| !materials.allows_stretching(key));
    let (tilt, reason) = match must {
        true => (NormalTilt::ANY_STRETCH, Reason::StretchedTangents),
        false if can.batch && !can.stretch_instances => {
            (NormalTilt::of(&candidate.primitives, axes), Reason::StretchedNormals)
        }
        false => return vec![candidate],
    };
    let scale = |location: &Location| column_lengths(location.alignment.transform.matrix3 * axes);
    let locations = std::mem::take(&mut candidate.locations).into_iter();
    let (mut variants, mut staying) = (Vec::new(), Vec::new());
    for (proportions, locations) in
        grouped(locations.map(|location| (tilt.proportions(scale(&location)), location)))
    {
        let baked_scale = scale(&locations[0]);
        let variant =
            Candidate { locations, baked_scale, shortfall: Some(reason), ..candidate.clone() };
        let pays =
            || planner.prices.storing_again_pays(&variant.size, variant.parts(planner).count());
        match proportions != [0; 3] && (must || pays()) {
            true => variants.push(variant),
            false => staying.extend(variant.locations),
        }
    }
    if must && !variants.is_empty() {
        candidate.shortfall = candidate.shortfall.or(Some(reason));
    }
    let base = (!staying.is_empty()).then_some(Candidate { locations: staying, ..candidate });
    base.into_iter().chain(variants).collect()
}

fn by_mirroring<'c>(planner: &Planner, candidate: Candidate<'c>) -> Vec<Candidate<'c>> {
    let (catalog, materials) = (planner.catalog, &planner.scene.materials);
    let has_mirrored = || {
        candidate.parts(planner).any(|(location, member)| location.is_mirrored_in(member.alignment))
    };
    if planner.settings.can.mirror_double_sided
        || !has_mirrored()
        || !any_key(planner, &candidate, |key| materials.minds_mirrored_nodes(key))
    {
        return vec![candidate];
    }
    let side = |mirrored: bool| {
        let locations = candidate.locations.iter();
        let locations = locations
            .map(|location| Location { only_mirrored: Some(mirrored), ..location.clone() });
        let locations: Vec<Location> =
            locations.filter(|location| location.meshes(catalog).next().is_some()).collect();
        (!locations.is_empty()).then(|| Candidate {
            primitives: candidate.primitives.clone(),
            sources: candidate.sources.clone(),
            baked_scale: candidate.baked_scale * if mirrored { MIRROR } else { DVec3::ONE },
            shortfall: Some(Reason::MirroredDoubleSided),
            locations,
            ..candidate
        })
    };
    [false, true].into_iter().filter_map(side).collect()
}
