//! Divides shapes into clusters between which no match is possible, so that each can have a thread
//! of its own.

use rustc_hash::FxHashMap;

use super::descriptor::Cluster;
use crate::math::union_find::UnionFind;

/// Fewer shapes than this are not worth dividing.
const LEAST: usize = 256;

/// Each cluster keeps the order of the shapes.
pub(super) fn clusters(shapes: Cluster) -> Vec<Cluster> {
    if shapes.len() < LEAST {
        return vec![shapes];
    }
    // In a grid as wide as the widest window, copies are in one cell or in neighbouring ones.
    let width =
        shapes.iter().map(|shape| shape.descriptor.windows().max_element()).fold(0.0, f32::max);
    let mut numbers: FxHashMap<[i32; 3], u32> = FxHashMap::default();
    let cells = shapes.iter().map(|shape| {
        let summary = shape.descriptor.summary;
        let next = numbers.len() as u32;
        *numbers.entry([0, 1, 2].map(|k| (summary[k] / width) as i32)).or_insert(next)
    });
    let cells: Vec<u32> = cells.collect();

    let mut sets = UnionFind::new(numbers.len());
    // Half of the 26 neighbours. The others find this cell from their side.
    let offsets = (0..13).map(|cell| [cell % 3 - 1, cell / 3 % 3 - 1, cell / 9 - 1]);
    for (cell, &number) in &numbers {
        let neighbours = offsets
            .clone()
            .filter_map(|offset| numbers.get(&[0, 1, 2].map(|k| cell[k].wrapping_add(offset[k]))));
        neighbours.for_each(|&neighbour| _ = sets.join(number, neighbour));
    }
    let mut sizes = vec![0; numbers.len()];
    cells.iter().for_each(|&cell| sizes[sets.root(cell) as usize] += 1);
    let mut clusters: Vec<Vec<_>> = sizes.into_iter().map(Vec::with_capacity).collect();
    for (shape, cell) in shapes.into_iter().zip(cells) {
        clusters[sets.root(cell) as usize].push(shape);
    }
    clusters.retain(|cluster| !cluster.is_empty());
    clusters
}
