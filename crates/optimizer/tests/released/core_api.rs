//! `meshtwin-core` 0.1.0.

use std::borrow::Cow;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Add, Sub};

use meshtwin_core::glam::{DAffine3, DQuat, DVec3, Vec3};
use meshtwin_core::*;

implements!(Attribute: Copy + Debug);
implements!(AttributeKind: Copy + Debug + Eq + Hash);
implements!(Class: Clone + Debug);
implements!(Deviation: Copy + Debug + Default + PartialEq + Add<Output = Deviation> + Sub<Output = Deviation>);
implements!(Freedom: Copy + Debug + Eq);
implements!(Indices: Clone + Debug);
implements!(Primitive: Clone + Debug);
implements!(Search: Copy + Debug + Eq);
implements!(Shape: Clone + Debug);
implements!(ShapeError: Clone + Eq + std::error::Error);
implements!(Subject: Copy + Debug);
implements!(Topology: Copy + Debug + Eq + Hash);
implements!(Twin: Copy + Debug);
implements!(Values: Copy + Debug);

variants!(AttributeKind: Normal, Tangent, Uv, Colour, Exact);
variants!(Search: Rigid, Stretch);
variants!(Topology: Points, Lines, Triangles);

fn values<'a>(data: &'a [f32]) -> Option<&'a [f32]> {
    let values: [Values<'a>; 2] = [Values::new(data, 3_u32), Values::strided(data, 3_u32, 4_u32)];
    let _: usize = values[0].width();
    values[1].get(0_u32)
}

fn primitives<'a>(values: Values<'a>, name: &'a str, narrow: &'a [u16], wide: Cow<'a, [u32]>) {
    let [indices, ..] = [Indices::Sequential, Indices::U16(narrow), Indices::U32(wide)];
    let primitive: Primitive<'a> = Primitive::new(Topology::Triangles, values, indices)
        .with(name, AttributeKind::Uv, values)
        .with_indices(Vec::<u32>::new());
    let _: [usize; 3] =
        [primitive.face_count(), primitive.corner_count(), Topology::Lines.corners()];
    let _: Option<u32> = primitive.corners().clone().next();
    fields!(primitive { topology: Topology, positions: Values, indices: Indices, attributes: Vec<Attribute> });
    let attribute = primitive.attributes[0];
    fields!(attribute { name: &str, kind: AttributeKind, values: Values });
}

fn shapes<'a>(primitives: Vec<Primitive<'a>>) -> Result<Shape<'a>, ShapeError> {
    let shape = Shape::new(primitives, 0.0_f64)?;
    let _: (&[Primitive<'a>], &[Vec3]) = (shape.primitives(), shape.points());
    let _: (usize, DVec3) = (shape.vertex_count(), shape.centre());
    let _: (f64, f64, DQuat) = (shape.radius(), shape.resolution(), shape.own_axes());
    let _: Vec<Vec<Primitive<'a>>> = shape.pieces();
    Ok(shape)
}

fn errors(primitive: usize, vertex: u32) -> [ShapeError; 5] {
    [
        ShapeError::NoPrimitives,
        ShapeError::NoFaces { primitive },
        ShapeError::WrongWidth { primitive },
        ShapeError::IndexOutOfRange { primitive, vertex },
        ShapeError::NotFinite { primitive, vertex },
    ]
}

fn deviations(other: Deviation) -> bool {
    let deviation: Deviation = Deviation::allowing(1.0_f64).scaled(2.0_f64).min(other).max(other);
    fields!(deviation { distance: f64, angle: f32, uv: f32, colour: f32 });
    deviation.is_within(&other)
}

fn search(shape: &Shape, tolerance: Deviation) {
    const FULL: Freedom = Freedom::FULL;
    let freedom: Freedom = FULL.and(FULL);
    fields!(freedom { mirror: bool, scale: bool, recut: bool });
    let subject = Subject::new(shape, tolerance);
    fields!(subject { shape: &Shape, tolerance: Deviation, freedom: Freedom, priority: u32 });
    let classes: Vec<Class> = find_twins(&[subject], Search::Rigid);
    let (class, twin) = (&classes[0], classes[0].twins[0]);
    fields!(class { prototype: usize, twins: Vec<Twin>, axes: Option<DQuat>, cut_short: bool });
    fields!(twin {
        subject: usize,
        transform: DAffine3,
        stretched: bool,
        deviation: Deviation,
        leeway: f64
    });
}
