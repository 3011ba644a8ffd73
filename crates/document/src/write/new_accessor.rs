//! Data that an edit adds, in the form in which it will be stored.

use gltf_json::accessor::{ComponentType, Type};

use crate::codec::filter::Filtered;
use crate::json::Object;
use crate::model::compression::Filter;
use crate::model::format::Format;

/// What new data is for. Data of one use and form shares a buffer view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Usage {
    /// The indices of a triangle list.
    Triangles,
    /// Other indices.
    Indices,
    /// Vertex positions, which also get their bounds written.
    Positions,
    /// Another vertex attribute. The number keeps unlike data apart, which compresses better.
    Vertices(u8),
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
    pub(crate) bounds: Option<[[f32; 3]; 2]>,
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
        let bounds =
            (usage == Usage::Positions).then(|| bounds_of(&values).map(|end| end.map(stored)));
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
        Self { usage, format, count, filter: Filter::None, bounds, words }
    }

    /// Stores values that a filter has rounded. The output must be [compressed](crate::Edit::compress).
    pub fn filtered(usage: Usage, shape: Type, values: Filtered) -> Self {
        let format = values.format(shape);
        let count = size_of_val(values.words.as_slice()) / usage.stride(format);
        let bounds = (usage == Usage::Positions).then(|| bounds_of(&values.decoded()));
        Self { usage, format, count, filter: values.filter, bounds, words: values.words }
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
        Self { usage, format, count, filter: Filter::None, bounds: None, words }
    }

    /// Its JSON, less its place in a view.
    pub(crate) fn describe(&self) -> Object<'static> {
        let mut text = Object::default();
        text.set("componentType", self.format.component.as_gl_enum());
        if self.format.normalized {
            text.set("normalized", true);
        }
        text.set("type", self.format.shape);
        text.set("count", self.count);
        for (key, bound) in ["min", "max"].into_iter().zip(self.bounds.into_iter().flatten()) {
            let is_whole = bound.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e9);
            if is_whole { text.set(key, bound.map(|it| it as i64)) } else { text.set(key, bound) }
        }
        text
    }

    pub(crate) fn size(&self) -> usize {
        self.count * self.usage.stride(self.format)
    }

    pub(crate) fn into_words(self) -> Vec<u32> {
        self.words
    }
}

fn bounds_of(positions: &[f32]) -> [[f32; 3]; 2] {
    let widened = |[low, high]: [[f32; 3]; 2], point: &[f32; 3]| {
        [[0, 1, 2].map(|k| low[k].min(point[k])), [0, 1, 2].map(|k| high[k].max(point[k]))]
    };
    positions.as_chunks().0.iter().fold([[f32::MAX; 3], [f32::MIN; 3]], widened)
}
