//! Meshopt's filters, which round values into a form that compresses well.

use gltf_json::accessor::{ComponentType, Type};
use meshoptimizer_rs::codec;

use super::workspace;
use crate::model::compression::Filter;
use crate::model::format::Format;

pub(crate) fn allows_stride(filter: Filter, stride: usize) -> bool {
    match filter {
        Filter::None | Filter::Exponential => true,
        Filter::Octahedral | Filter::Color => stride == 4 || stride == 8,
        Filter::Quaternion => stride == 8,
    }
}

/// Undoes a filter in place, on whole elements of a stride that it allows.
pub(crate) fn undo(filter: Filter, bytes: &mut [u8], stride: usize) {
    const BLOCK_ELEMENTS: usize = 1024;
    let decode = match filter {
        Filter::None => return,
        Filter::Octahedral => codec::decode_filter_oct,
        Filter::Quaternion => codec::decode_filter_quat,
        Filter::Exponential => codec::decode_filter_exp,
        Filter::Color => codec::decode_filter_color,
    };
    let (workspace, mut scratch) = (&mut workspace(), Vec::new());
    let mut try_decode = |elements: &mut [u8]| {
        elements.clone_into(&mut scratch);
        let result = decode(&mut scratch, elements.len() / stride, stride, workspace);
        result.map(|()| elements.copy_from_slice(&scratch))
    };
    // The codec stops at an element that stands for no value, such as a normal of zeros. Viewers
    // show such files, so that element stays as it is and the others are decoded one by one.
    for block in bytes.chunks_mut(BLOCK_ELEMENTS * stride) {
        if try_decode(block).is_err() {
            block.chunks_mut(stride).for_each(|element| _ = try_decode(element));
        }
    }
}

/// Values rounded into a filter's form.
#[derive(Clone, Debug)]
pub struct Filtered {
    pub(crate) filter: Filter,
    pub(crate) words: Vec<u32>,
    stride: usize,
}

impl Filtered {
    /// Unit vectors with `bits` for each of two coordinates, from 2 to 16. They decode to
    /// normalized bytes up to 8 bits, else to shorts. The fourth component is kept as it is.
    pub fn directions(vectors: &[[f32; 4]], bits: u32) -> Self {
        let bits = bits.clamp(2, 16);
        let (count, stride) = (vectors.len(), if bits <= 8 { 4 } else { 8 });
        let floats = vectors.as_flattened();
        let encoded = codec::encode_filter_oct(count, stride, bits, floats, &mut workspace());
        Self::new(Filter::Octahedral, encoded, stride)
    }

    /// Unit quaternions with `bits` for each of three components, from 4 to 16. They decode to
    /// normalized shorts.
    pub fn rotations(quaternions: &[[f32; 4]], bits: u32) -> Self {
        let (count, stride, bits) = (quaternions.len(), 8, bits.clamp(4, 16));
        let floats = quaternions.as_flattened();
        let encoded = codec::encode_filter_quat(count, stride, bits, floats, &mut workspace());
        Self::new(Filter::Quaternion, encoded, stride)
    }

    /// Vectors rounded to a power of two no larger than the step given for each component, or to
    /// 23 bits where that is coarser. They decode to floats.
    pub fn floats<const N: usize>(vectors: impl Iterator<Item = [(f64, f64); N]>) -> Self {
        let encode = |(value, step)| exponential(value, step);
        Self {
            filter: Filter::Exponential,
            words: vectors.flatten().map(encode).collect(),
            stride: 4 * N,
        }
    }

    fn new(
        filter: Filter,
        encoded: Result<Vec<u8>, meshoptimizer_rs::Error>,
        stride: usize,
    ) -> Self {
        let bytes = encoded.expect("the filter allows this stride and this many bits");
        Self { filter, words: bytemuck::pod_collect_to_vec(&bytes), stride }
    }

    pub(crate) fn format(&self, shape: Type) -> Format {
        match (self.filter, self.stride) {
            (Filter::Exponential, _) => Format::floats(shape),
            (_, 4) => Format::new(ComponentType::I8, shape, true),
            _ => Format::new(ComponentType::I16, shape, true),
        }
    }

    /// Every component as a viewer will see it, four for each direction and rotation.
    pub fn decoded(&self) -> Vec<f32> {
        let mut words = self.words.clone();
        undo(self.filter, bytemuck::cast_slice_mut(&mut words), self.stride);
        match (self.filter, self.stride) {
            (Filter::Exponential, _) => bytemuck::cast_vec(words),
            (_, 4) => bytemuck::cast_slice(&words)
                .iter()
                .map(|&component: &i8| f32::from(component) / 127.0)
                .collect(),
            _ => bytemuck::cast_slice(&words)
                .iter()
                .map(|&component: &i16| f32::from(component) / 32767.0)
                .collect(),
        }
    }
}

/// A signed 8-bit exponent above a signed 24-bit mantissa.
fn exponential(value: f64, step: f64) -> u32 {
    const MANTISSA_BITS: i32 = 24;
    /// The range that the extension allows.
    const LARGEST_EXPONENT: i32 = 100;
    /// Keeps a value just below a power of two from rounding up out of the mantissa.
    const HEADROOM: f64 = 1.000_001;
    const F64_BIAS: i32 = 1023;
    const F64_FRACTION_BITS: u32 = 52;

    let floor_log2 = |number: f64| (number.abs().to_bits() >> F64_FRACTION_BITS) as i32 - F64_BIAS;
    // The sign and the leading one take two of the mantissa's bits.
    let finest = floor_log2(value * HEADROOM) - (MANTISSA_BITS - 2);
    let exponent = floor_log2(step).max(finest).clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT);
    let scale = f64::from_bits(((F64_BIAS - exponent) as u64) << F64_FRACTION_BITS);
    let mantissa = (value * scale).round() as i32;
    (exponent as u32) << MANTISSA_BITS | mantissa as u32 & ((1 << MANTISSA_BITS) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_normal_of_zeros_does_not_stop_the_others() {
        let along_x = [127, 0, 127, 0];
        let mut bytes = [along_x, [0; 4], along_x].concat();
        undo(Filter::Octahedral, &mut bytes, 4);
        assert_eq!(bytes, [[127, 0, 0, 0], [0; 4], [127, 0, 0, 0]].concat());
    }
}
