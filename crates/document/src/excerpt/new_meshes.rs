//! Geometry that an excerpt draws in place of the model's.

use super::Copier;
use crate::json::Object;

/// What takes the place of the primitive with the same index. It has that one's material and kind of face.
#[derive(Debug)]
pub struct NewPrimitive<'p> {
    /// Its vertex data, with the positions.
    pub attributes: Vec<NewAttribute<'p>>,
    /// The vertex at each corner of each face. Without any, the primitive is left out.
    pub corners: Vec<u32>,
}

/// One vector of floats for each vertex.
#[derive(Debug)]
pub struct NewAttribute<'a> {
    /// Such as `POSITION`.
    pub name: &'a str,
    /// How many floats a vector has, from one to four.
    pub width: usize,
    /// The floats of all vectors.
    pub values: Vec<f32>,
}

impl Copier<'_> {
    /// Stores the attributes, and returns the JSON that lists them.
    pub(super) fn add_attributes(&mut self, attributes: &[NewAttribute]) -> String {
        let mut text = Object::default();
        for attribute in attributes {
            text.set(attribute.name, self.add_floats(attribute));
        }
        text.to_string()
    }
}
