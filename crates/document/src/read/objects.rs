//! Splits the JSON into its objects, and checks that it is glTF 2.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess};

use super::container::VERSION_1;
use crate::error::{Error, build_each};
use crate::json::{self, Key, Object, Raw};
use crate::limits;
use crate::model::kind::Kind;
use crate::model::objects::Objects;

pub(super) fn parse(text: &str) -> Result<Objects<'_>, Error> {
    let (parsed, depth) =
        rayon::join(|| serde_json::from_str::<TopLevel>(text), || json::depth(text));
    limits::check(depth, limits::NESTING, "the nesting depth", || "the JSON".to_owned())?;
    let TopLevel(objects) = parsed.map_err(|error| explain(text, &error))?;
    check_version(&objects.root)?;
    Ok(objects)
}

/// Lays a typed view over each object of a kind.
pub(super) fn typed<'a, T: Deserialize<'a> + Send>(
    objects: &Objects<'a>,
    kind: Kind,
) -> Result<Vec<T>, Error> {
    build_each(objects.count(kind), |index| {
        json::parse(objects.text(kind, index), || kind.at(index))
    })
}

/// Like [`typed`], but an object that does not fit reads as the text `blank`. Also returns the
/// first misfit's error.
pub(super) fn typed_or_blank<'a, T: Deserialize<'a> + Send>(
    objects: &Objects<'a>,
    kind: Kind,
    blank: &'static str,
) -> Result<(Vec<T>, Option<Error>), Error> {
    let error = match typed(objects, kind) {
        Ok(list) => return Ok((list, None)),
        Err(error) => error,
    };
    let list = build_each(objects.count(kind), |index| {
        serde_json::from_str(objects.text(kind, index))
            .or_else(|_| json::parse(blank, || kind.at(index)))
    })?;
    Ok((list, Some(error)))
}

/// A name such as `glTF 2.1`, if this member of `asset` gives a version after 2.0.
pub(super) fn later_version(root: &Object, key: &str) -> Option<String> {
    let asset = root.object("asset");
    let mut numbers = asset.text(key)?.trim_matches('"').split('.').map(str::parse::<u64>);
    let (major, minor) = (numbers.next()?.ok()?, numbers.next().unwrap_or(Ok(0)).ok()?);
    ((major, minor) > (2, 0)).then(|| format!("glTF {major}.{minor}"))
}

fn check_version(root: &Object) -> Result<(), Error> {
    match root.object("asset").text("version").map(|version| version.trim_matches('"')) {
        Some(version) if version.split('.').next() == Some("2") => Ok(()),
        // A tileset has an `asset.version` too, which is 0.0, 1.0 or 1.1.
        _ if root.object("root").text("boundingVolume").is_some() => Err(Error::NotGltf {
            found: "a 3D Tiles tileset",
            advice: "give the models that it was made from, or the .glb files of its tiles",
        }),
        Some(version) if version.starts_with(['0', '1']) => Err(VERSION_1),
        Some(version) => Err(Error::invalid("asset.version", format!("{version:?} is not 2.x"))),
        None => Err(Error::NotGltf {
            found: "JSON without `asset.version`",
            advice: "check that this is the model, and export it again if it is",
        }),
    }
}

/// Says why parsing failed. It also fails on valid JSON whose lists are objects, as in glTF 1.0.
fn explain(text: &str, error: &serde_json::Error) -> Error {
    let root = Object::parse(text);
    let is_array = |kind: &Kind| root.text(kind.key()).is_none_or(|list| list.starts_with('['));
    match (Kind::all().find(|kind| !is_array(kind)), check_version(&root)) {
        (Some(kind), Ok(())) => Error::invalid(kind.key(), "expected an array"),
        (Some(_), Err(_)) if root.text("techniques").is_some() => VERSION_1,
        (Some(_), Err(version)) => version,
        (None, _) => Error::Syntax { problem: error.to_string() },
    }
}

struct TopLevel<'a>(Objects<'a>);

impl<'de> Deserialize<'de> for TopLevel<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Objects::default()))
    }
}

impl<'de> de::Visitor<'de> for TopLevel<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a glTF object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = map.next_key()? {
            match Kind::from_key(&key) {
                Some(kind) => {
                    self.0.lists[kind] = map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                None => self.0.root.0.push((key, map.next_value::<Raw>()?.get().into())),
            }
        }
        Ok(self)
    }
}
