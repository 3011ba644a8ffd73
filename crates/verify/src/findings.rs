//! Collects differences, one for each name.

use glam::DVec3;

use super::comparison::{Change, Difference};
use super::model::Name;
use crate::OrderedMap;
use crate::progress::Cancelled;

/// Why a comparison ends early.
pub(crate) enum Stop {
    Different(Findings),
    Cancelled,
}

impl Stop {
    pub fn map(self, describe: impl FnOnce(Findings) -> Findings) -> Self {
        match self {
            Self::Different(findings) => Self::Different(describe(findings)),
            Self::Cancelled => Self::Cancelled,
        }
    }
}

impl From<Findings> for Stop {
    fn from(findings: Findings) -> Self {
        Self::Different(findings)
    }
}

impl From<Cancelled> for Stop {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

#[derive(Default)]
pub(crate) struct Findings {
    /// By the digest of the name.
    by_name: OrderedMap<u64, Difference>,
}

/// A part that has moved also covers other things than it did, and so seems to differ in many
/// ways. The move is the cause, and outranks them.
fn rank(change: Change) -> u8 {
    match change {
        Change::Missing => 2,
        Change::Added => 1,
        _ => 0,
    }
}

impl Findings {
    pub fn of(name: &Name, change: Change) -> Self {
        let mut findings = Self::default();
        findings.note(name, change, None);
        findings
    }

    pub fn is_clean(&self) -> bool {
        self.by_name.is_empty()
    }

    /// Whether nothing that is found later could replace what is known of this name.
    pub fn is_settled(&self, name: &Name) -> bool {
        self.by_name.get(&name.digest).is_some_and(|known| known.change == Change::Missing)
    }

    pub fn note(&mut self, name: &Name, change: Change, position: impl Into<Option<DVec3>>) {
        if self.is_news(name.digest, change) {
            let difference = Difference {
                name: name.text.to_owned(),
                change,
                detail: None,
                position: position.into().map(Into::into),
                scene: 0,
                is_in_scene: false,
                moment: None,
            };
            self.by_name.insert(name.digest, difference);
        }
    }

    fn is_news(&self, name: u64, change: Change) -> bool {
        self.by_name.get(&name).is_none_or(|known| rank(change) > rank(known.change))
    }

    pub fn and(mut self, later: Self) -> Self {
        for (name, difference) in later.by_name {
            if self.is_news(name, difference.change) {
                self.by_name.insert(name, difference);
            }
        }
        self
    }

    /// Says of everything so far that it shows at this time in an animation.
    pub fn at_moment(mut self, animation: usize, time: f64) -> Self {
        self.by_name
            .values_mut()
            .for_each(|difference| difference.moment = Some((animation, time as f32)));
        self
    }

    /// Says of everything so far that it shows in this scene.
    pub fn in_scene(mut self, scene: usize) -> Self {
        self.by_name
            .values_mut()
            .for_each(|difference| (difference.scene, difference.is_in_scene) = (scene, true));
        self
    }

    /// An error unless it is clean, so that `?` ends a comparison at its first findings.
    pub fn into_result(self) -> Result<(), Self> {
        if self.is_clean() { Ok(()) } else { Err(self) }
    }

    pub fn into_differences(self) -> Vec<Difference> {
        self.by_name.into_values().collect()
    }
}

impl FromIterator<Self> for Findings {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        all.into_iter().fold(Self::default(), Self::and)
    }
}
