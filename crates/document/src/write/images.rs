//! Gives each image that has a URI its place in the output's container.

use rustc_hash::FxHashMap;

use super::edit::{Edit, NewView};
use super::output::{Container, Draft};
use crate::files::resources::{image_type, quoted_data_uri};
use crate::json::Object;
use crate::model::Model;
use crate::model::kind::Kind;
use crate::model::storage::Image;

/// How an image is stored inside a GLB.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InGlb {
    AsView,
    /// For a file whose buffers must stay as they are.
    AsDataUri,
}

pub(super) fn place<'a>(model: &'a Model, edit: &mut Edit, draft: &mut Draft<'a>, in_glb: InGlb) {
    // Images that name one file share its bytes, and so share a view.
    let mut view_of_bytes = FxHashMap::default();
    for (index, image) in model.data.storage.images.iter().enumerate() {
        let Image::Loaded(resource) = image else { continue };
        let (bytes, path) = (&*resource.bytes, resource.path.as_deref());
        let mut text = Object::parse(model.objects.text(Kind::Image, index));
        match (&draft.container, path, image_type(bytes)) {
            (Container::Glb, _, Some(media_type)) if in_glb == InGlb::AsView => {
                let view = *view_of_bytes
                    .entry(bytes.as_ptr())
                    .or_insert_with(|| edit.push_view(NewView::Image(index)));
                text.remove("uri");
                text.set("bufferView", view);
                text.set("mimeType", media_type);
            }
            // It has a data URI already.
            (_, None, _) => continue,
            (Container::Separate { keeps_image_uris: true, .. }, Some(path), _) => {
                draft.count_kept_file(path, bytes);
                continue;
            }
            (Container::Separate { .. }, Some(path), _) => {
                text.set("uri", draft.add_copy(path, bytes));
            }
            (_, Some(_), media_type) => {
                let media_type = media_type.unwrap_or("application/octet-stream");
                text.set_text("uri", quoted_data_uri(media_type, bytes));
            }
        }
        edit.replace(Kind::Image, index, text.to_string());
    }
}
