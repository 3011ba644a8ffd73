//! The layout of one element of an accessor.

use gltf_json::accessor::{ComponentType, Type};

/// How the elements of an accessor are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The type of each component.
    pub component: ComponentType,
    /// Scalar, vector or matrix.
    pub shape: Type,
    /// Whether integers stand for the range 0 to 1, or -1 to 1.
    pub normalized: bool,
}

impl std::hash::Hash for Format {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.component as u8, self.shape as u8, self.normalized).hash(state);
    }
}

impl Format {
    /// Describes elements of this component type and shape.
    pub const fn new(component: ComponentType, shape: Type, normalized: bool) -> Self {
        Self { component, shape, normalized }
    }

    /// Floats of a shape.
    pub const fn floats(shape: Type) -> Self {
        Self::new(ComponentType::F32, shape, false)
    }

    /// Components in an element.
    pub fn width(self) -> usize {
        self.shape.multiplicity()
    }

    /// Bytes in an element, with the padding of matrix columns.
    pub fn size(self) -> usize {
        self.offset_of(self.width())
    }

    /// The stored integer that stands for 1.
    pub fn unit(self) -> f32 {
        match (self.component, self.normalized) {
            (ComponentType::I8, true) => 127.0,
            (ComponentType::U8, true) => 255.0,
            (ComponentType::I16, true) => 32767.0,
            (ComponentType::U16, true) => 65535.0,
            _ => 1.0,
        }
    }

    /// Whether glTF allows indices in it: single unsigned integers.
    pub fn can_be_indices(self) -> bool {
        let unsigned = [ComponentType::U8, ComponentType::U16, ComponentType::U32];
        self.shape == Type::Scalar && unsigned.contains(&self.component)
    }

    fn offset_of(self, component: usize) -> usize {
        let size = self.component.size();
        let rows = match self.shape {
            Type::Mat2 => 2,
            Type::Mat3 => 3,
            _ => return component * size,
        };
        component / rows * (rows * size).next_multiple_of(4) + component % rows * size
    }

    pub(crate) fn number(self, element: &[u8], component: usize) -> f64 {
        let bytes = &element[self.offset_of(component)..];
        fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
            std::array::from_fn(|index| bytes[index])
        }
        match self.component {
            ComponentType::I8 => i8::from_le_bytes(first(bytes)).into(),
            ComponentType::U8 => bytes[0].into(),
            ComponentType::I16 => i16::from_le_bytes(first(bytes)).into(),
            ComponentType::U16 => u16::from_le_bytes(first(bytes)).into(),
            ComponentType::U32 => u32::from_le_bytes(first(bytes)).into(),
            ComponentType::F32 => f32::from_le_bytes(first(bytes)).into(),
        }
    }
}
