//! The one place that knows how objects refer to each other. Checking, pruning and renumbering
//! all go through it.
//!
//! An extension may need more than its place in the table:
//!
//! | If it | Also see |
//! |---|---|
//! | Only labels an object | `LABELS` in `known.rs` |
//! | Depends on the order of a triangle's corners | `write/prepare/corners.rs` |
//! | Cannot be divided among tiles | `excerpt/obstacle.rs` |
//! | Hides or pins a node | The optimizer's `scene/hierarchy.rs` |
//! | Belongs to a material | The optimizer's `scene/materials/traits.rs`, and the verifier's `model/material.rs` |

mod guess;
mod known;
mod table;
mod walk;

use std::fmt::Write;
use std::sync::LazyLock;

pub(crate) use guess::{Guess, guess_references};
pub(crate) use known::LABELS;
pub use known::is_known_extension;
use table::FilePlace;
pub(crate) use table::IMPLICIT;
use walk::{PathHit, Trie, WalkError};

use crate::json::{Members, Object, Raw, Whole, push_minified};
use crate::model::kind::{Kind, PerKind};
use crate::model::roles::Role;

pub(crate) struct Reference<'a> {
    pub kind: Kind,
    /// The index that is referred to, or `None` if the text is not an index.
    pub index: Option<usize>,
    pub role: Role,
    /// The part of the owner's text that spells it.
    pub text: &'a str,
}

/// The JSON path of `part`, a slice of `owner`, such as `.primitives[2].indices`.
pub(crate) fn path_to(owner: &str, part: &str) -> String {
    let holds = |raw: &Raw| raw.get().as_bytes().as_ptr_range().contains(&part.as_ptr());
    let (mut path, mut text) = (String::new(), owner);
    while text.as_ptr() != part.as_ptr() {
        let members =
            serde_json::from_str::<Members<Raw>>(text).map_or(Vec::new(), |members| members.0);
        let elements = serde_json::from_str::<Vec<Raw>>(text).unwrap_or_default();
        if let Some((key, inner)) = members.iter().find(|(_, raw)| holds(raw)) {
            (path, text) = (format!("{path}.{key}"), inner.get());
        } else if let Some(index) = elements.iter().position(holds) {
            (path, text) = (format!("{path}[{index}]"), elements[index].get());
        } else {
            break;
        }
    }
    path
}

pub(crate) enum Item<'a, 'k> {
    Reference(Reference<'a>),
    /// It comes with its text if the table has no path into it at this place.
    Extension {
        name: &'k str,
        text: Option<&'a str>,
    },
    /// The name of a member that glTF does not define, on an object that an edit may drop.
    UndefinedMember(&'k str),
}

type RuleTrie = Trie<&'static table::Rule>;

fn trie(owner: Option<Kind>) -> &'static RuleTrie {
    fn build(owner: Option<Kind>) -> RuleTrie {
        let mut trie = Trie::new();
        table::other_objects(owner).iter().for_each(|path| trie.add(path, None));
        table::rules(owner).iter().for_each(|rule| trie.add(rule.0, Some(rule)));
        for (path, members) in table::plain_members(owner) {
            trie.add_plain_members(path, members);
        }
        trie
    }
    static TRIES: LazyLock<(RuleTrie, PerKind<RuleTrie>)> =
        LazyLock::new(|| (build(None), PerKind::from_fn(|kind| build(Some(kind)))));
    owner.map_or(&TRIES.0, |kind| &TRIES.1[kind])
}

/// Visits the items in the text of an object, or of the root, in order.
pub(crate) fn visit<'a>(
    owner: Option<Kind>,
    text: &'a str,
    mut visit: impl FnMut(Item<'a, '_>),
) -> Result<(), WalkError> {
    trie(owner).walk(text, &mut |found| match found {
        PathHit::Extension { name, text } => visit(Item::Extension { name, text }),
        PathHit::UndefinedMember(name) => visit(Item::UndefinedMember(name)),
        PathHit::Leaf(&(_, _, role @ Role::Pointer), text) => {
            if let Some((kind, index, _)) = split_pointer(text) {
                visit(Item::Reference(Reference { kind, index: Some(index), role, text }));
            }
        }
        // Exporters write null for none, and VRM 0 writes -1.
        PathHit::Leaf(&(path, ..), text)
            if text == "null" || text == "-1" && path.starts_with("@VRM") => {}
        PathHit::Leaf(&(_, kind, role), text) => {
            let whole = || serde_json::from_str::<Whole<usize>>(text).ok().map(|whole| whole.0);
            let index = text.parse().ok().or_else(whole);
            visit(Item::Reference(Reference { kind, index, role, text }));
        }
    })
}

/// Visits the references in text that has been checked, or that this workspace wrote.
pub(crate) fn for_each<'a>(
    owner: Option<Kind>,
    text: &'a str,
    mut each: impl FnMut(Reference<'a>),
) {
    let walked = visit(owner, text, |item| {
        if let Item::Reference(reference) = item {
            each(reference);
        }
    });
    debug_assert_eq!(walked, Ok(()));
}

/// Appends `text`, minified, with each index replaced by its new one.
pub(crate) fn push_renumbered(
    out: &mut String,
    owner: Option<Kind>,
    text: &str,
    new_index: impl Fn(Kind, usize) -> usize,
) {
    let mut copied = 0;
    for_each(owner, text, |reference| {
        let Some(index) = reference.index.map(|old| new_index(reference.kind, old)) else { return };
        let start = offset_in(text, reference.text);
        push_minified(out, &text[copied..start]);
        copied = start + reference.text.len();
        match (reference.role == Role::Pointer).then(|| split_pointer(reference.text)).flatten() {
            Some((kind, _, rest)) => {
                *out +=
                    &serde_json::Value::from(format!("/{}/{index}/{rest}", kind.key())).to_string();
            }
            None => _ = write!(out, "{index}"),
        }
    });
    push_minified(out, &text[copied..]);
}

/// A file, other than a buffer or an image, that an extension in the root names.
pub(crate) struct LinkedFile<'a> {
    /// The object that holds the URI, as a slice of the root's text.
    pub holder: &'a str,
    pub place: &'static FilePlace,
    pub uri: String,
}

/// The linked files, in the order of the root's text.
pub(crate) fn linked_files(root: &str) -> Vec<LinkedFile<'_>> {
    let mut trie = Trie::new();
    table::FILE_PLACES.iter().for_each(|place| trie.add(place.holder, Some(place)));
    let mut files = Vec::new();
    _ = trie.walk(root, &mut |found| {
        if let PathHit::Leaf(place, holder) = found {
            let uri = Object::parse(holder).get(place.key);
            files.extend(uri.map(|uri| LinkedFile { holder, place, uri }));
        }
    });
    files
}

/// Where `part`, a slice of `whole`, starts.
pub(crate) fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The kind, the index and the rest of a quoted pointer such as `"/nodes/3/scale"`.
fn split_pointer(quoted: &str) -> Option<(Kind, usize, String)> {
    let pointer: String = serde_json::from_str(quoted).ok()?;
    let mut steps = pointer.strip_prefix('/')?.splitn(3, '/');
    Some((Kind::from_key(steps.next()?)?, steps.next()?.parse().ok()?, steps.next()?.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shifted(owner: Option<Kind>, text: &str) -> String {
        let mut out = String::new();
        push_renumbered(&mut out, owner, text, |_, index| index + 10);
        out
    }

    #[test]
    fn renumbers_indices_and_leaves_lookalikes() {
        let node = r#"{ "mesh": 3.0, "extras": {"mesh": 1}, "extensions": {"MSFT_lod": {"ids": [1, 2]}} }"#;
        let expected =
            r#"{"mesh":13,"extras":{"mesh":1},"extensions":{"MSFT_lod":{"ids":[11,12]}}}"#;
        assert_eq!(shifted(Some(Kind::Node), node), expected);
    }

    #[test]
    fn renumbers_inside_animation_pointers() {
        let channel = |pointer: &str| {
            format!(
                r#"{{"channels":[{{"target":{{"extensions":{{"KHR_animation_pointer":{{"pointer":"{pointer}"}}}}}}}}]}}"#
            )
        };
        let shifted = |pointer| shifted(Some(Kind::Animation), &channel(pointer));
        assert_eq!(shifted(r"\/materials\/2\/alphaCutoff"), channel("/materials/12/alphaCutoff"));
        assert_eq!(
            shifted("/extensions/X/lights/2/color"),
            channel("/extensions/X/lights/2/color")
        );
    }

    #[test]
    fn leaves_the_minus_one_of_vrm() {
        let root = r#"{"extensions":{"VRM":{"firstPerson":{"firstPersonBone":-1}}}}"#;
        assert_eq!(shifted(None, root), root);
    }
}
