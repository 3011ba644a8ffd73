//! Copies a mesh, or some of its faces with only the vertices that they use.

use std::borrow::Cow;
use std::ops::Range;

use gltf_json::mesh::Mode;

use super::{Copier, FaceRun, NewPrimitive, set_extensions};
use crate::json::{Object, Raw};
use crate::model::elements::IndexData;
use crate::model::extensions::names;
use crate::model::kind::Kind;
use crate::model::schema::{Attributes, Primitive};

/// How much of a primitive to copy.
enum Faces<'f> {
    None,
    All,
    /// The vertex at each of their corners.
    These(Vec<u32>),
    New(&'f NewPrimitive<'f>),
}

impl Copier<'_> {
    pub(super) fn mesh(&mut self, index: usize) -> String {
        let mesh = &self.model.meshes[index];
        let text = self.model.objects.text(Kind::Mesh, index);
        let is_draco =
            |primitive: &Primitive| Object::of(primitive.extensions).text(names::DRACO).is_some();
        let may_compact = mesh.extensions.is_none();
        let compacts =
            |primitive: &Primitive| may_compact && self.uses_few_of_its_vertices(primitive);
        let compacted: Vec<bool> = mesh.primitives.iter().map(compacts).collect();
        if !compacted.contains(&true) && !mesh.primitives.iter().any(is_draco) {
            return self.renumbered(Some(Kind::Mesh), text);
        }
        self.rebuilt(index, |this, position, primitive| match compacted[position] {
            true => Faces::These(this.corners(primitive, std::iter::once(0..usize::MAX))),
            false => Faces::All,
        })
    }

    /// Adds a mesh of some faces of another, and returns its index.
    pub(super) fn copy_faces(&mut self, mesh: usize, runs: &[FaceRun]) -> usize {
        let mut runs = runs.to_vec();
        runs.sort_by_key(|run| (run.primitive, run.faces.start));
        let text = self.rebuilt(mesh, |this, position, primitive| {
            let first = runs.partition_point(|run| (run.primitive as usize) < position);
            let own = runs[first..].iter().take_while(|run| run.primitive as usize == position);
            if own.clone().next().is_none() {
                return Faces::None;
            }
            let each = corners_per_face(primitive.mode);
            let ranges =
                own.map(|run| run.faces.start as usize * each..run.faces.end as usize * each);
            Faces::These(this.corners(primitive, ranges))
        });
        self.lists[Kind::Mesh].push(&text)
    }

    /// Adds a mesh that has the labels and materials of another, and returns its index.
    pub(super) fn add_mesh_like(&mut self, mesh: usize, primitives: &[NewPrimitive]) -> usize {
        let text = self.rebuilt(mesh, |_, position, _| {
            primitives
                .get(position)
                .filter(|new| !new.corners.is_empty())
                .map_or(Faces::None, Faces::New)
        });
        self.lists[Kind::Mesh].push(&text)
    }

    /// Some exporters put all of a file's vertices into one accessor. Other extensions than these
    /// may depend on the order of the vertices.
    fn uses_few_of_its_vertices(&self, primitive: &Primitive) -> bool {
        let data = &self.model.data;
        let (Some(positions), Some(indices)) =
            (primitive.attributes.get("POSITION"), primitive.indices)
        else {
            return false;
        };
        let smallest = match data.indices(indices) {
            IndexData::U16(all) => all.iter().copied().min().map(u32::from),
            IndexData::U32(all) => all.iter().copied().min(),
        };
        let Some(smallest) = smallest else { return false };
        let span = (self.model.largest_index[indices.index()] - smallest) as usize + 1;
        let is_harmless = |name: &str| name == names::DRACO || name == names::VARIANTS;
        2 * span.min(data.len(indices)) <= data.len(positions)
            && data.len(indices) >= corners_per_face(primitive.mode)
            && primitive.targets.is_empty()
            && Object::of(primitive.extensions).keys().all(is_harmless)
    }

    /// The vertex at each of these corners, as far as there are any.
    fn corners(
        &self,
        primitive: &Primitive,
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> Vec<u32> {
        let data = &self.model.data;
        let count = primitive.attributes.get("POSITION").map_or(0, |slot| data.len(slot));
        let within = |count: usize| ranges.flat_map(move |range| range.start..range.end.min(count));
        match (data.expanded_indices(primitive), primitive.indices.map(|slot| data.indices(slot))) {
            (Some(all), _) => within(all.len()).map(|corner| all[corner]).collect(),
            (None, Some(IndexData::U16(all))) => {
                within(all.len()).map(|corner| all[corner].into()).collect()
            }
            (None, Some(IndexData::U32(all))) => {
                within(all.len()).map(|corner| all[corner]).collect()
            }
            (None, None) => within(count).map(|corner| corner as u32).collect(),
        }
    }

    fn rebuilt<'f>(
        &mut self,
        mesh: usize,
        choose: impl Fn(&Self, usize, &Primitive) -> Faces<'f>,
    ) -> String {
        let model = self.model;
        let original = Object::parse(model.objects.text(Kind::Mesh, mesh));
        let texts: Vec<Raw> = original.get("primitives").unwrap_or_default();
        let mut primitives = Vec::new();
        for (position, (primitive, text)) in
            model.meshes[mesh].primitives.iter().zip(texts).enumerate()
        {
            let faces = choose(self, position, primitive);
            if !matches!(faces, Faces::None) {
                primitives.push(self.primitive(primitive, text.get(), faces));
            }
        }
        let mut rest = original.clone();
        rest.remove("primitives");
        let rest = self.renumbered(Some(Kind::Mesh), &rest.to_string());
        let mut mesh = Object::parse(&rest);
        mesh.set_text("primitives", format!("[{}]", primitives.join(",")));
        mesh.to_string()
    }

    fn primitive(&mut self, primitive: &Primitive, text: &str, faces: Faces) -> String {
        let (mut rest, mut extensions) = (Object::parse(text), Object::of(primitive.extensions));
        ["attributes", "indices"].iter().for_each(|key| rest.remove(key));
        extensions.remove(names::DRACO);
        if primitive.mode == Mode::Triangles {
            // A Draco stream decodes to a list, even where the primitive declares a strip.
            rest.remove("mode");
        }
        set_extensions(&mut rest, &extensions);
        let (start, end) = (r#"{"primitives":["#, "]}");
        let rest = self.renumbered(Some(Kind::Mesh), &format!("{start}{rest}{end}"));
        let mut text = Object::parse(&rest[start.len()..rest.len() - end.len()]);

        let corners = match faces {
            Faces::None | Faces::All => {
                text.set_text("attributes", self.attributes(&primitive.attributes, None));
                if let Some(indices) = primitive.indices {
                    text.set("indices", self.copy(Kind::Accessor, indices.index()));
                }
                return text.to_string();
            }
            Faces::These(mut corners) => {
                let mut vertices = corners.clone();
                vertices.sort_unstable();
                vertices.dedup();
                for corner in &mut corners {
                    *corner = vertices.partition_point(|vertex| vertex < corner) as u32;
                }
                text.set_text(
                    "attributes",
                    self.attributes(&primitive.attributes, Some(&vertices)),
                );
                Cow::Owned(corners)
            }
            Faces::New(new) => {
                text.set_text("attributes", self.add_attributes(&new.attributes));
                Cow::Borrowed(&new.corners)
            }
        };
        text.set("indices", self.add_indices(&corners));
        match primitive.mode {
            Mode::LineLoop | Mode::LineStrip => text.set("mode", Mode::Lines.as_gl_enum()),
            Mode::TriangleStrip | Mode::TriangleFan => text.remove("mode"),
            Mode::Points | Mode::Lines | Mode::Triangles => {}
        }
        text.to_string()
    }

    fn attributes(&mut self, attributes: &Attributes, vertices: Option<&[u32]>) -> String {
        let mut text = Object::default();
        for (name, slot) in attributes.iter() {
            if vertices.is_none() {
                text.set(name, self.copy(Kind::Accessor, slot.index()));
            } else {
                let accessor = self.accessor(slot, vertices);
                text.set(name, self.lists[Kind::Accessor].push(&accessor));
            }
        }
        text.to_string()
    }
}

fn corners_per_face(mode: Mode) -> usize {
    match mode {
        Mode::Points => 1,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => 2,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => 3,
    }
}
