//! Guesses what an unknown extension refers to, from the names of its members.
//!
//! A collider is `{"mesh": 5}` or `{"node": 3}` in every physics extension so far. A wrong guess
//! only leaves a part alone.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess};

use super::walk::pass_over;
use crate::json::Key;
use crate::model::kind::Kind;

pub(crate) enum Guess<'t> {
    Object(Kind, usize),
    Uri(&'t str),
}

/// Visits what the text of an extension seems to name. It stops at serde's limit of 128 levels.
pub(crate) fn guess_references(text: &str, visit: &mut dyn FnMut(Guess)) {
    _ = Scan { meaning: KeyMeaning::None, visit }
        .deserialize(&mut serde_json::Deserializer::from_str(text));
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum KeyMeaning {
    None,
    Index(Kind),
    Uri,
}

impl KeyMeaning {
    /// As in `mesh`, `collisionMeshes`, `node_id` or `uri`.
    fn of(key: &str) -> Self {
        const ENDINGS: [&str; 6] = ["indices", "index", "ids", "id", "es", "s"];
        let key = key.to_ascii_lowercase();
        let stems = ENDINGS.iter().filter_map(|ending| key.strip_suffix(ending)).chain([&*key]);
        let names =
            |word: &str| stems.clone().any(|stem| stem.trim_end_matches('_').ends_with(word));
        if names("mesh") {
            Self::Index(Kind::Mesh)
        } else if names("node") {
            Self::Index(Kind::Node)
        } else if names("uri") {
            Self::Uri
        } else {
            Self::None
        }
    }
}

/// Reads one value, which has the meaning of the nearest member that holds it.
struct Scan<'v> {
    meaning: KeyMeaning,
    visit: &'v mut dyn FnMut(Guess),
}

impl<'de> DeserializeSeed<'de> for Scan<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for Scan<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Key(key)) = map.next_key()? {
            map.next_value_seed(Scan { meaning: KeyMeaning::of(&key), visit: self.visit })?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        while seq.next_element_seed(Scan { meaning: self.meaning, visit: self.visit })?.is_some() {}
        Ok(())
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        if let (KeyMeaning::Index(kind), Ok(index)) = (self.meaning, number.try_into()) {
            (self.visit)(Guess::Object(kind, index));
        }
        Ok(())
    }

    /// Exporters also write an index as `3.0`.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        if number >= 0.0 && number.fract() == 0.0 { self.visit_u64(number as u64) } else { Ok(()) }
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if self.meaning == KeyMeaning::Uri {
            (self.visit)(Guess::Uri(text));
        }
        Ok(())
    }

    pass_over!(visit_unit(), visit_bool(bool), visit_i64(i64));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_by_its_last_word() {
        for key in ["mesh", "collisionMeshes", "mesh_id", "meshIndices"] {
            assert_eq!(KeyMeaning::of(key), KeyMeaning::Index(Kind::Mesh), "{key}");
        }
        for key in ["nodes", "connectedNode", "nodeIds"] {
            assert_eq!(KeyMeaning::of(key), KeyMeaning::Index(Kind::Node), "{key}");
        }
        for key in ["meshCount", "nodeType", "mass", "id", ""] {
            assert_eq!(KeyMeaning::of(key), KeyMeaning::None, "{key}");
        }
    }
}
