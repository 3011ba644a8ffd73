//! Small meshes, and ways to disguise them.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use meshtwin_core::glam::{DAffine3, DQuat, DVec2, DVec3};
use meshtwin_core::*;

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: DVec3,
    pub normal: DVec3,
    pub uv: DVec2,
}

#[derive(Clone, Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    /// Each is cut along the diagonal from its first corner.
    pub quads: Vec<[u32; 4]>,
}

pub fn vector(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

pub fn placement(rng: &mut Rng) -> DAffine3 {
    let rotation = DQuat::from_scaled_axis(vector(rng) * 3.0);
    let scale = DVec3::splat(0.5 + 2.0 * rng.f64());
    DAffine3::from_scale_rotation_translation(scale, rotation, vector(rng) * 20.0)
}

/// A grid over the unit square, mapped to positions and normals.
pub fn surface(columns: u32, rows: u32, mut at: impl FnMut(DVec2) -> (DVec3, DVec3)) -> Mesh {
    let mut mesh = Mesh::default();
    for row in 0..=rows {
        for column in 0..=columns {
            let uv = DVec2::new(column as f64 / columns as f64, row as f64 / rows as f64);
            let (position, normal) = at(uv);
            let first = mesh.vertices.len() as u32;
            mesh.vertices.push(Vertex { position, normal, uv });
            if row < rows && column < columns {
                mesh.quads.push([first, first + 1, first + columns + 2, first + columns + 1]);
            }
        }
    }
    mesh
}

fn around(turns: f64) -> DVec3 {
    DVec3::new((turns * TAU).cos(), (turns * TAU).sin(), 0.0)
}

pub fn cylinder(sides: u32) -> Mesh {
    surface(sides, 1, |uv| (around(uv.x) + DVec3::Z * 3.0 * uv.y, around(uv.x)))
}

pub fn sphere(sides: u32) -> Mesh {
    surface(sides, sides / 2, |uv| {
        let point = around(uv.x) * (uv.y * PI).sin() - DVec3::Z * (uv.y * PI).cos();
        (point, point)
    })
}

pub fn torus() -> Mesh {
    surface(48, 24, |uv| {
        let normal = around(uv.x) * (uv.y * TAU).cos() + DVec3::Z * (uv.y * TAU).sin();
        (around(uv.x) + 0.3 * normal, normal)
    })
}

pub fn sheet() -> Mesh {
    surface(3, 2, |uv| (DVec3::new(2.0 * uv.x * uv.x, uv.y, 0.0), DVec3::Z))
}

/// A sheet with random bumps: it has no symmetry, and no quad is flat.
pub fn terrain(rng: &mut Rng) -> Mesh {
    surface(rng.u32(2..8), rng.u32(2..8), |uv| {
        (uv.extend(0.0) + vector(rng) * DVec3::new(0.03, 0.03, 0.3), DVec3::Z + vector(rng) * 0.3)
    })
}

pub fn cuboid(size: DVec3) -> Mesh {
    let mut mesh = Mesh::default();
    for face in 0..6 {
        let sign = if face < 3 { 1.0 } else { -1.0 };
        let [normal, across, up] = [0, 1, 2].map(|k| DVec3::AXES[(face + k) % 3]);
        let side = surface(1, 1, |uv| {
            let position = sign * (0.5 * normal + across * (uv.x - 0.5)) + up * (uv.y - 0.5);
            (position * size, sign * normal)
        });
        mesh.append(&side);
    }
    mesh
}

pub fn catalogue(rng: &mut Rng) -> Vec<(&'static str, Mesh)> {
    let textured = vec![
        ("terrain", terrain(rng)),
        ("cube", cuboid(DVec3::ONE)),
        ("foil", cuboid(DVec3::new(3.0, 1.0, 0.001))),
        ("wire", cuboid(DVec3::new(5.0, 0.002, 0.002))),
        ("sheet", sheet()),
        ("cylinder", cylinder(128)),
        ("torus", torus()),
        ("sphere", sphere(48)),
    ];
    let plain = textured.iter().map(|(name, mesh)| (*name, mesh.clone().without_uvs()));
    plain.chain(textured.clone()).collect()
}

impl Mesh {
    pub fn append(&mut self, other: &Mesh) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(&other.vertices);
        self.quads.extend(other.quads.iter().map(|quad| quad.map(|vertex| vertex + first)));
    }

    pub fn without_uvs(mut self) -> Self {
        self.vertices.iter_mut().for_each(|vertex| vertex.uv = DVec2::ZERO);
        self
    }

    /// Bakes `transform` in as an exporter would, keeping the faces turned outwards.
    pub fn moved(mut self, transform: DAffine3) -> Self {
        let normals = transform.matrix3.inverse().transpose();
        for vertex in &mut self.vertices {
            vertex.position = transform.transform_point3(vertex.position);
            vertex.normal = (normals * vertex.normal).normalize();
        }
        if transform.matrix3.determinant() < 0.0 { self.rewound() } else { self }
    }

    pub fn rewound(mut self) -> Self {
        self.quads.iter_mut().for_each(|quad| quad.swap(1, 3));
        self
    }

    pub fn recut(mut self, rng: &mut Rng) -> Self {
        self.quads.iter_mut().for_each(|quad| quad.rotate_left(rng.usize(..4)));
        self
    }

    pub fn soup(self) -> Self {
        let vertices = self.quads.iter().flatten().map(|&v| self.vertices[v as usize]).collect();
        let quads = (0..self.quads.len() as u32).map(|q| [0, 1, 2, 3].map(|k| 4 * q + k)).collect();
        Self { vertices, quads }
    }

    pub fn shuffled(mut self, rng: &mut Rng) -> Self {
        let mut new_index: Vec<u32> = (0..self.vertices.len() as u32).collect();
        rng.shuffle(&mut new_index);
        for (vertex, &to) in self.vertices.clone().into_iter().zip(&new_index) {
            self.vertices[to as usize] = vertex;
        }
        self.quads.iter_mut().flatten().for_each(|vertex| *vertex = new_index[*vertex as usize]);
        rng.shuffle(&mut self.quads);
        self
    }

    pub fn disguised(self, rng: &mut Rng) -> Self {
        self.moved(placement(rng)).shuffled(rng)
    }

    pub fn interleaved(&self) -> Vec<f32> {
        let floats = |v: &Vertex| {
            [&v.position.to_array()[..], &v.normal.to_array(), &v.uv.to_array()].concat()
        };
        self.vertices.iter().flat_map(floats).map(|value| value as f32).collect()
    }

    pub fn primitive<'a>(&self, data: &'a [f32]) -> Primitive<'a> {
        let indices = self.quads.iter().flat_map(|&[a, b, c, d]| [a, b, c, a, c, d]).collect();
        Primitive::new(Topology::Triangles, Values::strided(data, 3, 8), Indices::U32(indices))
            .with("normal", AttributeKind::Normal, Values::strided(&data[3..], 3, 8))
            .with("uv", AttributeKind::Uv, Values::strided(&data[6..], 2, 8))
    }
}

/// Matches under the tolerance that the optimizer would use, and checks every twin's transform.
pub fn classes_of(shapes: Vec<Vec<Primitive>>, search: Search) -> Vec<Class> {
    classes_with(shapes, search, |_| {})
}

/// The same, after `adjust` has seen each subject.
pub fn classes_with(
    shapes: Vec<Vec<Primitive>>,
    search: Search,
    adjust: impl Fn(&mut Subject),
) -> Vec<Class> {
    let coordinates = (shapes.iter().flatten()).flat_map(|primitive| {
        primitive.corners().flat_map(|vertex| primitive.positions.get(vertex).unwrap())
    });
    let step = f64::from(coordinates.fold(0.0_f32, |most, x| most.max(x.abs())) * f32::EPSILON);
    let shapes: Vec<_> =
        shapes.into_iter().map(|primitives| Shape::new(primitives, 2.0 * step).unwrap()).collect();
    let tolerance = |shape: &Shape| 1e-4 * shape.radius() + 4.0 * step;
    let mut subjects: Vec<_> = shapes
        .iter()
        .map(|shape| Subject::new(shape, Deviation::allowing(tolerance(shape))))
        .collect();
    subjects.iter_mut().for_each(adjust);
    let classes = find_twins(&subjects, search);
    for class in &classes {
        for twin in &class.twins {
            let copy = &shapes[twin.subject];
            let limit = subjects[twin.subject].tolerance.distance;
            for point in shapes[class.prototype].points().iter().step_by(7) {
                let placed = twin.transform.transform_point3(point.as_dvec3());
                assert!(copy.points().iter().any(|p| p.as_dvec3().distance(placed) <= limit));
            }
        }
    }
    classes
}

pub fn classes(meshes: &[Mesh], search: Search) -> Vec<Class> {
    adjusted_classes(meshes, search, |_| {})
}

pub fn adjusted_classes(
    meshes: &[Mesh],
    search: Search,
    adjust: impl Fn(&mut Subject),
) -> Vec<Class> {
    let data: Vec<_> = meshes.iter().map(Mesh::interleaved).collect();
    classes_with(
        meshes.iter().zip(&data).map(|(mesh, data)| vec![mesh.primitive(data)]).collect(),
        search,
        adjust,
    )
}

pub fn for_seeds(count: u64, test: impl Fn(&mut Rng)) {
    for seed in 0..count {
        println!("seed {seed}");
        test(&mut Rng::with_seed(seed));
    }
}
