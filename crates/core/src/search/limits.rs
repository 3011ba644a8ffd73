//! How many candidates a prototype may fail against. The limit keeps the work linear when
//! thousands of shapes share a descriptor and nothing else.

/// The failures that a prototype is allowed at first.
const MOST_FAILURES: usize = 64;
const LEAST_FAILURES: usize = 2;
/// Each copy that it finds allows it this many more.
pub(super) const FAILURES_PER_COPY: usize = 4;
/// A large shape is allowed only as many failures as visit this many points together.
const MOST_POINTS_IN_FAILURES: usize = 1 << 19;
/// A prototype that needs more failures than this for each copy counts as having found nothing. Among
/// thousands of slightly sheared boxes, a few match by chance.
const FAILURES_WORTH_A_COPY: usize = 16;
/// The limit halves after each run of this many prototypes that failed and found nothing.
const FRUITLESS_PER_HALVING: usize = 8;
const MOST_HALVINGS: usize = (MOST_FAILURES / LEAST_FAILURES).ilog2() as usize;
/// Ruling out this many candidates by their proportions costs as much as one failed alignment.
pub(super) const RULED_OUT_PER_FAILURE: usize = 256;
/// A look-up ends after this many shapes whose summary agreed but whose distances did not.
pub(super) const MOST_FALSE_HITS: usize = 256;

/// What became of one prototype's candidates.
#[derive(Clone, Copy, Default)]
pub(super) struct SearchTally {
    pub copies: usize,
    pub failures: usize,
    /// The number of candidates that were rejected by their proportions alone.
    pub ruled_out: usize,
}

impl SearchTally {
    /// What is left of `limit`.
    pub fn failures_left(&self, limit: usize) -> usize {
        let spent = self.failures + self.ruled_out / RULED_OUT_PER_FAILURE;
        (limit + FAILURES_PER_COPY * self.copies).saturating_sub(spent)
    }
}

/// The limit for each prototype of a cluster, which shrinks while they find nothing.
pub(super) struct FailureLimit {
    affordable: usize,
    /// The recent prototypes that had candidates, and no copy among them.
    fruitless: usize,
}

impl FailureLimit {
    /// Makes the limit for shapes that have this many points.
    pub fn new(points: usize) -> Self {
        Self { affordable: MOST_POINTS_IN_FAILURES / points, fruitless: 0 }
    }

    pub fn current(&self) -> usize {
        let halvings = (self.fruitless / FRUITLESS_PER_HALVING).min(MOST_HALVINGS);
        (MOST_FAILURES >> halvings).min(self.affordable).max(LEAST_FAILURES)
    }

    pub fn record(&mut self, tally: SearchTally) {
        if tally.copies > 0 && tally.failures <= FAILURES_WORTH_A_COPY * tally.copies {
            self.fruitless /= 2;
        } else if tally.failures > 0 {
            self.fruitless += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinks_while_prototypes_only_fail_and_recovers_with_copies() {
        let mut limit = FailureLimit::new(8);
        (0..100).for_each(|_| limit.record(SearchTally::default()));
        assert_eq!(limit.current(), 64);
        (0..100).for_each(|_| limit.record(SearchTally { failures: 1, ..SearchTally::default() }));
        assert_eq!(limit.current(), 2);
        (0..4).for_each(|_| limit.record(SearchTally { copies: 1, ..SearchTally::default() }));
        assert_eq!(limit.current(), 64);
    }
}
