//! What version 0.1.0 promised: programs written against its three libraries still compile, and
//! files that it wrote still open.
//!
//! The `*_api` modules name every public item of that version with its type. They are checked by
//! compiling them. Never change one to make it compile: that change would break a user too.

/// `Type: Trait + Trait`, along with the auto traits that almost every released type has.
macro_rules! implements {
    ($type:ty: $($bounds:tt)*) => {
        implements_only!($type: Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe + $($bounds)*);
    };
}

macro_rules! implements_only {
    ($type:ty: $($bounds:tt)*) => {
        const _: () = {
            const fn check<T: $($bounds)*>() {}
            check::<$type>()
        };
    };
}

/// Each field can be read, and has exactly this type.
macro_rules! fields {
    ($value:ident { $($field:ident: $type:ty),* $(,)? }) => {
        $(let _: *const $type = &raw const $value.$field;)*
    };
}

macro_rules! variants {
    ($type:ident: $($variant:ident),* $(,)?) => {
        const _: &[$type] = &[$($type::$variant),*];
    };
}

#[allow(dead_code, reason = "it only has to compile")]
#[allow(dead_code, reason = "it only has to compile")]
mod files;
#[allow(dead_code, reason = "it only has to compile")]
mod optimizer_api;
