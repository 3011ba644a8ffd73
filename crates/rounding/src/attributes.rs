//! Rounds each kind of attribute to the fewest bits that a limit allows.

use std::borrow::Cow;

use glam::{DMat3, DVec3, Vec3};
use meshtwin_core::grouping::OrderedSet;
use meshtwin_core::{AttributeKind, Deviation};
use meshtwin_document::{
    Codec, ComponentType, DRACO_NORMAL_BITS, Filtered, Format, NewAccessor, Type, Usage,
    nearest_draco_normals,
};

use crate::surface::Column;

/// For each of a direction's two coordinates. Up to 8 they take half the memory.
const DIRECTION_BITS: [u32; 7] = [4, 7, 8, 10, 12, 14, 16];
/// Colours that 8 bits cannot hold get this many levels, which is enough even near black.
const COLOUR_LEVELS: f32 = 4095.0;

/// The steepest slope of the sRGB curve, which it has near black.
pub const SRGB_SLOPE: f32 = 12.92;

/// A linear colour component as the screen shows it.
pub fn srgb(linear: f32) -> f32 {
    match linear <= 0.003_130_8 {
        true => SRGB_SLOPE * linear,
        false => 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055,
    }
}

/// How far the attributes other than positions may change, and which codec will store them.
#[derive(Clone, Copy)]
pub struct AttributeBudget<'b> {
    /// The most that directions, UVs and colours may change.
    pub limit: Deviation,
    /// The scales under which directions must stay within the limit.
    pub stretches: &'b [DVec3],
    /// Each codec has a grid of its own for normals.
    pub codec: Codec,
}

impl AttributeBudget<'_> {
    /// For a surface that is drawn in its own proportions.
    pub fn unstretched(limit: Deviation, codec: Codec) -> Self {
        Self { limit, stretches: &[DVec3::ONE], codec }
    }
}

/// An attribute's data, and what rounding did to it.
pub struct RoundedColumn {
    /// The data, ready to be added to a file.
    pub accessor: NewAccessor,
    /// The measured error.
    pub deviation: Deviation,
}

impl Column<'_> {
    /// Each kind has a stream of its own, which compresses better.
    pub fn usage(&self) -> Usage {
        Usage::Vertices(self.kind as u8)
    }

    pub(crate) fn exact(self, usage: Usage) -> RoundedColumn {
        RoundedColumn {
            accessor: NewAccessor::new(usage, self.format, self.values),
            deviation: Deviation::default(),
        }
    }

    /// `None` if it is best left as it is.
    pub fn rounded(&self, budget: AttributeBudget) -> Option<RoundedColumn> {
        let limit = budget.limit;
        let is_float = self.format.component == ComponentType::F32
            && self.values.iter().all(|value| value.is_finite());
        let rounded = match self.kind {
            _ if self.is_direction() => directions(self, budget),
            AttributeKind::Uv if is_float => Some(uvs(self, limit)),
            AttributeKind::Colour if is_float => colours(self, self.usage(), limit),
            _ => None,
        };
        rounded.filter(|rounded| rounded.deviation.is_within(&limit))
    }
}

fn directions(column: &Column, budget: AttributeBudget) -> Option<RoundedColumn> {
    let AttributeBudget { limit, stretches, codec } = budget;
    let padded = |value: &[f32]| {
        let handedness = value.get(3).map_or(0.0, |w| w.signum());
        let once = Vec3::from_slice(value).normalize_or_zero();
        // The square of a tiny length keeps so few bits that the result may be well over 1.
        let unit = if once.is_normalized() { once } else { once.normalize_or_zero() };
        unit.extend(handedness).to_array()
    };
    let vectors: Vec<[f32; 4]> = column.values.chunks(column.format.width()).map(padded).collect();
    // Under many stretches it pays to check each direction only once.
    let distinct: Cow<[[f32; 4]]> = match stretches {
        [_] => Cow::Borrowed(&vectors),
        _ => {
            let bits: OrderedSet<[u32; 4]> =
                vectors.iter().map(|vector| vector.map(f32::to_bits)).collect();
            bits.iter().map(|vector| vector.map(f32::from_bits)).collect()
        }
    };
    let within_limit = |decoded: Vec<f32>| {
        let mut deviation = Deviation::default();
        for &stretch in stretches {
            let carrier =
                column.carrier(DMat3::from_diagonal(stretch / stretch.max_element())).as_mat3();
            let carried = |value: &[f32]| (carrier * Vec3::from_slice(value)).normalize_or_zero();
            let pairs = distinct.iter().zip(decoded.chunks(4));
            let chord = pairs
                .map(|(a, b)| carried(a).distance_squared(carried(b)))
                .fold(0.0, f32::max)
                .sqrt();
            deviation.angle = deviation.angle.max(2.0 * libm::asinf((chord / 2.0).min(1.0)));
            if !deviation.is_within(&limit) {
                return None;
            }
        }
        Some(deviation)
    };
    let (usage, shape) = (column.usage(), column.format.shape);
    let for_meshopt = |bits: u32| {
        let deviation = within_limit(Filtered::directions(&distinct, bits).decoded())?;
        let accessor = NewAccessor::filtered(usage, shape, Filtered::directions(&vectors, bits));
        Some(RoundedColumn { accessor, deviation })
    };
    let for_draco = |bits: u32| {
        let decoded = draco_normals(&distinct, bits).flat_map(|[x, y, z]| [x, y, z, 0.0]);
        let deviation = within_limit(decoded.collect())?;
        let values = draco_normals(&vectors, bits).flatten().collect();
        let accessor = NewAccessor::new(usage, Format::floats(shape), values);
        Some(RoundedColumn { accessor, deviation })
    };
    let octahedral = match (codec, column.name) {
        (Codec::Draco, "NORMAL") => DRACO_NORMAL_BITS.into_iter().find_map(for_draco),
        _ => DIRECTION_BITS.into_iter().find_map(for_meshopt),
    };
    // Exporters give degenerate faces a normal of no length, which only plain integers can hold.
    let plain = |component: ComponentType| {
        let format = Format::new(component, shape, true);
        let deviation = within_limit(
            distinct.as_flattened().iter().map(|value| (value * format.unit()).round()).collect(),
        )?;
        let values = vectors.iter().flat_map(|vector| &vector[..format.width()]).copied().collect();
        Some(RoundedColumn { accessor: NewAccessor::new(usage, format, values), deviation })
    };
    octahedral.or_else(|| plain(ComponentType::I8)).or_else(|| plain(ComponentType::I16))
}

fn draco_normals(vectors: &[[f32; 4]], bits: u32) -> impl Iterator<Item = [f32; 3]> {
    nearest_draco_normals(vectors.iter().map(|&[x, y, z, _]| [x, y, z]), bits)
}

fn uvs(column: &Column, limit: Deviation) -> RoundedColumn {
    let (pairs, step) = (column.values.as_chunks::<2>().0.iter(), 2.0 * f64::from(limit.uv));
    let filtered = Filtered::floats(pairs.map(|uv| uv.map(|coordinate| (coordinate.into(), step))));
    let errors = filtered.decoded().into_iter().zip(&column.values).map(|(a, b)| (a - b).abs());
    let deviation = Deviation { uv: errors.fold(0.0, f32::max), ..Deviation::default() };
    RoundedColumn {
        accessor: NewAccessor::filtered(column.usage(), Type::Vec2, filtered),
        deviation,
    }
}

fn colours(column: &Column, usage: Usage, limit: Deviation) -> Option<RoundedColumn> {
    if !column.values.iter().all(|value| (0.0..=1.0).contains(value)) {
        return None;
    }
    let (bytes, shorts) = (f32::from(u8::MAX), f32::from(u16::MAX));
    let choices = [
        (ComponentType::U8, bytes),
        (ComponentType::U16, COLOUR_LEVELS),
        (ComponentType::U16, shorts),
    ];
    choices.into_iter().find_map(|(component, levels)| {
        let format = Format::new(component, column.format.shape, true);
        let stored = |value: &f32| {
            ((value * levels).round() / levels * format.unit()).round() / format.unit()
        };
        let rounded: Vec<f32> = column.values.iter().map(stored).collect();
        let mut deviation = Deviation::default();
        let errors = rounded.iter().zip(&column.values).map(|(&a, &b)| srgb_distance(a, b));
        deviation.colour = errors.fold(0.0, f32::max);
        deviation.is_within(&limit).then(|| RoundedColumn {
            accessor: NewAccessor::new(usage, format, rounded),
            deviation,
        })
    })
}

/// How far apart two linear components are in sRGB, or as they are if that is more, as for alpha.
fn srgb_distance(a: f32, b: f32) -> f32 {
    if a == b { 0.0 } else { (srgb(a) - srgb(b)).abs().max((a - b).abs()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(name: &'static str, shape: Type, values: Vec<f32>) -> Column<'static> {
        Column { values, ..Column::empty(name, kind_of(name), Format::floats(shape)) }
    }

    fn kind_of(name: &str) -> AttributeKind {
        match name {
            "NORMAL" => AttributeKind::Normal,
            "COLOR_0" => AttributeKind::Colour,
            _ => AttributeKind::Uv,
        }
    }

    fn error(column: &Column, limit: Deviation) -> Deviation {
        column.rounded(AttributeBudget::unstretched(limit, Codec::Meshopt)).unwrap().deviation
    }

    #[test]
    fn dark_colours_get_more_bits_than_bright_ones() {
        let ramp = |from: f32| {
            column(
                "COLOR_0",
                Type::Vec3,
                (0..300).map(|index| from + index as f32 / 30000.0).collect(),
            )
        };
        let limit = Deviation::allowing(0.0);
        assert!(error(&ramp(0.8), limit).colour > 0.4 / 255.0);
        // In 8 bits it would be off by 6/255.
        assert!(error(&ramp(0.0), limit).colour < 0.5 / 255.0);
    }

    #[test]
    fn directions_and_uvs_use_most_of_their_limit_and_no_more() {
        let turned = |index: i32| {
            Vec3::new(index as f32 / 70.0 - 1.0, 0.6, (index % 9) as f32 / 9.0)
                .normalize()
                .to_array()
        };
        let normals = column("NORMAL", Type::Vec3, (0..200).flat_map(turned).collect());
        let uvs =
            column("TEXCOORD_0", Type::Vec2, (0..400).map(|index| index as f32 * 0.0137).collect());
        for degrees in [0.25_f32, 1.5] {
            let mut limit = Deviation::allowing(0.0);
            (limit.angle, limit.uv) = (degrees.to_radians(), degrees * 1e-4);
            assert!((limit.angle / 4.0..=limit.angle).contains(&error(&normals, limit).angle));
            assert!((limit.uv / 4.0..=limit.uv).contains(&error(&uvs, limit).uv));
        }
    }
}
