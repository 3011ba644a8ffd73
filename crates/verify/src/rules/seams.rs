//! Seams stay shut: an open edge that two parts share, or two materials of one part.

use glam::DVec3;

use super::topology::Topologies;
use crate::OrderedMap;
use crate::comparison::Change;
use crate::findings::Findings;
use crate::sides::Side;
use crate::surface::{Among, Region};
use crate::world::Face;

/// Edges are the same if their ends round alike, to steps of this share of the scene's size.
const SAME_POINT: f64 = 1.0 / (1 << 24) as f64;
/// The search for the other side of a crack looks at no more faces than this.
const MOST_NEIGHBOURS: usize = 4096;

/// The edge that leaves a corner of an old face.
#[derive(Clone, Copy)]
struct OpenEdge<'r> {
    index: usize,
    face: &'r Face<'r>,
    corner: usize,
}

pub(super) fn check(region: &Region, topologies: &Topologies, scene_size: f64) -> Findings {
    let step = SAME_POINT * scene_size;
    // As integers, all huge coordinates would be the same one. Adding zero makes -0 equal to 0.
    let rounded = |point: DVec3| {
        (point / step).round().to_array().map(|coordinate| (coordinate + 0.0).to_bits())
    };
    let mut edges = OrderedMap::<[[u64; 3]; 2], OpenEdge>::default();
    let mut findings = Findings::default();
    for (index, face) in region.faces.old.iter().enumerate() {
        for corner in topologies.of_part(face.address.part).open_edges(face) {
            let edge = OpenEdge { index, face, corner };
            let [from, to] = face.edge(corner).map(rounded);
            if from == to || !region.bounds.widened(step).holds(edge.middle()) {
                continue;
            }
            if let Some(&reverse) = edges.get(&[to, from])
                && are_apart(face, reverse.face)
                && has_opened(region, [reverse, edge])
                && ![reverse, edge].iter().any(|side| side.is_a_crack(region, topologies))
            {
                findings.note(reverse.face.name, Change::Seam, edge.middle());
            }
            edges.entry([from, to]).or_insert(edge);
        }
    }
    findings
}

/// Whether two faces are of different parts or materials.
fn are_apart(one: &Face, other: &Face) -> bool {
    one.address.part != other.address.part
        || !one.primitive.appearance.is_same_as(&other.primitive.appearance)
}

fn has_opened(region: &Region, [one, other]: [OpenEdge; 2]) -> bool {
    let noise = one.face.part.limits.noise + other.face.part.limits.noise;
    let meet = |[a, b]: [DVec3; 2], [c, d]: [DVec3; 2]| a.distance(d).max(b.distance(c)) <= noise;
    match one.in_partner(region).zip(other.in_partner(region)) {
        Some((ours, theirs)) if meet(ours, theirs) => return false,
        // Rounding may have closed a short edge to a point, and its faces are gone.
        None if one.is_short() || other.is_short() => return false,
        _ => {}
    }
    let (ours, theirs) = (one.candidates(region), other.candidates(region));
    let is_shut = ours.iter().any(|&ours| theirs.iter().any(|&theirs| meet(ours, theirs)));
    !is_shut && !ours.is_empty() && !theirs.is_empty()
}

impl OpenEdge<'_> {
    fn middle(&self) -> DVec3 {
        let [from, to] = self.face.edge(self.corner);
        from.midpoint(to)
    }

    fn is_short(&self) -> bool {
        let [from, to] = self.face.edge(self.corner);
        from.distance(to) <= 2.0 * self.face.bound()
    }

    /// Whether only noise keeps it from an open edge of its own surface that runs back along it, as
    /// where a sphere's last column meets its first. The surface is closed there, so it is no seam.
    fn is_a_crack(&self, region: &Region, topologies: &Topologies) -> bool {
        let ([from, to], noise) = (self.face.edge(self.corner), self.face.part.limits.noise);
        let runs_back = |face: &Face| {
            let mut open = topologies.of_part(face.address.part).open_edges(face);
            open.any(|corner| {
                let [a, b] = face.edge(corner);
                a.distance(to).max(b.distance(from)) <= noise
            })
        };
        let near = region.near(Side::Old, Among::All, self.middle(), noise).take(MOST_NEIGHBOURS);
        near.filter(|face| !are_apart(self.face, face)).any(runs_back)
    }

    fn in_partner(&self, region: &Region) -> Option<[DVec3; 2]> {
        let partner = region.partner(self.index)?;
        Some(region.faces.new[partner.face].edge(partner.agreement.order[self.corner].into()))
    }

    /// Every new edge that this one may have become.
    fn candidates(&self, region: &Region) -> Vec<[DVec3; 2]> {
        let ([from, to], bound) = (self.face.edge(self.corner), self.face.bound());
        let faces = region.counterparts(Side::Old, self.face, Among::All, self.middle());
        let edges = faces.into_iter().flat_map(|face| [0, 1, 2].map(|corner| face.edge(corner)));
        if !region.may_be_simplified(self.face) {
            return edges.filter(|[a, b]| a.distance(from).max(b.distance(to)) <= bound).collect();
        }
        // Simplifying may join the edges of a seam, if it does so on both sides.
        let passes_by = |&[a, b]: &[DVec3; 2]| {
            let share = ((self.middle() - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0);
            a.lerp(b, share).distance(self.middle()) <= self.face.reach()
        };
        edges.filter(passes_by).collect()
    }
}
