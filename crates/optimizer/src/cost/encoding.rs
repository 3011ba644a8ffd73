//! Everything that depends on the codec of the output: its prices, its order and its extensions.

use meshtwin_document::{Codec, Document, Edit, Object, names};

use crate::index::{Lookup, MeshId, PrimitiveId};

/// How the geometry of the output is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// New data is plain floats, and data that stays keeps its codec.
    Plain,
    /// Rounded, and compressed with meshopt.
    Meshopt,
}

/// Bytes for each kind of thing.
pub(super) struct Rates {
    /// For each byte of JSON.
    pub json: f64,
    /// For each float of a vertex.
    pub float: f64,
    pub corner: f64,
    /// With its feature ID.
    pub instance: f64,
    /// For each byte of an accessor that is left as it is.
    pub untouched: f64,
}

const PLAIN: Rates = Rates { json: 1.0, float: 4.0, corner: 2.0, instance: 34.0, untouched: 1.0 };
/// After quantization and meshopt. JSON is discounted, since servers compress it well.
const MESHOPT: Rates =
    Rates { json: 0.25, float: 0.75, corner: 0.4, instance: 9.0, untouched: 0.6 };

impl Encoding {
    pub(super) fn rates(self) -> &'static Rates {
        match self {
            Self::Plain => &PLAIN,
            Self::Meshopt => &MESHOPT,
        }
    }

    /// Whether the order of instances and the axes of their translations affect the size.
    pub fn compresses(self) -> bool {
        self != Self::Plain
    }

    /// Whether any of these primitives of the input is in a codec that the output cannot keep, since
    /// viewers would then need two decoders.
    pub fn must_recode(self, document: &Document, mesh: MeshId, sources: &[PrimitiveId]) -> bool {
        let is_in_draco = |&source: &PrimitiveId| {
            Object::of(document.primitive(mesh, source).extensions).text(names::DRACO).is_some()
        };
        self == Self::Meshopt && sources.iter().any(is_in_draco)
    }

    /// Has the writer compress the edit's data, and declare the codec's extension.
    pub fn apply_to(self, edit: &mut Edit) {
        edit.set_codec(match self {
            Self::Plain => Codec::AsInput,
            Self::Meshopt => Codec::Meshopt,
        });
    }
}
