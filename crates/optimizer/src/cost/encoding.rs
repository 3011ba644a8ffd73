//! Everything that depends on the codec of the output: its prices, its order and its extensions.

use meshtwin_document::{Codec, Document, Object, Primitive, names};

/// How the geometry of the output is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// New data is plain floats, and data that stays keeps its codec.
    Plain,
    /// Rounded, and compressed with meshopt.
    Meshopt,
    /// Rounded, with the triangles compressed by Draco.
    Draco,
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

/// Draco is for servers that do not compress, so JSON and instances cost what they take on disk.
const DRACO: Rates = Rates { json: 1.0, float: 0.6, corner: 0.1, instance: 30.0, untouched: 0.6 };

impl Encoding {
    pub(super) fn rates(self) -> &'static Rates {
        match self {
            Self::Plain => &PLAIN,
            Self::Meshopt => &MESHOPT,
            Self::Draco => &DRACO,
        }
    }

    /// Whether the order of instances and the axes of their translations affect the size.
    pub fn compresses(self) -> bool {
        self != Self::Plain
    }

    /// Whether it is meant for a server that compresses, so that the download counts besides the file.
    pub fn is_served_compressed(self) -> bool {
        self == Self::Meshopt
    }

    /// Whether a primitive of the input is in a codec that the output cannot keep, since viewers
    /// would then need two decoders.
    pub fn must_recode(self, document: &Document, primitive: &Primitive) -> bool {
        let is_in_draco = Object::of(primitive.extensions).text(names::DRACO).is_some();
        let mut slots = primitive.attributes.iter().map(|(_, slot)| slot);
        match self {
            Self::Plain => false,
            Self::Meshopt => is_in_draco,
            Self::Draco => {
                !is_in_draco && slots.any(|slot| document.compressed_size(slot).is_some())
            }
        }
    }

    /// What the writer compresses the data with.
    pub fn codec(self) -> Codec {
        match self {
            Self::Plain => Codec::AsInput,
            Self::Meshopt => Codec::Meshopt,
            Self::Draco => Codec::Draco,
        }
    }
}
