//! Encodes a surface as accessors: exactly, or as coarsely as a limit allows.

use glam::{DMat3, DVec3, Vec3};
use meshtwin_core::{AttributeKind, Deviation, Topology};
use meshtwin_document::{ComponentType, Edit, Filtered, Format, NewAccessor, Object, Type, Usage};

use super::surface::{Column, Surface};
use crate::group::OrderedSet;

/// Texture coordinates are rounded to multiples of this.
const UV_STEP: f32 = 1.0 / 4096.0;

/// A primitive's geometry, ready to be added to a file.
pub(super) struct Encoded<'a> {
    topology: Topology,
    pub attributes: Vec<(&'a str, NewAccessor)>,
    indices: NewAccessor,
    pub triangles: usize,
    /// What encoding did to the attributes other than the positions.
    pub deviation: Deviation,
}

impl<'a> Encoded<'a> {
    pub fn exact(surface: Surface<'a>) -> Self {
        let positions = float_positions(&surface.positions);
        Self::new(surface, positions, |column| (exact_column(column), Deviation::default()))
    }

    /// `stretches` are the scales under which directions must stay within the limit.
    pub fn quantized(
        surface: Surface<'a>,
        positions: NewAccessor,
        limit: Deviation,
        stretches: &[DVec3],
    ) -> Self {
        Self::new(surface, positions, |column| {
            let is_float = column.format.component == ComponentType::F32
                && column.values.iter().all(|it| it.is_finite());
            let rounded = match column.kind {
                _ if column.is_direction() => directions(&column, limit, stretches),
                AttributeKind::Uv if is_float => uvs(&column),
                AttributeKind::Colour if is_float => colours(&column, limit),
                _ => None,
            };
            rounded
                .filter(|it| it.1.is_within(&limit))
                .unwrap_or_else(|| (exact_column(column), Deviation::default()))
        })
    }

    fn new(
        surface: Surface<'a>,
        positions: NewAccessor,
        encode: impl Fn(Column) -> (NewAccessor, Deviation),
    ) -> Self {
        let Surface { topology, indices, columns, .. } = surface;
        let (mut attributes, mut deviation) = (vec![("POSITION", positions)], Deviation::default());
        for column in columns {
            let name = column.name;
            let (accessor, error) = encode(column);
            attributes.push((name, accessor));
            deviation = deviation.max(error);
        }
        let is_triangles = topology == Topology::Triangles;
        let triangles = if is_triangles { indices.len() / 3 } else { 0 };
        let indices = NewAccessor::indices(
            if is_triangles { Usage::Triangles } else { Usage::Indices },
            indices,
        );
        Self { topology, attributes, indices, triangles, deviation }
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

pub(super) fn float_positions(positions: &[DVec3]) -> NewAccessor {
    let values = positions.iter().flat_map(|point| point.as_vec3().to_array()).collect();
    NewAccessor::new(Usage::Positions, Format::floats(Type::Vec3), values)
}

/// Rounds positions to whole numbers, which must fit 16 bits. Also returns the error on each axis.
pub(super) fn whole_positions(positions: &[DVec3]) -> (NewAccessor, DVec3) {
    let (mut values, mut error, mut reach) =
        (Vec::with_capacity(3 * positions.len()), DVec3::ZERO, DVec3::ZERO);
    for point in positions {
        let whole = (point + 0.5).floor();
        (error, reach) = (error.max((whole - point).abs()), reach.max(whole.abs()));
        values.extend(whole.as_vec3().to_array());
    }
    let component =
        if reach.max_element() <= 127.0 { ComponentType::I8 } else { ComponentType::I16 };
    (NewAccessor::new(Usage::Positions, Format::new(component, Type::Vec3, false), values), error)
}

/// Floats with no more digits than each position's step needs. Also returns the error on each axis.
pub(super) fn short_positions(
    positions: &[DVec3],
    steps: impl Iterator<Item = DVec3> + Clone,
) -> (NewAccessor, DVec3) {
    let pairs = positions.iter().zip(steps.clone());
    let filtered =
        Filtered::floats(pairs.map(|(point, step)| [0, 1, 2].map(|k| (point[k], step[k]))));
    let decoded = filtered.decoded();
    let errors = decoded
        .chunks(3)
        .zip(positions)
        .map(|(it, point)| (Vec3::from_slice(it).as_dvec3() - point).abs());
    if errors.clone().zip(steps).all(|(error, step)| error.cmple(step / 2.0).all()) {
        let error = errors.fold(DVec3::ZERO, DVec3::max);
        return (NewAccessor::filtered(Usage::Positions, Type::Vec3, filtered), error);
    }
    // The filter holds one bit less than a float.
    let errors = positions.iter().map(|point| (point.as_vec3().as_dvec3() - point).abs());
    (float_positions(positions), errors.fold(DVec3::ZERO, DVec3::max))
}

fn usage(column: &Column) -> Usage {
    Usage::Vertices(column.kind as u8)
}

fn exact_column(column: Column) -> NewAccessor {
    NewAccessor::new(usage(&column), column.format, column.values)
}

/// The fewest bits that stay within the limit under every stretch.
fn directions(
    column: &Column,
    limit: Deviation,
    stretches: &[DVec3],
) -> Option<(NewAccessor, Deviation)> {
    let padded = |value: &[f32]| {
        Vec3::from_slice(value)
            .normalize_or_zero()
            .extend(value.get(3).map_or(0.0, |w| w.signum()))
            .to_array()
    };
    let vectors: Vec<[f32; 4]> = column.values.chunks(column.format.width()).map(padded).collect();
    let distinct: Vec<[f32; 4]> = match stretches {
        [_] => vectors.clone(),
        _ => vectors
            .iter()
            .map(|it| it.map(f32::to_bits))
            .collect::<OrderedSet<_>>()
            .iter()
            .map(|it| it.map(f32::from_bits))
            .collect(),
    };
    let within_limit = |decoded: Vec<f32>| {
        let mut deviation = Deviation::default();
        for &stretch in stretches {
            let carrier =
                column.carrier(DMat3::from_diagonal(stretch / stretch.max_element())).as_mat3();
            let carried = |value: &[f32]| (carrier * Vec3::from_slice(value)).normalize_or_zero();
            let chords = distinct
                .iter()
                .zip(decoded.chunks(4))
                .map(|(a, b)| carried(a).distance_squared(carried(b)));
            deviation.angle = deviation
                .angle
                .max(2.0 * libm::asinf((chords.fold(0.0, f32::max).sqrt() / 2.0).min(1.0)));
        }
        deviation.is_within(&limit).then_some(deviation)
    };
    let (usage, shape) = (usage(column), column.format.shape);
    let octahedral = [4, 7, 8, 12, 16].into_iter().find_map(|bits| {
        let deviation = within_limit(Filtered::directions(&distinct, bits).decoded())?;
        Some((NewAccessor::filtered(usage, shape, Filtered::directions(&vectors, bits)), deviation))
    });
    // Exporters give degenerate faces a normal of no length, which only plain integers can hold.
    let plain = |component: ComponentType| {
        let format = Format::new(component, shape, true);
        let deviation = within_limit(
            distinct.as_flattened().iter().map(|it| (it * format.unit()).round()).collect(),
        )?;
        let values = vectors.iter().flat_map(|it| &it[..format.width()]).copied().collect();
        Some((NewAccessor::new(usage, format, values), deviation))
    };
    octahedral.or_else(|| plain(ComponentType::I8)).or_else(|| plain(ComponentType::I16))
}

fn uvs(column: &Column) -> Option<(NewAccessor, Deviation)> {
    let mut deviation = Deviation::default();
    if is_in_unit_range(column) {
        let rounded: Vec<f32> = column
            .values
            .iter()
            .map(|it| ((it / UV_STEP).round() * 16.0).min(65535.0) / 65535.0)
            .collect();
        deviation.uv = largest_difference(&rounded, &column.values);
        return Some((
            NewAccessor::new(
                usage(column),
                Format::new(ComponentType::U16, Type::Vec2, true),
                rounded,
            ),
            deviation,
        ));
    }
    let filtered = Filtered::floats(
        column.values.as_chunks::<2>().0.iter().map(|uv| uv.map(|it| (it.into(), UV_STEP.into()))),
    );
    deviation.uv = largest_difference(&filtered.decoded(), &column.values);
    Some((NewAccessor::filtered(usage(column), Type::Vec2, filtered), deviation))
}

fn colours(column: &Column, limit: Deviation) -> Option<(NewAccessor, Deviation)> {
    [ComponentType::U8, ComponentType::U16]
        .into_iter()
        .filter(|_| is_in_unit_range(column))
        .find_map(|component| {
            let format = Format::new(component, column.format.shape, true);
            let rounded: Vec<f32> = column
                .values
                .iter()
                .map(|it| (it * format.unit()).round() / format.unit())
                .collect();
            let mut deviation = Deviation::default();
            deviation.colour = largest_difference(&rounded, &column.values);
            deviation
                .is_within(&limit)
                .then(|| (NewAccessor::new(usage(column), format, rounded), deviation))
        })
}

fn is_in_unit_range(column: &Column) -> bool {
    column.values.iter().all(|value| (0.0..=1.0).contains(value))
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}
