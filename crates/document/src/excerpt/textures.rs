//! Follows materials to their textures and images. An edit never renumbers those, so the table of
//! references does not list their places within extensions.

use super::{Copier, ImageFile, set_extensions};
use crate::json::{Object, Whole, minified};
use crate::model::Model;
use crate::model::kind::Kind;
use crate::model::new_images::as_webp_texture;
use crate::references;

/// The images that a material reads.
pub(crate) fn images_of_material(model: &Model, material: usize) -> Vec<usize> {
    let textures = referred_to(model, Kind::Material, material, Kind::Texture);
    textures.into_iter().flat_map(|texture| images_of_texture(model, texture)).collect()
}

/// The images of a texture: its own source, and those that its extensions offer in other formats.
pub(crate) fn images_of_texture(model: &Model, texture: usize) -> Vec<usize> {
    let mut images = referred_to(model, Kind::Texture, texture, Kind::Image);
    images.retain(|&image| image < model.objects.count(Kind::Image));
    images
}

fn referred_to(model: &Model, owner: Kind, index: usize, target: Kind) -> Vec<usize> {
    let (text, mut found) = (model.objects.text(owner, index), Vec::new());
    references::for_each(Some(owner), text, |reference| {
        found.extend(reference.index.filter(|_| reference.kind == target))
    });
    change_in_extensions(owner, text, |index| {
        found.push(index);
        index
    });
    found
}

/// The text of a material or a texture, with `change` applied to each index of a texture or an
/// image in its extensions.
fn change_in_extensions(owner: Kind, text: &str, mut change: impl FnMut(usize) -> usize) -> String {
    let mut change_member = |holder: &mut Object, key: &str| {
        if let Some(Whole(index)) = holder.get(key) {
            holder.set(key, change(index));
        }
    };
    let original = Object::parse(text);
    let before = original.object("extensions");
    let mut after = before.clone();
    for name in before.keys() {
        let extension = before.object(name);
        if owner == Kind::Texture && extension.text("source").is_some() {
            after.edit(&[name], |extension| change_member(extension, "source"));
        }
        // Every extension of a material names its textures in this way.
        let is_texture = |key: &&str| key.ends_with("Texture") && !extension.object(key).is_empty();
        for key in extension.keys().filter(|_| owner == Kind::Material).filter(is_texture) {
            after.edit(&[name, key], |info| change_member(info, "index"));
        }
    }
    let mut changed = original.clone();
    set_extensions(&mut changed, &after);
    changed.to_string()
}

impl Copier<'_> {
    pub(super) fn material(&mut self, index: usize) -> String {
        self.with_targets_copied(
            Kind::Material,
            self.model.objects.text(Kind::Material, index),
            Kind::Texture,
        )
    }

    pub(super) fn texture(&mut self, index: usize) -> String {
        let text = self.model.objects.text(Kind::Texture, index);
        let changed = self.as_webp_texture(index);
        self.with_targets_copied(Kind::Texture, changed.as_deref().unwrap_or(text), Kind::Image)
    }

    /// The new text of a texture whose image has become WebP.
    pub(super) fn as_webp_texture(&self, index: usize) -> Option<String> {
        let new_type = |image: usize| self.excerpt.image_files.get(image)?.as_ref()?.new_type;
        as_webp_texture(self.model.objects.text(Kind::Texture, index), new_type)
    }

    fn with_targets_copied(&mut self, owner: Kind, text: &str, target: Kind) -> String {
        let text = self.renumbered(Some(owner), text);
        change_in_extensions(owner, &text, |index| self.copy(target, index))
    }

    pub(super) fn image(&mut self, index: usize) -> String {
        let mut image = Object::parse(self.model.objects.text(Kind::Image, index));
        if let Some(Some(ImageFile { uri, new_type })) = self.excerpt.image_files.get(index) {
            image.remove("bufferView");
            image.set("uri", uri);
            if let Some(media_type) = new_type {
                image.set("mimeType", media_type);
            }
        }
        self.renumbered(Some(Kind::Image), &minified(&image.to_string()))
    }
}
