//! Parses a file, loads its data and checks both, so that later code need distrust neither.

mod accessors;
mod container;
mod draco;
mod extensions;
mod geometry;
mod hierarchy;
mod objects;
mod outline;
mod roles;
mod storage;

use crate::error::Error;
use crate::files::source::Source;
use crate::model::Model;
use crate::model::data::Data;
use crate::model::kind::Kind;
use objects::{typed, typed_or_blank};

const BLANK_ACCESSOR: &str = r#"{"componentType":5121,"count":0,"type":"SCALAR"}"#;

pub(crate) fn model<'a>(source: &'a Source<'a>, labels: &[String]) -> Result<Model<'a>, Error> {
    let chunks = container::split(&source.bytes)?;
    let objects = objects::split(chunks.json)?;
    let labels = extensions::labels(labels);
    // This parses every object. If that fails, a line and a column say more than a path does.
    let (roles, met) = roles::find(&objects, &labels)
        .map_err(|error| objects::syntax_error(chunks.json).unwrap_or(error))?;
    let views = typed(&objects, Kind::BufferView)?;
    let extensions = extensions::classify(source, met, labels, &objects, &views);

    let scenes = typed(&objects, Kind::Scene)?;
    let nodes = typed(&objects, Kind::Node)?;
    let skins = typed(&objects, Kind::Skin)?;
    let animations = typed(&objects, Kind::Animation)?;
    let (meshes, mesh_fault) = typed_or_blank(&objects, Kind::Mesh, "{}")?;
    let (accessors, accessor_fault) = typed_or_blank(&objects, Kind::Accessor, BLANK_ACCESSOR)?;
    let mut fault = mesh_fault.or(accessor_fault);
    if let Some(error) = fault.take_if(|_| extensions.blocking.is_none()) {
        return Err(error);
    }
    let hierarchy = hierarchy::build(&nodes, &scenes)?;
    roles::link_subtrees(&roles, &hierarchy);

    let mut storage = storage::load(source, &objects, views, chunks.bin)?;
    let lacks_a_buffer = storage.buffers.iter().any(Option::is_none);
    let has_its_data = !lacks_a_buffer || extensions.blocking.is_none();
    if has_its_data {
        storage::decode_views(&mut storage, source, &objects)?;
        storage::check_views(&storage, source)?;
        storage::check_images(&storage, &objects)?;
    }

    let mut model = Model {
        source,
        glb: chunks.glb,
        objects,
        roles,
        extensions,
        scenes,
        nodes,
        meshes,
        skins,
        animations,
        hierarchy,
        data: Data::new(storage, accessors, has_its_data),
        largest_index: Vec::new(),
    };
    if has_its_data && let Some(fault) = fault.or_else(|| decode_and_check(&mut model).err()) {
        excuse(&mut model, fault)?;
    }
    Ok(model)
}

fn decode_and_check(model: &mut Model) -> Result<(), Error> {
    accessors::check_ranges(&model.data)?;
    draco::decode(model)?;
    accessors::check_counts_without_data(model)?;
    model.largest_index = geometry::largest_indices(model);
    geometry::check(model)
}

/// An extension that a file depends on may allow new modes, types and index values. The file will
/// be written unchanged, so it is not refused for them, but its data is not read either.
fn excuse(model: &mut Model, fault: Error) -> Result<(), Error> {
    if model.extensions.blocking.is_none() {
        return Err(fault);
    }
    model.extensions.excused_fault = Some(fault.to_string());
    model.data.make_unreadable();
    Ok(())
}
