//! Gathers the copies that are merged into one primitive for each static root and material.

use meshtwin_core::grouping::OrderedMap;

use super::data::{Merge, MergedSection, Placement, StoredShape};
use super::origins;
use super::origins::OriginRange;
use super::planner::Planner;
use crate::index::{IndexVec, MaterialKeyId, RootId, ShapeId};
use crate::scene::Layout;

/// What the sections in one merged mesh have in common.
#[derive(PartialEq, Eq, Hash)]
struct MergeKey<'a> {
    root: RootId,
    colour_family: MaterialKeyId,
    layout: Layout<'a>,
}

pub(super) fn gather(planner: &Planner, shapes: &IndexVec<ShapeId, StoredShape>) -> Vec<Merge> {
    let scene = planner.scene;
    let mut by_key = OrderedMap::<MergeKey, Vec<(OriginRange, MergedSection)>>::default();
    for (shape, stored) in shapes.iter_enumerated() {
        let groups = stored.groups.iter().enumerate();
        for (group, merged) in
            groups.filter(|(_, group)| matches!(group.placement, Placement::Merged(_)))
        {
            let root = scene.hierarchy.nodes[scene.parts[merged.copies[0].part].node].root;
            for drawn in &merged.sections {
                let section = drawn.section;
                let layout = scene.layout(stored.mesh, stored.source_of(section));
                let copies = merged.copies.iter().enumerate().map(|(copy, placed)| {
                    let range = OriginRange::of_vertices(planner, placed, &stored.bounds)
                        .expect("only copies with a range are merged");
                    (
                        range,
                        MergedSection {
                            shape,
                            group,
                            copy,
                            section,
                            key: merged.key_of(placed, drawn),
                        },
                    )
                });
                let colour_family = scene.materials.colour_family(drawn.key);
                by_key.entry(MergeKey { root, colour_family, layout }).or_default().extend(copies);
            }
        }
    }
    let merges = by_key.into_iter().flat_map(|(MergeKey { root, .. }, sections)| {
        origins::divide(planner, root, sections)
            .into_iter()
            .map(move |cluster| Merge { root, sections: cluster.items })
    });
    merges.collect()
}
