//! Which nodes the user wants to stay nodes.

use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet};
use meshtwin_document::{Document, Node};
use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::error::Error;
use crate::extras;

#[derive(Clone, Debug)]
pub(crate) struct KeepRules {
    names: GlobSet,
    name_patterns: Vec<String>,
    conditions: Vec<Condition>,
}

/// A pattern for one value of a node's extras.
#[derive(Clone, Debug)]
struct Condition {
    key: String,
    value: GlobMatcher,
}

impl KeepRules {
    /// Each of the `conditions` has the form `KEY=GLOB`.
    pub fn new(names: &[String], conditions: &[String]) -> Result<Self, Error> {
        let globs = names.iter().map(|it| glob(it)).collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            names: GlobSet::new(globs).map_err(no_glob)?,
            name_patterns: names.to_vec(),
            conditions: conditions.iter().map(|it| Condition::new(it)).collect::<Result<_, _>>()?,
        })
    }

    pub fn keeps(&self, node: &Node) -> bool {
        !self.names.is_empty() && !node.name.is_empty() && self.names.is_match(&*node.name)
            || self.conditions.iter().any(|condition| condition.holds(node))
    }

    /// A warning for each pattern that no node matches, since it is probably mistyped.
    pub fn warnings(&self, document: &Document) -> Vec<String> {
        let nodes = document.nodes();
        let matched: FxHashSet<usize> = match self.names.is_empty() {
            true => FxHashSet::default(),
            false => nodes.iter().flat_map(|node| self.names.matches(&*node.name)).collect(),
        };
        let names = self.name_patterns.iter().enumerate().filter(|(it, _)| !matched.contains(it));
        let names =
            names.map(|(_, it)| format!("no node's name matches the pattern to keep {it:?}"));
        let conditions =
            self.conditions.iter().filter(|it| !nodes.iter().any(|node| it.holds(node)));
        let conditions = conditions.map(|Condition { key, value }| {
            format!("no node's extras have a {key:?} that matches {:?}", value.glob().glob())
        });
        names.chain(conditions).collect()
    }
}

impl Condition {
    fn new(text: &str) -> Result<Self, Error> {
        let Some((key, pattern)) = text.split_once('=').filter(|(key, _)| !key.is_empty()) else {
            let problem = format!("{text:?} must have the form KEY=GLOB, as in class=IfcDoor");
            return Err(Error::Options { option: "condition to keep", problem });
        };
        Ok(Self { key: key.to_owned(), value: glob(pattern)?.compile_matcher() })
    }

    fn holds(&self, node: &Node) -> bool {
        match extras::value(node.extras, &self.key) {
            Some(Value::String(text)) => self.value.is_match(text),
            Some(other) => self.value.is_match(other.to_string()),
            None => false,
        }
    }
}

fn glob(pattern: &str) -> Result<Glob, Error> {
    GlobBuilder::new(pattern).backslash_escape(true).build().map_err(no_glob)
}

fn no_glob(cause: globset::Error) -> Error {
    Error::Options { option: "keep pattern", problem: format!("is no glob: {cause}") }
}
