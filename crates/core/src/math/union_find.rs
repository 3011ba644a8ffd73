//! Disjoint sets of small numbers.

pub(crate) struct UnionFind(Vec<u32>);

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// The sets in which the three items of each triple are together.
    ///
    /// Joining sets one by one mostly waits for mispredicted branches. So a first pass without any
    /// lowers each item's parent to the least in its triple. That may forget a link, but makes no
    /// false one, and leaves the second pass few sets to join.
    pub fn of_triples(count: usize, triples: &[[u32; 3]]) -> Self {
        let mut sets = Self::new(count);
        let parents = sets.0.as_mut_slice();
        for &[a, b, c] in triples {
            let [a, b, c] = [a as usize, b as usize, c as usize];
            let least = parents[a].min(parents[b]).min(parents[c]);
            (parents[a], parents[b], parents[c]) = (least, least, least);
        }
        // No parent is greater than its item, so one pass in order finds every root.
        for item in 0..count {
            parents[item] = parents[parents[item] as usize];
        }
        if parents.iter().any(|&root| root != 0) {
            for &[a, b, c] in triples {
                let parent = sets.0[a as usize];
                if (parent != sets.0[b as usize]) | (parent != sets.0[c as usize]) {
                    let joined = sets.join(a, b);
                    sets.join(joined, c);
                }
            }
        }
        sets
    }

    /// The least item of the set that holds `item`.
    #[inline]
    pub fn root(&mut self, mut item: u32) -> u32 {
        while self.0[item as usize] != item {
            let grandparent = self.0[self.0[item as usize] as usize];
            self.0[item as usize] = grandparent;
            item = grandparent;
        }
        item
    }

    /// Returns the root of the joined set.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) -> u32 {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
        a.min(b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triples_give_the_sets_that_joining_one_by_one_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in 0..200 {
            let triples: Vec<[u32; 3]> =
                (0..count).map(|_| [0; 3].map(|_| rng.u32(..60))).collect();
            let (mut found, mut expected) =
                (UnionFind::of_triples(60, &triples), UnionFind::new(60));
            for [a, b, c] in triples {
                expected.join(a, b);
                expected.join(a, c);
            }
            assert!((0..60).all(|item| found.root(item) == expected.root(item)));
        }
    }
}
