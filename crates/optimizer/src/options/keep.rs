//! Which nodes the user wants to stay nodes.

use globset::{GlobBuilder, GlobMatcher};
use meshtwin_document::{Document, Node};
use serde_json::Value;

use super::extras;
use crate::error::Error;

#[derive(Clone, Debug)]
pub(crate) struct KeepRules {
    names: Vec<Pattern>,
    conditions: Vec<Condition>,
}

/// A pattern for one value of a node's extras.
#[derive(Clone, Debug)]
struct Condition {
    key: String,
    value: Pattern,
}

/// A glob, in which a backslash escapes the next character on every system.
#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    matcher: GlobMatcher,
}

impl Pattern {
    fn new(text: &str) -> Result<Self, Error> {
        let glob = GlobBuilder::new(text).backslash_escape(true).build();
        let glob = glob.map_err(|cause| Error::Options {
            option: "keep pattern",
            problem: format!("is no glob: {cause}"),
        })?;
        Ok(Self { text: text.to_owned(), matcher: glob.compile_matcher() })
    }

    fn matches(&self, name: &str) -> bool {
        self.matcher.is_match(name)
    }
}

impl KeepRules {
    /// Each of the `conditions` has the form `KEY=GLOB`.
    pub fn new(names: &[String], conditions: &[String]) -> Result<Self, Error> {
        Ok(Self {
            names: names.iter().map(|text| Pattern::new(text)).collect::<Result<_, _>>()?,
            conditions: conditions
                .iter()
                .map(|text| Condition::new(text))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn keeps(&self, node: &Node) -> bool {
        !node.name.is_empty() && self.names.iter().any(|pattern| pattern.matches(&node.name))
            || self.conditions.iter().any(|condition| condition.holds(node))
    }

    /// A warning for each pattern that no node matches, since it is probably mistyped.
    pub fn warnings(&self, document: &Document) -> Vec<String> {
        let nodes = document.nodes();
        let names = self
            .names
            .iter()
            .filter(|pattern| !nodes.iter().any(|node| pattern.matches(&node.name)));
        let names = names.map(|pattern| {
            format!("no node's name matches the pattern to keep {:?}", pattern.text)
        });
        let conditions = self
            .conditions
            .iter()
            .filter(|condition| !nodes.iter().any(|node| condition.holds(node)));
        let conditions = conditions.map(|Condition { key, value }| {
            format!("no node's extras have a {key:?} that matches {:?}", value.text)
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
        Ok(Self { key: key.to_owned(), value: Pattern::new(pattern)? })
    }

    fn holds(&self, node: &Node) -> bool {
        match extras::value(node.extras, &self.key) {
            Some(Value::String(text)) => self.value.matches(&text),
            Some(other) => self.value.matches(&other.to_string()),
            None => false,
        }
    }
}
