//! Plans and rewrites a scene under a list of settings, and picks the result that costs least.
//!
//! The plan works with estimates, so its result is measured. Usually the first candidate is clearly
//! better than the input, and no other is made.

use meshtwin_core::Deviation;
use meshtwin_document::{
    Breakdown, Category, Container, Document, Edit, Output, is_larger_download,
};
use meshtwin_report::{Stage, Totals};

use super::input::Input;
use crate::catalog::Catalog;
use crate::cost::Encoding;
use crate::error::Error;
use crate::options::Settings;
use crate::plan::{Plan, plan};
use crate::progress::Progress;
use crate::report::Attempt;
use crate::rewrite::{Rewritten, rewrite};
use crate::scene::Scene;
use crate::survey::Survey;

/// A file whose scene does not change is repacked only if that saves more than this many bytes.
const LEAST_GAIN: u64 = 1000;
/// A compressed result that is this many times smaller than the input needs no second opinion.
const CLEAR_GAIN: u64 = 8;
/// The second candidate counts draw calls as this many times cheaper, and the third as free.
const CHEAPER_DRAW_CALLS: u64 = 8;
/// Downloads are compared only below this size, images aside, since it takes time.
const MOST_BYTES_TO_COMPARE: u64 = 4 << 20;

/// Told as each stage begins, and gives the handle for its progress.
pub(crate) type Begin<'b, 'l> = &'b mut dyn FnMut(Stage) -> Progress<'l>;

/// A scene whose copies have been found.
pub(super) struct Matched<'m> {
    pub input: Input<'m>,
    pub scene: &'m Scene<'m>,
    pub survey: &'m Survey,
    pub catalog: &'m Catalog<'m>,
    pub container: &'m Container,
    /// The input, with its new images.
    pub before: Totals,
}

/// How good a candidate is. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It has no flaw, and this cost.
    Sound(u128),
    /// It is a larger download than the input, and has this many bytes.
    LargerDownload(u64),
    /// It is a larger file than a milder preset makes, or costs more than the input.
    Unfit,
}

impl<'m> Matched<'m> {
    /// Input that needs Draco already is tried with both codecs, unless the caller has chosen one.
    pub fn best_attempt(&self, settings: &Settings, begin: Begin) -> Result<Attempt<'m>, Error> {
        let document = self.scene.document;
        let mut primitives = document.meshes().iter().flat_map(|mesh| &mesh.primitives);
        if !primitives.any(|primitive| settings.can.encoding.must_recode(document, primitive)) {
            return self.best_with_codec(settings, begin);
        }
        if settings.is_codec_chosen {
            // A milder preset would keep the input's codec.
            return self.attempt(settings, begin);
        }
        let mut in_draco = settings.clone();
        in_draco.can.encoding = Encoding::Draco;
        let attempts =
            [self.best_with_codec(settings, begin)?, self.best_with_codec(&in_draco, begin)?];
        let cost = |attempt: &Attempt| attempt.after.cost(settings.draw_call_cost);
        Ok(attempts.into_iter().min_by_key(cost).expect("there are two attempts"))
    }

    /// The candidates are the settings themselves, the same with cheaper draw calls, which merge fewer
    /// copies, and the first milder preset that improves on the input.
    fn best_with_codec(&self, settings: &Settings, begin: Begin) -> Result<Attempt<'m>, Error> {
        if self.scene.needs_table(settings) {
            return self.attempt(settings, begin);
        }
        let Some(first) = self.improvement(settings, begin)? else {
            return self.fallback(settings, begin);
        };
        if !self.is_in_doubt(&first, settings) {
            return Ok(first);
        }
        let fallback = self.fallback(settings, begin)?;
        let most_bytes = fallback.after.bytes;
        let input =
            settings.can.encoding.is_served_compressed().then(|| self.scene.document.breakdown());
        let input = input.as_ref().and_then(without_images);
        let best_rank =
            |attempt: &Attempt| Rank::Sound(attempt.after.cost(settings.draw_call_cost));
        let rank = |attempt: &Attempt| {
            let is_larger = |input| {
                without_images(&attempt.output.breakdown())
                    .is_some_and(|output| is_larger_download(&output, input))
            };
            match attempt.after.bytes {
                bytes if bytes > most_bytes => Rank::Unfit,
                bytes if input.as_deref().is_some_and(is_larger) => Rank::LargerDownload(bytes),
                _ => best_rank(attempt),
            }
        };

        let mut candidates = vec![(rank(&first), first)];
        for draw_call_cost in [settings.draw_call_cost / CHEAPER_DRAW_CALLS, 0] {
            let (last_rank, last) = &candidates[candidates.len() - 1];
            if matches!(last_rank, Rank::Sound(_)) || last.plan.merges.is_empty() {
                break;
            }
            let mut cheaper = settings.clone();
            cheaper.draw_call_cost = draw_call_cost;
            let attempt = self.attempt(&cheaper, begin)?;
            let is_improved = self.is_improved_by(&attempt, settings);
            candidates.push((if is_improved { rank(&attempt) } else { Rank::Unfit }, attempt));
        }
        if candidates.iter().all(|(rank, _)| best_rank(&fallback) < *rank) {
            candidates.push((rank(&fallback), fallback));
        }
        Ok(candidates.into_iter().min_by_key(|(rank, _)| *rank).expect("there is a candidate").1)
    }

    /// The result of the first milder preset that improves on the input, or else the input's scene.
    fn fallback(&self, settings: &Settings, begin: Begin) -> Result<Attempt<'m>, Error> {
        for milder in settings.milder() {
            if let Some(attempt) = self.improvement(&milder, begin)? {
                return Ok(attempt);
            }
        }
        self.repacked(Plan::nothing(self.scene), begin)
    }

    /// The result of these settings, unless it is worse than the input. A plan that finds nothing to do
    /// counts too, since its reasons are the ones to report.
    fn improvement(&self, settings: &Settings, begin: Begin) -> Result<Option<Attempt<'m>>, Error> {
        let attempt = self.attempt(settings, begin)?;
        Ok((has_nothing_to_do(&attempt.plan, settings) || self.is_improved_by(&attempt, settings))
            .then_some(attempt))
    }

    fn attempt(&self, settings: &Settings, begin: Begin) -> Result<Attempt<'m>, Error> {
        let Self { scene, survey, .. } = *self;
        let plan = plan(scene, survey, self.catalog, settings, begin(Stage::Plan))?;
        if has_nothing_to_do(&plan, settings) && !scene.needs_table(settings) {
            return self.repacked(plan, begin);
        }
        let Rewritten { edit, totals, deviation } =
            rewrite(scene, survey, &plan, settings, begin(Stage::Rewrite))?;
        scene.document.release_pages();
        let output = self.output(edit)?;
        scene.document.release_pages();
        Ok(Attempt { plan, after: Totals { bytes: output.size(), ..totals }, output, deviation })
    }

    fn output(&self, edit: Edit<'m>) -> Result<Output<'m>, Error> {
        self.scene.document.output(edit, self.container).map_err(self.input.blame())
    }

    /// Whether a compressed result could be larger than an uncompressed one, or a larger download
    /// than the input. That happens to input that is compressed already, and to input that shares
    /// its meshes when they are merged.
    fn is_in_doubt(&self, attempt: &Attempt, settings: &Settings) -> bool {
        if !settings.can.encoding.compresses() || settings.cell_size.is_some() {
            return false;
        }
        // A result with half the triangles is clearly smaller, however the input was compressed.
        if attempt.plan.is_simplified()
            && 2 * attempt.after.stored_triangles <= self.before.stored_triangles
        {
            return false;
        }
        let images = attempt.output.breakdown().size(Category::Images);
        let [before, after] =
            [self.before, attempt.after].map(|totals| totals.bytes.saturating_sub(images));
        after * CLEAR_GAIN > before || attempt.after.stored_triangles > self.before.stored_triangles
    }

    fn is_improved_by(&self, attempt: &Attempt, settings: &Settings) -> bool {
        let (before, after) = (self.baseline(&attempt.after), attempt.after);
        if !settings.can.trade {
            return after.bytes < before.bytes && after.draw_calls <= before.draw_calls;
        }
        let was_asked_for = settings.cell_size.is_some() && !attempt.plan.shapes.is_empty()
            || attempt.plan.is_simplified();
        was_asked_for || after.cost(settings.draw_call_cost) < before.cost(settings.draw_call_cost)
    }

    /// The input, as it would be in the output's container.
    fn baseline(&self, after: &Totals) -> Totals {
        let document = self.scene.document;
        // Leaving base64 behind saves a quarter, so an output this small needs no closer look.
        let is_clearly_smaller = after.bytes < self.before.bytes * 2 / 3;
        if document.has_new_images() || document.is_in(self.container) || is_clearly_smaller {
            return self.before;
        }
        let bytes = document.unchanged(self.container).map_or(u64::MAX, |output| output.size());
        Totals { bytes, ..self.before }
    }

    /// The same scene, with its data packed again if that is clearly smaller.
    fn repacked(&self, plan: Plan<'m>, begin: Begin) -> Result<Attempt<'m>, Error> {
        begin(Stage::Rewrite).reach(0.0)?;
        let document = self.scene.document;
        let mut output = self.output(repacking(document))?;
        if !document.has_new_images()
            && document.is_in(self.container)
            && output.size() + LEAST_GAIN > self.before.bytes
        {
            let unchanged = document.unchanged(self.container).map_err(self.input.blame())?;
            if unchanged.size() <= output.size() + LEAST_GAIN {
                output = unchanged;
            }
        }
        let after = Totals { bytes: output.size(), ..self.before };
        Ok(Attempt { plan, output, after, deviation: Deviation::default() })
    }
}

/// The totals of the input, had only its images been replaced. What they save must not make an attempt
/// look better than it is.
pub(super) fn with_new_images(
    input: Totals,
    document: &Document,
    container: &Container,
) -> Result<Totals, meshtwin_document::Error> {
    if !document.has_new_images() {
        return Ok(input);
    }
    Ok(Totals { bytes: document.output(repacking(document), container)?.size(), ..input })
}

/// The edit that changes nothing but stores equal images once.
fn repacking<'d>(document: &Document<'d>) -> Edit<'d> {
    let mut edit = Edit::new(document);
    edit.deduplicate();
    edit
}

fn has_nothing_to_do(plan: &Plan, settings: &Settings) -> bool {
    plan.shapes.is_empty()
        && !settings.can.encoding.compresses()
        && !settings.can.drop_unused_attributes
}

/// All bytes of a file but its images, unless they are too many to compare.
fn without_images(file: &Breakdown) -> Option<Vec<u8>> {
    let mut categories =
        Category::ALL.iter().copied().filter(|&category| category != Category::Images);
    if categories.clone().map(|category| file.size(category)).sum::<u64>() > MOST_BYTES_TO_COMPARE {
        return None;
    }
    let mut bytes = Vec::new();
    categories.try_for_each(|category| file.write_to(category, &mut bytes)).ok()?;
    Some(bytes)
}
