//! Writes fitted clips. Most of their JSON is accessors and samplers, so equal ones are stored once.

use meshtwin_core::grouping::OrderedSet;
use meshtwin_document::{Document, Edit, Kind, Object, Raw};
use meshtwin_rounding::{FittedCurve, Quantity};
use rustc_hash::FxHashMap;

pub(super) struct ClipWriter<'w, 'a> {
    document: &'w Document<'w>,
    edit: &'w mut Edit<'a>,
    /// The accessor of each list of times so far, by their bits.
    times: FxHashMap<Vec<u32>, usize>,
    /// The accessor of each transform's single value so far, by its bits. The edit finds equal
    /// accessors too, but only after the samplers have been compared.
    constants: FxHashMap<(Quantity, [u64; 4]), usize>,
}

impl<'w, 'a> ClipWriter<'w, 'a> {
    pub fn new(document: &'w Document<'w>, edit: &'w mut Edit<'a>) -> Self {
        Self { document, edit, times: FxHashMap::default(), constants: FxHashMap::default() }
    }

    /// Gives each list of an animation's samplers its new curve.
    pub fn write(&mut self, index: usize, curves: Vec<(Vec<usize>, FittedCurve)>) {
        let original = Object::parse(self.document.text(Kind::Animation, index));
        let [mut samplers, channels] = ["samplers", "channels"].map(|key| {
            let list: Vec<Raw> = original.get(key).unwrap_or_default();
            list.into_iter().map(|raw| Object::of(Some(raw))).collect::<Vec<_>>()
        });
        for (places, fitted) in curves {
            let (input, output) = (self.add_times(&fitted), self.add_values(fitted));
            for place in places {
                samplers[place].set("input", input);
                samplers[place].set("output", output);
            }
        }
        let mut distinct = OrderedSet::default();
        let add = |mut sampler: Object| {
            if sampler.get("interpolation") == Some("LINEAR") {
                sampler.remove("interpolation");
            }
            distinct.insert_full(sampler.to_string()).0
        };
        let new_places: Vec<usize> = samplers.into_iter().map(add).collect();
        let typed = &self.document.animations()[index].channels;
        let channels = channels.into_iter().zip(typed).map(|(mut text, channel)| {
            text.set("sampler", new_places[channel.sampler as usize]);
            text.to_string()
        });

        let mut animation = original.clone();
        animation.set_text("channels", format!("[{}]", Vec::from_iter(channels).join(",")));
        animation.set_text("samplers", format!("[{}]", Vec::from_iter(distinct).join(",")));
        self.edit.replace(Kind::Animation, index, animation.to_string());
    }

    fn add_times(&mut self, fitted: &FittedCurve) -> usize {
        let bits = fitted.curve.times().iter().map(|time| time.to_bits()).collect();
        *self.times.entry(bits).or_insert_with(|| self.edit.add_accessor(fitted.times()))
    }

    fn add_values(&mut self, FittedCurve { curve, values, .. }: FittedCurve) -> usize {
        if curve.times().len() > 1 || curve.quantity() == Quantity::Weights {
            return self.edit.add_accessor(values);
        }
        let key = (curve.quantity(), curve.sample(0.0).map(f64::to_bits));
        *self.constants.entry(key).or_insert_with(|| self.edit.add_accessor(values))
    }
}
