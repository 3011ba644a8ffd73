//! What an item needs in its tile, and may share with other items there.

// Typical bytes in a `web` file.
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
pub struct Needs {
    /// The shapes come in the order of their keys.
    pub(crate) shapes: Box<[ShapeUse]>,
    pub(crate) materials: Box<[u32]>,
}

/// Copies of one shape.
#[derive(Clone, Copy)]
pub struct ShapeUse {
    pub(crate) key: u64,
    /// The bytes of one copy.
    pub(crate) bytes: f32,
    /// The faces of one copy.
    pub(crate) faces: u32,
    pub(crate) copies: u32,
}

impl ShapeUse {
    /// One copy, with this many floats and faces. Copies of one shape should have one `key`.
    pub fn new(key: u64, floats: f64, faces: u32) -> Self {
        Self { key, bytes: (floats * FLOAT + f64::from(faces) * FACE) as f32, faces, copies: 1 }
    }

    /// About how many bytes one copy takes.
    pub fn bytes(&self) -> f64 {
        self.bytes.into()
    }

    pub(crate) fn total(&self) -> f64 {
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
    /// Equal materials must have one number.
    pub fn new(
        shapes: impl Iterator<Item = ShapeUse>,
        materials: impl Iterator<Item = u32>,
    ) -> Self {
        let (mut shapes, mut materials): (Vec<_>, Vec<_>) = (shapes.collect(), materials.collect());
        shapes.sort_by_key(|shape| shape.key);
        shapes.dedup_by(|later, first| {
            first.copies += if later.key == first.key { later.copies } else { 0 };
            later.key == first.key
        });
        materials.sort();
        materials.dedup();
        Self { shapes: shapes.into(), materials: materials.into() }
    }

    pub(crate) fn of_all<'n>(all: impl Iterator<Item = &'n Self> + Clone) -> Self {
        let shapes = all.clone().flat_map(|needs| needs.shapes.iter().copied());
        Self::new(shapes, all.flat_map(|needs| needs.materials.iter().copied()))
    }
}

/// About what a row with this much text takes, together with the input's own instances.
pub fn label_bytes(text_length: usize, instances: usize) -> f64 {
    text_length as f64 + ROW + instances as f64 * INSTANCE
}
