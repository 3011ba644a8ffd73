//! Parses a file, loads its data and checks both, so that later code need distrust neither.

mod accessors;
mod container;
mod draco;
mod extensions;
mod geometry;
mod hierarchy;
mod objects;
pub(crate) mod options;
mod roles;
mod storage;

use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::files::source::Source;
use crate::model::Model;
use crate::model::data::Data;
use crate::model::kind::Kind;
use objects::typed;
use options::ReadOptions;

pub(crate) fn model<'a>(source: &'a Source<'a>, options: &ReadOptions) -> Result<Model<'a>, Error> {
    let chunks = container::split(&source.bytes)?;
    let objects = objects::parse(chunks.json)?;
    let (roles, extension_names) = roles::find(&objects)?;

    let scenes = typed(&objects, Kind::Scene)?;
    let nodes = typed(&objects, Kind::Node)?;
    let meshes = typed(&objects, Kind::Mesh)?;
    let skins = typed(&objects, Kind::Skin)?;
    let animations = typed(&objects, Kind::Animation)?;
    let accessors = typed(&objects, Kind::Accessor)?;
    let views = typed(&objects, Kind::BufferView)?;
    let extensions =
        extensions::classify(extension_names, extensions::labels(options), &objects, &views);
    let hierarchy = hierarchy::build(&nodes, &scenes)?;
    roles::link_subtrees(&roles, &hierarchy);

    let mut storage = storage::load(source, &objects, views, chunks.bin)?;
    let lacks_a_buffer = storage.buffers.iter().any(Option::is_none);
    let is_readable = !lacks_a_buffer || extensions.blocking.is_none();
    if is_readable {
        storage::decode_views(&mut storage, source, &objects)?;
        storage::check_views(&storage)?;
    }

    let mut model = Model {
        source,
        is_glb: chunks.is_glb,
        objects,
        roles,
        extensions,
        scenes,
        nodes,
        meshes,
        skins,
        animations,
        hierarchy,
        data: Data::new(storage, accessors, is_readable),
        largest_index: FxHashMap::default(),
    };
    if is_readable {
        accessors::check_ranges(&model.data)?;
        draco::decode(&mut model)?;
        accessors::check_counts_without_data(&model)?;
        model.largest_index = geometry::largest_indices(&model);
        geometry::check(&model)?;
    }
    Ok(model)
}
