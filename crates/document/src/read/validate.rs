//! Checks everything that later code would otherwise have to distrust.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use gltf_json::accessor::{ComponentType, Type};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::error::{Error, check_each};
use crate::json::{Object, Raw};
use crate::limits;
use crate::model::accessors::{Elements, IndexData, Slot};
use crate::model::document::{Document, extension_list};
use crate::model::kind::{Kind, PerKind};
use crate::model::schema::{Attributes, Primitive};
use crate::references::{self, IMPLICIT, Item, Role, Roles};

/// Checks every index. Returns how each object is referred to, and the extensions met on the way.
pub(crate) fn references(
    root: &Object,
    texts: &PerKind<Vec<Raw>>,
) -> Result<(PerKind<Vec<Roles>>, BTreeSet<String>), Error> {
    let roles = Roles::for_counts(|kind| texts[kind].len());
    let extensions = Mutex::new(BTreeSet::new());
    let check = |owner: Option<Kind>, text: &str, at: &dyn Fn() -> String| {
        let mut fault = None;
        let walked = references::visit(owner, text, |item| match item {
            Item::Extension(name) => {
                extensions.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
            }
            Item::Reference(to) => match to.index.and_then(|index| roles[to.kind].get(index)) {
                Some(target) => target.add(to.role),
                None => _ = fault.get_or_insert(to),
            },
        });
        walked.map_err(|problem| Error::invalid(at(), problem))?;
        fault.map_or(Ok(()), |to| {
            let (list, count) = (to.kind.key(), texts[to.kind].len());
            let problem = format!("refers to {list}[{:.40}], but `{list}` has {count}", to.text);
            Err(Error::invalid((at() + &to.path(text)).trim_start_matches('.'), problem))
        })
    };
    check(None, &root.to_string(), &String::new)?;
    for kind in Kind::all() {
        check_each(texts[kind].len(), |index| match texts[kind][index].get() {
            text if text.starts_with('{') => check(Some(kind), text, &|| kind.at(index)),
            _ => Err(Error::invalid(kind.at(index), "expected an object")),
        })?;
    }

    let mut extensions = extensions.into_inner().unwrap_or_else(PoisonError::into_inner);
    extensions.extend(extension_list(root, "extensionsUsed"));
    for &(_, kind, only) in IMPLICIT.iter().filter(|(name, ..)| extensions.contains(*name)) {
        let targets =
            roles[kind].iter().enumerate().filter(|(it, _)| only.is_none_or(|only| only == *it));
        targets.for_each(|(_, target)| target.add(Role::Link));
    }
    Ok((roles, extensions))
}

/// Checks that the data backs every accessor's count.
pub(crate) fn accessors(document: &Document) -> Result<(), Error> {
    check_each(document.accessors.len(), |index| {
        let accessor = &document.accessors[index];
        let (count, format) = (accessor.count as usize, accessor.format());
        let fail = |field: &str, problem: String| {
            Err(Error::invalid(Kind::Accessor.at(index) + field, problem))
        };
        if let Some(view) = accessor.buffer_view.map(|view| view as usize) {
            let (stride, bytes) = (document.views[view].byte_stride.into(), document.view(view));
            let (name, size) = (|| Kind::BufferView.at(view), format.size());
            if (1..size).contains(&stride) {
                return fail(
                    "",
                    format!("elements of {size} bytes overlap at the stride of {}", name()),
                );
            }
            if Elements::within(bytes, accessor.byte_offset, stride, count, format).is_none() {
                let (offset, length) = (accessor.byte_offset, bytes.len());
                let need = format!("{count} elements of {size} bytes from byte {offset}");
                return fail(
                    ".count",
                    format!("{need} do not fit the {length} bytes of {}", name()),
                );
            }
        }
        let Some(sparse) = &accessor.sparse else { return Ok(()) };
        let Some([indices, _]) = document.sparse_elements(sparse, format) else {
            return fail(
                ".sparse.count",
                format!("{} values do not fit their views", sparse.count),
            );
        };
        match indices.numbers().find(|index| !(0.0..count as f64).contains(index)) {
            Some(index) => fail(".sparse.indices", format!("{index} is past the count of {count}")),
            None => Ok(()),
        }
    })
}

/// Checks what meshes, batches and animations make of their accessors. Returns the largest
/// index in each list of indices.
pub(crate) fn geometry(document: &Document) -> Result<FxHashMap<u32, u32>, Error> {
    check_unbacked_counts(document)?;
    let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut lists: Vec<Slot> = primitives.filter_map(|primitive| primitive.indices).collect();
    lists.sort_unstable();
    lists.dedup();
    let largest = |slot: Slot| match document.indices(slot) {
        IndexData::U16(indices) => indices.iter().copied().fold(0, u16::max).into(),
        IndexData::U32(indices) => indices.iter().copied().fold(0, u32::max),
    };
    let largest: Vec<(u32, u32)> = lists.par_iter().map(|&slot| (slot.0, largest(slot))).collect();
    let largest: FxHashMap<u32, u32> = largest.into_iter().collect();

    check_each(document.meshes.len(), |mesh| {
        document.meshes[mesh].primitives.iter().enumerate().try_for_each(|(index, primitive)| {
            primitive_fault(document, primitive, &largest).map_or(Ok(()), |(field, problem)| {
                Err(Error::invalid(format!("meshes[{mesh}].primitives[{index}].{field}"), problem))
            })
        })
    })?;
    check_each(document.nodes.len(), |node| {
        let fault = document.nodes[node].instances().and_then(|it| batch_fault(document, &it));
        fault.map_or(Ok(()), |problem| {
            Err(Error::invalid(
                Kind::Node.at(node) + ".extensions.EXT_mesh_gpu_instancing",
                problem,
            ))
        })
    })?;
    check_each(document.animations.len(), |index| {
        let animation = &document.animations[index];
        let astray = animation
            .channels
            .iter()
            .position(|it| it.sampler as usize >= animation.samplers.len());
        astray.map_or(Ok(()), |channel| {
            Err(Error::invalid(
                format!("animations[{index}].channels[{channel}].sampler"),
                "no such sampler",
            ))
        })
    })?;
    Ok(largest)
}

/// Accessors without a view are zeros that cost the file nothing, so they need limits of their own.
fn check_unbacked_counts(document: &Document) -> Result<(), Error> {
    let mut is_draco = vec![false; document.accessors.len()];
    document.draco.iter().for_each(|decoded| is_draco[decoded.accessor] = true);
    let (mut total, limit) = (0, 16 * limits::decoded_bytes(document.size()));
    for (index, accessor) in document.accessors.iter().enumerate() {
        if accessor.buffer_view.is_none() && (!is_draco[index] || accessor.count as u64 > limit) {
            let at = || Kind::Accessor.at(index) + ".count";
            limits::check(
                accessor.count.into(),
                limits::UNBACKED_COUNT,
                "a count without data",
                at,
            )?;
            total += u64::from(accessor.count) * accessor.format().size() as u64;
            limits::check(total, limit, "the size of the accessors without data", at)?;
        }
    }
    Ok(())
}

fn primitive_fault(
    document: &Document,
    primitive: &Primitive,
    largest: &FxHashMap<u32, u32>,
) -> Option<(String, String)> {
    let positions = primitive.attributes.get("POSITION")?;
    if document.format(positions).shape != Type::Vec3 {
        return Some(("attributes.POSITION".to_owned(), "must be of type VEC3".to_owned()));
    }
    let mut used = document.len(positions);
    if let Some(indices) = primitive.indices {
        let format = document.format(indices);
        let unsigned = [ComponentType::U8, ComponentType::U16, ComponentType::U32];
        if format.shape != Type::Scalar || !unsigned.contains(&format.component) {
            return Some(("indices".to_owned(), "must be unsigned integer scalars".to_owned()));
        }
        let (index, vertices) = (largest[&indices.0] as usize, used);
        used = if document.len(indices) == 0 { 0 } else { index + 1 };
        if used > vertices {
            return Some((
                "indices".to_owned(),
                format!("index {index} is past the {vertices} vertices"),
            ));
        }
    }
    let (name, slot) = primitive.attributes.iter().find(|(_, slot)| document.len(*slot) < used)?;
    let problem = format!("has {} elements, but the faces use {used} vertices", document.len(slot));
    Some((format!("attributes.{name}"), problem))
}

fn batch_fault(document: &Document, attributes: &Attributes) -> Option<String> {
    let count = document.len(attributes.iter().next()?.1);
    attributes.iter().find_map(|(name, slot)| {
        let shape = document.format(slot).shape;
        match name {
            "TRANSLATION" | "SCALE" if shape != Type::Vec3 => Some(format!("{name} must be VEC3")),
            "ROTATION" if shape != Type::Vec4 => Some("ROTATION must be VEC4".to_owned()),
            _ => (document.len(slot) != count).then(|| "the attributes' counts differ".to_owned()),
        }
    })
}
