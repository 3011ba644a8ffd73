//! Prepares the accessors that take the place of others.

use rustc_hash::FxHashSet;

use crate::json::Object;
use crate::model::Model;
use crate::model::kind::Kind;
use crate::model::schema::Slot;
use crate::write::edit::Edit;
use crate::write::new_accessor::Usage;

/// Gives each replaced accessor its new text, which refers to no view yet. `ordered` are the
/// indices that must keep their exact order.
pub(crate) fn prepare(model: &Model, edit: &mut Edit, ordered: &FxHashSet<Slot>) {
    if edit.replaced_slots.is_empty() {
        return;
    }
    let needs_bounds = slots_that_need_bounds(model);
    for (slot, accessor) in &mut edit.replaced_slots {
        if accessor.usage == Usage::Triangles && ordered.contains(slot) {
            accessor.usage = Usage::Indices;
        }
        if needs_bounds.contains(slot) {
            accessor.measure();
        }
        if model.data.accessor(*slot).is_some() {
            let old = Object::parse(model.objects.text(Kind::Accessor, slot.index()));
            edit.replaced[Kind::Accessor].insert(slot.index(), accessor.describe(old).to_string());
        }
    }
}

/// glTF requires `min` and `max` of positions, also in morph targets, and of the times of keys.
fn slots_that_need_bounds(model: &Model) -> FxHashSet<Slot> {
    let primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let attributes =
        primitives.flat_map(|primitive| primitive.targets.iter().chain([&primitive.attributes]));
    let samplers = model.animations.iter().flat_map(|animation| &animation.samplers);
    let positions = attributes.filter_map(|attributes| attributes.get("POSITION"));
    positions.chain(samplers.map(|sampler| sampler.input)).collect()
}
