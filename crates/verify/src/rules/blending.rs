//! Blended primitives keep their place in the drawing order wherever that shows.
//!
//! Swapping two layers changes a pixel by the product of their alphas times the difference of their
//! colours. A primitive for which that can show against some other must stay one draw call of its
//! own, which viewers sort by depth. If it can show among its own triangles, they keep their order.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::comparison::Change;
use crate::findings::Findings;
use crate::geometry::Bounds;
use crate::limits::Limits;
use crate::model::Blending;
use crate::sides::Both;
use crate::surface::{BoxTree, TreeEntry, same_face};
use crate::world::{DrawnScene, Face, NearbyFaces};

/// The least change of a pixel that shows.
const VISIBLE_CHANGE: f32 = 10.0 / 255.0;
/// The brightness on the screen of a face in shadow, as a share of one in the light.
const SHADOW: f32 = 0.5;
/// A primitive is a pane, and evenly lit, if this share of its area is parallel to a large triangle.
const PANE_SHARE: f64 = 0.8;
/// Triangles within this share of the largest one's area may each be taken for the largest.
const LARGE_SHARE: f64 = 0.99;
/// No more of them than this are tried.
const MOST_AXES: usize = 16;
/// The rule for thin parts lets an area change by this share.
const AREA_CHANGE: f64 = 0.25;

/// One primitive of one part, with its box.
type DrawCall<'d> = (&'d NearbyFaces, Bounds);

/// The range of colours that blended faces may have on the screen.
#[derive(Clone, Copy)]
struct ScreenColours {
    low: Vec3,
    high: Vec3,
    alpha: f32,
    is_lit: bool,
    is_metal: bool,
}

pub(super) fn check(drawings: Both<&DrawnScene>, limits: &Limits) -> Findings {
    if !limits.keeps_blend_order {
        return Findings::default();
    }
    let calls = drawings.map(|drawing| {
        let is_blended = |(run, _): &DrawCall| {
            let primitive = drawing.primitive_of(run);
            primitive.appearance.blending.is_some() && primitive.has_triangles()
        };
        drawing.primitive_boxes().filter(is_blended).collect::<Vec<_>>()
    });
    let faces_of =
        |drawing, (run, _): &DrawCall| DrawnScene::faces_in_order(drawing, run.part, run.primitive);
    let colours: Vec<ScreenColours> =
        calls.old.par_iter().map(|call| ScreenColours::of(faces_of(drawings.old, call))).collect();
    let ranges = ranges_by_alpha(&colours);
    let entry = |(id, &(_, bounds)): (usize, &DrawCall)| TreeEntry { bounds, reach: 0.0, id };
    let tree = BoxTree::new(calls.new.iter().enumerate().map(entry));

    let out_of_order = |(call, colours): (&DrawCall, &ScreenColours)| {
        let faces = || faces_of(drawings.old, call);
        let first = faces().find(|face| !face.is_sliver(face.bound()))?;
        let needs_order =
            colours.clashes_with(colours) || colours.clashes_with_its_shadow() && !is_pane(faces());
        if !needs_order && !ranges.iter().any(|other| colours.clashes_with(other)) {
            return None;
        }
        let is_kept = tree.within(first.centroid(), first.bound()).any(|id| {
            let (new, bound) = (&calls.new[id], first.bound());
            let new_faces = || faces_of(drawings.new, new);
            let is_sorted =
                first.part.is_in_batch || !drawings.new.parts[new.0.part as usize].is_in_batch;
            let has_same_box = call.1.low.abs_diff_eq(new.1.low, bound)
                && call.1.high.abs_diff_eq(new.1.high, bound);
            is_sorted
                && has_same_box
                && match needs_order {
                    true => are_in_one_order(faces(), new_faces(), bound, limits),
                    false => (area(new_faces()) / area(faces()) - 1.0).abs() <= AREA_CHANGE,
                }
        });
        (!is_kept).then(|| (first.name, first.centroid()))
    };
    let mut findings = Findings::default();
    for (name, place) in
        calls.old.par_iter().zip(&colours).filter_map(out_of_order).collect::<Vec<_>>()
    {
        findings.note(name, Change::BlendOrder, place);
    }
    findings
}

impl ScreenColours {
    const ANY: Self =
        Self { low: Vec3::ZERO, high: Vec3::ONE, alpha: 1.0, is_lit: true, is_metal: true };

    /// `faces` must be of one blended primitive.
    fn of<'f>(faces: impl Iterator<Item = Face<'f>>) -> Self {
        let mut faces = faces.peekable();
        let Some(appearance) = faces.peek().map(|face| &face.primitive.appearance) else {
            return Self { alpha: 0.0, ..Self::ANY };
        };
        let Some(Blending::Known { glow, is_lit, is_metal }) = appearance.blending else {
            return Self::ANY;
        };
        let corners = faces.flat_map(|face| face.colours());
        let (low, high) = corners.fold((Vec4::MAX, Vec4::ZERO), |(low, high), colour| {
            (low.min(colour), high.max(colour))
        });
        let low = if appearance.uv_reads.is_empty() { low.truncate() + glow } else { Vec3::ZERO };
        let [low, bright] = [low, high.truncate() + glow].map(|colour| colour.map(srgb));
        Self { low, high: bright, alpha: high.w.min(1.0), is_lit, is_metal }
    }

    fn clashes_with(&self, other: &Self) -> bool {
        let difference = match (self.is_lit, self.is_metal) == (other.is_lit, other.is_metal) {
            true => (self.high - other.low).max(other.high - self.low),
            false => self.high.max(other.high),
        };
        self.alpha * other.alpha * difference.max_element() >= VISIBLE_CHANGE
    }

    fn clashes_with_its_shadow(&self) -> bool {
        self.is_lit && self.clashes_with(&Self { low: self.low * SHADOW, ..*self })
    }
}

fn srgb(linear: f32) -> f32 {
    let linear = linear.clamp(0.0, 1.0);
    if linear <= 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055
    }
}

/// Joins the colours that have one lighting and, to 8 bits, one alpha. There are then few enough to
/// compare each primitive with all of them.
fn ranges_by_alpha(colours: &[ScreenColours]) -> Vec<ScreenColours> {
    let mut ranges = BTreeMap::new();
    for &own in colours {
        let range =
            ranges.entry((own.is_lit, own.is_metal, (own.alpha * 255.0) as u8)).or_insert(own);
        (range.low, range.high) = (range.low.min(own.low), range.high.max(own.high));
        range.alpha = range.alpha.min(own.alpha);
    }
    ranges.into_values().collect()
}

fn area<'f>(faces: impl Iterator<Item = Face<'f>>) -> f64 {
    faces.map(|face| face.area_vector().length()).sum()
}

/// Whether the faces are mostly parallel. A pane is evenly lit, so it cannot clash with itself.
fn is_pane<'f>(faces: impl Iterator<Item = Face<'f>>) -> bool {
    let areas: Vec<DVec3> = faces.map(|face| face.area_vector()).collect();
    let lengths = areas.iter().map(|area| area.length());
    let (largest, total) = (lengths.clone().fold(0.0, f64::max), lengths.sum::<f64>());
    let mut axes =
        areas.iter().filter(|area| area.length() >= LARGE_SHARE * largest).take(MOST_AXES);
    axes.any(|axis| {
        let parallel = areas.iter().map(|area| area.dot(axis.normalize_or_zero()).abs());
        parallel.sum::<f64>() >= PANE_SHARE * total
    })
}

/// A sliver's place in the order cannot show, and welding may remove it.
fn are_in_one_order<'f>(
    old: impl Iterator<Item = Face<'f>>,
    new: impl Iterator<Item = Face<'f>>,
    bound: f64,
    limits: &Limits,
) -> bool {
    let (mut olds, mut news) = (old.peekable(), new.peekable());
    loop {
        match (olds.peek(), news.peek()) {
            (Some(old), Some(new)) if same_face(Both { old, new }, bound, limits).is_some() => {
                olds.next();
                news.next();
            }
            (Some(old), _) if old.is_sliver(bound) => _ = olds.next(),
            (_, Some(new)) if new.is_sliver(2.0 * bound) => _ = news.next(),
            (old, new) => return old.is_none() && new.is_none(),
        }
    }
}
