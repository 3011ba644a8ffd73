//! A surface that lies just over another stays over it, whichever levels of the two a viewer shows.

use meshtwin_scenes::glam::{DVec2, Vec3Swizzles};

use crate::support::*;

const GAP: f64 = 0.02;
/// The ground has so many cells along its 40 metres.
const CELLS: u32 = 100;
/// The rows of cells that the road lies over.
const ROAD: std::ops::Range<u32> = 40..46;

const BROWN: [f64; 4] = [0.4, 0.3, 0.1, 1.0];
const GREY: [f64; 4] = [0.2, 0.2, 0.2, 1.0];

fn ground() -> Solid {
    Solid { uvs: Vec::new(), ..site::ground(2 * (CELLS * CELLS) as usize) }
}

fn road() -> Solid {
    let mut road = ground().transformed(at(0.0, GAP, 0.0));
    let cells = road.indices.chunks(6).filter(|cell| ROAD.contains(&(cell[0] % (CELLS + 1))));
    road.indices = cells.flatten().copied().collect();
    road
}

fn model(parts: &[(&str, Solid, [f64; 4])]) -> Gltf {
    let mut gltf = Gltf::new();
    for (name, solid, colour) in parts {
        let material = gltf.material("paint", *colour);
        gltf.part(name, solid, Some(material));
    }
    gltf
}

/// This preset leaves each part a node with plain floats, which `faces_of` can read.
fn tiled(models: &[&Gltf]) -> Site {
    let mut options = TileOptions::default();
    (options.tile_size, options.options.preset) = (120_000, Preset::Share);
    Site::with(models, &options)
}

/// The faces of a part in all tiles, of every level.
fn faces_of(site: &Site, name: &str) -> Vec<[DVec3; 3]> {
    let mut faces = Vec::new();
    for (tile, json) in site.report.tiles.iter().zip(site.tiles()) {
        let file = gltf::Gltf::from_slice_without_validation(&site.files[&tile.uri]).unwrap();
        let elements = |accessor: gltf::Accessor| {
            let view = accessor.view().unwrap();
            let bytes = &file.blob.as_ref().unwrap()[view.offset() + accessor.offset()..];
            let chunks = bytes.chunks(view.stride().unwrap_or(accessor.size()));
            chunks.take(accessor.count()).map(|chunk| &chunk[..accessor.size()]).collect::<Vec<_>>()
        };
        let meshes = file.nodes().filter(|node| json["nodes"][node.index()]["name"] == name);
        for primitive in meshes.flat_map(|node| node.mesh().unwrap().primitives()) {
            let positions = elements(primitive.get(&gltf::Semantic::Positions).unwrap());
            let corner = |index: &[u8]| {
                let index = index.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
                let (floats, _) = positions[index].as_chunks();
                DVec3::from([0, 1, 2].map(|axis| f64::from(f32::from_le_bytes(floats[axis]))))
            };
            let indices = elements(primitive.indices().unwrap());
            faces.extend(indices.as_chunks::<3>().0.iter().map(|face| face.map(corner)));
        }
    }
    faces
}

/// The height of each face that lies over a place.
fn heights(faces: &[[DVec3; 3]], place: DVec2) -> Vec<f64> {
    let height = |&[a, b, c]: &[DVec3; 3]| {
        let area = |from: DVec3, to: DVec3| (from.xz() - place).perp_dot(to.xz() - place);
        let areas = DVec3::new(area(b, c), area(c, a), area(a, b));
        let weights = areas / areas.element_sum();
        (weights.min_element() >= 0.0).then(|| weights.dot(DVec3::new(a.y, b.y, c.y)))
    };
    faces.iter().filter_map(height).collect()
}

/// The least height of any level of the road over any level of the ground, at some places along it.
fn least_gap(site: &Site) -> f64 {
    let (road, ground) = (faces_of(site, "road"), faces_of(site, "ground"));
    let (mut rng, cell) = (Rng::with_seed(1), 40.0 / f64::from(CELLS));
    let gap = |_| {
        let row = f64::from(ROAD.start) + 0.5 + rng.f64() * (ROAD.len() - 1) as f64;
        let place = DVec2::new(1.0 + 38.0 * rng.f64(), row * cell);
        let (of_road, of_ground) = (heights(&road, place), heights(&ground, place));
        assert!(of_ground.len() > 1, "the ground has no coarse level at {place}");
        of_road.into_iter().reduce(f64::min).unwrap()
            - of_ground.into_iter().fold(f64::MIN, f64::max)
    };
    (0..200).map(gap).fold(f64::MAX, f64::min)
}

#[test]
fn a_road_stays_over_its_ground() {
    let site = tiled(&[&model(&[("ground", ground(), BROWN), ("road", road(), GREY)])]);
    assert!(site.report.tiles[0].distance.unwrap() > GAP);
    assert!(least_gap(&site) > 0.45 * GAP, "{}", least_gap(&site));
}

#[test]
fn a_road_stays_over_the_ground_of_another_input() {
    let site = tiled(&[&model(&[("ground", ground(), BROWN)]), &model(&[("road", road(), GREY)])]);
    assert!(least_gap(&site) > 0.45 * GAP, "{}", least_gap(&site));
}

#[test]
fn a_road_of_short_pieces_stays_over_its_ground() {
    let mut parts = vec![("ground", ground(), BROWN)];
    for cells in road().indices.chunks(6 * 2 * ROAD.len()) {
        parts.push(("road", Solid { indices: cells.to_vec(), ..road() }, GREY));
    }
    let site = tiled(&[&model(&parts)]);
    assert!(least_gap(&site) > 0.45 * GAP, "{}", least_gap(&site));
}

#[test]
fn a_road_of_the_colour_of_its_ground_holds_nothing() {
    let site = tiled(&[&model(&[("ground", ground(), BROWN), ("road", road(), BROWN)])]);
    assert!(least_gap(&site) < 0.0, "{}", least_gap(&site));
}
