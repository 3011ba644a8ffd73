//! Remembers each simplified shape, since a scene may be planned several times.

use std::sync::{Mutex, MutexGuard, PoisonError};

use meshtwin_core::Shape;
use meshtwin_simplify::{Limits, Simplified, simplify};
use rustc_hash::FxHashMap;

/// The last limits and result for each shape, by its address.
type Results = FxHashMap<usize, (Limits, Option<Simplified>)>;

#[derive(Default)]
pub(crate) struct SimplifiedShapes(Mutex<Results>);

impl SimplifiedShapes {
    /// The shape must be one of the catalog's own, which never move.
    pub fn get(&self, shape: &Shape, limits: Limits) -> Option<Simplified> {
        let address = std::ptr::from_ref(shape).addr();
        let known = self.results().remove(&address).filter(|(known, _)| *known == limits);
        let result = known.map_or_else(|| simplify(shape, &limits), |(_, result)| result);
        self.results().insert(address, (limits, result.clone()));
        result
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
