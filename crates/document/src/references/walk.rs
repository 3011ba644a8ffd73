//! Follows a set of paths through JSON text in one pass.
//!
//! The steps of a path are divided by `/`:
//!
//! | Step | Means |
//! |---|---|
//! | `name` | That member |
//! | `@name` | That extension, so `extensions/name` |
//! | `~Name` | Any member whose name ends so |
//! | `?` | Any member |
//! | `*` | Any element of an array |
//!
//! Any other step than `*` says that the value is an object, and an array there is an error. Serde
//! would take it for a struct, whose indices no path would then reach.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess};

use crate::json::{Key, Raw};

const ANY_ELEMENT: &str = "*";
const ANY_MEMBER: &str = "?";

/// Paths that share their beginnings.
pub(super) struct Trie<T> {
    branches: Vec<(&'static str, Trie<T>)>,
    leaf: Option<T>,
    /// The other members that the object here may have, if they are known.
    plain_members: Option<&'static [&'static str]>,
}

pub(super) enum PathHit<'a, 'k, T> {
    /// The text at the end of a path.
    Leaf(T, &'a str),
    /// An extension on an object along the way, with its text unless a path leads into it.
    Extension { name: &'k str, text: Option<&'a str> },
    /// The name of a member that no path leads into, and that is not among the plain ones.
    UndefinedMember(&'k str),
}

/// Why a walk failed.
#[derive(Debug, PartialEq)]
pub(crate) struct WalkError {
    /// The JSON path within the text, such as `.primitives[2]`.
    pub path: String,
    pub problem: String,
}

impl<T: Copy> Trie<T> {
    pub fn new() -> Self {
        Self { branches: Vec::new(), leaf: None, plain_members: None }
    }

    /// A path without a `leaf` only says that an object belongs at its end.
    pub fn add(&mut self, path: &'static str, leaf: Option<T>) {
        self.grow_to(path).leaf = leaf;
    }

    /// Lists the members of the object at `path` that no path leads into, apart from `extras` and
    /// `extensions`. The empty path is the outermost object.
    pub fn add_plain_members(&mut self, path: &'static str, members: &'static [&'static str]) {
        self.grow_to(path).plain_members = Some(members);
    }

    fn grow_to(&mut self, path: &'static str) -> &mut Self {
        let steps = path.split_terminator('/').flat_map(|step| match step.strip_prefix('@') {
            Some(extension) => vec!["extensions", extension],
            None => vec![step],
        });
        steps.fold(self, |trie, step| {
            let known = trie.branches.iter().position(|(name, _)| *name == step);
            let index = known.unwrap_or_else(|| {
                trie.branches.push((step, Self::new()));
                trie.branches.len() - 1
            });
            &mut trie.branches[index].1
        })
    }

    pub fn walk<'a>(
        &self,
        text: &'a str,
        visit: &mut dyn FnMut(PathHit<'a, '_, T>),
    ) -> Result<(), WalkError> {
        let reader = || serde_json::Deserializer::from_str(text);
        let walk = JsonWalk { trie: self, place: Place::Ordinary, visit };
        let mut first_reader = reader();
        let walked = walk.deserialize(&mut first_reader).and_then(|()| first_reader.end());
        let Err(error) = walked else { return Ok(()) };

        // Tracking the path is slow, so it is done only once something has failed.
        let mut track = serde_path_to_error::Track::new();
        let walk = JsonWalk { trie: self, place: Place::Ordinary, visit: &mut |_| {} };
        _ = walk.deserialize(serde_path_to_error::Deserializer::new(&mut reader(), &mut track));
        let (path, problem) = crate::json::explain(Some(&track.path()), &error);
        Err(WalkError { path, problem })
    }

    fn exact(&self, step: &str) -> Option<&Self> {
        self.branches.iter().find(|(name, _)| *name == step).map(|(_, trie)| trie)
    }

    /// Some exporters write an object where an array belongs, so `*` also takes members.
    fn member(&self, key: &str) -> Option<&Self> {
        let matches = |step: &str| match step.strip_prefix('~') {
            Some(ending) => key.ends_with(ending),
            None => step == key || step == ANY_MEMBER || step == ANY_ELEMENT,
        };
        self.branches.iter().find(|(step, _)| matches(step)).map(|(_, trie)| trie)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Ordinary,
    /// The `extensions` of an object.
    Extensions,
    /// In or below `extras`, where anything is allowed.
    Extras,
}

struct JsonWalk<'a, 'w, T> {
    trie: &'w Trie<T>,
    place: Place,
    visit: &'w mut dyn FnMut(PathHit<'a, '_, T>),
}

impl<'a, T: Copy> DeserializeSeed<'a> for JsonWalk<'a, '_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.trie.leaf {
            Some(leaf) => Raw::deserialize(deserializer)
                .map(|raw| (self.visit)(PathHit::Leaf(leaf, raw.get()))),
            None => deserializer.deserialize_any(self),
        }
    }
}

/// Implements methods of a visitor that have nothing to do.
macro_rules! pass_over {
    ($($method:ident($($value:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $value)?) -> Result<(), E> { Ok(()) })*
    };
}
pub(super) use pass_over;

impl<'a, T: Copy> de::Visitor<'a> for JsonWalk<'a, '_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let no_paths = Trie::new();
        while let Some(Key(key)) = map.next_key()? {
            let place = match (self.place, &*key) {
                (Place::Extras, _) | (Place::Ordinary, "extras") => Place::Extras,
                (Place::Ordinary, "extensions") => Place::Extensions,
                _ => Place::Ordinary,
            };
            let branch =
                self.trie.member(&key).or((place == Place::Extensions).then_some(&no_paths));
            match (branch, self.place) {
                (Some(trie), _) => {
                    if self.place == Place::Extensions {
                        (self.visit)(PathHit::Extension { name: &key, text: None });
                    }
                    map.next_value_seed(JsonWalk { trie, place, visit: self.visit })?;
                }
                (None, Place::Extensions) => {
                    let text = Some(map.next_value::<Raw>()?.get());
                    (self.visit)(PathHit::Extension { name: &key, text });
                }
                (None, _) => {
                    let is_undefined =
                        self.trie.plain_members.is_some_and(|plain| !plain.contains(&&*key));
                    if is_undefined && place == Place::Ordinary {
                        (self.visit)(PathHit::UndefinedMember(&key));
                    }
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<(), A::Error> {
        let place = self.place;
        match self.trie.exact(ANY_ELEMENT) {
            Some(trie) => {
                while seq.next_element_seed(JsonWalk { trie, place, visit: self.visit })?.is_some()
                {
                }
            }
            None if place == Place::Extras => while seq.next_element::<IgnoredAny>()?.is_some() {},
            None => return Err(de::Error::custom("expected an object")),
        }
        Ok(())
    }

    pass_over!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
