//! Cuts a long cluster in two. Thousands of nearly equal boxes chain into one cluster, which would
//! keep one thread busy and outgrow its cache.

use super::descriptor::{DescribedShape, Descriptor};

/// Fewer shapes than this are not worth cutting.
const LEAST: usize = 4096;

/// A slab across one number of the summary, as thick as the widest window. Once the shapes inside
/// it have their classes, none on one side can match any on the other.
pub(super) struct Slab {
    axis: usize,
    middle: f32,
    thickness: f32,
}

impl Slab {
    /// The slab through the median that holds the fewest shapes, if it holds few. Its shapes become
    /// prototypes out of turn, so it must not run through a crowd of true copies.
    pub fn across(shapes: &[DescribedShape]) -> Option<Self> {
        if shapes.len() < LEAST {
            return None;
        }
        let descriptors = || shapes.iter().map(|shape| &shape.descriptor);
        let slabs = (0..4).map(|axis| {
            let mut values: Vec<f32> =
                descriptors().map(|descriptor| descriptor.summary[axis]).collect();
            let middle = *values.select_nth_unstable_by(shapes.len() / 2, f32::total_cmp).1;
            let thickness =
                descriptors().map(|descriptor| descriptor.windows()[axis]).fold(0.0, f32::max);
            let slab = Self { axis, middle, thickness };
            (descriptors().filter(|descriptor| slab.reaches(descriptor)).count(), slab)
        });
        let (reached, slab) = slabs.min_by_key(|(reached, _)| *reached)?;
        (1..shapes.len() / 4).contains(&reached).then_some(slab)
    }

    pub fn holds(&self, shape: &Descriptor) -> bool {
        self.offset(shape).abs() <= 0.5
    }

    /// Whether the shape could be a copy of one that the slab holds.
    pub fn reaches(&self, shape: &Descriptor) -> bool {
        self.offset(shape).abs() <= 1.5
    }

    pub fn has_below(&self, shape: &Descriptor) -> bool {
        self.offset(shape) < 0.0
    }

    /// How far a shape lies from the middle of the slab, in slab thicknesses.
    fn offset(&self, shape: &Descriptor) -> f32 {
        (shape.summary[self.axis] - self.middle) / self.thickness
    }
}
