//! Reads the curves that move and morph nodes. Many channels may share one, so each is read once.

use meshtwin_core::grouping::OrderedMap;
use meshtwin_document::{Channel, ComponentType, Document, Sampler, Slot};
use meshtwin_rounding::{Curve, Interpolation, Quantity};

use crate::index::NodeId;

pub(super) struct Curves {
    pub all: Vec<SourceCurve>,
    /// For each animation, its channels.
    pub channels: Vec<Vec<SourceChannel>>,
}

pub(super) struct SourceCurve {
    pub curve: Curve,
    /// The accessor of its times.
    pub input: Slot,
    /// Data that is compressed or in whole numbers has been rounded already, and stays as it is.
    pub may_change: bool,
}

pub(super) struct SourceChannel {
    pub sampler: usize,
    /// The node and the index of its curve. It is `None` for a property of any other kind.
    pub target: Option<(NodeId, usize)>,
}

impl Curves {
    /// Returns `None` if any curve is broken, since no pose can be measured then.
    pub fn read(document: &Document) -> Option<Self> {
        let mut distinct = OrderedMap::default();
        let mut channels = Vec::new();
        for animation in document.animations() {
            let read = |channel: &Channel| {
                let sampler = &animation.samplers[channel.sampler as usize];
                let target = target_of(document, channel).map(|(node, quantity)| {
                    let key = (sampler.input, sampler.output, interpolation_of(sampler), quantity);
                    (node, distinct.insert_full(key, ()).0)
                });
                SourceChannel { sampler: channel.sampler as usize, target }
            };
            channels.push(animation.channels.iter().map(read).collect());
        }
        let is_plain = |slot: Slot| {
            document.format(slot).component == ComponentType::F32 && !document.is_unusual(slot)
        };
        let read = |(input, output, interpolation, quantity)| {
            let [times, values] = [input, output].map(|slot| document.floats(slot).data);
            let may_change =
                is_plain(input) && is_plain(output) && document.compressed_size(output).is_none();
            let curve = Curve::new(quantity, interpolation, times, values)?;
            Some(SourceCurve { curve, input, may_change })
        };
        Some(Self { all: distinct.into_keys().map(read).collect::<Option<_>>()?, channels })
    }

    pub fn key_count(&self) -> usize {
        self.all.iter().map(|source| source.curve.times().len()).sum()
    }

    /// The node and the quantity of every channel of every animation.
    pub fn targets(&self) -> impl Iterator<Item = (NodeId, Quantity)> {
        let targets = self.channels.iter().flatten().filter_map(|channel| channel.target);
        targets.map(|(node, curve)| (node, self.all[curve].curve.quantity()))
    }
}

fn target_of(document: &Document, channel: &Channel) -> Option<(NodeId, Quantity)> {
    let (node, path) = channel.target.as_ref()?;
    let quantity = match path.as_str() {
        "translation" => Quantity::Translation,
        "rotation" => Quantity::Rotation,
        "scale" => Quantity::Scale,
        "weights" => Quantity::Weights,
        _ => return None,
    };
    ((*node as usize) < document.nodes().len()).then(|| (NodeId::from_raw(*node), quantity))
}

fn interpolation_of(sampler: &Sampler) -> Interpolation {
    match sampler.interpolation.as_deref() {
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        _ => Interpolation::Linear,
    }
}
