//! Cuts the JSON into its top-level members, and its lists into their objects.
//!
//! A parser would need one core for a whole pass, which is a quarter of a run on a model of many small
//! parts. Cutting at the commas is several times as fast. The objects of the lists are parsed later, in
//! parallel, and only that shows whether they are valid JSON.

use crate::json::{Key, Raw, WHITE_SPACE, for_each_unquoted};
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::references::offset_in;

/// The nesting depth of the commas between the top-level members, and between the objects of a list.
const DEPTH_OF_MEMBERS: i64 = 1;
const DEPTH_OF_ELEMENTS: i64 = 2;

/// Where a text may be cut.
pub(super) struct Outline<'a> {
    text: &'a str,
    /// The positions of the commas between members, and of those one level further in.
    between_members: Vec<usize>,
    between_elements: Vec<usize>,
    /// The deepest nesting of arrays and objects.
    pub depth: u64,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut between_members, mut between_elements) = (Vec::new(), Vec::new());
        let (mut depth, mut deepest) = (0, 0);
        for_each_unquoted(text, *b"{}[],", |position| {
            let byte = text.as_bytes()[position];
            depth +=
                i64::from(byte == b'{' || byte == b'[') - i64::from(byte == b'}' || byte == b']');
            deepest = deepest.max(depth);
            match depth {
                DEPTH_OF_MEMBERS if byte == b',' => between_members.push(position),
                DEPTH_OF_ELEMENTS if byte == b',' => between_elements.push(position),
                _ => {}
            }
        });
        Self { text, between_members, between_elements, depth: deepest as u64 }
    }

    /// `None` if the text is not a JSON object, or if one of glTF's lists is not an array.
    pub fn objects(&self) -> Option<Objects<'a>> {
        let mut objects = Objects::default();
        let members = trimmed(self.text).strip_prefix('{')?.strip_suffix('}')?;
        for member in self.cut(members, &self.between_members) {
            let mut tokens = serde_json::Deserializer::from_str(member).into_iter();
            let Key(key) = tokens.next()?.ok()?;
            let value = trimmed(trimmed(&member[tokens.byte_offset()..]).strip_prefix(':')?);
            match Kind::from_key(&key) {
                Some(kind) if value == "null" => objects.lists[kind] = Vec::new(),
                Some(kind) => {
                    let elements = value.strip_prefix('[')?.strip_suffix(']')?;
                    objects.lists[kind] = self.cut(elements, &self.between_elements);
                }
                None => {
                    let value: Raw = serde_json::from_str(value).ok()?;
                    objects.root.0.push((key, value.get().into()));
                }
            }
        }
        Some(objects)
    }

    /// Cuts a slice of the text at those of the `commas` that lie in it. A blank slice has no pieces.
    fn cut(&self, slice: &'a str, commas: &[usize]) -> Vec<&'a str> {
        if trimmed(slice).is_empty() {
            return Vec::new();
        }
        let mut start = offset_in(self.text, slice);
        let end = start + slice.len();
        let [first, last] =
            [start, end].map(|limit| commas.partition_point(|&comma| comma < limit));
        let piece = |&cut: &usize| trimmed(&self.text[std::mem::replace(&mut start, cut + 1)..cut]);
        commas[first..last].iter().chain([&end]).map(piece).collect()
    }
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(WHITE_SPACE.map(char::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_do_not_count_towards_the_depth() {
        let text = r#"{ "a \" [ \\" : [ 1, { "é b": 2.50 } ] }"#;
        assert_eq!(Outline::of(text).depth, 3);
    }
}
