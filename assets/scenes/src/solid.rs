//! Triangle meshes, and the ways in which exporters disguise them.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec2, DVec3};

/// Indexed triangles with normals, and perhaps UVs.
#[derive(Clone, Default)]
#[allow(missing_docs, reason = "the fields are glTF's attributes")]
pub struct Solid {
    pub positions: Vec<DVec3>,
    pub normals: Vec<DVec3>,
    pub uvs: Vec<DVec2>,
    pub indices: Vec<u32>,
}

/// A point in the cube from -1 to 1.
pub fn vector(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

/// A random rotation, and a translation of up to 20 along each axis.
pub fn placement(rng: &mut Rng) -> DAffine3 {
    DAffine3::from_rotation_translation(
        DQuat::from_scaled_axis(vector(rng) * 3.0),
        vector(rng) * 20.0,
    )
}

/// The transform that translates by `(x, y, z)`.
pub fn at(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::new(x, y, z))
}

impl Solid {
    /// A flat-shaded outline, raised along z. The outline runs counter-clockwise, and each cap is
    /// a fan from the first corner.
    pub fn prism(outline: &[DVec2], length: f64) -> Self {
        let mut solid = Self::default();
        for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            let side = [from.extend(0.0), to.extend(0.0), to.extend(length), from.extend(length)];
            solid.add_polygon(side.into_iter(), -(to - from).perp().normalize().extend(0.0));
        }
        let backwards = outline[..1].iter().chain(outline[1..].iter().rev());
        solid.add_polygon(backwards.map(|corner| corner.extend(0.0)), DVec3::NEG_Z);
        solid.add_polygon(outline.iter().map(|corner| corner.extend(length)), DVec3::Z);
        solid
    }

    fn add_polygon(&mut self, corners: impl Iterator<Item = DVec3>, normal: DVec3) {
        let first = self.positions.len() as u32;
        self.positions.extend(corners);
        self.normals.resize(self.positions.len(), normal);
        self.indices.extend(
            (first + 2..self.positions.len() as u32).flat_map(|last| [first, last - 1, last]),
        );
    }

    /// A box around the z axis, from 0 to `z`.
    pub fn cuboid(x: f64, y: f64, z: f64) -> Self {
        Self::prism(
            &[(-x, -y), (x, -y), (x, y), (-x, y)].map(|corner| DVec2::from(corner) / 2.0),
            z,
        )
    }

    /// A prism on a regular polygon.
    pub fn rod(sides: u32, radius: f64, length: f64) -> Self {
        let corner =
            |side: u32| DVec2::from_angle(TAU * f64::from(side) / f64::from(sides)) * radius;
        Self::prism(&(0..sides).map(corner).collect::<Vec<_>>(), length)
    }

    /// A smooth unit sphere with one vertex at each pole.
    pub fn sphere(sides: u32, rings: u32) -> Self {
        let point = |(ring, side): (u32, u32)| {
            let (width, height) = (PI * f64::from(ring) / f64::from(rings + 1)).sin_cos();
            (DVec2::from_angle(TAU * f64::from(side) / f64::from(sides)) * width).extend(-height)
        };
        let grid = (1..=rings).flat_map(|ring| (0..sides).map(move |side| (ring, side)));
        let positions: Vec<DVec3> = grid.map(point).chain([DVec3::NEG_Z, DVec3::Z]).collect();
        let (vertex, south) = (|ring: u32, side: u32| ring * sides + side % sides, rings * sides);
        let mut indices = Vec::new();
        for side in 0..sides {
            indices.extend([south, vertex(0, side + 1), vertex(0, side)]);
            for ring in 1..rings {
                let [a, b] = [vertex(ring - 1, side), vertex(ring - 1, side + 1)];
                indices.extend([a, b, b + sides, a, b + sides, a + sides]);
            }
            indices.extend([south + 1, vertex(rings - 1, side), vertex(rings - 1, side + 1)]);
        }
        Self { normals: positions.clone(), positions, uvs: Vec::new(), indices }
    }

    /// An irregular shape of 100 triangles, without any symmetry.
    pub fn lump(rng: &mut Rng) -> Self {
        let mut lump = Self::sphere(10, 5);
        lump.positions.iter_mut().for_each(|point| *point *= 0.5 + 0.3 * rng.f64());
        lump
    }

    /// Several solids as one mesh.
    pub fn joined(solids: impl IntoIterator<Item = Self>) -> Self {
        solids.into_iter().fold(Self::default(), |mut all, solid| {
            all.indices
                .extend(solid.indices.iter().map(|index| index + all.positions.len() as u32));
            all.positions.extend(solid.positions);
            all.normals.extend(solid.normals);
            all.uvs.extend(solid.uvs);
            all
        })
    }

    /// Bakes `transform` into the vertices. A mirrored solid still faces outwards.
    pub fn transformed(&self, transform: DAffine3) -> Self {
        let for_normals = transform.matrix3.inverse().transpose();
        let moved = Self {
            positions: self
                .positions
                .iter()
                .map(|&position| transform.transform_point3(position))
                .collect(),
            normals: self
                .normals
                .iter()
                .map(|&normal| (for_normals * normal).normalize())
                .collect(),
            uvs: self.uvs.clone(),
            indices: self.indices.clone(),
        };
        if transform.matrix3.determinant() < 0.0 { moved.inside_out() } else { moved }
    }

    /// Reverses the winding of every triangle.
    pub fn inside_out(mut self) -> Self {
        self.indices.chunks_mut(3).for_each(|face| face.swap(1, 2));
        self
    }

    /// Puts the vertices and the triangles in a random order.
    pub fn shuffled(mut self, rng: &mut Rng) -> Self {
        let mut order: Vec<usize> = (0..self.positions.len()).collect();
        rng.shuffle(&mut order);
        let mut new_index = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&old, new)| new_index[old] = new);
        self.indices.iter_mut().for_each(|index| *index = new_index[*index as usize]);
        rng.shuffle(self.indices.as_chunks_mut::<3>().0);
        Self {
            positions: order.iter().map(|&old| self.positions[old]).collect(),
            normals: order.iter().map(|&old| self.normals[old]).collect(),
            uvs: order.iter().filter_map(|&old| self.uvs.get(old).copied()).collect(),
            indices: self.indices,
        }
    }

    /// With each quad cut along its other diagonal. Only a flat quad keeps its shape.
    pub fn recut(mut self) -> Self {
        let mut start = 0;
        while let Some(&[a, b, c, again_a, again_c, d]) = self.indices.get(start..start + 6) {
            let is_quad = (a, c) == (again_a, again_c);
            if is_quad {
                self.indices[start..start + 6].copy_from_slice(&[a, b, d, b, c, d]);
            }
            start += if is_quad { 6 } else { 3 };
        }
        self
    }

    /// Gives the solid UVs that are linear in its positions.
    pub fn mapped(mut self) -> Self {
        let uv = |p: &DVec3| DVec2::new(0.5 + 0.3 * p.x + 0.15 * p.z, 0.5 + 0.3 * p.y - 0.15 * p.z);
        self.uvs = self.positions.iter().map(uv).collect();
        self
    }
}
