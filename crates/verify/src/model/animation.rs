//! The curves of a file's animations, and what each one drives.

use glam::{DQuat, DVec3};
use meshtwin_document::{Document, Floats, Kind, Object, Sampler, Slot, names};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::content::digest;

/// Where two curves are compared between one key and the next, as shares of the way. The last
/// tells a step from a slope.
const BETWEEN_KEYS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0 - 1e-9];

pub(crate) struct Keyframes<'a> {
    /// The channels that move or morph a node, in the file's order.
    pub node_channels: Vec<SampledChannel<'a>>,
    /// For each animation, the time of its last key.
    pub lengths: Vec<f64>,
    /// For each animation, a digest of the channels that set any other property.
    pub other_channels: Vec<u64>,
    /// The same for each object that such channels change, by its list and its index.
    of_objects: FxHashMap<(String, usize), u64>,
}

pub(crate) struct SampledChannel<'a> {
    pub animation: usize,
    pub node: u32,
    pub property: AnimatedProperty,
    pub curve: Curve<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum AnimatedProperty {
    Translation,
    Rotation,
    Scale,
    Weights,
}

impl<'a> Keyframes<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        let mut this = Self {
            node_channels: Vec::new(),
            lengths: Vec::new(),
            other_channels: Vec::new(),
            of_objects: FxHashMap::default(),
        };
        (0..document.animations().len()).for_each(|index| this.add_animation(document, index));
        this
    }

    fn add_animation(&mut self, document: &'a Document, index: usize) {
        let animation = &document.animations()[index];
        let (mut length, mut others) = (0.0_f64, 0_u64);
        let (mut pointers, mut digests) = (None, FxHashMap::default());
        for (place, channel) in animation.channels.iter().enumerate() {
            let sampler = animation.samplers.get(channel.sampler as usize);
            let Some(curve) = sampler.and_then(|sampler| Curve::new(document, sampler)) else {
                continue;
            };
            length = length.max(curve.time(curve.key_count - 1));
            if let Some((node, path)) = &channel.target
                && let Some(property) = AnimatedProperty::of(path, curve.width)
                && (*node as usize) < document.nodes().len()
            {
                let channel = SampledChannel { animation: index, node: *node, property, curve };
                self.node_channels.push(channel);
                continue;
            }
            let pointers = pointers.get_or_insert_with(|| pointers_of(document, index));
            let Some(pointer) = pointers.get(place).and_then(Option::as_ref) else { continue };
            let keys = *digests.entry(curve.id).or_insert_with(|| curve.digest());
            // Sums, since the order of the channels means nothing.
            let change = digest((&pointer.list, &pointer.property, keys));
            others = others.wrapping_add(change);
            let of_object = self.of_objects.entry((pointer.list.clone(), pointer.index));
            let of_object = of_object.or_default();
            *of_object = of_object.wrapping_add(change);
        }
        self.lengths.push(length);
        self.other_channels.push(others);
    }

    /// A digest of the channels, other than [`Self::node_channels`], that change an object.
    pub fn of_object(&self, list: &str, index: usize) -> Option<u64> {
        if self.of_objects.is_empty() {
            return None;
        }
        self.of_objects.get(&(list.to_owned(), index)).copied()
    }
}

impl AnimatedProperty {
    fn of(path: &str, width: usize) -> Option<Self> {
        match (path, width) {
            ("translation", 3) => Some(Self::Translation),
            ("rotation", 4) => Some(Self::Rotation),
            ("scale", 3) => Some(Self::Scale),
            ("weights", _) => Some(Self::Weights),
            _ => None,
        }
    }
}

/// The target of `KHR_animation_pointer`, split at its first index.
struct AnimationPointer {
    list: String,
    index: usize,
    property: String,
}

/// For each channel of an animation, its pointer.
fn pointers_of(document: &Document, animation: usize) -> Vec<Option<AnimationPointer>> {
    let pointer = |channel: &Value| {
        let text = channel["target"]["extensions"][names::ANIMATION_POINTER]["pointer"].as_str()?;
        let steps: Vec<&str> = text.split('/').collect();
        let numbered = (1..steps.len()).find_map(|at| Some((at, steps[at].parse().ok()?)));
        Some(match numbered {
            Some((at, index)) => AnimationPointer {
                list: steps[at - 1].to_owned(),
                index,
                property: steps[at + 1..].join("/"),
            },
            None => AnimationPointer { list: String::new(), index: 0, property: text.to_owned() },
        })
    };
    let animation = Object::parse(document.text(Kind::Animation, animation));
    animation.get::<Vec<Value>>("channels").iter().flatten().map(pointer).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Interpolation {
    Step,
    Linear,
    Cubic,
}

/// Equal for curves of one file that are the same data.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CurveId {
    times: Slot,
    values: Slot,
    interpolation: Interpolation,
}

#[derive(Clone, Copy)]
pub(crate) struct Curve<'a> {
    pub id: CurveId,
    /// The numbers in one value.
    pub width: usize,
    key_count: usize,
    times: Floats<'a>,
    values: Floats<'a>,
}

/// A time, as a place between two keys. Outside the curve they are one key.
#[derive(Clone, Copy)]
struct KeySpan {
    from: usize,
    to: usize,
    share: f64,
}

impl<'a> Curve<'a> {
    /// `None` if the keys and the values do not go together.
    fn new(document: &'a Document, sampler: &Sampler) -> Option<Self> {
        // A cubic spline has a tangent on each side of each value.
        let (interpolation, per_key) = match sampler.interpolation.as_deref() {
            Some("STEP") => (Interpolation::Step, 1),
            Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
            _ => (Interpolation::Linear, 1),
        };
        let (times, values) = (document.floats(sampler.input), document.floats(sampler.output));
        let key_count = document.len(sampler.input);
        let numbers = document.len(sampler.output) * values.width;
        let width = numbers.checked_div(key_count * per_key).filter(|&width| width > 0)?;
        let id = CurveId { times: sampler.input, values: sampler.output, interpolation };
        Some(Self { id, width, key_count, times, values })
    }

    /// The numbers of the value at a time.
    pub fn numbers(&self, time: f64) -> impl Iterator<Item = f64> {
        let span = self.span(time);
        (0..self.width).map(move |component| self.blend(span, component))
    }

    pub fn vector(&self, time: f64) -> DVec3 {
        let span = self.span(time);
        DVec3::from_array([0, 1, 2].map(|component| self.blend(span, component)))
    }

    pub fn rotation(&self, time: f64) -> DQuat {
        let span = self.span(time);
        let unit = |span: KeySpan| {
            let numbers =
                glam::DVec4::from_array([0, 1, 2, 3].map(|component| self.blend(span, component)));
            numbers.try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
        };
        let at_key = |key: usize| unit(KeySpan { from: key, to: key, share: 0.0 });
        match self.id.interpolation {
            Interpolation::Linear => at_key(span.from).slerp(at_key(span.to), span.share),
            Interpolation::Step | Interpolation::Cubic => unit(span),
        }
    }

    fn time(&self, key: usize) -> f64 {
        self.times.get(key).map_or(0.0, |time| time[0].into())
    }

    fn span(&self, time: f64) -> KeySpan {
        let (mut earlier, mut later) = (0, self.key_count);
        while earlier < later {
            let middle = earlier.midpoint(later);
            if self.time(middle) <= time { earlier = middle + 1 } else { later = middle }
        }
        let from = later.saturating_sub(1);
        if later == 0 || later == self.key_count || self.id.interpolation == Interpolation::Step {
            return KeySpan { from, to: from, share: 0.0 };
        }
        let share = (time - self.time(from)) / (self.time(later) - self.time(from));
        KeySpan { from, to: later, share }
    }

    fn blend(&self, KeySpan { from, to, share }: KeySpan, component: usize) -> f64 {
        let stored = |element: usize| {
            let (place, width) = (element * self.width + component, self.values.width);
            self.values.get(place / width).map_or(0.0, |element| f64::from(element[place % width]))
        };
        if self.id.interpolation != Interpolation::Cubic {
            return stored(from) + (stored(to) - stored(from)) * share;
        }
        let (start, leaving) = (stored(3 * from + 1), stored(3 * from + 2));
        let (arriving, end) = (stored(3 * to), stored(3 * to + 1));
        let eased = share * share * (3.0 - 2.0 * share);
        let bend = share * (share - 1.0) * ((share - 1.0) * leaving + share * arriving);
        start + (end - start) * eased + (self.time(to) - self.time(from)) * bend
    }

    fn digest(&self) -> u64 {
        let numbers = self.times.iter().chain(self.values.iter()).flatten();
        let bits: Vec<u32> = numbers.map(|number| (number + 0.0).to_bits()).collect();
        digest((self.id.interpolation, self.key_count, bits))
    }
}

/// The times at which these curves are compared: at every key of any, and between them.
pub(crate) fn moments_of<'c>(curves: impl IntoIterator<Item = &'c Curve<'c>>) -> Vec<f64> {
    let mut keys: Vec<f64> = Vec::new();
    let mut known = rustc_hash::FxHashSet::default();
    for curve in curves {
        // Most curves of an animation share their times.
        if known.insert((curve.times.data.as_ptr(), curve.key_count)) {
            keys.extend((0..curve.key_count).map(|key| curve.time(key)));
        }
    }
    keys.sort_unstable_by(f64::total_cmp);
    keys.dedup();
    let between = |&[from, to]: &[f64; 2]| BETWEEN_KEYS.map(|share| from + (to - from) * share);
    keys.array_windows().flat_map(between).chain(keys.last().copied()).collect()
}
