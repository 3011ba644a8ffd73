//! About how many bytes some items would take in one tile.
//!
//! The layout measures each tile, and corrects these figures by what it finds. So they decide how
//! often a tile is made twice, and never whether it fits.

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::TileItem;
use crate::arrange::Arrange;
use crate::index::MaterialKeyId;

// Typical bytes in a `web` file.
const FILE: f64 = 1500.0;
/// With the mesh, node and accessors of what is merged in it.
const MATERIAL: f64 = 900.0;
const FLOAT: f64 = 1.3;
const FACE: f64 = 1.5;
/// The JSON of a batch and of its mesh.
const BATCH: f64 = 1100.0;
const INSTANCE: f64 = 14.0;
/// A row of the identity table, without its text.
const ROW: f64 = 6.0;
/// Copies are merged while that takes no more than this beyond one stored shape.
const MOST_MERGED: f64 = 2000.0;

/// What an item needs, and may share with others in its tile.
pub(super) struct Needs {
    /// In the order of their keys.
    pub shapes: Box<[ShapeUse]>,
    materials: Box<[MaterialKeyId]>,
}

#[derive(Clone, Copy)]
pub(super) struct ShapeUse {
    pub key: u64,
    /// Of one copy.
    pub bytes: f32,
    pub copies: u32,
}

impl ShapeUse {
    pub fn new(key: u64, floats: f64, faces: u32) -> Self {
        Self { key, bytes: (floats * FLOAT + f64::from(faces) * FACE) as f32, copies: 1 }
    }

    fn total(&self) -> f64 {
        let (each, copies) = (f64::from(self.bytes), f64::from(self.copies));
        let batched = each + BATCH + copies * INSTANCE;
        if (copies - 1.0) * each <= MOST_MERGED {
            copies * each
        } else {
            batched.min(copies * each)
        }
    }
}

impl Needs {
    pub fn new(
        shapes: impl Iterator<Item = ShapeUse>,
        materials: impl Iterator<Item = MaterialKeyId>,
    ) -> Self {
        let (mut shapes, mut materials): (Vec<_>, Vec<_>) = (shapes.collect(), materials.collect());
        shapes.arrange_by_key(|shape| shape.key);
        shapes.dedup_by(|later, first| {
            first.copies += if later.key == first.key { later.copies } else { 0 };
            later.key == first.key
        });
        materials.arrange();
        materials.dedup();
        Self { shapes: shapes.into(), materials: materials.into() }
    }

    pub fn of_all<'n>(all: impl Iterator<Item = &'n Self> + Clone) -> Self {
        let shapes = all.clone().flat_map(|it| it.shapes.iter().copied());
        Self::new(shapes, all.flat_map(|it| it.materials.iter().copied()))
    }
}

pub(super) fn label_bytes(text_length: usize, instances: usize) -> f64 {
    text_length as f64 + ROW + instances as f64 * INSTANCE
}

/// A running sum.
#[derive(Default)]
pub(super) struct Estimate {
    shapes: FxHashMap<u64, ShapeUse>,
    materials: FxHashSet<MaterialKeyId>,
    /// The bytes that the items bring, without those of the file and the materials.
    pub of_items: f64,
}

impl Estimate {
    pub fn of<'i>(items: impl IntoIterator<Item = &'i TileItem>) -> Self {
        let mut this = Self::default();
        items.into_iter().for_each(|item| this.add(item));
        this
    }

    pub fn add(&mut self, item: &TileItem) {
        self.of_items += item.label_bytes + item.texture_bytes;
        self.materials.extend(&item.needs.materials);
        for shape in &item.needs.shapes {
            let known = self.shapes.entry(shape.key).or_insert(ShapeUse { copies: 0, ..*shape });
            self.of_items -= known.total();
            known.copies = known.copies.saturating_add(shape.copies);
            self.of_items += known.total();
        }
    }

    pub fn bytes(&self) -> f64 {
        FILE + self.materials.len() as f64 * MATERIAL + self.of_items
    }
}
