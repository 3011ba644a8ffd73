//! Reads and writes the transform of a node.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use meshtwin_core::geometry::Trs;
use meshtwin_document::{Node, Object};
use serde_json::Value;

pub(crate) fn local_transform(node: &Node) -> DAffine3 {
    match &node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(matrix)),
        None => node_trs(node).matrix(),
    }
}

/// The node's translation, rotation and scale. One that has a matrix has none of them.
pub(crate) fn node_trs(node: &Node) -> Trs {
    Trs {
        translation: node.translation.as_deref().copied().map_or(DVec3::ZERO, DVec3::from),
        rotation: node.rotation.as_deref().copied().map_or(DQuat::IDENTITY, DQuat::from_array),
        scale: node.scale.as_deref().copied().map_or(DVec3::ONE, DVec3::from),
    }
}

/// Makes this the transform of a node of the output.
pub(crate) fn write_transform(node: &mut Object, transform: &Trs) {
    node.remove("matrix");
    let mut write = |key: &str, values: &[f64], default: &[f64]| {
        node.remove(key);
        if values != default {
            node.set(key, values.iter().map(|&value| short_number(value)).collect::<Vec<_>>());
        }
    };
    write("translation", &transform.translation.to_array(), &[0.0; 3]);
    write("rotation", &transform.rotation.to_array(), &[0.0, 0.0, 0.0, 1.0]);
    write("scale", &transform.scale.to_array(), &[1.0; 3]);
}

/// Writes `1` for `1.0`.
fn short_number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}
