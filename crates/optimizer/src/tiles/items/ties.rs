//! Finds the nodes that must be in one tile.

use meshtwin_core::geometry::thickness::Components;
use meshtwin_document::{Document, Kind, Object, names};
use serde_json::Value;

use crate::index::{IndexVec, Lookup, NodeId, filled};

/// For each node that is tied to others, one node that stands for them all.
///
/// All that hangs below an animated node or a joint is tied to it, and a skinned node is tied to its
/// joints. Every tile with feature IDs needs the input's property tables, so if those have more than
/// `most_table_bytes`, the parts that have IDs are tied too.
pub(super) fn find(document: &Document, most_table_bytes: u64) -> IndexVec<NodeId, Option<NodeId>> {
    let mut is_tied: IndexVec<NodeId, bool> = filled(false, document.nodes().len());
    let mut links = Vec::new();
    for node in document.top_down() {
        let parent = document.parent(node).filter(|&parent| is_tied[parent]);
        is_tied[node] = parent.is_some() || document.is_animated(Kind::Node, node.index());
        links.extend(parent.map(|parent| [parent.raw(), node.raw()]));
    }

    let (ties_features, mut first_with_features) = (table_bytes(document) > most_table_bytes, None);
    for (id, node) in document.top_down().map(|id| (id, document.node(id))) {
        let joints = node.skin.map(|skin| joints(document, skin)).unwrap_or_default();
        let with_features = (ties_features && has_feature_ids(document, id))
            .then(|| *first_with_features.get_or_insert(id.raw()));
        for other in joints.into_iter().chain(with_features) {
            is_tied[id] = true;
            links.push([id.raw(), other]);
        }
    }
    let sets = Components::new(is_tied.len(), links.into_iter().map(|[a, b]| [a, b, b]));
    let mut firsts = vec![None; sets.count];
    let first = |(node, &set): (NodeId, &u32)| {
        is_tied[node].then(|| *firsts[set as usize].get_or_insert(node))
    };
    is_tied.indices().zip(&sets.of_point).map(first).collect()
}

/// With the root of the skeleton.
fn joints(document: &Document, skin: u32) -> Vec<u32> {
    let skeleton = Object::parse(document.text(Kind::Skin, skin as usize)).get::<f64>("skeleton");
    let joints = document.skins()[skin as usize].joints.iter().copied();
    joints.chain(skeleton.map(|node| node as u32)).collect()
}

fn has_feature_ids(document: &Document, node: NodeId) -> bool {
    let has = |extensions, name| Object::of(extensions).text(name).is_some();
    let mut primitives =
        document.mesh_of(node).into_iter().flat_map(|mesh| &document.mesh(mesh).primitives);
    has(document.node(node).extensions, names::INSTANCE_FEATURES)
        || primitives.any(|primitive| has(primitive.extensions, names::MESH_FEATURES))
}

fn table_bytes(document: &Document) -> u64 {
    let extensions = document.root().object("extensions");
    let tables: Vec<Value> =
        extensions.object(names::METADATA).get("propertyTables").unwrap_or_default();
    let columns = tables
        .iter()
        .filter_map(|table| table["properties"].as_object())
        .flat_map(|properties| properties.values());
    let views = columns.flat_map(|column| {
        ["values", "stringOffsets", "arrayOffsets"].map(|key| column[key].as_u64())
    });
    views.flatten().map(|view| document.view(view as usize).len() as u64).sum()
}
