//! Sorts accessors and views into categories.

use super::edit::Edited;
use super::file::category::Category;
use crate::json::Object;
use crate::model::Model;
use crate::model::extensions::names::METADATA;
use crate::model::kind::Kind;
use crate::model::roles::{Role, RoleTable, Roles};
use crate::references;

/// The category of each accessor and view, under its index in the edit.
pub(super) struct Categories {
    pub accessors: Vec<Category>,
    pub views: Vec<Category>,
}

impl Categories {
    /// Meshes and nodes are too many to read again. So their data, told by its `roles`, is the
    /// default, and the few other owners are read to find the rest.
    pub fn new(model: &Model, edited: Edited, roles: &RoleTable) -> Self {
        let of_accessor = |roles: &Roles| match roles.has(Role::Data) {
            true => Category::Instances,
            false => Category::Geometry,
        };
        let of_view = |roles: &Roles| match roles.is_empty() {
            true => Category::Other,
            false => Category::Geometry,
        };
        let mut this = Self {
            accessors: roles.of(Kind::Accessor).iter().map(of_accessor).collect(),
            views: roles.of(Kind::BufferView).iter().map(of_view).collect(),
        };

        let root = &edited.edit.root;
        let mut tables = Object::default();
        if let Some(text) = root.object("extensions").text(METADATA) {
            tables.set_text("extensions", format!(r#"{{"{METADATA}":{text}}}"#));
        }
        this.claim(None, &root.to_string(), Category::Other);
        this.claim(None, &tables.to_string(), Category::Tables);
        let owners = [
            (Kind::Skin, Category::Animation),
            (Kind::Animation, Category::Animation),
            (Kind::Image, Category::Images),
        ];
        for (owner, category) in owners {
            for index in 0..edited.count(owner) {
                this.claim(Some(owner), edited.text(owner, index), category);
            }
        }

        for (accessor, &category) in model.data.accessors.iter().zip(&this.accessors) {
            let sparse = accessor
                .sparse
                .iter()
                .flat_map(|sparse| [sparse.indices.buffer_view, sparse.values.buffer_view]);
            for view in accessor.buffer_view.into_iter().chain(sparse) {
                this.views[view as usize] = category;
            }
        }
        this
    }

    /// Gives the data that an object refers to a category.
    fn claim(&mut self, owner: Option<Kind>, text: &str, category: Category) {
        references::for_each(owner, text, |to| {
            let list = match to.kind {
                Kind::Accessor => &mut self.accessors,
                Kind::BufferView => &mut self.views,
                _ => return,
            };
            if let Some(target) = to.index.and_then(|index| list.get_mut(index)) {
                *target = category;
            }
        });
    }
}
