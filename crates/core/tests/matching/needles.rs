//! Triangles that welding collapses.

use meshtwin_core::*;

/// Far above the f32 steps of these shapes, as in a large scene.
const RESOLUTION: f64 = 1e-3;
/// A gap that only the size of the scene hides.
const REAL: f32 = 5e-4;
/// A gap of one f32 step.
const ROUNDING: f32 = f32::EPSILON;

/// Two triangles with no symmetry. Points 0 and 3 are the only ones that no edge joins.
const POINTS: [[f32; 3]; 4] = [[1.0, 1.0, 1.0], [3.0, 1.0, 1.0], [1.0, 2.0, 1.0], [4.0, 3.0, 2.0]];
/// Every needle's value lies within their range, so that no descriptor tells the copies apart.
const VALUES: [f32; 4] = [0.0, 0.0, 2.0, 0.0];
const FACES: [u32; 6] = [0, 1, 2, 2, 1, 3];

/// A triangle whose first two corners lie `gap` apart at point 0.
#[derive(Clone, Copy)]
struct Needle {
    gap: f32,
    tip: usize,
    /// Of its attribute. The other faces have zero at both of its ends.
    value: f32,
    is_turned_over: bool,
    is_drawn_first: bool,
}

/// It runs along an edge, and looks like the face there.
const ALONG_AN_EDGE: Needle =
    Needle { gap: REAL, tip: 1, value: 0.0, is_turned_over: false, is_drawn_first: false };
const IN_THE_OPEN: Needle = Needle { tip: 3, ..ALONG_AN_EDGE };

fn are_twins(kind: AttributeKind, needles: [Option<Needle>; 2]) -> bool {
    let data = needles.map(|needle| {
        let (mut positions, mut values, mut indices) =
            (POINTS.concat(), VALUES.to_vec(), FACES.to_vec());
        if let Some(Needle { gap, tip, value, is_turned_over, is_drawn_first }) = needle {
            positions.extend([POINTS[0], [1.0, 1.0, 1.0 + gap], POINTS[tip]].concat());
            values.extend([value; 3]);
            indices.extend(if is_turned_over { [4, 6, 5] } else { [4, 5, 6] });
            indices.rotate_right(if is_drawn_first { 3 } else { 0 });
        }
        (positions, values, indices)
    });
    let shapes = data.each_ref().map(|(positions, values, indices)| {
        let indices = Indices::U32(indices.clone().into());
        let primitive = Primitive::new(Topology::Triangles, Values::new(positions, 3), indices);
        Shape::new(vec![primitive.with("a", kind, Values::new(values, 1))], RESOLUTION).unwrap()
    });
    let [one, other] = [0, 1].map(|prototype| {
        let mut subjects =
            shapes.each_ref().map(|shape| Subject::new(shape, Deviation::allowing(0.01)));
        subjects[prototype].priority = 1;
        find_twins(&subjects, Search::Rigid).len() == 1
    });
    assert_eq!(one, other, "it depends on which is the prototype");
    one
}

#[test]
fn copies_with_the_same_needle_are_twins_wherever_they_list_it() {
    for needle in [ALONG_AN_EDGE, IN_THE_OPEN].map(|needle| Needle { value: 1.0, ..needle }) {
        for is_drawn_first in [false, true] {
            let other = Needle { is_drawn_first, ..needle };
            assert!(are_twins(AttributeKind::Colour, [Some(needle), Some(other)]));
        }
    }
}

#[test]
fn a_needle_in_the_open_must_be_in_both_copies_unless_it_draws_nothing() {
    let closed = Needle { gap: 0.0, ..IN_THE_OPEN };
    assert!(are_twins(AttributeKind::Colour, [Some(closed), None]));
    for gap in [REAL, ROUNDING] {
        for other in [None, Some(closed)] {
            let needle = Needle { gap, ..IN_THE_OPEN };
            assert!(!are_twins(AttributeKind::Colour, [Some(needle), other]));
        }
    }
}

#[test]
fn a_needle_may_be_missing_where_it_looks_like_its_neighbour() {
    for gap in [REAL, ROUNDING] {
        let needle = Needle { gap, ..ALONG_AN_EDGE };
        assert!(are_twins(AttributeKind::Colour, [Some(needle), None]));
        assert!(!are_twins(AttributeKind::Colour, [Some(Needle { value: 1.0, ..needle }), None]));
    }
}

#[test]
fn a_needle_made_of_rounding_keeps_only_its_colours_and_custom_attributes() {
    for (kind, always_counts) in
        [(AttributeKind::Colour, true), (AttributeKind::Exact, true), (AttributeKind::Uv, false)]
    {
        for gap in [REAL, ROUNDING] {
            let pair = [0.5, 1.0].map(|value| Some(Needle { gap, value, ..IN_THE_OPEN }));
            assert_eq!(are_twins(kind, pair), gap == ROUNDING && !always_counts, "{kind:?} {gap}");
        }
    }
}

#[test]
fn a_needle_keeps_its_facing_unless_rounding_decided_it() {
    for (gap, needle) in [(REAL, IN_THE_OPEN), (REAL, ALONG_AN_EDGE), (ROUNDING, IN_THE_OPEN)] {
        let pair =
            [false, true].map(|turned| Some(Needle { gap, is_turned_over: turned, ..needle }));
        assert_eq!(are_twins(AttributeKind::Colour, pair), gap == ROUNDING);
    }
}
