//! A glob for names.
//!
//! `globset` parses it into a regular expression, and `regex-lite` runs that. The engine that
//! `globset` would run it with is a tenth of all the WebAssembly.

use globset::GlobBuilder;
use regex_lite::{Regex, RegexBuilder};

use crate::error::Error;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub text: String,
    /// The bytes before the first special character. They rule out most names at no cost.
    literal_length: usize,
    regex: Regex,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, Error> {
        let no_glob = |cause: &dyn std::fmt::Display| Error::Options {
            option: "keep pattern",
            problem: format!("is no glob: {cause}"),
        };
        let glob = GlobBuilder::new(text).backslash_escape(true).build();
        let glob = glob.map_err(|cause| no_glob(&cause))?;
        let regex = RegexBuilder::new(glob.regex()).dot_matches_new_line(true).build();
        Ok(Self {
            text: text.to_owned(),
            literal_length: text.find(['*', '?', '[', '{', '\\']).unwrap_or(text.len()),
            regex: regex.map_err(|cause| no_glob(&cause))?,
        })
    }

    pub fn matches(&self, name: &str) -> bool {
        // The expression is written for bytes, so each byte becomes a character of its own.
        name.starts_with(&self.text[..self.literal_length])
            && self.regex.is_match(&name.bytes().map(char::from).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_what_globset_matches() {
        let names = ["", "Door", "Door 1", "Tür/2", "a\nb", "a*b", "a/b/c", "a.b (c)+#&~-", "a]"];
        let globs = [
            "*",
            "Door*",
            "*r ?",
            "Tür*",
            "T??r/[0-9]",
            "T[!a]*",
            "a?b",
            r"a\*b",
            "a/**",
            "a/**/c",
            "**/c",
            "{Door,a*}",
            "Door{, 1}",
            "a.b (c)+#&~-",
            "a[]]",
            "a[-*]b",
            "[ü]*",
        ];
        for glob in globs {
            let reference = GlobBuilder::new(glob).backslash_escape(true).build().unwrap();
            let (reference, pattern) = (reference.compile_matcher(), Pattern::new(glob).unwrap());
            for name in names {
                assert_eq!(pattern.matches(name), reference.is_match(name), "{glob} on {name:?}");
            }
        }
    }
}
