//! Why each object is referred to, which decides what may be done with it.

use std::sync::atomic::{AtomicU16, Ordering};

use super::kind::{Kind, PerKind};

/// Why an object is referred to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A node's place in the hierarchy.
    Child,
    /// The mesh of a node, or the material of a primitive.
    Drawn,
    Vertices,
    Indices,
    /// Other data that may be moved freely.
    Data,
    /// A node that an animation or a skin moves.
    Moved,
    /// Anything else. The object must stay as it is.
    Link,
    /// A node that is linked together with all its descendants.
    Subtree,
    /// A node that a row of an identity table names. It must stay a node, but may change.
    Listed,
    /// The target of an animation, spelled as a JSON pointer.
    Pointer,
}

/// The roles in which one object is referred to. Threads add to it at once.
#[derive(Default)]
pub(crate) struct Roles(AtomicU16);

impl Roles {
    pub fn add(&self, role: Role) {
        self.0.fetch_or(1 << role as u16, Ordering::Relaxed);
    }

    pub fn has(&self, role: Role) -> bool {
        self.0.load(Ordering::Relaxed) & 1 << role as u16 != 0
    }

    pub fn is_only(&self, role: Role) -> bool {
        self.0.load(Ordering::Relaxed) == 1 << role as u16
    }

    pub fn is_empty(&self) -> bool {
        self.0.load(Ordering::Relaxed) == 0
    }
}

/// The roles of every object.
pub(crate) struct RoleTable(PerKind<Vec<Roles>>);

impl RoleTable {
    /// No roles yet, for so many objects of each kind.
    pub fn new(count: impl Fn(Kind) -> usize) -> Self {
        Self(PerKind::from_fn(|kind| (0..count(kind)).map(|_| Roles::default()).collect()))
    }

    pub fn of(&self, kind: Kind) -> &[Roles] {
        &self.0[kind]
    }

    /// False if there is no such object.
    pub fn has(&self, kind: Kind, index: usize, role: Role) -> bool {
        self.0[kind].get(index).is_some_and(|roles| roles.has(role))
    }

    /// False if there is no such object.
    pub fn is_unreferenced(&self, kind: Kind, index: usize) -> bool {
        self.0[kind].get(index).is_some_and(Roles::is_empty)
    }
}
