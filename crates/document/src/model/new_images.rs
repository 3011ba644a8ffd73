//! Images that take the place of a model's own in whatever is written of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::extensions::names::WEBP;
use crate::files::resources::image_type;
use crate::json::{Object, Whole};

/// Each is a PNG, JPEG or WebP file, listed by the index of the image that it replaces.
#[derive(Default)]
pub(crate) struct NewImages(pub BTreeMap<usize, Arc<[u8]>>);

impl NewImages {
    pub fn get(&self, image: usize) -> Option<&[u8]> {
        self.0.get(&image).map(AsRef::as_ref)
    }

    pub fn media_type(&self, image: usize) -> Option<&'static str> {
        image_type(self.get(image)?)
    }

    /// The new text of a texture whose `source` has become WebP.
    pub fn texture(&self, text: &str) -> Option<String> {
        as_webp_texture(text, |image| self.media_type(image))
    }
}

/// The new text of a texture if the `new_type` of its `source` is WebP, which only an extension may name.
pub(crate) fn as_webp_texture(
    text: &str,
    new_type: impl Fn(usize) -> Option<&'static str>,
) -> Option<String> {
    let mut texture = Object::parse(text);
    let Whole(source) = texture.get("source")?;
    (new_type(source)? == "image/webp").then(|| {
        texture.remove("source");
        texture.edit(&["extensions", WEBP], |extension| extension.set("source", source));
        texture.to_string()
    })
}
