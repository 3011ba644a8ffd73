//! Encodes a surface as accessors: exactly, or as coarsely as a limit allows.

use glam::{DVec3, Vec3};
use meshtwin_core::{Deviation, Topology};
use meshtwin_document::{ComponentType, Edit, Filtered, Format, NewAccessor, Object, Type, Usage};

use crate::attributes::{AttributeBudget, RoundedColumn};
use crate::surface::{Column, Surface};

/// A primitive's geometry, ready to be added to a file.
pub struct Encoded<'a> {
    topology: Topology,
    /// The accessors of the vertices, by name.
    pub attributes: Vec<(&'a str, NewAccessor)>,
    indices: NewAccessor,
    /// How many triangles it draws.
    pub triangles: usize,
    /// What encoding did to the attributes other than the positions.
    pub deviation: Deviation,
}

impl<'a> Encoded<'a> {
    /// Stores every number as it is, and the positions as floats.
    pub fn exact(surface: Surface<'a>, points: &[DVec3]) -> Self {
        let positions = Positions::floats(&surface.positions(points));
        Self::new(surface, positions.accessor, |_| None)
    }

    /// Stores the attributes as coarsely as their budget allows.
    pub fn quantized(
        surface: Surface<'a>,
        positions: NewAccessor,
        budget: AttributeBudget,
    ) -> Self {
        Self::new(surface, positions, |column| column.rounded(budget))
    }

    fn new(
        surface: Surface<'a>,
        positions: NewAccessor,
        round: impl Fn(&Column) -> Option<RoundedColumn>,
    ) -> Self {
        let (triangles, Surface { topology, indices, columns, .. }) =
            (surface.triangles().len(), surface);
        let (mut attributes, mut deviation) = (vec![("POSITION", positions)], Deviation::default());
        for column in columns {
            let (name, usage) = (column.name, column.usage());
            let rounded = round(&column).unwrap_or_else(|| column.exact(usage));
            attributes.push((name, rounded.accessor));
            deviation = deviation.max(rounded.deviation);
        }
        let usage = if topology == Topology::Triangles { Usage::Triangles } else { Usage::Indices };
        Self {
            topology,
            attributes,
            indices: NewAccessor::indices(usage, indices),
            triangles,
            deviation,
        }
    }

    /// Adds the accessors, and returns a primitive that draws them.
    pub fn add_to(self, edit: &mut Edit) -> Object<'static> {
        let (mut primitive, mut attributes) = (Object::default(), Object::default());
        for (name, accessor) in self.attributes {
            attributes.set(name, edit.add_accessor(accessor));
        }
        primitive.set_text("attributes", attributes.to_string());
        primitive.set("indices", edit.add_accessor(self.indices));
        match self.topology {
            Topology::Points => primitive.set("mode", 0),
            Topology::Lines => primitive.set("mode", 1),
            _ => {}
        }
        primitive
    }
}

/// An accessor of positions, and the most that storing them moved one along each axis.
pub struct Positions {
    /// The positions, ready to be added to a file.
    pub accessor: NewAccessor,
    /// What the accessor's format could not hold of the points that it was given.
    pub moved: DVec3,
}

impl Positions {
    fn floats(positions: &[DVec3]) -> Self {
        let values = positions.iter().flat_map(|point| point.as_vec3().to_array()).collect();
        let errors = positions.iter().map(|point| (point.as_vec3().as_dvec3() - point).abs());
        Self {
            accessor: NewAccessor::new(Usage::Positions, Format::floats(Type::Vec3), values),
            moved: errors.fold(DVec3::ZERO, DVec3::max),
        }
    }

    /// They must be whole numbers that fit 16 bits.
    pub fn whole(positions: &[DVec3]) -> Self {
        let is_small =
            positions.iter().all(|position| position.abs().max_element() <= i8::MAX.into());
        let component = if is_small { ComponentType::I8 } else { ComponentType::I16 };
        let values = positions.iter().flat_map(|point| point.as_vec3().to_array()).collect();
        let accessor =
            NewAccessor::new(Usage::Positions, Format::new(component, Type::Vec3, false), values);
        Self { accessor, moved: DVec3::ZERO }
    }

    /// Floats with no more digits than each position's step needs.
    pub fn short(positions: &[DVec3], steps: impl Iterator<Item = DVec3> + Clone) -> Self {
        let filtered = short_vectors(positions, steps.clone());
        let decoded = filtered.decoded();
        let stored =
            decoded.as_chunks().0.iter().map(|&stored| Vec3::from_array(stored).as_dvec3());
        let errors = stored.zip(positions).map(|(stored, point)| (stored - point).abs());
        // The filter holds one bit less than a float.
        if !errors.clone().zip(steps).all(|(error, step)| error.cmple(step / 2.0).all()) {
            return Self::floats(positions);
        }
        let moved = errors.fold(DVec3::ZERO, DVec3::max);
        drop(decoded);
        Self { accessor: NewAccessor::filtered(Usage::Positions, Type::Vec3, filtered), moved }
    }
}

/// Positions as [`Positions::short`] will store them, at one step for all.
pub fn short_floats(positions: &[DVec3], step: DVec3) -> Vec<DVec3> {
    let decoded = decode(&short_vectors(positions, std::iter::repeat(step)));
    let is_close =
        |(stored, point): (&DVec3, &DVec3)| (stored - point).abs().cmple(step / 2.0).all();
    match decoded.iter().zip(positions).all(is_close) {
        true => decoded,
        false => positions.iter().map(|point| point.as_vec3().into()).collect(),
    }
}

/// Stores vectors as floats with no more digits than each one's step needs.
pub fn short_vectors(vectors: &[DVec3], steps: impl Iterator<Item = DVec3>) -> Filtered {
    Filtered::floats(
        vectors.iter().zip(steps).map(|(vector, step)| [0, 1, 2].map(|k| (vector[k], step[k]))),
    )
}

pub fn decode(filtered: &Filtered) -> Vec<DVec3> {
    filtered.decoded().chunks(3).map(|element| Vec3::from_slice(element).into()).collect()
}
