//! Thin parts keep their section.
//!
//! The new file may split a component by material, or weld several into one. So components that
//! share any surface form a group, and the group's totals are compared.

use glam::DVec3;
use rayon::prelude::*;

use super::topology::Topologies;
use super::union_find::JoinedSets;
use crate::comparison::Change;
use crate::findings::Findings;
use crate::limits::OWN_ROUNDING;
use crate::sides::{Both, Side};
use crate::surface::{Among, Region, could_become};
use crate::world::{DrawnScene, Face};

/// The share by which a closed component's thickness may change.
const THICKNESS_CHANGE: f64 = 0.1;
/// An open one has no volume, but its area follows its width: a tenth, and a little for its length.
const OPEN_AREA_CHANGE: f64 = 0.12;
/// A closed one may grow by a tenth in every direction.
const CLOSED_AREA_CHANGE: f64 = 0.25;

/// An old and a new component that share some surface.
pub(super) type ComponentLink = Both<u32>;

pub(super) fn links(region: &Region, topologies: Both<&Topologies>) -> Vec<ComponentLink> {
    let mut links: Vec<ComponentLink> = Vec::new();
    let mut link = |faces: Both<&Face>| {
        let link = Both::from_fn(|side| topologies[side].component_of(faces[side]));
        if links.last() != Some(&link) {
            links.push(link);
        }
    };
    let is_ours = |face: &Face| face.is_triangle() && region.bounds.holds(face.centroid());
    for (index, old) in region.faces.old.iter().enumerate() {
        let new = region.partner(index).map(|partner| &region.faces.new[partner.face]);
        if let Some(new) = new.filter(|new| is_ours(old) || is_ours(new)) {
            link(Both { old, new });
        }
    }
    for side in Side::BOTH {
        for face in region.unpaired(side).filter(|face| region.may_be_simplified(face)) {
            let is_closed = topologies[side].is_closed(face);
            for other in simplified_counterparts(region, side, face, is_closed) {
                link(Both::seen_from(side, face, other));
            }
        }
        for face in
            region.unpaired(side).filter(|face| is_ours(face) && !region.may_be_simplified(face))
        {
            let among = |among: Among| region.counterparts(side, face, among, face.centroid());
            let others = Some(among(Among::Unpaired)).filter(|found| !found.is_empty());
            for other in others.unwrap_or_else(|| among(Among::All)) {
                link(Both::seen_from(side, face, other));
            }
        }
    }
    links
}

/// Simplifying may move a face further than its component is from the next, so nearness says little.
/// But a new face keeps old corners. A closed component that no such corner lies on has vanished.
fn simplified_counterparts<'r>(
    region: &'r Region,
    side: Side,
    face: &Face,
    is_closed: bool,
) -> Vec<&'r Face<'r>> {
    let is_old_solid = side == Side::Old && is_closed;
    let point = if side == Side::Old && !is_closed { face.centroid() } else { face.corners[0] };
    if !region.bounds.holds(point) {
        return Vec::new();
    }
    if is_old_solid {
        let keeps_corner = |new: &&Face| {
            new.corners.iter().any(|corner| corner.distance(point) <= face.bound())
                && could_become(Both { old: face, new }, region.limits)
        };
        return region
            .near(Side::New, Among::All, point, face.bound())
            .filter(keeps_corner)
            .collect();
    }
    let near = region.counterparts(side, face, Among::All, point);
    let gap = |other: &&Face| other.nearest(point).distance;
    let touching: Vec<&Face> =
        near.iter().copied().filter(|other| gap(other) <= other.bound()).collect();
    match touching.is_empty() {
        true => near.into_iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).into_iter().collect(),
        false => touching,
    }
}

pub(super) struct ThicknessCheck<'a> {
    pub drawings: Both<&'a DrawnScene<'a>>,
    pub topologies: Both<&'a Topologies>,
}

/// Sums over the triangles of one component.
#[derive(Clone, Copy, Default)]
struct ComponentSums {
    part: u32,
    is_closed: bool,
    /// One of its points.
    origin: DVec3,
    area: f64,
    perimeters: f64,
    squared_perimeters: f64,
    /// Of the furthest triangle from `origin`.
    squared_reach: f64,
    /// Of the cone from `origin`.
    volume: f64,
    area_vector: DVec3,
}

/// Sums over the components of one group.
#[derive(Clone, Copy, Default)]
struct GroupSums {
    area: f64,
    volume: f64,
    /// How far this check's arithmetic may have left the volume off. That of a long spike is the
    /// small difference of huge products.
    volume_rounding: f64,
}

/// What the original's components allow their group.
#[derive(Clone, Copy, Default)]
struct GroupLimits {
    area: f64,
    /// The change of thickness, times the area.
    thickness: f64,
    has_open_component: bool,
}

impl ThicknessCheck<'_> {
    pub fn check<'l>(&self, links: impl Iterator<Item = &'l ComponentLink>) -> Findings {
        let counts = self.topologies.map(|topology| topology.component_count);
        let mut groups = JoinedSets::new((counts.old + counts.new) as usize);
        links.for_each(|link| groups.join(link.old, counts.old + link.new));
        let sums = Both::in_parallel(|side| self.sums(side));

        // A group goes by its first old component.
        let mut limits = vec![GroupLimits::default(); sums.old.len()];
        let totals = Both::from_fn(|side| {
            let mut totals = vec![GroupSums::default(); sums.old.len()];
            let first = if side == Side::Old { 0 } else { counts.old };
            for (component, number) in sums[side].iter().zip(first..) {
                let group = groups.root(number) as usize;
                let Some(total) = totals.get_mut(group) else { continue };
                let shift = component.origin - sums.old[group].origin;
                total.area += component.area;
                total.volume += component.volume + shift.dot(component.area_vector) / 3.0;
                let reach = shift.length() + component.squared_reach.sqrt();
                total.volume_rounding += OWN_ROUNDING * reach * component.squared_perimeters;
                if side == Side::Old {
                    let part = &self.drawings.old.parts[component.part as usize];
                    limits[group].add(component, part.limits.noise);
                }
            }
            totals
        });

        let mut findings = Findings::default();
        for (group, first) in sums.old.iter().enumerate() {
            if !limits[group].allow(Both::from_fn(|side| totals[side][group])) {
                let part = &self.drawings.old.parts[first.part as usize];
                findings.note(part.name, Change::Thickness, first.origin);
            }
        }
        findings
    }

    fn sums(&self, side: Side) -> Vec<ComponentSums> {
        let (drawing, topologies) = (self.drawings[side], self.topologies[side]);
        let of_part = |part: u32| {
            let topology = topologies.of_part(part);
            let empty = |&is_closed: &bool| ComponentSums::new(part, is_closed);
            let mut sums: Vec<ComponentSums> = topology.is_closed.iter().map(empty).collect();
            let primitives = drawing.parts[part as usize].primitives().iter().zip(0..);
            for (_, primitive) in primitives.filter(|(primitive, _)| primitive.has_triangles()) {
                for face in drawing.faces_in_order(part, primitive) {
                    sums[topology.component_of(&face) as usize].add(&face);
                }
            }
            sums
        };
        (0..drawing.parts.len() as u32).into_par_iter().flat_map_iter(of_part).collect()
    }
}

impl ComponentSums {
    fn new(part: u32, is_closed: bool) -> Self {
        Self { part, is_closed, ..Self::default() }
    }

    #[inline]
    fn add(&mut self, triangle: &Face) {
        let ([a, b, c], area_vector) = (triangle.corners, triangle.area_vector() / 2.0);
        if self.area == 0.0 {
            self.origin = a;
        }
        self.area += area_vector.length();
        let perimeter = a.distance(b) + b.distance(c) + c.distance(a);
        self.perimeters += perimeter;
        self.squared_perimeters += perimeter * perimeter;
        self.squared_reach = self.squared_reach.max(a.distance_squared(self.origin));
        self.volume += (a - self.origin).dot(area_vector) / 3.0;
        self.area_vector += area_vector;
    }
}

impl GroupLimits {
    fn add(&mut self, component: &ComponentSums, noise: f64) {
        let share = if component.is_closed { CLOSED_AREA_CHANGE } else { OPEN_AREA_CHANGE };
        self.area += share * component.area + noise * component.perimeters;
        self.thickness +=
            THICKNESS_CHANGE * 2.0 * component.volume.abs() + 2.0 * noise * component.area;
        // A sheet with a face on each side is closed, but has no thickness to keep.
        let is_sheet = 2.0 * component.volume.abs() <= noise * component.area;
        self.has_open_component |= !component.is_closed || is_sheet;
    }

    fn allow(&self, Both { old, new }: Both<GroupSums>) -> bool {
        let thickness = |volume: f64, area: f64| 2.0 * volume / area.max(f64::MIN_POSITIVE);
        let [was, now] = [old, new].map(|bulk| thickness(bulk.volume, bulk.area));
        let rounding = thickness(old.volume_rounding + new.volume_rounding, old.area);
        let thickness_change = (now - was).abs() - rounding;
        let is_too_different = (new.area - old.area).abs() > self.area
            || !self.has_open_component && thickness_change * old.area > self.thickness;
        !is_too_different
    }
}
