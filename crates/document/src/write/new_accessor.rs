//! Data that an edit adds, in the form in which it will be stored.

use std::hash::Hash;

use gltf_json::accessor::{ComponentType, Type};

use crate::codec::filter::{self, Filtered};
use crate::json::Object;
use crate::model::compression::Filter;
use crate::model::elements::Elements;
use crate::model::format::Format;

/// What new data is for. Data of one use and form shares a buffer view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Usage {
    /// The indices of a triangle list.
    Triangles,
    /// Indices of anything but a triangle list.
    Indices,
    /// Vertex positions, which also get their bounds written.
    Positions,
    /// Another vertex attribute. The number keeps unlike data apart, which compresses better.
    Vertices(u8),
    /// The times of keyframes, which also get their bounds written.
    Times,
    /// Data that is not drawn directly, such as that of instances, numbered likewise.
    Other(u8),
}

impl Usage {
    /// Vertex data is padded to four bytes an element.
    pub(crate) fn stride(self, format: Format) -> usize {
        match self {
            Self::Positions | Self::Vertices(_) => format.size().next_multiple_of(4),
            _ => format.size(),
        }
    }
}

/// An accessor with its data.
#[derive(Clone, Debug)]
pub struct NewAccessor {
    pub(crate) usage: Usage,
    pub(crate) format: Format,
    pub(crate) count: usize,
    pub(crate) filter: Filter,
    /// The accessor of the input whose name and extras it takes, if it gets a new index.
    pub(crate) successor_of: Option<usize>,
    bounds: Option<ValueRange>,
    /// The bytes, held as words so that floats and indices move in without a copy.
    words: Vec<u32>,
}

impl NewAccessor {
    /// Stores `values`, a whole number of elements, in `format`, rounding where that needs it.
    pub fn new(usage: Usage, format: Format, values: Vec<f32>) -> Self {
        let (width, unit) = (format.width(), format.unit());
        let count = values.len() / width;
        let stored = |value: f32| {
            if format.component == ComponentType::F32 { value } else { (value * unit).round() }
        };
        let bounds = matches!(usage, Usage::Positions | Usage::Times)
            .then(|| ValueRange::of(&values, width).map(stored));
        let words = if format.component == ComponentType::F32 {
            bytemuck::cast_vec(values)
        } else {
            let (size, stride) = (format.component.size(), usage.stride(format));
            let mut words = vec![0_u32; (count * stride).div_ceil(4)];
            let elements = bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_mut(stride);
            for (element, values) in elements.zip(values.chunks_exact(width)) {
                for (bytes, &value) in element.chunks_mut(size).zip(values) {
                    bytes.copy_from_slice(&(stored(value) as i64).to_le_bytes()[..size]);
                }
            }
            words
        };
        Self { usage, format, count, filter: Filter::None, successor_of: None, bounds, words }
    }

    /// Stores values that a filter has rounded. Unless the output is in Draco, it must be in
    /// [meshopt](crate::Codec::Meshopt).
    pub fn filtered(usage: Usage, shape: Type, values: Filtered) -> Self {
        let format = values.format(shape);
        let count = size_of_val(values.words.as_slice()) / usage.stride(format);
        let bounds =
            (usage == Usage::Positions).then(|| ValueRange::of(&values.decoded(), format.width()));
        Self {
            usage,
            format,
            count,
            filter: values.filter,
            successor_of: None,
            bounds,
            words: values.words,
        }
    }

    /// Stores indices in 16 bits where they fit.
    pub fn indices(usage: Usage, indices: Vec<u32>) -> Self {
        let count = indices.len();
        // The largest value of a type restarts a strip, so glTF forbids it.
        let (component, words) = if indices.iter().all(|&index| index < u32::from(u16::MAX)) {
            let pair = |pair: &[u32]| pair[0] | pair.get(1).map_or(0, |second| second << 16);
            (ComponentType::U16, indices.chunks(2).map(pair).collect())
        } else {
            (ComponentType::U32, indices)
        };
        let format = Format::new(component, Type::Scalar, false);
        Self { usage, format, count, filter: Filter::None, successor_of: None, bounds: None, words }
    }

    /// Describes data that a Draco stream holds.
    pub(crate) fn in_stream(format: Format, count: usize) -> Self {
        let (usage, filter) = (Usage::Other(0), Filter::None);
        Self { usage, format, count, filter, successor_of: None, bounds: None, words: Vec::new() }
    }

    pub(crate) fn is_in_stream(&self) -> bool {
        self.words.is_empty() && self.count > 0
    }

    /// Lends out its elements as a viewer will see them.
    pub(crate) fn with_elements<T>(&self, read: impl FnOnce(Elements) -> T) -> T {
        let mut plain = self.clone();
        plain.undo_filter();
        let bytes = &bytemuck::cast_slice(&plain.words)[..self.size()];
        let (stride, count, format) = (self.usage.stride(self.format), self.count, self.format);
        read(Elements { bytes, stride, count, format })
    }

    /// Stores the same values in a form that needs no decoder.
    pub(crate) fn undo_filter(&mut self) {
        let stride = self.usage.stride(self.format);
        filter::undo(self.filter, bytemuck::cast_slice_mut(&mut self.words), stride);
        self.filter = Filter::None;
    }

    /// Finds its bounds, if it has none yet.
    pub(crate) fn measure(&mut self) {
        if self.bounds.is_none() {
            self.bounds = Some(self.with_elements(ValueRange::of_elements));
        }
    }

    pub(crate) fn set_bounds(&mut self, elements: Elements) {
        self.bounds = Some(ValueRange::of_elements(elements));
    }

    /// Its JSON, less its place in a view, laid over that of the accessor that it replaces.
    pub(crate) fn describe<'a>(&self, mut text: Object<'a>) -> Object<'a> {
        for outdated in ["bufferView", "byteOffset", "sparse", "normalized", "min", "max"] {
            text.remove(outdated);
        }
        text.set("componentType", self.format.component.as_gl_enum());
        if self.format.normalized {
            text.set("normalized", true);
        }
        text.set("type", self.format.shape);
        text.set("count", self.count);
        if let Some(ValueRange { min, max }) = &self.bounds {
            set_bound(&mut text, "min", min);
            set_bound(&mut text, "max", max);
        }
        text
    }

    /// Equal for accessors that may share their bytes.
    pub(crate) fn content(&self) -> impl Hash + Eq {
        (self.usage, self.format, self.filter, self.count, &self.words)
    }

    pub(crate) fn size(&self) -> usize {
        self.count * self.usage.stride(self.format)
    }

    pub(crate) fn into_words(self) -> Vec<u32> {
        self.words
    }
}

/// The least and the greatest stored value of each component.
#[derive(Clone, Debug)]
struct ValueRange {
    min: Vec<f32>,
    max: Vec<f32>,
}

impl ValueRange {
    fn of(values: &[f32], width: usize) -> Self {
        let (mut min, mut max) = (vec![f32::MAX; width], vec![f32::MIN; width]);
        for element in values.chunks_exact(width) {
            for ((min, max), &value) in min.iter_mut().zip(&mut max).zip(element) {
                (*min, *max) = (min.min(value), max.max(value));
            }
        }
        Self { min, max }
    }

    fn of_elements(elements: Elements) -> Self {
        let values: Vec<f32> = elements.numbers().map(|number| number as f32).collect();
        Self::of(&values, elements.format.width())
    }

    fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        self.min.iter_mut().chain(&mut self.max).for_each(|value| *value = change(*value));
        self
    }
}

/// Whole numbers are written without a fraction.
fn set_bound(text: &mut Object, key: &str, bound: &[f32]) {
    const LARGEST_WHOLE: f32 = 1e9;
    if bound.iter().all(|value| value.fract() == 0.0 && value.abs() < LARGEST_WHOLE) {
        text.set(key, bound.iter().map(|&value| value as i64).collect::<Vec<_>>());
    } else {
        text.set(key, bound);
    }
}
