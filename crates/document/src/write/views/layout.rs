//! The form in which a new view stores its accessors.

use gltf_json::accessor::Type;

use crate::model::compression::{Encoding, Filter};
use crate::model::format::Format;
use crate::write::file::segments::Segments;
use crate::write::new_accessor::Usage;

/// What accessors must have in common to share a new view.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ViewLayout {
    pub usage: Usage,
    pub stride: usize,
    /// The meshopt encoding, or `None` for a view that is not compressed.
    pub encoding: Option<Encoding>,
    pub filter: Filter,
}

impl ViewLayout {
    pub fn new(usage: Usage, format: Format, filter: Filter, compress: bool) -> Self {
        let stride = usage.stride(format);
        let is_index = matches!(usage, Usage::Triangles | Usage::Indices);
        // The codec does not take indices of one byte, and a filter cannot do without the codec.
        if (!compress && filter == Filter::None) || (is_index && stride == 1) {
            return Self::uncompressed(usage, format);
        }
        let (encoding, stride) = match usage {
            Usage::Triangles => (Encoding::Triangles, stride),
            Usage::Indices => (Encoding::Indices, stride),
            _ if stride.is_multiple_of(4) => (Encoding::Attributes, stride),
            // The codec needs whole words, so it is given other data one word at a time.
            _ => (Encoding::Attributes, 4),
        };
        Self { usage, stride, encoding: Some(encoding), filter }
    }

    /// Without compression there is no gain in keeping unlike data apart, so usages fold together.
    pub fn uncompressed(usage: Usage, format: Format) -> Self {
        let (usage, stride) = match usage {
            Usage::Positions | Usage::Vertices(_) => (Usage::Positions, usage.stride(format)),
            Usage::Triangles | Usage::Indices => (Usage::Indices, usage.stride(format)),
            // Validators refuse a view that holds both inverse bind matrices and animation keys.
            Usage::Times | Usage::Other(_) => {
                (Usage::Other((format.shape == Type::Mat4).into()), 4)
            }
        };
        Self { usage, stride, encoding: None, filter: Filter::None }
    }
}

/// A new view, before it is compressed.
pub(crate) struct PackedView<'a> {
    pub layout: ViewLayout,
    pub data: Segments<'a>,
}
