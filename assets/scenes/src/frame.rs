//! The sample: a steel platform, exported the way BIM tools do it, with every placement baked in.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DMat3, DVec2, DVec3};
use serde_json::json;

use crate::gltf::Gltf;
use crate::solid::{Solid, at};

/// The grid lines, in metres. The bays differ, so beams and rails are stretched copies.
const ALONG: [f64; 4] = [0.0, 3.6, 6.0, 9.0];
const ACROSS: [f64; 2] = [0.0, 4.2];
const DECK: f64 = 2.8;
const STEPS: u32 = 14;

/// A platform with bolted columns, beams, a deck, railings and a stair.
pub fn frame() -> Gltf {
    let mut site = Site::default();
    site.columns();
    site.beams();
    site.deck();
    site.railings();
    site.stair();
    site.gltf.json["asset"]["generator"] = "meshtwin-scenes".into();
    site.gltf
}

#[derive(Default)]
struct Site {
    gltf: Gltf,
    /// The node and the material of the parts that are being added.
    group: (usize, usize),
    count: usize,
}

impl Site {
    fn begin(&mut self, name: &str, [red, green, blue]: [f64; 3]) {
        self.group = (
            self.gltf.node(None, json!({ "name": name })),
            self.gltf.material(name, [red, green, blue, 1.0]),
        );
    }

    /// Solids are modelled with z up, and glTF has y up.
    fn add(&mut self, kind: &str, solid: &Solid, place: DAffine3) {
        self.count += 1;
        let mesh = self.gltf.mesh(
            &solid.transformed(DAffine3::from_rotation_x(-FRAC_PI_2) * place),
            Some(self.group.1),
        );
        let extras = json!({ "mark": format!("{}{}", &kind[..1], self.count) });
        self.gltf.node(
            Some(self.group.0),
            json!({ "name": format!("{kind} {}", self.count), "mesh": mesh, "extras": extras }),
        );
    }

    /// Adds a member that is modelled along z, between two points.
    fn span(&mut self, kind: &str, member: impl Fn(f64) -> Solid, from: DVec3, to: DVec3) {
        let along = (to - from).normalize();
        let across = DVec3::Z.cross(along).normalize();
        let turn = DMat3::from_cols(across, along.cross(across), along);
        self.add(kind, &member(from.distance(to)), DAffine3::from_mat3_translation(turn, from));
    }

    fn columns(&mut self) {
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        let bolts = corners.map(|(x, y)| bolt().transformed(at(0.17 * x, 0.17 * y, 0.03)));
        let base = Solid::joined(bolts.into_iter().chain([Solid::cuboid(0.46, 0.46, 0.03)]));
        let feet = ALONG.into_iter().flat_map(|x| ACROSS.map(|y| at(x, y, 0.0)));
        self.begin("Bases", [0.3, 0.32, 0.35]);
        feet.clone().for_each(|foot| self.add("Base plate", &base, foot));
        self.begin("Columns", [0.1, 0.25, 0.5]);
        feet.for_each(|foot| {
            self.add("Column", &i_section(0.2, 0.2, DECK - 0.03), foot * at(0.0, 0.0, 0.03))
        });
    }

    fn beams(&mut self) {
        self.begin("Beams", [0.12, 0.3, 0.58]);
        let (beam, level) = (|length: f64| i_section(0.14, 0.28, length), DECK - 0.14);
        let outline =
            [(0.0, 0.0), (0.0, -0.45), (0.08, -0.45), (0.35, -0.08), (0.35, 0.0)].map(DVec2::from);
        let bolts = [(0.06, -0.07), (0.17, -0.07), (0.28, -0.07), (0.06, -0.3)]
            .map(|(x, y)| bolt().transformed(at(x, y, 0.015)));
        let gusset = Solid::joined(bolts.into_iter().chain([Solid::prism(&outline, 0.015)]));
        for (&[start, end], y) in ALONG.array_windows().flat_map(|bay| ACROSS.map(|y| (bay, y))) {
            self.span(
                "Beam",
                beam,
                DVec3::new(start + 0.1, y, level),
                DVec3::new(end - 0.1, y, level),
            );
            for (x, hand) in [(start + 0.1, 1.0), (end - 0.1, -1.0)] {
                let mirror = DAffine3::from_scale(DVec3::new(hand, 1.0, 1.0));
                self.add(
                    "Gusset",
                    &gusset,
                    at(x, y, DECK - 0.28) * mirror * DAffine3::from_rotation_x(FRAC_PI_2),
                );
            }
        }
        for x in ALONG {
            self.span(
                "Beam",
                beam,
                DVec3::new(x, ACROSS[0] + 0.1, level),
                DVec3::new(x, ACROSS[1] - 0.1, level),
            );
        }
    }

    fn deck(&mut self) {
        self.begin("Deck", [0.55, 0.57, 0.6]);
        let plank = Solid::cuboid(0.28, ACROSS[1] + 0.2, 0.04);
        (0..31).for_each(|index| {
            self.add("Plank", &plank, at(0.3 * f64::from(index), ACROSS[1] / 2.0, DECK))
        });
    }

    fn railings(&mut self) {
        self.begin("Railings", [0.95, 0.62, 0.03]);
        let path = [(9.0, 1.2), (9.0, 4.2), (0.0, 4.2), (0.0, 0.0), (9.0, 0.0)]
            .map(|(x, y)| DVec3::new(x, y, DECK + 0.04));
        let post = Solid::joined([Solid::rod(12, 0.025, 1.1), Solid::rod(12, 0.06, 0.012)]);
        for &[from, to] in path.array_windows() {
            let count = (from.distance(to) / 0.75).round();
            for step in 0..count as u32 + u32::from(to == path[4]) {
                self.add(
                    "Post",
                    &post,
                    DAffine3::from_translation(from.lerp(to, f64::from(step) / count)),
                );
            }
            for height in [0.4, 0.75, 1.1].map(|height| DVec3::Z * height) {
                self.span(
                    "Rail",
                    |length| Solid::rod(12, 0.022, length),
                    from + height,
                    to + height,
                );
            }
        }
    }

    fn stair(&mut self) {
        self.begin("Stair", [0.7, 0.16, 0.1]);
        let (top, foot) = (DVec3::new(9.15, 0.6, DECK), DVec3::new(12.9, 0.6, 0.1));
        for step in 0..STEPS {
            let place = top.lerp(foot, (f64::from(step) + 0.5) / f64::from(STEPS));
            self.add("Tread", &Solid::cuboid(0.27, 0.9, 0.04), DAffine3::from_translation(place));
        }
        for side in [-0.47, 0.47].map(|offset| DVec3::Y * offset) {
            self.span(
                "Stringer",
                |length| Solid::cuboid(0.04, 0.24, length),
                top + side,
                foot + side,
            );
        }
    }
}

fn i_section(width: f64, depth: f64, length: f64) -> Solid {
    let flanges = [-1.0, 1.0].map(|side| {
        Solid::cuboid(width, 0.016, length).transformed(at(0.0, side * (depth - 0.016) / 2.0, 0.0))
    });
    Solid::joined(flanges.into_iter().chain([Solid::cuboid(0.01, depth - 0.032, length)]))
}

/// A washer, a nut and the end of the thread.
fn bolt() -> Solid {
    let nut = Solid::rod(6, 0.026, 0.02).transformed(at(0.0, 0.0, 0.004));
    Solid::joined([Solid::rod(12, 0.034, 0.004), nut, Solid::rod(10, 0.013, 0.045)])
}
