//! JSON held as text, so that what is not changed is written back digit for digit.

mod unquoted;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserializer, MapAccess};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_path_to_error::Path;

use crate::error::Error;

pub(crate) use self::unquoted::for_each_unquoted;

/// What JSON allows between its tokens.
pub(crate) const WHITE_SPACE: [u8; 4] = *b" \t\n\r";

/// A JSON value as the file spells it.
pub type Raw<'a> = &'a RawValue;

/// A JSON object whose members keep their order and their text.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(pub(crate) Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Object<'a> {
    /// Parses a JSON object. Any other text gives an empty object.
    pub fn parse(text: &'a str) -> Self {
        let members =
            serde_json::from_str::<Members<Raw>>(text).map_or(Vec::new(), |members| members.0);
        Self(members.into_iter().map(|(key, value)| (key, value.get().into())).collect())
    }

    /// The members of an optional value, such as an object's `extensions`.
    pub fn of(raw: Option<Raw<'a>>) -> Self {
        raw.map_or_else(Self::default, |raw| Self::parse(raw.get()))
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names of the members.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| &**key)
    }

    /// The text of a member.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, text)| &**text)
    }

    /// A member, if it is there and is a `T`.
    pub fn get<'s, T: Deserialize<'s>>(&'s self, key: &str) -> Option<T> {
        serde_json::from_str(self.text(key)?).ok()
    }

    /// A member as an object, which is empty if there is none.
    pub fn object(&self, key: &str) -> Object<'_> {
        self.text(key).map_or_else(Object::default, Object::parse)
    }

    /// Sets a member to a value.
    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.set_text(key, serde_json::to_string(&value).unwrap_or_else(|_| "null".to_owned()));
    }

    /// Sets a member to text that is already JSON.
    pub fn set_text(&mut self, key: &str, text: impl Into<Cow<'a, str>>) {
        match self.0.iter_mut().rfind(|(name, _)| name == key) {
            Some(member) => member.1 = text.into(),
            None => self.0.push((key.to_owned().into(), text.into())),
        }
    }

    /// Removes a member.
    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(name, _)| name != key);
    }

    /// Removes a member that is an object without members.
    pub(crate) fn remove_if_empty(&mut self, key: &str) {
        if self.object(key).is_empty() {
            self.remove(key);
        }
    }

    /// Changes the object at `path`, creating it and its parents where they are missing.
    pub fn edit(&mut self, path: &[&str], change: impl FnOnce(&mut Object)) {
        let Some((key, rest)) = path.split_first() else { return change(self) };
        let mut inner = self.object(key);
        inner.edit(rest, change);
        let text = inner.to_string();
        self.set_text(key, text);
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("{")?;
        for (index, (key, text)) in self.0.iter().enumerate() {
            let key = serde_json::to_string(key).map_err(|_| fmt::Error)?;
            [if index == 0 { "" } else { "," }, &key, ":", text]
                .iter()
                .try_for_each(|s| f.write_str(s))?;
        }
        f.write_str("}")
    }
}

/// An object's key, borrowed unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The members of an object, in order.
pub(crate) struct Members<'a, T>(pub Vec<(Cow<'a, str>, T)>);

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Members<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
            type Value = Vec<(Cow<'de, str>, T)>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((Key(key), value)) = map.next_entry()? {
                    members.push((key, value));
                }
                Ok(members)
            }
        }
        deserializer.deserialize_map(Visitor(PhantomData)).map(Self)
    }
}

/// A whole number, which exporters also write as `3.0`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Whole<T>(pub T);

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        let exact = (0.0..9e15).contains(&number) && number == (number as u64) as f64;
        let whole = exact.then(|| T::try_from(number as u64).ok()).flatten();
        whole
            .map(Self)
            .ok_or_else(|| de::Error::custom(format!("{number} is not a valid size or index")))
    }
}

/// Parses one object of the file. `at` gives its JSON path for the error.
pub(crate) fn parse<'a, T: Deserialize<'a>>(
    text: &'a str,
    at: impl FnOnce() -> String,
) -> Result<T, Error> {
    // Serde would also take an array for a struct.
    if !text.starts_with('{') {
        return Err(Error::invalid(at(), "expected an object"));
    }
    serde_json::from_str(text).map_err(|error| {
        // Tracking the path is slow, so it is done only once something has failed.
        let tracked =
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text));
        let tracked = tracked.map(|_: T| ()).err();
        let (path, problem) = explain(tracked.as_ref().map(|error| error.path()), &error);
        Error::invalid(at() + &path, problem)
    })
}

/// The path of a fault within an object, such as `.primitives[2]`, and the problem. The line and
/// column are left out, since they count from the object and not from the file.
pub(crate) fn explain(path: Option<&Path>, error: &serde_json::Error) -> (String, String) {
    let path = path.filter(|path| path.iter().len() > 0);
    let position = format!(" at line {} column {}", error.line(), error.column());
    let problem = error.to_string().trim_end_matches(&position).to_owned();
    (path.map_or(String::new(), |path| format!(".{path}")), problem)
}

/// Removes the white space between the tokens of a JSON text.
pub fn minified(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    push_minified(&mut out, text);
    out
}

pub(crate) fn push_minified(out: &mut String, text: &str) {
    let mut kept_from = 0;
    for_each_unquoted(text, WHITE_SPACE, |position| {
        out.push_str(&text[kept_from..position]);
        kept_from = position + 1;
    });
    out.push_str(&text[kept_from..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_not_minified() {
        let text = r#"{ "a \" [ \\" : [ 1, { "é b": 2.50 } ] }"#;
        assert_eq!(minified(text), r#"{"a \" [ \\":[1,{"é b":2.50}]}"#);
    }

    #[test]
    fn an_edit_keeps_the_order_and_digits_of_other_members() {
        let mut object = Object::parse(r#"{"z":1.10,"a":{"big":12345678901234567890123}}"#);
        object.edit(&["a", "b"], |inner| inner.set("c", 1));
        assert_eq!(
            object.to_string(),
            r#"{"z":1.10,"a":{"big":12345678901234567890123,"b":{"c":1}}}"#
        );
    }
}
