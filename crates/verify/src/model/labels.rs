//! What a face carries besides its name: extras, the name of its mesh, and values in columns.
//!
//! Each may be in the JSON or in a row of an identity table, and counts the same in either place.
//! All are held as digests, and [`NOTHING`] stands for one that is missing.

use meshtwin_document::{Document, Node, Object, Raw};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::CheckedModel;
use super::columns::ColumnKeys;
use super::extras::{NOTHING, below, digest_of_json};
use super::names::{Name, Row};
use super::tables::IdentityTable;
use crate::comparison::Change;
use crate::findings::Findings;
use crate::sides::Both;

/// The labels of one file.
pub(crate) struct Labels {
    nodes: Vec<NodeLabels>,
    meshes: Vec<MeshLabels>,
    /// One for each property table. Those that are not meshtwin's have no rows.
    tables: Vec<TableLabels>,
    /// The rows of nodes that have stayed in the tree.
    listed: FxHashMap<u32, Row>,
    /// Every table must have the columns of this many keys.
    required_columns: usize,
}

#[derive(Clone, Default)]
struct NodeLabels {
    /// Its own and its ancestors'.
    extras: u64,
    /// Only a node without a name keeps its mesh's.
    has_name: bool,
    /// The node whose row it may share: itself, unless it has neither a name nor extras.
    row_owner: u32,
    /// Its parent, if it has neither a name nor extras, like the children that draw a part's pieces.
    bare_child_of: Option<u32>,
    /// For each column, the value that its row should have.
    values: Box<[u64]>,
}

#[derive(Clone, Copy, Default)]
struct MeshLabels {
    name: u64,
    extras: u64,
}

#[derive(Default)]
struct TableLabels {
    rows: Vec<RowLabels>,
    /// For each key, the cells of its column, if it has one.
    columns: Vec<Option<Vec<u64>>>,
}

struct RowLabels {
    /// The node's own and its ancestors'.
    extras: u64,
    mesh: MeshLabels,
    /// The extras of the mesh's primitives, sorted. A row does not say which face had which.
    primitives: Box<[u64]>,
    /// A digest of that list.
    all_primitives: u64,
}

/// The places in which a face may have labels.
#[derive(Clone, Copy)]
pub(crate) struct FaceLabels<'a> {
    pub labels: &'a Labels,
    pub node: Option<u32>,
    pub mesh: u32,
    pub primitive_extras: u64,
    pub row: Option<Row>,
}

impl Labels {
    pub fn new(document: &Document, keys: &ColumnKeys) -> Self {
        let meshes = document.meshes().par_iter().map(|mesh| MeshLabels {
            name: Name::new(&mesh.name).digest,
            extras: digest_of_extras(mesh.extras),
        });
        let (mut tables, mut listed) = (Vec::new(), FxHashMap::default());
        for (index, table) in IdentityTable::all(document).iter().enumerate() {
            let nodes = table.iter().flat_map(IdentityTable::listed_nodes);
            listed.extend(nodes.map(|(node, row)| (node, Row { table: index, row })));
            let read = |table| TableLabels { rows: rows_of(table), columns: keys.cells_in(table) };
            tables.push(table.as_ref().map(read).unwrap_or_default());
        }
        let (nodes, meshes) = (labels_of_nodes(document, keys), meshes.collect());
        Self { nodes, meshes, tables, listed, required_columns: keys.asked_for }
    }

    fn row(&self, row: Option<Row>) -> Option<&RowLabels> {
        row.and_then(|Row { table, row }| self.tables.get(table)?.rows.get(row as usize))
    }
}

pub(super) fn digest_of_extras(extras: Option<Raw>) -> u64 {
    digest_of_json(text_of(extras))
}

fn text_of(extras: Option<Raw<'_>>) -> &str {
    extras.map_or("", |extras| extras.get())
}

fn labels_of_nodes(document: &Document, keys: &ColumnKeys) -> Vec<NodeLabels> {
    let own_extras: Vec<u64> =
        document.nodes().par_iter().map(|node| digest_of_extras(node.extras)).collect();
    let mut labels = vec![NodeLabels::default(); own_extras.len()];
    let mut nearest_named: Vec<Option<&Node>> = vec![None; own_extras.len()];
    for &id in document.nodes_from_the_top() {
        let index = id as usize;
        let (node, parent) = (&document.nodes()[index], document.parents()[index]);
        let above = parent.map(|parent| &labels[parent as usize]);
        let has_name = !node.name.is_empty();
        let named = if has_name {
            Some(node)
        } else {
            parent.and_then(|parent| nearest_named[parent as usize])
        };
        let is_bare = !has_name && own_extras[index] == NOTHING;
        let mesh_extras = node.mesh.and_then(|mesh| document.meshes()[mesh as usize].extras);
        let holders = [node.extras, mesh_extras, named.and_then(|named| named.extras)];
        labels[index] = NodeLabels {
            extras: below(above.map_or(NOTHING, |above| above.extras), own_extras[index]),
            has_name,
            row_owner: above.filter(|_| is_bare).map_or(id, |above| above.row_owner),
            bare_child_of: parent.filter(|_| is_bare),
            values: keys.values_in(&holders.map(text_of)),
        };
        nearest_named[index] = named;
    }
    labels
}

fn rows_of(table: &IdentityTable) -> Vec<RowLabels> {
    let [extras, mesh_names, mesh_extras] =
        ["extras", "mesh", "meshExtras"].map(|id| table.strings(id));
    let parents = table.parents();
    let cell = |column: &[Name<'_>], row: usize| {
        column.get(row).map_or(NOTHING, |cell| digest_of_json(cell.text))
    };
    let own: Vec<u64> = (0..parents.len()).into_par_iter().map(|row| cell(&extras, row)).collect();
    let labels = |(row, extras): (usize, u64)| {
        let of_mesh = Object::parse(mesh_extras.get(row).map_or("", |cell| cell.text));
        let primitives = of_mesh.get::<Vec<Raw>>("primitives").unwrap_or_default();
        let mut primitives: Vec<u64> =
            primitives.iter().map(|json| digest_of_json(json.get())).collect();
        primitives.sort_unstable();
        let mesh = MeshLabels {
            name: mesh_names.get(row).map_or(NOTHING, |name| name.digest),
            extras: of_mesh.text("mesh").map_or(NOTHING, digest_of_json),
        };
        let all_primitives = super::digest(&primitives);
        RowLabels { extras, mesh, primitives: primitives.into(), all_primitives }
    };
    with_ancestors(&own, &parents).into_par_iter().enumerate().map(labels).collect()
}

/// Joins the extras of each row with those of its ancestors. Rows come in any order, and a loop of
/// parents ends where it meets itself.
fn with_ancestors(own: &[u64], parents: &[usize]) -> Vec<u64> {
    let (mut joined, mut is_met) = (vec![NOTHING; own.len()], vec![false; own.len()]);
    let mut path = Vec::new();
    for mut row in 0..own.len() {
        while is_met.get(row) == Some(&false) {
            is_met[row] = true;
            path.push(row);
            row = parents[row];
        }
        let mut above = joined.get(row).copied().unwrap_or(NOTHING);
        while let Some(row) = path.pop() {
            above = below(above, own[row]);
            joined[row] = above;
        }
    }
    joined
}

/// The first label, unless it is missing.
fn or(first: u64, second: u64) -> u64 {
    if first == NOTHING { second } else { first }
}

impl FaceLabels<'_> {
    /// Checks that `new` has every label of this face. It may gain one that this face lacks.
    pub fn check_kept_by(&self, new: &Self) -> Result<(), Change> {
        let is_kept = |old: u64, new: u64| old == NOTHING || old == new;
        // A mesh that was split or shared leaves its extras in the row of its node.
        let new_row = new.own_row().or_else(|| new.listed_row());
        let new_mesh_extras = or(new.mesh().extras, new_row.map_or(NOTHING, |row| row.mesh.extras));
        if !is_kept(self.node_extras(), new.node_extras())
            || !is_kept(self.mesh().extras, new_mesh_extras)
            || !self.are_primitive_extras_kept(new.primitive_extras, new_row)
        {
            Err(Change::Extras)
        } else if !is_kept(self.lasting_mesh_name(), new.mesh().name) {
            Err(Change::MeshName)
        } else if !self.are_columns_kept_by(new) {
            Err(Change::Column)
        } else {
            Ok(())
        }
    }

    fn node(&self) -> Option<&NodeLabels> {
        self.node.map(|node| &self.labels.nodes[node as usize])
    }

    fn own_row(&self) -> Option<&RowLabels> {
        self.labels.row(self.row)
    }

    fn listed_row(&self) -> Option<&RowLabels> {
        let listed = &self.labels.listed;
        let of_parent = || listed.get(&self.node()?.bare_child_of?);
        self.labels.row(listed.get(&self.node?).or_else(of_parent).copied())
    }

    fn node_extras(&self) -> u64 {
        let of_node = self.node().map_or(NOTHING, |node| node.extras);
        or(self.own_row().map_or(NOTHING, |row| row.extras), of_node)
    }

    fn mesh(&self) -> MeshLabels {
        let in_row = self.own_row().map_or(MeshLabels::default(), |row| row.mesh);
        let drawn = self.labels.meshes[self.mesh as usize];
        MeshLabels { name: or(in_row.name, drawn.name), extras: or(in_row.extras, drawn.extras) }
    }

    fn lasting_mesh_name(&self) -> u64 {
        match self.own_row() {
            Some(row) => row.mesh.name,
            None if self.node().is_some_and(|node| node.has_name) => NOTHING,
            None => self.mesh().name,
        }
    }

    fn are_primitive_extras_kept(&self, on_primitive: u64, in_row: Option<&RowLabels>) -> bool {
        let is_kept = |extras: &u64| {
            [NOTHING, on_primitive].contains(extras)
                || in_row.is_some_and(|row| row.primitives.binary_search(extras).is_ok())
        };
        let is_row_kept = |old: &RowLabels| {
            in_row.is_some_and(|new| new.all_primitives == old.all_primitives)
                || old.primitives.iter().all(is_kept)
        };
        is_kept(&self.primitive_extras) && self.own_row().is_none_or(is_row_kept)
    }

    /// The cell of its row, if its table has that column.
    fn cell(&self, column: usize) -> Option<u64> {
        let Row { table, row } = self.row?;
        let cells = self.labels.tables.get(table)?.columns.get(column)?.as_ref()?;
        Some(cells.get(row as usize).copied().unwrap_or(NOTHING))
    }

    /// A part that stays a node has its values in its extras alone.
    fn are_columns_kept_by(&self, new: &Self) -> bool {
        let (Some(node), Some(_)) = (self.node(), new.own_row()) else { return true };
        let of_owner = &self.labels.nodes[node.row_owner as usize].values;
        (0..node.values.len()).all(|column| match (self.row, new.cell(column)) {
            (Some(_), cell) => self.cell(column).is_none_or(|old| old == cell.unwrap_or(NOTHING)),
            (None, None) if column >= self.labels.required_columns => true,
            (None, cell) => {
                let (cell, own) = (cell.unwrap_or(NOTHING), node.values[column]);
                cell == own || cell == of_owner[column] && cell != NOTHING
            }
        })
    }
}

/// Checks the nodes that no face stands for: leaves that draw nothing, such as markers, and nodes
/// whose faces take their names from a row.
pub(crate) fn check_nodes(models: Both<&CheckedModel>) -> Findings {
    let mut findings = Findings::default();
    let (Some(old), Some(new)) = (&models.old.labels, &models.new.labels) else { return findings };
    let key = |model: &CheckedModel, labels: &Labels, node: usize| {
        (model.names.of_node(node as u32).digest, labels.nodes[node].extras)
    };
    let kept: FxHashSet<_> = (0..new.nodes.len()).map(|node| key(models.new, new, node)).collect();
    for (index, node) in models.old.document.nodes().iter().enumerate() {
        let is_marker = node.mesh.is_none() && node.children.is_empty();
        let has_extras = is_marker && digest_of_extras(node.extras) != NOTHING;
        if has_extras && !kept.contains(&key(models.old, old, index)) {
            findings.note(models.old.names.of_node(index as u32), Change::Extras, None);
        }
    }
    let known: FxHashSet<_> = (0..old.nodes.len()).map(|node| key(models.old, old, node)).collect();
    for (index, node) in (0..).zip(models.new.document.nodes()) {
        let Some(&row) = new.listed.get(&index) else { continue };
        let (Some(name), Some(labels)) = (models.new.names.of_row(row), new.row(Some(row))) else {
            continue;
        };
        let own = key(models.new, new, index as usize);
        // A node that had only its mesh's name has lost that together with the mesh.
        let has_name = own.0 == name.digest || own.0 == Name::NONE.digest && node.mesh.is_none();
        if !known.contains(&own) && (!has_name || own.1 != labels.extras) {
            findings.note(name, if has_name { Change::Extras } else { Change::Name }, None);
        }
    }
    findings
}
