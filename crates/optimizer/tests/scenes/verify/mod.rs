//! `verify` must fail on each kind of damage, and on nothing else.

mod accepted;
mod animations;
mod damage;
mod deviation;
mod growth;
mod labels;
mod outside;
mod rules;
mod sets;
mod shading;
mod surfaces;
mod whole_file;

use crate::support::*;

/// A red rock named "first", and a blue solid named "second".
fn scene(second: Solid) -> Gltf {
    let mut gltf = Gltf::new();
    let [red, blue] =
        [0.0, 1.0].map(|blueness| gltf.material("paint", [1.0 - blueness, 0.0, blueness, 1.0]));
    gltf.part("first", &rock().transformed(at(-5.0, 0.0, 0.0)), Some(red));
    gltf.part("second", &second, Some(blue));
    gltf
}

fn block() -> Solid {
    Solid::cuboid(1.0, 2.0, 0.5).mapped()
}

/// A grid of squares in the plane z = 0, facing up, from the origin to `(x, y)`.
fn sheet(x: f64, y: f64, [columns, rows]: [u32; 2]) -> Solid {
    let point = |(row, column): (u32, u32)| {
        DVec3::new(
            x * f64::from(column) / f64::from(columns),
            y * f64::from(row) / f64::from(rows),
            0.0,
        )
    };
    let grid = |rows: u32, columns: u32| {
        (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
    };
    let positions: Vec<DVec3> = grid(rows + 1, columns + 1).map(point).collect();
    let square = |(row, column): (u32, u32)| {
        [0, 1, columns + 2, 0, columns + 2, columns + 1]
            .map(|corner| corner + row * (columns + 1) + column)
    };
    let indices = grid(rows, columns).flat_map(square).collect();
    Solid { normals: vec![DVec3::Z; positions.len()], positions, uvs: Vec::new(), indices }
}

/// The first primitive of a mesh.
fn primitive(gltf: &mut Gltf, mesh: usize) -> &mut Value {
    &mut gltf.json["meshes"][mesh]["primitives"][0]
}

fn compare(before: &Gltf, after: &Gltf, options: &Options) -> Comparison {
    verify(Input::Bytes(&before.glb()), Input::Bytes(&after.glb()), options).unwrap()
}

fn changes(before: &Gltf, after: &Gltf) -> Vec<(String, Change)> {
    let differences = compare(before, after, &options(Preset::Instance)).differences;
    differences.into_iter().map(|difference| (difference.name, difference.change)).collect()
}

/// The first thing that differs.
fn change(before: &Gltf, after: &Gltf, options: &Options) -> Option<Change> {
    compare(before, after, options).differences.first().map(|difference| difference.change)
}

fn exact() -> Options {
    options(Preset::Instance)
}

fn web() -> Options {
    options(Preset::Web)
}
