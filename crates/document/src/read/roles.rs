//! Checks every index, and notes why each object is referred to.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::objects::later_version;
use crate::error::{Error, check_each};
use crate::files::resources::{is_data, is_remote};
use crate::model::extensions::Declared;
use crate::model::hierarchy::NodeTree;
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::model::roles::{Role, RoleTable};
use crate::references::{
    self, Guess, IMPLICIT, Item, Reference, guess_references, is_known_extension,
};

/// The top-level members of glTF 2.0, besides its arrays of objects.
const ROOT_MEMBERS: [&str; 6] =
    ["asset", "extensions", "extensionsRequired", "extensionsUsed", "extras", "scene"];

/// What is met on the way through the objects.
#[derive(Default)]
pub(super) struct FoundExtensions {
    /// The extensions, declared or not.
    pub names: BTreeSet<String>,
    /// The URIs of local files that unknown extensions seem to name.
    pub files: BTreeSet<String>,
    /// The kinds of which some object has a member that glTF does not define.
    pub kinds_with_undefined_members: BTreeSet<Kind>,
}

pub(super) fn find(
    objects: &Objects,
    labels: &BTreeSet<String>,
) -> Result<(RoleTable, FoundExtensions), Error> {
    let names = Declared::Used.names(&objects.root).into_iter().collect();
    let finder = RoleFinder {
        labels,
        roles: RoleTable::new(|kind| objects.count(kind)),
        met: Mutex::new(FoundExtensions { names, ..FoundExtensions::default() }),
    };
    if later_version(&objects.root, "version").is_some() {
        let new_members = objects.root.0.iter().filter(|(key, _)| !ROOT_MEMBERS.contains(&&**key));
        new_members.for_each(|(_, text)| finder.note_guesses(text));
    }
    finder.visit(None, &objects.root.to_string(), String::new)?;
    for kind in Kind::all() {
        check_each(objects.count(kind), |index| match objects.text(kind, index) {
            text if text.starts_with('{') => finder.visit(Some(kind), text, || kind.at(index)),
            _ => Err(Error::invalid(kind.at(index), "expected an object")),
        })?;
    }

    let RoleFinder { roles, met, .. } = finder;
    let met = met.into_inner().unwrap_or_else(PoisonError::into_inner);
    for &(_, kind, only) in IMPLICIT.iter().filter(|(name, ..)| met.names.contains(*name)) {
        for (index, target) in roles.of(kind).iter().enumerate() {
            if only.is_none_or(|only| only == index) {
                target.add(Role::Link);
            }
        }
    }
    Ok((roles, met))
}

struct RoleFinder<'l> {
    labels: &'l BTreeSet<String>,
    roles: RoleTable,
    met: Mutex<FoundExtensions>,
}

struct BadValue<'a> {
    /// A slice of the text that is being visited.
    text: &'a str,
    problem: String,
}

impl RoleFinder<'_> {
    /// Visits the text of one object, or of the root. `at` gives its JSON path.
    fn visit(&self, owner: Option<Kind>, text: &str, at: impl Fn() -> String) -> Result<(), Error> {
        let mut first_fault = None;
        let walked = references::visit(owner, text, |item| {
            let checked = match item {
                Item::Extension { name, text } => self.note_extension(name, text),
                Item::Reference(reference) => self.note_reference(&reference),
                Item::UndefinedMember(_) => {
                    self.met().kinds_with_undefined_members.extend(owner);
                    Ok(())
                }
            };
            first_fault = first_fault.take().or(checked.err());
        });
        let (path, problem) = match (first_fault, walked) {
            (Some(fault), _) => (references::path_to(text, fault.text), fault.problem),
            (None, Err(fault)) => (fault.path, fault.problem),
            (None, Ok(())) => return Ok(()),
        };
        Err(Error::invalid((at() + &path).trim_start_matches('.'), problem))
    }

    fn note_extension<'a>(&self, name: &str, text: Option<&'a str>) -> Result<(), BadValue<'a>> {
        self.met().names.insert(name.to_owned());
        let Some(text) = text.filter(|_| !self.labels.contains(name)) else { return Ok(()) };
        if !is_known_extension(name) {
            self.note_guesses(text);
        } else if text.starts_with('[') {
            return Err(BadValue { text, problem: "expected an object".to_owned() });
        }
        Ok(())
    }

    /// What unknown JSON seems to name must stay as it is. A node may stand for all below it.
    fn note_guesses(&self, text: &str) {
        guess_references(text, &mut |guess| match guess {
            Guess::Object(kind, index) => {
                if let Some(target) = self.roles.of(kind).get(index) {
                    target.add(if kind == Kind::Node { Role::Subtree } else { Role::Link });
                }
            }
            Guess::Uri(uri) if is_data(uri) || is_remote(uri) || uri.is_empty() => {}
            Guess::Uri(uri) => _ = self.met().files.insert(uri.to_owned()),
        });
    }

    fn met(&self) -> MutexGuard<'_, FoundExtensions> {
        self.met.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_reference<'a>(&self, to: &Reference<'a>) -> Result<(), BadValue<'a>> {
        let targets = self.roles.of(to.kind);
        match to.index.and_then(|index| targets.get(index)) {
            Some(target) => target.add(to.role),
            // It stands in `extras`, which another tool copies although it drops nodes.
            None if to.role == Role::Listed => {}
            None => {
                let (list, count) = (to.kind.key(), targets.len());
                let problem =
                    format!("refers to {list}[{:.40}], but `{list}` has {count}", to.text);
                return Err(BadValue { text: to.text, problem });
            }
        }
        Ok(())
    }
}

/// Links each node that is named as a whole subtree, and every node below it.
pub(super) fn link_subtrees(roles: &RoleTable, hierarchy: &NodeTree) {
    let nodes = roles.of(Kind::Node);
    for &index in &hierarchy.from_the_top {
        let (node, parent) = (&nodes[index as usize], hierarchy.parents[index as usize]);
        if node.has(Role::Subtree)
            || parent.is_some_and(|parent| nodes[parent as usize].has(Role::Subtree))
        {
            node.add(Role::Subtree);
            node.add(Role::Link);
        }
    }
}
