//! Bytes that are mapped, borrowed or owned.

use std::borrow::Cow;
use std::ops::Deref;

use memmap2::Mmap;

pub(crate) enum Bytes<'a> {
    Mapped(Mmap),
    Memory(Cow<'a, [u8]>),
}

impl Bytes<'_> {
    /// Lets the system take back the pages that have been read. They return when they are read again.
    pub fn release(&self) {
        #[cfg(unix)]
        if let Self::Mapped(map) = self {
            // SAFETY: the map is shared and read-only, so its pages come back with the same bytes.
            #[allow(unsafe_code)]
            let _only_a_hint = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Memory(bytes) => bytes,
        }
    }
}
