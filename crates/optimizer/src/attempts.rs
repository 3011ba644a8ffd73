//! Plans and rewrites a scene, and makes sure that the result is no worse than the input.

use meshtwin_core::Deviation;
use meshtwin_document::{Breakdown, Category, Container, Edit, Output};

use crate::catalog::Catalog;
use crate::cost::deflated_size;
use crate::plan::{Plan, plan};
use crate::progress::{Cancelled, Progress, Stage};
use crate::rewrite::{Rewritten, rewrite};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::totals::Totals;

/// A file whose scene does not change is repacked only if that saves more than this many bytes.
const LEAST_GAIN: u64 = 1000;

/// A compressed result that is this many times smaller than the input needs no second opinion.
const CLEAR_GAIN: u64 = 8;
/// A second try counts draw calls as this many times cheaper.
const CHEAPER_DRAW_CALLS: u64 = 8;
/// Downloads are compared only below this size, images aside, since it takes time.
const MOST_BYTES_TO_DEFLATE: u64 = 4 << 20;

/// Why there is no result.
pub(crate) enum AttemptError {
    Cancelled,
    Model(meshtwin_document::Error),
}

impl From<Cancelled> for AttemptError {
    fn from(Cancelled: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<meshtwin_document::Error> for AttemptError {
    fn from(error: meshtwin_document::Error) -> Self {
        Self::Model(error)
    }
}

/// Told as each stage begins, and gives the handle for its progress.
pub(crate) type Begin<'b, 'l> = &'b mut dyn FnMut(Stage) -> Progress<'l>;

/// A scene whose copies have been found.
pub(crate) struct Matched<'m> {
    pub scene: &'m Scene<'m>,
    pub catalog: &'m Catalog<'m>,
    pub container: &'m Container,
    pub before: Totals,
}

pub(crate) struct Attempt<'m> {
    pub plan: Plan<'m>,
    pub output: Output<'m>,
    pub after: Totals,
    pub deviation: Deviation,
}

impl<'m> Matched<'m> {
    /// The plan works with estimates, so its result is measured. If that is worse than the input,
    /// milder settings are tried.
    pub fn best_attempt(
        &self,
        settings: &Settings,
        begin: Begin,
    ) -> Result<Attempt<'m>, AttemptError> {
        let can = &settings.can;
        let plan = plan(self.scene, self.catalog, settings, begin(Stage::Plan))?;
        if plan.shapes.is_empty() && !can.compress && !can.drop_unused_attributes {
            return self.repacked(plan, begin);
        }
        let attempt = self.carry_out(plan, settings, begin)?;
        let is_improved = self.is_improved_by(&attempt, settings);
        if is_improved && !self.is_in_doubt(&attempt, settings) {
            return Ok(attempt);
        }
        let milder = match settings.milder() {
            Some(milder) => self.best_attempt(&milder, begin)?,
            None => self.repacked(Plan::nothing(self.scene), begin)?,
        };
        if is_improved { self.no_larger_than(milder, attempt, settings, begin) } else { Ok(milder) }
    }

    fn carry_out(
        &self,
        plan: Plan<'m>,
        settings: &Settings,
        begin: Begin,
    ) -> Result<Attempt<'m>, AttemptError> {
        let Rewritten { edit, totals, deviation } =
            rewrite(self.scene, &plan, settings, begin(Stage::Rewrite))?;
        self.scene.document.release_pages();
        let output = self.scene.document.output(edit, self.container)?;
        self.scene.document.release_pages();
        Ok(Attempt { plan, after: Totals { bytes: output.size(), ..totals }, output, deviation })
    }

    /// Whether a compressed result could be larger than an uncompressed one, or a larger download
    /// than the input. That happens to input that is compressed already, and to input that shares
    /// its meshes when they are merged.
    fn is_in_doubt(&self, attempt: &Attempt, settings: &Settings) -> bool {
        if !settings.can.compress || settings.cell_size.is_some() {
            return false;
        }
        let images = attempt.output.breakdown().size(Category::Images);
        let [before, after] =
            [self.before, attempt.after].map(|it| it.bytes.saturating_sub(images));
        after * CLEAR_GAIN > before || attempt.after.stored_triangles > self.before.stored_triangles
    }

    /// The `attempt`, unless it is larger than the `milder` one or than the input's download. Then
    /// it is tried again with cheaper draw calls, which merge fewer copies.
    fn no_larger_than(
        &self,
        milder: Attempt<'m>,
        mut attempt: Attempt<'m>,
        settings: &Settings,
        begin: Begin,
    ) -> Result<Attempt<'m>, AttemptError> {
        let input_download = download_size(&self.scene.document.breakdown());
        let is_smaller_download = |it: &Attempt| match input_download {
            Some(input) => download_size(&it.output.breakdown()).is_none_or(|size| size <= input),
            None => true,
        };
        let cost = |it: &Attempt| it.after.cost(settings.draw_call_cost);
        let mut lower_costs = [settings.draw_call_cost / CHEAPER_DRAW_CALLS, 0].into_iter();
        while attempt.after.bytes > milder.after.bytes || !is_smaller_download(&attempt) {
            let has_merged = !attempt.plan.merges.is_empty();
            let Some(draw_call_cost) = lower_costs.next().filter(|_| has_merged) else {
                // Only the download is too large, and the milder one's may be too. An attempt that
                // merged less than the first must still be better than the input.
                let is_no_worse = attempt.after.bytes <= milder.after.bytes
                    && !is_smaller_download(&milder)
                    && self.is_improved_by(&attempt, settings);
                return Ok(if is_no_worse { attempt } else { milder });
            };
            let mut settings = settings.clone();
            settings.draw_call_cost = draw_call_cost;
            let plan = plan(self.scene, self.catalog, &settings, begin(Stage::Plan))?;
            attempt = self.carry_out(plan, &settings, begin)?;
        }
        Ok(if cost(&attempt) <= cost(&milder) { attempt } else { milder })
    }

    fn is_improved_by(&self, attempt: &Attempt, settings: &Settings) -> bool {
        let (before, after) = (self.baseline(&attempt.after), attempt.after);
        if !settings.can.trade {
            return after.bytes < before.bytes && after.draw_calls <= before.draw_calls;
        }
        let was_asked_for = settings.cell_size.is_some() && !attempt.plan.shapes.is_empty();
        was_asked_for || after.cost(settings.draw_call_cost) < before.cost(settings.draw_call_cost)
    }

    /// The input, as it would be in the output's container.
    fn baseline(&self, after: &Totals) -> Totals {
        let document = self.scene.document;
        // Leaving base64 behind saves a quarter, so an output this small needs no closer look.
        let is_clearly_smaller = after.bytes < self.before.bytes * 2 / 3;
        if document.is_in(self.container) || is_clearly_smaller {
            return self.before;
        }
        let bytes = document.unchanged(self.container).map_or(u64::MAX, |it| it.size());
        Totals { bytes, ..self.before }
    }

    /// The same scene, with its data packed again if that is clearly smaller.
    fn repacked(&self, plan: Plan<'m>, begin: Begin) -> Result<Attempt<'m>, AttemptError> {
        begin(Stage::Rewrite).reach(0.0)?;
        let document = self.scene.document;
        let mut output = document.output(Edit::new(document), self.container)?;
        if document.is_in(self.container) && output.size() + LEAST_GAIN > self.before.bytes {
            let unchanged = document.unchanged(self.container)?;
            if unchanged.size() <= output.size() + LEAST_GAIN {
                output = unchanged;
            }
        }
        let after = Totals { bytes: output.size(), ..self.before };
        Ok(Attempt { plan, output, after, deviation: Deviation::default() })
    }
}

/// About what a web server would send of all but the images, which do not change.
fn download_size(file: &Breakdown) -> Option<usize> {
    let categories = Category::ALL.iter().filter(|&&it| it != Category::Images);
    if categories.clone().map(|&it| file.size(it)).sum::<u64>() > MOST_BYTES_TO_DEFLATE {
        return None;
    }
    let mut bytes = Vec::new();
    categories.clone().try_for_each(|&it| file.write_to(it, &mut bytes)).ok()?;
    Some(deflated_size(&bytes))
}
