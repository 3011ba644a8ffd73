//! Pairs a candidate's points one to one with a prototype's, and stops as soon as that fails.

use crate::mesh::PointId;

/// Why the next point could not be paired.
pub(super) enum Unpaired {
    NoPartner,
    /// Under a wide tolerance nearly every point has a partner in reach, so this is how a wrong
    /// rotation shows early.
    PartnerTaken,
}

/// Space for one pairing after another, each of which costs only as much as it gets done.
pub(super) struct Partners {
    list: Vec<PointId>,
    is_taken: Vec<bool>,
}

impl Partners {
    pub fn new(count: usize) -> Self {
        Self { list: Vec::with_capacity(count), is_taken: vec![false; count] }
    }

    /// Starts again, with the prototype's point that is nearest to each of the candidate's.
    pub fn pair(&mut self, nearest: impl Iterator<Item = Option<PointId>>) -> Result<(), Unpaired> {
        for partner in self.list.drain(..) {
            self.is_taken[partner.index()] = false;
        }
        for partner in nearest {
            let partner = partner.ok_or(Unpaired::NoPartner)?;
            if std::mem::replace(&mut self.is_taken[partner.index()], true) {
                return Err(Unpaired::PartnerTaken);
            }
            self.list.push(partner);
        }
        Ok(())
    }

    /// The partner of each point that was paired.
    pub fn list(&self) -> &[PointId] {
        &self.list
    }
}
