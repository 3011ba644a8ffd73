//! Counts what a file stores and draws.

use meshtwin_document::{Document, Mode, Primitive, Slot};
use meshtwin_report::Totals;
use rustc_hash::FxHashSet;

use super::hierarchy::Hierarchy;
use super::part::Part;
use crate::index::{IndexVec, Lookup, MeshId, NodeId, PartId, PrimitiveId, RootId, filled};

/// What drawing something takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Drawn {
    pub calls: u64,
    pub triangles: u64,
}

impl Drawn {
    pub fn one_call(triangles: u64) -> Self {
        Self { calls: 1, triangles }
    }

    pub fn and(self, other: Self) -> Self {
        Self { calls: self.calls + other.calls, triangles: self.triangles + other.triangles }
    }

    pub fn instanced(self, copies: usize) -> Self {
        Self { triangles: self.triangles * copies as u64, ..self }
    }
}

/// Totals under construction.
pub(crate) struct Tally<'a> {
    pub totals: Totals,
    document: &'a Document<'a>,
    hierarchy: &'a Hierarchy,
    default_scene: Option<usize>,
    is_mesh_kept: IndexVec<MeshId, bool>,
    /// For each slot of indices, or of positions without indices, the first positions seen with it.
    first_positions: Vec<Option<Slot>>,
    other_pairs: FxHashSet<(Slot, Slot)>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(
        document: &'a Document<'a>,
        hierarchy: &'a Hierarchy,
        parts: &IndexVec<PartId, Part>,
    ) -> Self {
        let mut tally = Self {
            totals: Totals::default(),
            document,
            hierarchy,
            default_scene: document.default_scene(),
            is_mesh_kept: filled(false, document.meshes().len()),
            first_positions: vec![None; document.slot_count()],
            other_pairs: FxHashSet::default(),
        };
        let mut is_drawn = tally.is_mesh_kept.clone();
        parts.iter().for_each(|part| is_drawn[part.mesh] = true);
        is_drawn.indices().filter(|&mesh| !is_drawn[mesh]).for_each(|mesh| tally.keep_mesh(mesh));
        tally
    }

    pub fn keep_part(&mut self, part: &Part) {
        self.keep_mesh(part.mesh);
        let instances = self.document.node(part.node).instances();
        self.totals.batches += u64::from(instances.is_some());
        let lengths = instances.iter().flat_map(|attributes| attributes.iter());
        let copies = lengths.map(|(_, slot)| self.document.len(slot)).min().unwrap_or(1);
        let drawn = self.of_primitives(part.mesh, self.document.primitive_ids(part.mesh));
        self.draw_at_node(part.node, drawn.instanced(copies));
    }

    fn keep_mesh(&mut self, mesh: MeshId) {
        if !std::mem::replace(&mut self.is_mesh_kept[mesh], true) {
            self.totals.meshes += 1;
            self.document
                .primitive_ids(mesh)
                .for_each(|primitive| self.keep_primitive(mesh, primitive));
        }
    }

    /// Triangles that several primitives share count once.
    pub fn keep_primitive(&mut self, mesh: MeshId, primitive: PrimitiveId) {
        let primitive = self.document.primitive(mesh, primitive);
        let Some(positions) = primitive.attributes.get("POSITION") else { return };
        let faces = primitive.indices.unwrap_or(positions);
        let is_new = match &mut self.first_positions[faces.index()] {
            Some(first) => *first != positions && self.other_pairs.insert((faces, positions)),
            unseen => unseen.replace(positions).is_none(),
        };
        self.totals.stored_triangles += if is_new { self.triangles(primitive) } else { 0 };
    }

    fn triangles(&self, primitive: &Primitive) -> u64 {
        let Some(positions) = primitive.attributes.get("POSITION") else { return 0 };
        let corners = self.document.len(primitive.indices.unwrap_or(positions)) as u64;
        match primitive.mode {
            Mode::Triangles => corners / 3,
            Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2),
            _ => 0,
        }
    }

    /// What drawing these primitives of the input takes.
    pub fn of_primitives(&self, mesh: MeshId, ids: impl Iterator<Item = PrimitiveId>) -> Drawn {
        let each = ids.map(|id| Drawn::one_call(self.triangles(self.document.primitive(mesh, id))));
        each.fold(Drawn::default(), Drawn::and)
    }

    pub fn draw_at_node(&mut self, node: NodeId, drawn: Drawn) {
        self.draw_in_root(self.hierarchy.nodes[node].root, drawn);
    }

    pub fn draw_in_root(&mut self, root: RootId, drawn: Drawn) {
        if self.hierarchy.is_in_scene(root, self.default_scene) {
            self.totals.draw_calls += drawn.calls;
            self.totals.drawn_triangles += drawn.triangles;
        }
    }
}
