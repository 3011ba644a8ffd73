//! Checks every index, and notes why each object is referred to.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, check_each};
use crate::model::extensions::Declared;
use crate::model::hierarchy::Hierarchy;
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::model::roles::{Role, RoleTable};
use crate::references::{self, IMPLICIT, Item, Reference, is_known_extension};

/// Also returns the names of the extensions that are declared, or met on the way.
pub(super) fn find(objects: &Objects) -> Result<(RoleTable, BTreeSet<String>), Error> {
    let finder = Finder {
        roles: RoleTable::new(|kind| objects.count(kind)),
        extensions: Mutex::new(Declared::Used.names(&objects.root).into_iter().collect()),
    };
    finder.visit(None, &objects.root.to_string(), String::new)?;
    for kind in Kind::all() {
        check_each(objects.count(kind), |index| match objects.text(kind, index) {
            text if text.starts_with('{') => finder.visit(Some(kind), text, || kind.at(index)),
            _ => Err(Error::invalid(kind.at(index), "expected an object")),
        })?;
    }

    let Finder { roles, extensions } = finder;
    let extensions = extensions.into_inner().unwrap_or_else(PoisonError::into_inner);
    for &(_, kind, only) in IMPLICIT.iter().filter(|(name, ..)| extensions.contains(*name)) {
        for (index, target) in roles.of(kind).iter().enumerate() {
            if only.is_none_or(|only| only == index) {
                target.add(Role::Link);
            }
        }
    }
    Ok((roles, extensions))
}

struct Finder {
    roles: RoleTable,
    extensions: Mutex<BTreeSet<String>>,
}

struct BadValue<'a> {
    /// A slice of the text that is being visited.
    text: &'a str,
    problem: String,
}

impl Finder {
    /// Visits the text of one object, or of the root. `at` gives its JSON path.
    fn visit(&self, owner: Option<Kind>, text: &str, at: impl Fn() -> String) -> Result<(), Error> {
        let mut first_fault = None;
        let walked = references::visit(owner, text, |item| {
            let checked = match item {
                Item::Extension { name, text } => self.note_extension(name, text),
                Item::Reference(reference) => self.note_reference(&reference),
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
        self.extensions.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        match text {
            Some(text) if text.starts_with('[') && is_known_extension(name) => {
                Err(BadValue { text, problem: "expected an object".to_owned() })
            }
            _ => Ok(()),
        }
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
pub(super) fn link_subtrees(roles: &RoleTable, hierarchy: &Hierarchy) {
    let nodes = roles.of(Kind::Node);
    for &index in &hierarchy.from_the_top {
        let (node, parent) = (&nodes[index as usize], hierarchy.parents[index as usize]);
        if node.has(Role::Subtree) || parent.is_some_and(|it| nodes[it as usize].has(Role::Subtree))
        {
            node.add(Role::Subtree);
            node.add(Role::Link);
        }
    }
}
