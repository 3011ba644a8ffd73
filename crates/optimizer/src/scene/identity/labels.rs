//! What describes an object without changing how it is drawn: its extras and its label extensions.

use meshtwin_document::{Document, Mesh, Node, Object, Primitive, Raw, minified};

/// Longer extras than this, in bytes, are never written more than once or twice.
pub(crate) const LONGEST_REPEATED: usize = 256;

/// Where a mesh has labels that only the identity table can keep.
#[derive(Clone, Copy)]
pub(crate) struct LooseLabels {
    pub on_mesh: bool,
    pub on_primitives: bool,
}

impl LooseLabels {
    pub fn any(self) -> bool {
        self.on_mesh || self.on_primitives
    }
}

/// Each as JSON.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Labels {
    pub extras: Option<String>,
    /// An object of the label extensions.
    pub extensions: Option<String>,
}

impl Labels {
    fn new(document: &Document, extras: Option<Raw>, extensions: Option<Raw>) -> Self {
        let (all, mut labels) = (Object::of(extensions), Object::default());
        for name in all.keys().filter(|name| document.is_label_extension(name)) {
            labels.set_text(name, minified(all.text(name).unwrap_or_default()));
        }
        Self {
            extras: extras.map(|raw| minified(raw.get())),
            extensions: (!labels.is_empty()).then(|| labels.to_string()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.extras.is_none() && self.extensions.is_none()
    }

    /// Gives an object of the output these labels, in the place of any that it has.
    pub fn write(&self, document: &Document, object: &mut Object) {
        let (own, added) =
            (object.object("extensions"), self.extensions.as_deref().map(Object::parse));
        let mut extensions = Object::default();
        let staying =
            own.keys().filter(|name| !document.is_label_extension(name)).map(|name| (&own, name));
        let added = added.iter().flat_map(|added| added.keys().map(move |name| (added, name)));
        for (holder, name) in staying.chain(added) {
            extensions.set_text(name, holder.text(name).unwrap_or_default().to_owned());
        }
        let extensions = (!extensions.is_empty()).then(|| extensions.to_string());
        for (name, text) in [("extensions", extensions), ("extras", self.extras.clone())] {
            match text {
                Some(text) => object.set_text(name, text),
                None => object.remove(name),
            }
        }
    }
}

pub(crate) fn of_node(document: &Document, node: &Node) -> Labels {
    Labels::new(document, node.extras, node.extensions)
}

pub(crate) fn of_mesh(document: &Document, mesh: &Mesh) -> Labels {
    Labels::new(document, mesh.extras, mesh.extensions)
}

pub(crate) fn of_primitive(document: &Document, primitive: &Primitive) -> Labels {
    Labels::new(document, primitive.extras, primitive.extensions)
}

pub(in crate::scene) fn mesh_has_any(document: &Document, mesh: &Mesh) -> bool {
    mesh.extras.is_some() || !Labels::new(document, None, mesh.extensions).is_empty()
}

pub(in crate::scene) fn primitive_has_any(document: &Document, primitive: &Primitive) -> bool {
    primitive.extras.is_some() || !Labels::new(document, None, primitive.extensions).is_empty()
}

/// Whether an object has an extension that is no label, other than those `known` to the caller.
pub(crate) fn has_other_extension(
    document: &Document,
    extensions: Option<Raw>,
    known: &[&str],
) -> bool {
    Object::of(extensions)
        .keys()
        .any(|name| !known.contains(&name) && !document.is_label_extension(name))
}
