//! About how many bytes and faces some items would take in one tile.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::item::TileItem;
use crate::needs::ShapeUse;

// Typical bytes in a `web` file.
const FILE: f64 = 1500.0;
/// With the mesh, node and accessors of what is merged in it.
const MATERIAL: f64 = 900.0;
/// A running sum.
#[derive(Default)]
pub struct Estimate {
    shapes: FxHashMap<u64, ShapeUse>,
    materials: FxHashSet<u32>,
    /// The bytes that the items bring, without those of the file and the materials.
    pub of_items: f64,
    /// The faces that are drawn.
    pub faces: u64,
    /// Those of one copy of each shape.
    pub stored_faces: u64,
    /// The copies of all shapes.
    pub pieces: u64,
}

impl Estimate {
    pub fn of<'i, P: 'i>(items: impl IntoIterator<Item = &'i TileItem<P>>) -> Self {
        let mut this = Self::default();
        items.into_iter().for_each(|item| this.add(item));
        this
    }

    pub fn add<P>(&mut self, item: &TileItem<P>) {
        self.of_items += item.label_bytes + item.texture_bytes;
        self.faces += item.faces;
        self.materials.extend(&item.needs.materials);
        for shape in &item.needs.shapes {
            let known = self.shapes.entry(shape.key).or_insert(ShapeUse { copies: 0, ..*shape });
            self.stored_faces += if known.copies == 0 { u64::from(shape.faces) } else { 0 };
            self.pieces += u64::from(shape.copies);
            self.of_items -= known.total();
            known.copies = known.copies.saturating_add(shape.copies);
            self.of_items += known.total();
        }
    }

    pub fn bytes(&self) -> f64 {
        FILE + self.materials.len() as f64 * MATERIAL + self.of_items
    }
}
