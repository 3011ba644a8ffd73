//! The moving nodes as a forest of their own, with the points that each one carries.

use glam::{DAffine3, DVec3};

use crate::geometry::local_transform;
use crate::model::CheckedModel;
use crate::sides::{Both, Side};
use crate::world::{DrawnPart, ModelNode, MovingNodes, Pose};

/// The geometry that a node carries is summed up by its outermost points along these directions and
/// their opposites.
const DIRECTIONS: [[i8; 3]; 13] = [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
    [1, 1, 0],
    [1, -1, 0],
    [1, 0, 1],
    [1, 0, -1],
    [0, 1, 1],
    [0, 1, -1],
    [1, 1, 1],
    [1, 1, -1],
    [1, -1, 1],
    [1, -1, -1],
];

pub(super) struct Rig<'a> {
    pub moving: &'a MovingNodes<'a>,
    /// The moving nodes, indexed by the number that each has in both files.
    pub nodes: Vec<RigNode>,
}

pub(super) struct RigNode {
    /// The nearest moving ancestor in each file. The two should be the same.
    pub parent: Both<Option<usize>>,
    pub children: Vec<usize>,
    /// A number that is higher than that of every ancestor, so that sorting by it puts parents
    /// first.
    pub rank: usize,
    /// The transform from the frame of the node's direct parent to that of `parent`, or to the
    /// world.
    pub to_parent: Both<DAffine3>,
    /// The node's local transform where no animation sets it.
    pub at_rest: Both<DAffine3>,
    /// The transform from the node's old frame to its new one. They differ if its mesh was stored
    /// another way.
    pub old_to_new: DAffine3,
    /// The node's origin and the outermost points that it carries, in its old frame.
    pub load: Vec<DVec3>,
}

impl<'a> Rig<'a> {
    pub fn new(models: Both<&'a [CheckedModel<'a>]>, moving: &'a MovingNodes<'a>) -> Self {
        let count = moving.transformed.pairs.len();
        let parent_links = Both::from_fn(|side| parent_links(models[side], moving));
        let worlds = Both::from_fn(|side| reference_worlds(models[side], moving, side));
        let node = |(number, load): (usize, Extremes)| {
            let worlds = Both::from_fn(|side| worlds[side][number]);
            let old_to_new = Some(worlds.new.inverse() * worlds.old)
                .filter(|transform| transform.is_finite() && !worlds.are_equal());
            let nodes = moving.transformed.pairs[number];
            RigNode {
                parent: Both::from_fn(|side| parent_links[side][number].parent),
                children: Vec::new(),
                rank: parent_links.old[number].rank,
                to_parent: Both::from_fn(|side| parent_links[side][number].transform),
                at_rest: nodes.map(|node| local_transform(node.model.node(node.index))),
                old_to_new: old_to_new.unwrap_or(DAffine3::IDENTITY),
                load: load.into_points(),
            }
        };
        let mut nodes: Vec<RigNode> =
            loads(models.old, moving).into_iter().enumerate().map(node).collect();
        for number in 0..count {
            if let Some(parent) = nodes[number].parent.old {
                nodes[parent].children.push(number);
            }
        }
        Self { moving, nodes }
    }
}

#[derive(Clone, Copy)]
struct ParentLink {
    parent: Option<usize>,
    transform: DAffine3,
    rank: usize,
}

fn parent_links<'a>(
    models: &'a [CheckedModel<'a>],
    moving: &'a MovingNodes<'a>,
) -> Vec<ParentLink> {
    let unset = ParentLink { parent: None, transform: DAffine3::IDENTITY, rank: 0 };
    let mut parent_links = vec![unset; moving.transformed.pairs.len()];
    let pose = Pose::relative(moving, models);
    for model in models {
        let mut attach = |index: u32, link: ParentLink| {
            if let Some(number) = moving.transformed.number(ModelNode { model, index }) {
                parent_links[number] = link;
            }
        };
        model
            .roots()
            .for_each(|root| attach(root, ParentLink { transform: model.placement, ..unset }));
        for (placed, rank) in pose.nodes(model, model.roots()).into_iter().zip(1..) {
            for &child in &model.node(placed.node.index).children {
                attach(child, ParentLink { parent: placed.carrier, transform: placed.world, rank });
            }
        }
    }
    parent_links
}

/// The world transform of each moving node, in a pose in which its faces were compared and are not
/// flattened.
fn reference_worlds<'a>(
    models: &'a [CheckedModel<'a>],
    moving: &'a MovingNodes<'a>,
    side: Side,
) -> Vec<DAffine3> {
    let pose = Pose::grown(moving, models, side).unwrap_or_else(|| Pose::at_rest(moving, models));
    let mut worlds = vec![DAffine3::IDENTITY; moving.transformed.pairs.len()];
    for placed in models.iter().flat_map(|model| pose.nodes(model, model.roots())) {
        if let Some(number) = moving.transformed.number(placed.node) {
            worlds[number] = placed.world;
        }
    }
    worlds
}

fn loads<'a>(models: &'a [CheckedModel<'a>], moving: &'a MovingNodes<'a>) -> Vec<Extremes> {
    let mut loads = vec![Extremes::NONE; moving.transformed.pairs.len()];
    let pose = Pose::relative(moving, models);
    for model in models {
        let mut nodes = pose.nodes(model, model.roots());
        nodes.retain(|moving| {
            moving.carrier.is_some() || model.node(moving.node.index).skin.is_some()
        });
        pose.parts(&nodes).iter().for_each(|part| add_load(&mut loads, part));
    }
    loads
}

fn add_load(loads: &mut [Extremes], part: &DrawnPart) {
    for primitive in part.primitives() {
        for vertex in primitive.used_vertices() {
            if let Some(carrier) = part.carrier {
                loads[carrier].add(part.position(primitive, vertex));
            }
            for (joint, _) in part.joints_of(primitive, vertex) {
                let stored = primitive.positions.unmorphed(vertex).truncate().as_dvec3();
                loads[joint.number].add(joint.matrix.transform_point3(stored));
            }
        }
    }
}

/// The lowest and the highest point along each of [`DIRECTIONS`].
#[derive(Clone)]
struct Extremes(Option<Box<[[DVec3; 2]; DIRECTIONS.len()]>>);

impl Extremes {
    const NONE: Self = Self(None);

    fn add(&mut self, point: DVec3) {
        if !point.is_finite() {
            return;
        }
        let ends = self.0.get_or_insert_with(|| Box::new([[point; 2]; DIRECTIONS.len()]));
        for ([lowest, highest], direction) in ends.iter_mut().zip(DIRECTIONS) {
            let direction = DVec3::from_array(direction.map(f64::from));
            if (point - *lowest).dot(direction) < 0.0 {
                *lowest = point;
            } else if (point - *highest).dot(direction) > 0.0 {
                *highest = point;
            }
        }
    }

    fn into_points(self) -> Vec<DVec3> {
        let mut points = vec![DVec3::ZERO];
        for &point in self.0.iter().flat_map(|ends| ends.as_flattened()) {
            if !points.contains(&point) {
                points.push(point);
            }
        }
        points
    }
}
