//! Decides what is compressed with meshopt, and under which of its two extensions.

use super::layout::{PackedView, ViewLayout};
use crate::codec::download::{self, DownloadForm};
use crate::codec::meshopt;
use crate::model::Model;
use crate::model::compression::{Compression, Encoding, Filter};
use crate::model::extensions::Declared;
use crate::model::extensions::names::{MESHOPT, MESHOPT_KHR};
use crate::model::kind::Kind;
use crate::write::edit::{Codec, Edit};
use crate::write::file::segments::Segments;
use crate::write::new_accessor::Usage;
use crate::write::survivors::Survivors;

/// About what the meshopt extension adds to the JSON of a view, in bytes.
const EXTENSION_COST: usize = 128;

pub(crate) struct Compressor {
    /// Whether the edit asks for everything to be compressed.
    pub compresses_all: bool,
    /// Whether the edit asks for another codec, so that nothing may need meshopt.
    pub decodes_all: bool,
    /// The extension that new views use.
    pub extension: &'static str,
    /// The meshopt extensions that the input requires. Its viewers have a decoder anyway.
    required: Vec<&'static str>,
}

/// A new view as it will be stored.
pub(crate) struct EncodedView<'a> {
    pub layout: ViewLayout,
    pub decoded_length: usize,
    pub data: Segments<'a>,
}

impl Compressor {
    /// The views that dissolve must no longer be among the `survivors`.
    pub fn new(model: &Model, edit: &Edit, survivors: &Survivors) -> Self {
        let decodes_all = edit.codec == Codec::Draco;
        let is_required =
            |name: &&str| !decodes_all && Declared::Required.has(&model.objects.root, name);
        let required: Vec<&str> = Compression::NAMES.into_iter().filter(is_required).collect();
        let copies_a_khr_view = model.data.storage.compressed_views.iter().any(|(&index, view)| {
            view.compression.name == MESHOPT_KHR && survivors.is_alive[Kind::BufferView][index]
        });
        // Many viewers lack the newer extension, so it is used only where the output needs it anyway.
        let uses_khr = !edit.recodes() && required.contains(&MESHOPT_KHR) && copies_a_khr_view;
        let extension = if uses_khr { MESHOPT_KHR } else { MESHOPT };
        Self { compresses_all: edit.codec == Codec::Meshopt, decodes_all, extension, required }
    }

    pub fn compresses_new_accessors(&self) -> bool {
        self.compresses_all || !self.required.is_empty()
    }

    /// Whether data that leaves a compressed view is compressed again.
    pub fn recompresses(&self, compression: &Compression) -> bool {
        self.compresses_all || self.required.contains(&compression.name)
    }

    /// Whether the extension that new views use has this filter.
    pub fn has_filter(&self, filter: Filter) -> bool {
        filter != Filter::Color || self.extension == MESHOPT_KHR
    }

    /// Compresses a view if its layout asks for that and it pays.
    pub fn encode<'a>(&self, PackedView { layout, data }: PackedView<'a>) -> EncodedView<'a> {
        let (decoded_length, ViewLayout { stride, filter, .. }) = (data.len(), layout);
        let form = layout.encoding.and_then(|encoding| match encoding {
            Encoding::Attributes if self.compresses_all => {
                download::smaller_form(&data.joined(), stride, filter)
            }
            _ => meshopt::encode(&data.joined(), stride, encoding, self.extension)
                .map(DownloadForm::Stream),
        });
        let plain = ViewLayout { encoding: None, filter: Filter::None, ..layout };
        let in_its_place = |bytes| Segments::owning(bytes).marked_like(&data);
        let (layout, data) = match form {
            // Only the decoder undoes a filter.
            Some(DownloadForm::Stream(stream))
                if pays(&stream, decoded_length) || filter != Filter::None =>
            {
                (layout, in_its_place(stream))
            }
            Some(DownloadForm::Plain(bytes)) => (plain, in_its_place(bytes)),
            _ => (plain, data),
        };
        EncodedView { layout, decoded_length, data }
    }

    /// Compresses numbers that no accessor describes, in whichever encoding suits them.
    pub fn encode_numbers(&self, bytes: Vec<u8>, stride: usize) -> EncodedView<'static> {
        let decoded_length = bytes.len();
        let layout = |encoding| ViewLayout {
            usage: Usage::Other(0),
            stride,
            encoding,
            filter: Filter::None,
        };
        let smallest = [Encoding::Attributes, Encoding::Indices]
            .into_iter()
            .filter(|&encoding| self.compresses_all && keeps_numbers(&bytes, stride, encoding))
            .filter_map(|encoding| {
                Some((encoding, meshopt::encode(&bytes, stride, encoding, self.extension)?))
            })
            .min_by_key(|(_, stream)| stream.len())
            .filter(|(_, stream)| pays(stream, decoded_length));
        let (encoding, data) =
            smallest.map_or((None, bytes), |(encoding, stream)| (Some(encoding), stream));
        EncodedView { layout: layout(encoding), decoded_length, data: Segments::owning(data) }
    }

    /// For a view that is copied whole: its filter and stream under the extension that new views
    /// use, if it has to change, so that the output needs one extension and not two.
    pub fn transcode(&self, model: &Model, view: usize) -> Option<(Filter, Vec<u8>)> {
        let storage = &model.data.storage;
        let compression = &storage.compressed_view(view)?.compression;
        let has_fallback = storage.uncompressed_view(view).is_some();
        if !self.compresses_all || compression.name == self.extension || has_fallback {
            return None;
        }
        let stream = storage.stream(compression);
        let (filter, bytes) = match compression.encoding {
            // The two extensions store indices alike.
            Encoding::Triangles | Encoding::Indices => {
                return Some((Filter::None, stream.to_vec()));
            }
            Encoding::Attributes if self.has_filter(compression.filter) => {
                (compression.filter, meshopt::decode_filtered(compression, stream)?)
            }
            Encoding::Attributes => (Filter::None, storage.view(view).to_vec()),
        };
        let stride = compression.byte_stride;
        Some((filter, meshopt::encode(&bytes, stride, Encoding::Attributes, self.extension)?))
    }
}

fn pays(stream: &[u8], decoded_length: usize) -> bool {
    stream.len() + EXTENSION_COST < decoded_length
}

/// Whether an encoding would give these elements back exactly.
fn keeps_numbers(bytes: &[u8], stride: usize, encoding: Encoding) -> bool {
    // The index codec spends two bits of each 32-bit difference on a sign and a flag.
    const LIMIT_OF_INDICES: u32 = 1 << 30;
    let is_small = |word: &[u8; 4]| u32::from_le_bytes(*word) < LIMIT_OF_INDICES;
    bytes.len().is_multiple_of(stride)
        && match (encoding, stride) {
            (Encoding::Attributes, _) | (Encoding::Indices, 2) => true,
            (Encoding::Indices, 4) => bytes.as_chunks().0.iter().all(is_small),
            _ => false,
        }
}
