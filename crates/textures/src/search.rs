//! Searches sizes and encoder settings for the smallest WebP that keeps a bound.
//!
//! A *plan* is a size and a ladder of settings, from coarse to fine. Every plan is tuned on a sample,
//! which also estimates its bytes. Plans are then carried out on the whole image, best estimate first,
//! for as long as one promises to beat the best result so far.

use std::borrow::Cow;
use std::ops::Range;

use image::RgbaImage;

use crate::bound::{Bound, Measurement};
use crate::sample::{Sample, whole};
use crate::scale::Linear;
use crate::unread::flatten_hidden_colour;
use crate::webp::Encoder;
use crate::{Alpha, Encoding, Error, Replacement, Size, decode};

/// No side is halved to fewer texels than this.
pub(crate) const SMALLEST_SIDE: u32 = 4;
/// The qualities of lossy WebP that are tried. Sizes rise faster towards the top, so the steps shrink.
const QUALITIES: [u8; 40] = [
    2, 5, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64, 68, 72, 75, 77, 78, 80, 81,
    82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 96, 98, 100,
];
/// A result is encoded again more coarsely only if the sample promises to save this share of it.
const WORTHWHILE_SAVING: f64 = 0.06;
/// The whole image may pass where the sample narrowly fails, but not beyond this load.
const HOPELESS_LOAD: f64 = 1.08;
/// After this many tries on the whole image, a plan settles for any result that keeps the bound.
const PATIENCE: usize = 3;

/// Called before each slow step. An error ends the search.
pub(crate) type Checkpoint<'c> = &'c dyn Fn() -> Result<(), Error>;

/// The search for one image.
pub(crate) struct Search<'s> {
    reference: &'s RgbaImage,
    bound: Bound,
    sample: Sample,
    sampled_reference: RgbaImage,
    checkpoint: Checkpoint<'s>,
}

/// The image at one of the sizes at which it may be stored.
struct Scaled<'s> {
    image: Cow<'s, RgbaImage>,
    halvings: u32,
}

/// What the sample says of one setting.
#[derive(Clone, Copy)]
struct Estimate {
    load: f64,
    bytes: f64,
}

impl<'s> Search<'s> {
    pub fn new(reference: &'s RgbaImage, bound: Bound, checkpoint: Checkpoint<'s>) -> Self {
        let sample = Sample::of(reference);
        Self { reference, bound, sampled_reference: sample.cut(reference), sample, checkpoint }
    }

    /// The smallest result that is found with fewer than `bytes_to_beat`.
    pub fn run(&self, mut bytes_to_beat: usize) -> Result<Option<Replacement>, Error> {
        let least_quality =
            if self.bound.usage.normal { self.bound.limits.least_normal_quality } else { 0 };
        let qualities = QUALITIES.into_iter().filter(|&quality| quality >= least_quality);
        let lossy: Vec<_> = qualities.map(|quality| Encoding::Lossy { quality }).collect();
        let mut rounded: Vec<_> =
            (1..=5).rev().map(|rounded_bits| Encoding::NearLossless { rounded_bits }).collect();
        // Near-lossless WebP rounds alpha too, and clears the colour of transparent texels.
        if self.reference.pixels().any(|texel| texel[3] < u8::MAX) {
            rounded.clear();
        }
        rounded.push(Encoding::Lossless);

        let sizes = self.sizes()?;
        // Magnifying a lossy normal map would magnify the squares that it leaves in a highlight.
        let lossy_sizes =
            sizes.iter().filter(|scaled| scaled.halvings == 0 || !self.bound.usage.normal);
        let mut plans: Vec<_> = lossy_sizes.map(|scaled| Plan::new(self, scaled, &lossy)).collect();
        plans.extend(sizes.iter().map(|scaled| Plan::new(self, scaled, &rounded)));
        let mut best = None;
        // A plan's estimate is first a cheap lower limit, and is refined only when it leads.
        while let Some(index) =
            (0..plans.len()).min_by(|&a, &b| plans[a].promise.total_cmp(&plans[b].promise))
            && plans[index].promise < bytes_to_beat as f64 * (1.0 - WORTHWHILE_SAVING)
        {
            if plans[index].refine()? {
                continue;
            }
            if let Some(result) = plans.remove(index).carry_out(bytes_to_beat)? {
                bytes_to_beat = result.webp.len();
                best = Some(result);
            }
        }
        Ok(best)
    }

    /// The two smallest sizes at which the image keeps the bound before it is encoded. The smallest
    /// may leave the encoder so little room that the next one takes fewer bytes. A normal map also
    /// keeps its full size, the only one at which it may be lossy.
    fn sizes(&self) -> Result<Vec<Scaled<'s>>, Error> {
        let usage = self.bound.usage;
        let mut sizes = vec![Scaled { image: Cow::Borrowed(self.reference), halvings: 0 }];
        // A GPU would filter such an image in two different spaces.
        if usage.colour && usage.has_linear_role() {
            return Ok(sizes);
        }
        let linear = Linear::new(self.reference, usage);
        let mut size = Size::of(self.reference);
        for halvings in 1.. {
            if [size.width, size.height]
                .iter()
                .any(|side| side % 2 == 1 || side / 2 < SMALLEST_SIDE)
            {
                break;
            }
            (self.checkpoint)()?;
            size = Size { width: size.width / 2, height: size.height / 2 };
            let image = linear.reduced(size);
            if self.measure_sample(&image).load > 1.0
                || self
                    .bound
                    .measure_without_score(self.reference, &self.as_shown(image.clone()))
                    .load
                    > 1.0
            {
                break;
            }
            sizes.insert(0, Scaled { image: Cow::Owned(image), halvings });
            let second_smallest = halvings - 1;
            sizes.retain(|scaled| {
                scaled.halvings >= second_smallest || (scaled.halvings == 0 && usage.normal)
            });
        }
        Ok(sizes)
    }

    /// What a viewer shows of a stored image, in the form in which it is compared with the reference.
    fn as_shown(&self, mut stored: RgbaImage) -> RgbaImage {
        let size = Size::of(self.reference);
        if Size::of(&stored) != size {
            stored = Linear::new(&stored, self.bound.usage).magnified(size, whole(size));
        }
        if self.bound.usage.alpha == Alpha::Coverage {
            flatten_hidden_colour(&mut stored);
        }
        stored
    }

    /// Measures a stored image. One that fails the quick measures is not scored.
    fn measure_whole(&self, stored: RgbaImage) -> Measurement {
        let shown = self.as_shown(stored);
        let quick = self.bound.measure_without_score(self.reference, &shown);
        if quick.load > 1.0 { quick } else { self.bound.add_score(quick, self.reference, &shown) }
    }

    /// Measures the sampled patches of a stored image that is smaller than the reference.
    fn measure_sample(&self, stored: &RgbaImage) -> Measurement {
        let linear = Linear::new(stored, self.bound.usage);
        let shown = self.sample.mosaic(|patch| linear.magnified(Size::of(self.reference), patch));
        self.bound.measure(&self.sampled_reference, &shown)
    }
}

/// One size and one ladder of settings.
struct Plan<'p> {
    search: &'p Search<'p>,
    scaled: &'p Scaled<'p>,
    ladder: &'p [Encoding],
    /// The patches that are encoded for an estimate, or `None` if the image is as small as they are.
    patches: Option<Sample>,
    trial_encoder: Encoder<'p>,
    estimates: Vec<Option<Estimate>>,
    /// The rungs that the sample has not yet shown to be too coarse, or finer than needed.
    open_rungs: Range<usize>,
    /// The fewest bytes that this plan may yet take, by the estimates so far.
    promise: f64,
}

impl<'p> Plan<'p> {
    fn new(search: &'p Search, scaled: &'p Scaled, ladder: &'p [Encoding]) -> Self {
        let is_small = Size::of(&scaled.image).texels() <= search.sample.texels();
        let patches = (!is_small).then(|| search.sample.halved(scaled.halvings));
        let trial = patches.as_ref().map_or(Cow::Borrowed(&*scaled.image), |patches| {
            Cow::Owned(patches.cut(&scaled.image))
        });
        let trial_encoder = Encoder::new(trial, search.bound.usage);
        let estimates = vec![None; ladder.len()];
        Self {
            search,
            scaled,
            ladder,
            patches,
            trial_encoder,
            estimates,
            open_rungs: 0..ladder.len(),
            promise: 0.0,
        }
    }

    /// Takes one step of a search on the sample, or returns false if that search is over.
    fn refine(&mut self) -> Result<bool, Error> {
        let Range { start, end } = self.open_rungs;
        if start == end {
            return Ok(false);
        }
        // The lossless format is slow and seldom wins, and its coarsest rung is enough to rule it out.
        let rung = if matches!(self.ladder[0], Encoding::Lossy { .. }) {
            start.midpoint(end)
        } else {
            start
        };
        let estimate = self.estimate(rung)?;
        if estimate.load <= 1.0 {
            self.open_rungs.end = rung;
        } else {
            self.open_rungs.start = rung + 1;
            self.promise = estimate.bytes;
        }
        if self.open_rungs.is_empty() {
            let last = self.estimate(self.open_rungs.end.min(self.ladder.len() - 1))?;
            self.promise = if last.load <= HOPELESS_LOAD { last.bytes } else { f64::INFINITY };
        }
        Ok(true)
    }

    /// Tries settings on the whole image. Each try shows how far the sample misleads, which corrects
    /// the choice of the next.
    fn carry_out(mut self, mut bytes_to_beat: usize) -> Result<Option<Replacement>, Error> {
        let search = self.search;
        let mut encoder = Encoder::new(Cow::Borrowed(&*self.scaled.image), search.bound.usage);
        let mut open_rungs = 0..self.ladder.len();
        let mut rung = self.open_rungs.end.min(self.ladder.len() - 1);
        let mut best = None;
        for tries in 1.. {
            (search.checkpoint)()?;
            let encoding = self.ladder[rung];
            let webp = encoder.encode(encoding)?;
            let bytes = webp.len();
            let Measurement { errors, load } = search.measure_whole(decode(&webp)?);
            let estimate = self.estimate(rung)?;
            if load > 1.0 {
                open_rungs.start = rung + 1;
            } else {
                open_rungs.end = rung;
                if bytes < bytes_to_beat {
                    bytes_to_beat = bytes;
                    best = Some(Replacement {
                        webp,
                        size: Size::of(&self.scaled.image),
                        encoding,
                        errors,
                    });
                }
            }
            if best.is_some() && tries >= PATIENCE {
                break;
            }
            // Each failure aims a little lower, so that the tries do not creep up rung by rung.
            let aim = if best.is_some() { 1.0 } else { 1.0 - 0.015 * (tries * tries) as f64 };
            let Some(mut next) =
                self.coarsest_within(open_rungs.clone(), aim * estimate.load / load)?
            else {
                break;
            };
            // A sample that misses the one hard spot says nothing of it, and bisection still ends soon.
            if tries >= PATIENCE {
                next = next.max(open_rungs.start.midpoint(open_rungs.end));
            }
            let next_estimate = self.estimate(next)?;
            let expected_load = next_estimate.load * load / estimate.load;
            let expected_bytes = next_estimate.bytes * bytes as f64 / estimate.bytes;
            if expected_load > HOPELESS_LOAD
                || expected_bytes > bytes_to_beat as f64 * (1.0 - WORTHWHILE_SAVING)
            {
                break;
            }
            rung = next;
        }
        Ok(best)
    }

    /// The coarsest of `rungs` at which the sample's load is at most `most_load`. Failing that it is the
    /// finest rung of the ladder, if that is among them.
    fn coarsest_within(
        &mut self,
        rungs: Range<usize>,
        most_load: f64,
    ) -> Result<Option<usize>, Error> {
        let Range { mut start, mut end } = rungs;
        while start < end {
            // Rungs that are already estimated narrow the range for free.
            let known = (start..end).find(|&rung| self.estimates[rung].is_some());
            let rung = known.unwrap_or(start.midpoint(end));
            if self.estimate(rung)?.load <= most_load {
                end = rung;
            } else {
                start = rung + 1;
            }
        }
        Ok(Some(end.min(self.ladder.len() - 1)).filter(|rung| rungs.contains(rung)))
    }

    fn estimate(&mut self, rung: usize) -> Result<Estimate, Error> {
        if let Some(known) = self.estimates[rung] {
            return Ok(known);
        }
        let search = self.search;
        (search.checkpoint)()?;
        let webp = self.trial_encoder.encode(self.ladder[rung])?;
        let mut decoded = decode(&webp)?;
        if let Some(patches) = &self.patches {
            patches.mend_seams(&mut decoded, self.trial_encoder.image());
        }
        let share =
            Size::of(&decoded).texels() as f64 / Size::of(&self.scaled.image).texels() as f64;
        let measurement = match &self.patches {
            _ if self.scaled.halvings == 0 => {
                search.bound.measure(&search.sampled_reference, &decoded)
            }
            None => search.measure_sample(&decoded),
            Some(patches) => {
                let mut stored = self.scaled.image.clone().into_owned();
                patches.paste(&decoded, &mut stored);
                search.measure_sample(&stored)
            }
        };
        let estimate = Estimate { load: measurement.load, bytes: webp.len() as f64 / share };
        Ok(*self.estimates[rung].insert(estimate))
    }
}
