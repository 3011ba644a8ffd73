//! A blended primitive keeps the order of its triangles, which is the order they are blended in.

use rayon::prelude::*;

use crate::transform::Bounds;
use crate::verify::comparison::Change;
use crate::verify::findings::Findings;
use crate::verify::limits::Limits;
use crate::verify::sides::Both;
use crate::verify::surface::{BoxTree, TreeEntry, same_face};
use crate::verify::world::{DrawnScene, Face, NearbyFaces};

pub(super) fn check(drawings: Both<&DrawnScene>, limits: &Limits) -> Findings {
    if !limits.keeps_blend_order {
        return Findings::default();
    }
    let blended = drawings.map(|drawing| {
        let is_blended = |(run, _): &(&NearbyFaces, Bounds)| {
            let primitive = drawing.primitive_of(run);
            primitive.appearance.is_blended && primitive.has_triangles()
        };
        drawing.primitive_boxes().filter(is_blended).collect::<Vec<_>>()
    });
    let entry =
        |(id, &(_, bounds)): (usize, &(&NearbyFaces, Bounds))| TreeEntry { bounds, reach: 0.0, id };
    let tree = BoxTree::new(blended.new.iter().enumerate().map(entry));

    let out_of_order = |&(run, _): &(&NearbyFaces, Bounds)| {
        let faces = || drawings.old.faces_in_order(run.part, run.primitive);
        let first = faces().find(|face| !may_go(face, face.bound()))?;
        let is_kept = tree.within(first.centroid(), first.bound()).any(|id| {
            let (other, _) = blended.new[id];
            let new = drawings.new.faces_in_order(other.part, other.primitive);
            are_in_one_order(faces(), new, first.bound(), limits)
        });
        (!is_kept).then_some(first)
    };
    let mut findings = Findings::default();
    for face in blended.old.par_iter().filter_map(out_of_order).collect::<Vec<_>>() {
        findings.note(face.name, Change::BlendOrder, face.centroid());
    }
    findings
}

/// A sliver's place in the order cannot show, and welding may remove it.
fn may_go(face: &Face, bound: f64) -> bool {
    face.is_sliver(bound)
}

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
            (Some(old), _) if may_go(old, bound) => _ = olds.next(),
            (_, Some(new)) if may_go(new, 2.0 * bound) => _ = news.next(),
            (old, new) => return old.is_none() && new.is_none(),
        }
    }
}
