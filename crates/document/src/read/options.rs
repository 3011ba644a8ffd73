//! What a caller knows about a file that the file does not say.

/// How to read a file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// More [label extensions](crate::Document::is_label_extension), besides the known ones.
    pub label_extensions: Vec<String>,
}

impl ReadOptions {
    /// The defaults, with these [`Self::label_extensions`].
    pub fn with_label_extensions(names: &[String]) -> Self {
        Self { label_extensions: names.to_vec() }
    }
}
