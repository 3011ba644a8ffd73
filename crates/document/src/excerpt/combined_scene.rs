//! Gathers meshes of several models in one, to be measured and never to be shown.

use serde_json::json;

use super::{Copier, Excerpt, ExcerptDraft};
use crate::error::Error;
use crate::model::Model;
use crate::model::kind::Kind;

/// Meshes with their materials, where they stand in the world. Each model has one top node.
#[derive(Default)]
pub struct CombinedScene {
    draft: ExcerptDraft,
    tops: Vec<usize>,
}

impl CombinedScene {
    /// Each of `drawings` is a mesh and a matrix.
    pub(crate) fn add(&mut self, model: &Model, drawings: Vec<(usize, [f64; 16])>) {
        // The images are left out, under names that keep them apart.
        let name = |image| Some(format!("{}-{image}", self.tops.len()));
        let file = |image| name(image).map(|uri| super::ImageFile { uri, new_type: None });
        let image_files: Vec<_> = (0..model.objects.count(Kind::Image)).map(file).collect();
        let excerpt = Excerpt { image_files: &image_files, ..Excerpt::default() };
        let mut copier = Copier::new(model, &excerpt, &mut self.draft);
        let node = |(mesh, matrix): (usize, [f64; 16])| {
            let node = json!({ "mesh": copier.copy(Kind::Mesh, mesh), "matrix": matrix });
            copier.lists[Kind::Node].push(&node.to_string())
        };
        let top = json!({ "children": drawings.into_iter().map(node).collect::<Vec<_>>() });
        self.tops.push(self.draft.lists[Kind::Node].push(&top.to_string()));
    }

    /// Encodes the scene as a GLB.
    pub fn finish(mut self) -> Result<Vec<u8>, Error> {
        self.draft.lists[Kind::Scene].push(&json!({ "nodes": self.tops }).to_string());
        self.draft.finish(json!({ "asset": { "version": "2.0" } }).to_string())
    }
}
