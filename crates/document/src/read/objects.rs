//! Splits the JSON into its objects, and checks that it is glTF 2.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::container::VERSION_1;
use super::outline::Outline;
use crate::error::{Error, build_each};
use crate::json::{self, Object};
use crate::limits;
use crate::model::kind::Kind;
use crate::model::objects::Objects;

/// Splits the JSON into its lists of objects. Those objects are not parsed here, so they may be invalid.
pub(super) fn split(text: &str) -> Result<Objects<'_>, Error> {
    let outline = Outline::of(text);
    limits::check(outline.depth, limits::NESTING, "the nesting depth", || "the JSON".to_owned())?;
    let objects =
        outline.objects().ok_or_else(|| syntax_error(text).unwrap_or_else(|| misfit(text)))?;
    check_version(&objects.root).map_err(|error| syntax_error(text).unwrap_or(error))?;
    Ok(objects)
}

/// The line and column at which a text is not valid JSON, if there is one.
pub(super) fn syntax_error(text: &str) -> Option<Error> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    Some(Error::Syntax { problem: error.to_string() })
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

/// Says why valid JSON does not have the outline of glTF 2. In glTF 1.0, the lists are objects.
fn misfit(text: &str) -> Error {
    let root = Object::parse(text);
    let is_array = |kind: &Kind| root.text(kind.key()).is_none_or(|list| list.starts_with('['));
    match (Kind::all().find(|kind| !is_array(kind)), check_version(&root)) {
        (Some(kind), Ok(())) => Error::invalid(kind.key(), "expected an array"),
        (Some(_), Err(_)) if root.text("techniques").is_some() => VERSION_1,
        (Some(_), Err(version)) => version,
        (None, _) => Error::Syntax { problem: "expected a glTF object".to_owned() },
    }
}
