//! Turns a document and an edit into the JSON and the data of a new file.

use serde_json::json;

use crate::error::Error;
use crate::files::resources::{image_type, quoted_data_uri};
use crate::json::Object;
use crate::model::document::Document;
use crate::model::extensions::names::{DRACO, MESHOPT, MESHOPT_KHR, METADATA};
use crate::model::kind::{Kind, PerKind};
use crate::read::buffers::Image;
use crate::references::{self, push_renumbered};
use crate::write::binary::Binary;
use crate::write::edit::{Edit, require_extension, unlist_extension};
use crate::write::lists::{Writer, describe};
use crate::write::numbering::{Edited, Survivors};
use crate::write::output::{Container, Output, Parts};
use crate::write::pack::{Move, Packer};
use crate::write::segments::{Segment, Segments};

/// Stands in for an orphaned view where indices must not change. Likewise for the others.
const PLACEHOLDER_VIEW: &str = r#"{"buffer":0,"byteLength":1}"#;
const PLACEHOLDER_POSITIONS: &str =
    r#"{"componentType":5126,"count":1,"type":"VEC3","min":[0,0,0],"max":[0,0,0]}"#;
const PLACEHOLDER_BUFFER: &str =
    r#"{"byteLength":1,"uri":"data:application/octet-stream;base64,AA=="}"#;

impl<'a> Document<'a> {
    /// Applies `edit`, drops what it orphans, and packs the data that is left.
    ///
    /// With a [blocking extension](Self::blocking_extension), this is [`Self::unchanged`].
    pub fn output(
        &'a self,
        mut edit: Edit<'a>,
        container: &Container,
    ) -> Result<Output<'a>, Error> {
        if self.blocking_extension().is_some() {
            return self.unchanged(container);
        }
        let mut parts = Parts::new(container);
        let image_views = self.place_images(&mut edit, &mut parts, true);
        let mut survivors = Survivors::find(&Edited { document: self, edit: &edit });

        let mut packer = Packer::new(self, edit.compress);
        let moves = packer.move_accessors(&mut survivors);
        let new_accessors = std::mem::take(&mut edit.accessors).into_iter();
        let alive = &survivors.alive[Kind::Accessor][self.accessors.len()..];
        let added: Vec<(Object, Move)> = (new_accessors.zip(alive).filter(|(_, alive)| **alive))
            .map(|(accessor, _)| (describe(&accessor), packer.add(accessor)))
            .collect();

        let has_tables = edit.root.object("extensions").text(METADATA).is_some();
        let buffer_count =
            if survivors.keeps_indices { self.count(Kind::Buffer).max(1) } else { 1 };
        let mut binary = Binary::new(self, buffer_count, if has_tables { 8 } else { 4 });
        let new_views = std::mem::take(&mut edit.views).into_iter().zip(image_views);
        let mut views = self.copy_views(&survivors, new_views, &mut binary);
        let first_stream = views.len();
        views.extend(binary.store_streams(packer.streams));
        if binary.fallback_length > 0 {
            require_extension(&mut edit.root, binary.meshopt);
        }

        let writer = Writer {
            edited: Edited { document: self, edit: &edit },
            new_indices: PerKind::from_fn(|kind| survivors.new_indices(self, kind)),
            survivors: &survivors,
            moves,
            first_stream,
        };
        for kind in Kind::all().filter(|&kind| kind < Kind::BufferView) {
            parts.lists[kind] = writer.list(kind);
        }
        let added = added.into_iter().map(|(text, to)| writer.moved(text, to).to_string());
        parts.lists[Kind::Accessor].extend(added);
        if writer.has_placeholder_meshes() {
            parts.lists[Kind::Accessor].push(PLACEHOLDER_POSITIONS.to_owned());
        }
        if !views.is_empty() {
            self.list_buffers(binary, survivors.keeps_indices, &mut parts);
        }
        parts.lists[Kind::BufferView] = views;
        let mut edited_root = edit.root.clone();
        // A viewer should not have to load a decoder that nothing needs any more.
        for (codec, kind) in
            [(DRACO, Kind::Mesh), (MESHOPT, Kind::BufferView), (MESHOPT_KHR, Kind::BufferView)]
        {
            if self.uses(codec) && !parts.lists[kind].iter().any(|text| text.contains(codec)) {
                unlist_extension(&mut edited_root, codec);
            }
        }
        let mut root = String::new();
        push_renumbered(&mut root, None, &edited_root.to_string(), |kind, index| {
            writer.new_index(kind, index)
        });
        parts.finish(self.with_linked_files_embedded(root))
    }

    /// The document as it is, with nothing moved or dropped. Only URIs change, where the
    /// container needs them to.
    pub fn unchanged(&'a self, container: &Container) -> Result<Output<'a>, Error> {
        if self.is_in(container) && self.files().next().is_none() {
            return Ok(Output::verbatim(&self.source.bytes, &self.root));
        }
        let mut edit = Edit::new(self);
        let mut parts = Parts::new(container);
        self.place_images(&mut edit, &mut parts, false);
        for index in 0..self.count(Kind::Buffer) {
            if let Some((bytes, _)) = self.storage.buffer(index) {
                let data = Segments::of(Segment::Borrowed(bytes));
                edit.replace(
                    Kind::Buffer,
                    index,
                    parts.place_buffer(self.text(Kind::Buffer, index), index, data),
                );
            }
        }
        let edited = Edited { document: self, edit: &edit };
        for kind in Kind::all() {
            parts.lists[kind] = (0..self.count(kind))
                .map(|index| crate::minified(edited.text(kind, index)))
                .collect();
        }
        parts.finish(self.with_linked_files_embedded(crate::minified(&self.root.to_string())))
    }

    /// The container that the document came in. Separate files are named after `stem`.
    pub fn container(&self, stem: &str) -> Container {
        match (self.is_glb, self.files().next()) {
            (true, _) => Container::Glb,
            (false, None) => Container::Embedded,
            (false, Some(_)) => Container::separate(stem),
        }
    }

    /// Whether `container` is of the kind that the document came in.
    pub fn is_in(&self, container: &Container) -> bool {
        std::mem::discriminant(container) == std::mem::discriminant(&self.container(""))
    }

    /// Gives each image a place in the container. Returns the data of each of the edit's views
    /// that stands for an image.
    fn place_images(
        &'a self,
        edit: &mut Edit,
        parts: &mut Parts<'a>,
        may_add_views: bool,
    ) -> Vec<Option<&'a [u8]>> {
        let mut view_data = vec![None; edit.views.len()];
        let mut view_of = rustc_hash::FxHashMap::default();
        for (index, image) in self.storage.images.iter().enumerate() {
            let Image::Loaded(resource) = image else { continue };
            let (bytes, path) = (&*resource.bytes, resource.path.as_deref());
            let mut text = Object::parse(self.text(Kind::Image, index));
            let media_type = image_type(bytes);
            match (&parts.container, path, media_type) {
                (Container::Glb, _, Some(media_type)) if may_add_views => {
                    let view = *view_of.entry(bytes.as_ptr()).or_insert_with(|| {
                        view_data.push(Some(bytes));
                        edit.add_view(Vec::new())
                    });
                    text.remove("uri");
                    text.set("bufferView", view);
                    text.set("mimeType", media_type);
                }
                (_, None, _) | (Container::Separate { keeps_image_uris: true, .. }, ..) => {
                    parts.count_kept_file(path, bytes);
                    continue;
                }
                (Container::Separate { .. }, Some(path), _) => {
                    text.set("uri", parts.add_copy(path, bytes))
                }
                _ => text.set_text(
                    "uri",
                    quoted_data_uri(media_type.unwrap_or("application/octet-stream"), bytes),
                ),
            }
            edit.replace(Kind::Image, index, text.to_string());
        }
        view_data
    }

    fn copy_views(
        &'a self,
        survivors: &Survivors,
        added: impl Iterator<Item = (Vec<u8>, Option<&'a [u8]>)>,
        binary: &mut Binary<'a>,
    ) -> Vec<String> {
        let alive = &survivors.alive[Kind::BufferView];
        let mut views = Vec::new();
        for index in
            (0..self.views.len()).filter(|&it| survivors.has_place(self, Kind::BufferView, it))
        {
            let text = if alive[index] {
                crate::minified(&binary.copy_view(self, index))
            } else {
                PLACEHOLDER_VIEW.to_owned()
            };
            views.push(text);
        }
        for ((bytes, image), _) in
            added.zip(&alive[self.views.len()..]).filter(|(_, alive)| **alive)
        {
            let mut view = Object::default();
            binary.store(
                &mut view,
                Segments::of(image.map_or(Segment::Owned(bytes), Segment::Borrowed)),
            );
            views.push(view.to_string());
        }
        views
    }

    fn list_buffers(&'a self, mut binary: Binary<'a>, keeps_indices: bool, parts: &mut Parts<'a>) {
        if binary.data.len() == 0 {
            binary.data.push(Segment::Zeros(1));
        }
        binary.data.align(binary.alignment);
        let mut first = Object::parse(self.text(Kind::Buffer, 0));
        first.remove("extensions");
        first.set("byteLength", binary.data.len());
        let mut buffers = vec![parts.place_buffer(&first.to_string(), 0, binary.data)];
        for index in (1..self.count(Kind::Buffer)).filter(|_| keeps_indices) {
            buffers.push(
                match self
                    .storage
                    .buffer(index)
                    .filter(|_| self.roles[Kind::Buffer][index].is_empty())
                {
                    Some((bytes, _)) => parts.place_buffer(
                        self.text(Kind::Buffer, index),
                        index,
                        Segments::of(Segment::Borrowed(bytes)),
                    ),
                    None => PLACEHOLDER_BUFFER.to_owned(),
                },
            );
        }
        if binary.fallback_length > 0 {
            let extensions = json!({ binary.meshopt: { "fallback": true } });
            buffers.push(
                json!({ "byteLength": binary.fallback_length, "extensions": extensions })
                    .to_string(),
            );
        }
        parts.lists[Kind::Buffer] = buffers;
    }

    fn with_linked_files_embedded(&self, root: String) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for uri in references::linked_files(&root) {
            if let Some(resource) = self.storage.linked.get(uri) {
                let start = references::offset_in(&root, uri);
                text += &root[copied..start];
                text += &quoted_data_uri("application/octet-stream", &resource.bytes);
                copied = start + uri.len();
            }
        }
        text + &root[copied..]
    }
}
