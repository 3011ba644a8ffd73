//! A list of changes to a document.

use gltf_json::accessor::{ComponentType, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codec::meshopt::{Filter, Filtered};
use crate::json::Object;
use crate::model::document::{Document, extension_list};
use crate::model::format::Format;
use crate::model::kind::{Kind, PerKind};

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

    /// Stores values that a filter has rounded. The output must be [compressed](Edit::compress).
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

/// Objects to add, replace and remove.
///
/// All text uses the document's indices and those that the `add` methods return; writing
/// renumbers them. Meshes, materials and data that the edit leaves unreferenced are dropped.
pub struct Edit<'a> {
    pub(crate) root: Object<'a>,
    pub(crate) counts: PerKind<usize>,
    pub(crate) replaced: PerKind<FxHashMap<usize, String>>,
    pub(crate) added: PerKind<Vec<String>>,
    pub(crate) removed_nodes: FxHashSet<usize>,
    pub(crate) accessors: Vec<NewAccessor>,
    pub(crate) views: Vec<Vec<u8>>,
    pub(crate) compress: bool,
}

impl<'a> Edit<'a> {
    /// No change yet.
    pub fn new(document: &Document<'a>) -> Self {
        Self {
            root: document.root.clone(),
            counts: PerKind::from_fn(|kind| document.count(kind)),
            replaced: PerKind::default(),
            added: PerKind::default(),
            removed_nodes: FxHashSet::default(),
            accessors: Vec::new(),
            views: Vec::new(),
            compress: false,
        }
    }

    /// The top-level members other than the arrays of objects.
    pub fn root(&mut self) -> &mut Object<'a> {
        &mut self.root
    }

    /// How many objects of a kind the document has, with those that [`Self::add`] has added.
    pub fn count(&self, kind: Kind) -> usize {
        self.counts[kind] + self.added[kind].len()
    }

    /// Gives an object of the document a new text. Accessors, views and buffers are rebuilt on
    /// writing, and cannot be replaced.
    pub fn replace(&mut self, kind: Kind, index: usize, text: String) {
        self.replaced[kind].insert(index, text);
    }

    /// Adds an object other than an accessor, a view or a buffer, and returns its index.
    pub fn add(&mut self, kind: Kind, text: String) -> usize {
        self.added[kind].push(text);
        self.count(kind) - 1
    }

    /// Removes a node that nothing refers to any more.
    pub fn remove_node(&mut self, index: usize) {
        self.removed_nodes.insert(index);
    }

    /// Adds an accessor and returns its index.
    pub fn add_accessor(&mut self, accessor: NewAccessor) -> usize {
        self.accessors.push(accessor);
        self.counts[Kind::Accessor] + self.accessors.len() - 1
    }

    /// Adds a buffer view that is never compressed, and returns its index.
    pub fn add_view(&mut self, bytes: Vec<u8>) -> usize {
        self.views.push(bytes);
        self.counts[Kind::BufferView] + self.views.len() - 1
    }

    /// Compresses all accessors with meshopt, not only those of a file that already is.
    pub fn compress(&mut self) {
        self.compress = true;
    }

    /// Lists an extension as used.
    pub fn use_extension(&mut self, name: &str) {
        list_extension(&mut self.root, "extensionsUsed", name);
    }

    /// Lists an extension as used and required.
    pub fn require_extension(&mut self, name: &str) {
        require_extension(&mut self.root, name);
    }
}

pub(crate) fn require_extension(root: &mut Object, name: &str) {
    list_extension(root, "extensionsUsed", name);
    list_extension(root, "extensionsRequired", name);
}

pub(crate) fn unlist_extension(root: &mut Object, name: &str) {
    for key in ["extensionsUsed", "extensionsRequired"] {
        let mut names = extension_list(root, key);
        names.retain(|listed| listed != name);
        if names.is_empty() { root.remove(key) } else { root.set(key, names) }
    }
}

fn list_extension(root: &mut Object, key: &str, name: &str) {
    let mut names = extension_list(root, key);
    if !names.iter().any(|listed| listed == name) {
        names.push(name.to_owned());
        root.set(key, names);
    }
}
