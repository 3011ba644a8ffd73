//! Finds the settings under which Draco's quantizers change nothing.

use draco_core::normal_compression_utils::OctahedronToolBox;

/// Draco quantizes in floats, and adds a half before it rounds down. That is exact up to here.
const MOST_GRID_BITS: u32 = f32::MANTISSA_DIGITS - 1;
/// The bits that each of a normal's two coordinates may have. CesiumJS decodes normals itself and is
/// out by half a step, which would show with fewer.
pub const DRACO_NORMAL_BITS: [u32; 6] = [8, 9, 10, 12, 14, 16];

/// A grid whose step is a power of two, on which all of an attribute's values lie.
pub(super) struct Grid {
    pub bits: u32,
    /// Draco spans its grid over the values that it is given, drawn or not. With this element
    /// among them, the step comes out as the power of two.
    pub far_corner: Vec<f32>,
}

impl Grid {
    /// The coarsest grid under these elements of `width` floats, unless it is too fine for Draco.
    pub fn under(values: &[f32], width: usize) -> Option<Self> {
        if !values.iter().all(|value| value.is_normal() || *value == 0.0) {
            return None;
        }
        let steps = values.iter().filter(|&&value| value != 0.0).map(|&value| lowest_bit(value));
        let step = steps.reduce(f32::min).unwrap_or(1.0);
        let component = |k: usize| values.iter().skip(k).step_by(width).copied();
        let least: Vec<f32> = (0..width).map(|k| component(k).fold(f32::MAX, f32::min)).collect();
        let extents = (0..width).map(|k| component(k).fold(f32::MIN, f32::max) - least[k]);
        let cells = (extents.fold(0.0, f32::max) / step) as u32;
        let bits = (u32::BITS - cells.leading_zeros()).max(1);
        if bits > MOST_GRID_BITS || !step.recip().is_normal() {
            return None;
        }

        // One axis is enough to set the range, provided that its far end is a float.
        let range = ((1 << bits) - 1) as f32 * step;
        let is_exact = |least: f32| f64::from(least + range) == f64::from(least) + f64::from(range);
        let axis = least.iter().position(|&least| is_exact(least))?;
        let mut far_corner = least;
        far_corner[axis] += range;
        Some(Self { bits, far_corner })
    }
}

/// The largest power of two that divides a normal float.
fn lowest_bit(value: f32) -> f32 {
    const FRACTION: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
    let (size, bits) = (value.abs(), value.abs().to_bits());
    if bits & FRACTION == 0 { size } else { size - f32::from_bits(bits & (bits - 1)) }
}

/// The nearest unit vectors that Draco can store as normals, with `bits` for each of two coordinates.
pub fn nearest_draco_normals(
    normals: impl Iterator<Item = [f32; 3]>,
    bits: u32,
) -> impl Iterator<Item = [f32; 3]> {
    let mut octahedron = OctahedronToolBox::new();
    octahedron.set_quantization_bits(bits.clamp(2, 16) as i32);
    normals.map(move |normal| {
        let (s, t) = octahedron.float_vector_to_quantized_octahedral_coords(&normal);
        octahedron.quantized_octahedral_coords_to_unit_vector(s, t)
    })
}

/// The bits at which these normals are their own [nearest](nearest_draco_normals), if any.
pub(super) fn normal_bits(normals: &[[f32; 3]]) -> Option<u32> {
    let given = || normals.iter().copied();
    DRACO_NORMAL_BITS.into_iter().find(|&bits| nearest_draco_normals(given(), bits).eq(given()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_is_the_coarsest_that_holds_every_value() {
        let grid = Grid::under(&[-0.75, 8.0, 1.5, 9.0], 2).unwrap();
        assert_eq!((grid.bits, grid.far_corner), (4, vec![3.0, 8.0]));
        assert!(Grid::under(&[0.1, 1000.0], 1).is_none());
        assert!(Grid::under(&[0.0, f32::NAN], 1).is_none());
    }
}
