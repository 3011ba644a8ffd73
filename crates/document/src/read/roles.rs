//! Checks every index, and notes why each object is referred to.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, check_each};
use crate::model::extensions::Declared;
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::model::roles::{Role, RoleTable};
use crate::references::{self, IMPLICIT, Item};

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

impl Finder {
    /// Visits the text of one object, or of the root. `at` gives its JSON path.
    fn visit(&self, owner: Option<Kind>, text: &str, at: impl Fn() -> String) -> Result<(), Error> {
        let mut first_dangling = None;
        let walked = references::visit(owner, text, |item| match item {
            Item::Extension(name) => {
                let mut names = self.extensions.lock().unwrap_or_else(PoisonError::into_inner);
                names.insert(name.to_owned());
            }
            Item::Reference(to) => match to.index.and_then(|it| self.roles.of(to.kind).get(it)) {
                Some(target) => target.add(to.role),
                None => _ = first_dangling.get_or_insert(to),
            },
        });
        walked.map_err(|problem| Error::invalid(at(), problem))?;

        let Some(to) = first_dangling else { return Ok(()) };
        let (list, count) = (to.kind.key(), self.roles.of(to.kind).len());
        let problem = format!("refers to {list}[{:.40}], but `{list}` has {count}", to.text);
        Err(Error::invalid((at() + &to.path(text)).trim_start_matches('.'), problem))
    }
}
