//! Plans and rewrites a scene, and makes sure that the result is no worse than the input.

use meshtwin_core::Deviation;
use meshtwin_document::{Container, Edit, Output};

use crate::catalog::Catalog;
use crate::plan::{Plan, plan};
use crate::progress::{Cancelled, Progress, Stage};
use crate::rewrite::{Rewritten, rewrite};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::totals::Totals;

/// A file whose scene does not change is repacked only if that saves more than this many bytes.
const LEAST_GAIN: u64 = 1000;

/// Why there is no result.
pub(crate) enum Failure {
    Cancelled,
    Model(meshtwin_document::Error),
}

impl From<Cancelled> for Failure {
    fn from(Cancelled: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<meshtwin_document::Error> for Failure {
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
    pub fn best_attempt(&self, settings: &Settings, begin: Begin) -> Result<Attempt<'m>, Failure> {
        for settings in std::iter::successors(Some(settings.clone()), Settings::milder) {
            let plan = plan(self.scene, self.catalog, &settings, begin(Stage::Plan))?;
            if plan.shapes.is_empty() && !settings.can.compress {
                return self.repacked(plan, begin);
            }
            let Rewritten { edit, totals, deviation } =
                rewrite(self.scene, &plan, &settings.can, begin(Stage::Rewrite))?;
            let output = self.scene.document.output(edit, self.container)?;
            let after = Totals { bytes: output.size(), ..totals };
            let attempt = Attempt { plan, output, after, deviation };
            if self.is_improved_by(&attempt, &settings) {
                return Ok(attempt);
            }
        }
        self.repacked(Plan::nothing(self.scene), begin)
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
    fn repacked(&self, plan: Plan<'m>, begin: Begin) -> Result<Attempt<'m>, Failure> {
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
