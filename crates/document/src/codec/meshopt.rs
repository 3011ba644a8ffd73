//! `EXT_` and `KHR_meshopt_compression`, through the reference codec.

use gltf_json::accessor::{ComponentType, Type};
use meshopt::ffi;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::json::{self, Object};
use crate::model::extensions::names::{MESHOPT, MESHOPT_KHR};
use crate::model::format::Format;
use crate::model::schema::{View, whole};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Codec {
    Attributes,
    Triangles,
    Indices,
}

/// A reversible change of form that makes data compress better. The decoder undoes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Filter {
    /// The data as it is.
    #[default]
    None,
    /// Unit vectors by two coordinates.
    Octahedral,
    /// Unit quaternions by three components.
    Quaternion,
    /// Floats as a whole number times a power of two.
    Exponential,
    /// Colours as luma and chroma.
    Color,
}

impl Filter {
    fn allows(self, stride: usize) -> bool {
        match self {
            Self::None | Self::Exponential => true,
            Self::Octahedral | Self::Color => stride == 4 || stride == 8,
            Self::Quaternion => stride == 8,
        }
    }

    /// Undoes the filter. `words` is there for its alignment.
    #[allow(unsafe_code)]
    fn undo(self, words: &mut [u32], stride: usize) {
        let decode = match self {
            Self::None => return,
            Self::Octahedral => ffi::meshopt_decodeFilterOct,
            Self::Quaternion => ffi::meshopt_decodeFilterQuat,
            Self::Exponential => ffi::meshopt_decodeFilterExp,
            Self::Color => ffi::meshopt_decodeFilterColor,
        };
        assert!(self.allows(stride) && stride > 0 && stride.is_multiple_of(4));
        // SAFETY: calls the codec on whole elements inside `words`, at a stride that it accepts.
        unsafe { decode(words.as_mut_ptr().cast(), size_of_val(words) / stride, stride) }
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
        let bits = bits.clamp(2, 16) as i32;
        match bits {
            ..=8 => Self::new(Filter::Octahedral, &meshopt::encode_filter_oct::<i8>(vectors, bits)),
            _ => Self::new(Filter::Octahedral, &meshopt::encode_filter_oct::<i16>(vectors, bits)),
        }
    }

    /// Unit quaternions with `bits` for each of three components, from 4 to 16. They decode to
    /// normalized shorts.
    pub fn rotations(quaternions: &[[f32; 4]], bits: u32) -> Self {
        Self::new(
            Filter::Quaternion,
            &meshopt::encode_filter_quat(quaternions, bits.clamp(4, 16) as i32),
        )
    }

    /// Vectors rounded to a power of two no larger than the step given for each component, or to
    /// 23 bits where that is coarser. They decode to floats.
    pub fn floats<const N: usize>(vectors: impl Iterator<Item = [(f64, f64); N]>) -> Self {
        let encode = |(value, step): (f64, f64)| {
            let exponent_of = |number: f64| (number.to_bits() >> 52 & 0x7FF) as i32 - 1023;
            let exponent =
                exponent_of(step).max(exponent_of(value * 1.000_001) - 22).clamp(-100, 100);
            let mantissa =
                (value * f64::from_bits(((1023 - exponent) as u64) << 52)).round() as i32;
            (exponent as u32) << 24 | mantissa as u32 & 0xFF_FFFF
        };
        Self {
            filter: Filter::Exponential,
            words: vectors.flatten().map(encode).collect(),
            stride: 4 * N,
        }
    }

    fn new<T: bytemuck::Pod>(filter: Filter, elements: &[T]) -> Self {
        Self { filter, words: bytemuck::pod_collect_to_vec(elements), stride: size_of::<T>() }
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
        self.filter.undo(&mut words, self.stride);
        match (self.filter, self.stride) {
            (Filter::Exponential, _) => bytemuck::cast_vec(words),
            (_, 4) => {
                bytemuck::cast_slice(&words).iter().map(|&it: &i8| f32::from(it) / 127.0).collect()
            }
            _ => bytemuck::cast_slice(&words)
                .iter()
                .map(|&it: &i16| f32::from(it) / 32767.0)
                .collect(),
        }
    }
}

/// The extension on one buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Compression {
    #[serde(skip)]
    pub name: &'static str,
    #[serde(deserialize_with = "whole")]
    pub buffer: u32,
    #[serde(default, deserialize_with = "whole")]
    pub byte_offset: usize,
    #[serde(deserialize_with = "whole")]
    pub byte_length: usize,
    #[serde(deserialize_with = "whole")]
    pub byte_stride: usize,
    #[serde(deserialize_with = "whole")]
    count: u32,
    pub mode: Codec,
    #[serde(default)]
    pub filter: Filter,
}

impl Compression {
    pub const NAMES: [&str; 2] = [MESHOPT, MESHOPT_KHR];

    /// Checks what the codec would otherwise assert.
    pub fn of(text: &str, view: &View, at: impl Fn() -> String) -> Result<Option<Self>, Error> {
        let object = Object::parse(text);
        let extensions = object.object("extensions");
        let found = Self::NAMES.into_iter().find_map(|name| Some((name, extensions.text(name)?)));
        let Some((name, text)) = found else { return Ok(None) };
        let at = || format!("{}.extensions.{name}", at());
        let this = Self { name, ..json::parse(text, at)? };
        let (stride, count) = (this.byte_stride, this.count as usize);
        let is_sound = match this.mode {
            Codec::Attributes => {
                (4..=256).contains(&stride)
                    && stride.is_multiple_of(4)
                    && this.filter.allows(stride)
            }
            Codec::Triangles if !count.is_multiple_of(3) => false,
            _ => (stride == 2 || stride == 4) && this.filter == Filter::None,
        };
        if !is_sound {
            return Err(Error::invalid(
                at(),
                "the mode, filter, stride and count do not go together",
            ));
        }
        if stride * count != view.byte_length {
            return Err(Error::invalid(at(), "count × byteStride is not the view's byteLength"));
        }
        Ok(Some(this))
    }

    /// `None` if the stream is damaged.
    #[allow(unsafe_code)]
    pub fn decode(&self, stream: &[u8], undo_filter: bool) -> Option<Vec<u8>> {
        let (count, stride) = (self.count as usize, self.byte_stride);
        let decode = match self.mode {
            Codec::Attributes => ffi::meshopt_decodeVertexBuffer,
            Codec::Triangles => ffi::meshopt_decodeIndexBuffer,
            Codec::Indices => ffi::meshopt_decodeIndexSequence,
        };
        let mut words = vec![0_u32; (count * stride).div_ceil(4)];
        // SAFETY: calls the codec, which checks its stream. `words` holds `count` elements, and
        // `of` has checked the stride and the count.
        let status = unsafe {
            decode(words.as_mut_ptr().cast(), count, stride, stream.as_ptr(), stream.len())
        };
        if status == 0 && undo_filter {
            self.filter.undo(&mut words, stride);
        }
        (status == 0).then(|| bytemuck::cast_slice(&words)[..count * stride].to_vec())
    }
}

/// Compresses whole elements of `stride` bytes, for the extension called `name`.
pub(crate) fn encode(bytes: &[u8], stride: usize, codec: Codec, name: &str) -> Option<Vec<u8>> {
    let indices = || -> Vec<u32> {
        let index =
            |bytes: &[u8]| bytes.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte));
        bytes.chunks_exact(stride).map(index).collect()
    };
    match codec {
        Codec::Attributes => encode_attributes(bytes, stride, i32::from(name == MESHOPT_KHR)),
        Codec::Triangles => meshopt::encode_index_buffer(&indices(), u32::MAX as usize).ok(),
        Codec::Indices => meshopt::encode_index_sequence(&indices(), u32::MAX as usize).ok(),
    }
    .filter(|stream| !stream.is_empty())
}

/// `EXT_` allows only version 0 of the format.
#[allow(unsafe_code)]
fn encode_attributes(bytes: &[u8], stride: usize, version: i32) -> Option<Vec<u8>> {
    const LEVEL: i32 = 2;
    if !(4..=256).contains(&stride) || !stride.is_multiple_of(4) {
        return None;
    }
    let count = bytes.len() / stride;
    // SAFETY: calls the codec with a stride that it accepts, `count` whole elements to read, and
    // the true size of the buffer to write.
    unsafe {
        let mut stream = vec![0; ffi::meshopt_encodeVertexBufferBound(count, stride)];
        let (to, room, from) = (stream.as_mut_ptr(), stream.len(), bytes.as_ptr().cast());
        let size =
            ffi::meshopt_encodeVertexBufferLevel(to, room, from, count, stride, LEVEL, version);
        Some(stream[..size].to_vec())
    }
}
