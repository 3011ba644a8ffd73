//! What a bound on each point does not protect: the [`thickness`] of thin pieces, [`seams`],
//! close [`layers`], and the order of [`blending`].
//!
//! Where faces lie closer together than their bound, the pairs do not tell for sure which became
//! which. So a rule counts as broken only if no reading of the new surface keeps it.

mod blending;
mod layers;
mod seams;
mod thickness;
mod topology;
mod union_find;

pub(crate) use self::union_find::JoinedSets;

use self::thickness::{ComponentLink, ThicknessCheck};
use self::topology::Topologies;
use super::findings::Findings;
use super::limits::Limits;
use super::sides::Both;
use super::surface::Region;
use super::world::DrawnScene;

pub(super) struct Rules<'a> {
    drawings: Both<&'a DrawnScene<'a>>,
    topologies: Both<Topologies>,
    scene_size: f64,
}

/// What the rules learn from one region.
pub(super) struct RegionVerdict {
    findings: Findings,
    links: Vec<ComponentLink>,
}

impl<'a> Rules<'a> {
    pub fn new(drawings: Both<&'a DrawnScene<'a>>, scene_size: f64) -> Self {
        let topologies = Both::in_parallel(|side| Topologies::new(drawings[side], side));
        Self { drawings, topologies, scene_size }
    }

    pub fn check_region(&self, region: &Region) -> RegionVerdict {
        let seams = seams::check(region, &self.topologies.old, self.scene_size);
        RegionVerdict {
            findings: seams.and(layers::check(region, self.scene_size)),
            links: thickness::links(region, self.topologies.as_ref()),
        }
    }

    pub fn conclude(&self, verdicts: Vec<RegionVerdict>, limits: &Limits) -> Findings {
        let components =
            ThicknessCheck { drawings: self.drawings, topologies: self.topologies.as_ref() };
        let thin = components.check(verdicts.iter().flat_map(|verdict| &verdict.links));
        let of_regions: Findings = verdicts.into_iter().map(|verdict| verdict.findings).collect();
        thin.and(of_regions).and(blending::check(self.drawings, limits))
    }
}
