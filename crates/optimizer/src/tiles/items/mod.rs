//! Turns the default scene of an input into [`TileItem`]s: where each is, and what it needs.

mod components;
mod cuts;
mod motion;
mod parts;
mod textures;
mod ties;

use std::cell::LazyCell;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use meshtwin_core::Shape;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::grouping::grouped;
use meshtwin_document::{FaceRun, Kind, Object, names};
use meshtwin_layout::{Needs, Role};
use rayon::prelude::*;

use self::components::MeshComponent;
pub(super) use self::cuts::open_cuts;
use self::cuts::{Cutter, Patch};
use self::motion::Motions;
use self::parts::joined;
pub(super) use self::parts::{ItemParts, Portion, TileItem};
use crate::index::{IndexVec, Lookup, MeshId, NodeId, PartId, filled};
use crate::scene::{Scene, Shapes, core_primitives};

pub(super) use self::textures::{ReducedImage, Textures, TileImage};

/// A part is scattered if none of its components reaches this share of its size.
const SCATTERED: f64 = 1.0 / 8.0;
/// A mesh's points are placed one by one, for an exact box, while its parts have no more than this
/// many in all, or it has only one part.
const MOST_PLACED_POINTS: usize = 1 << 22;

pub(super) struct ItemFinder<'s> {
    pub scene: &'s Scene<'s>,
    pub textures: Textures,
    motions: Motions<'s>,
    ties: IndexVec<NodeId, Option<NodeId>>,
}

/// What does not depend on the part that draws some components.
struct Geometry<'g> {
    components: &'g [MeshComponent],
    bounds: Bounds,
    needs: Arc<Needs>,
    faces: u64,
    texture_bytes: f64,
    /// The diagonal of the largest component's box, over that of them all.
    largest_share: f64,
    places_points: bool,
}

impl<'s> ItemFinder<'s> {
    pub fn new(scene: &'s Scene<'s>, tile_size: u64) -> Self {
        let (textures, motions) = (Textures::new(scene, tile_size), Motions::new(scene.document));
        Self { scene, textures, motions, ties: ties::find(scene.document, tile_size / 2) }
    }

    /// Every node of the default scene is in one item, or is an ancestor of one that is. There are
    /// no items if nothing is drawn.
    pub fn items(&self, shapes: &Shapes) -> Vec<TileItem> {
        let Scene { document, parts, .. } = self.scene;
        let shown =
            parts.iter_enumerated().filter(|(_, part)| self.scene.is_in_default_scene(part.node));
        let mut by_mesh: Vec<(MeshId, PartId)> = shown.map(|(id, part)| (part.mesh, id)).collect();
        by_mesh.sort();
        let of_mesh = |run: &[(MeshId, PartId)]| {
            let (mesh, first) = (run[0].0, &parts[run[0].1]);
            let components = match first.unique_mesh {
                Ok(unique) => components::of_shape(&shapes[unique]),
                Err(_) => components::of_mesh(document, mesh),
            };
            let geometry = self.geometry(mesh, &components, run.len());
            run.iter().map(|&(_, part)| self.item(part, &geometry)).collect::<Vec<_>>()
        };
        let mut items: Vec<TileItem> =
            by_mesh.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(of_mesh).collect();
        items.sort_by_key(|item| item.payload.part);
        self.join_tied(&mut items);
        self.hand_out_other_nodes(&mut items);
        self.attach_those_without_a_place(&mut items);
        items
    }

    /// One item for each component of a part, or for each patch of one that has more than about
    /// `most_bytes` or `most_faces`. The result is `None` if the part must stay whole.
    pub fn divided(
        &self,
        item: &TileItem,
        most_bytes: f64,
        most_faces: u64,
    ) -> Option<Vec<TileItem>> {
        let part = &self.scene.parts[item.payload.part];
        let is_free = part.may_change() && self.scene.root_of(part).is_ok();
        if !is_free || !matches!(item.payload.portion, Portion::Whole) {
            return None;
        }
        let shape =
            Shape::new(core_primitives(self.scene.document, part.mesh), part.budget.resolution)
                .ok()?;
        let (cutter, mut patches) = (LazyCell::new(|| Cutter::new(&shape)), Vec::new());
        // Viewers sort a blended primitive as a whole, so it must not be divided among the components.
        let (materials, mut components) = (&self.scene.materials, components::of_shape(&shape));
        let is_sorted = |primitive: u32| {
            materials.needs_own_draw(materials.of_mesh(part.mesh)[primitive as usize])
        };
        if materials.has_sorted_primitive(part.mesh) {
            components = Vec::from_iter(components.into_iter().reduce(MeshComponent::and));
        }
        for component in components {
            let bytes = component.shape_use().bytes() + self.texture_bytes(part.mesh, &component);
            let faces = f64::from(component.face_count());
            match (faces * most_bytes / bytes).min(most_faces as f64) {
                most if most < faces => {
                    patches.extend(cutter.patches(component, most as usize, is_sorted))
                }
                _ => patches.push(Patch { faces: component, cut: Vec::new() }),
            }
        }
        let of_patch = |Patch { faces, cut }| {
            let whole = self.item(
                item.payload.part,
                &self.geometry(part.mesh, std::slice::from_ref(&faces), 1),
            );
            let portion = Portion::Faces { runs: faces.faces, cut };
            TileItem { payload: ItemParts { portion, ..whole.payload }, label_bytes: 0.0, ..whole }
        };
        let mut items: Vec<TileItem> = patches.into_par_iter().map(of_patch).collect();
        let [first, _, ..] = items.as_mut_slice() else { return None };
        first.role = item.role;
        first.payload.other_nodes = item.payload.other_nodes.clone();
        first.payload.describes_file = item.payload.describes_file;
        Some(items)
    }

    /// A component's share of the images that it uses.
    fn texture_bytes(&self, mesh: MeshId, component: &MeshComponent) -> f64 {
        let primitives = &self.scene.document.mesh(mesh).primitives;
        let of_run = |run: &FaceRun| {
            run.faces.len() as f64
                * self.textures.bytes_per_face(primitives[run.primitive as usize].material)
        };
        component.faces.iter().map(of_run).sum()
    }

    fn geometry<'g>(
        &self,
        mesh: MeshId,
        components: &'g [MeshComponent],
        parts: usize,
    ) -> Geometry<'g> {
        let runs = components.iter().flat_map(|component| &component.faces);
        let keys = self.scene.materials.of_mesh(mesh);
        let boxes = components
            .iter()
            .map(|component| Bounds::of(component.points.iter().map(|point| point.as_dvec3())));
        let (bounds, largest) = boxes.fold((Bounds::EMPTY, 0.0), |(all, largest), bounds| {
            (all.union(bounds), bounds.half().length().max(largest))
        });
        let points: usize = components.iter().map(|component| component.points.len()).sum();
        let materials = runs.filter_map(|run| Some(keys.get(run.primitive as usize)?.raw()));
        Geometry {
            components,
            bounds,
            needs: Arc::new(Needs::new(components.iter().map(MeshComponent::shape_use), materials)),
            faces: components.iter().map(|component| u64::from(component.face_count())).sum(),
            texture_bytes: components
                .iter()
                .map(|component| self.texture_bytes(mesh, component))
                .sum(),
            largest_share: largest / bounds.half().length(),
            places_points: parts == 1 || parts.saturating_mul(points) <= MOST_PLACED_POINTS,
        }
    }

    fn item(&self, id: PartId, geometry: &Geometry) -> TileItem {
        let (Scene { document, hierarchy, .. }, part) = (self.scene, &self.scene.parts[id]);
        let (node, world) = (document.node(part.node), hierarchy.world(part.node));
        let instances = node
            .instances()
            .and_then(|attributes| attributes.iter().next().map(|(_, slot)| document.len(slot)));
        let morphs = document
            .mesh(part.mesh)
            .primitives
            .iter()
            .any(|primitive| !primitive.targets.is_empty());
        let bounds = if self.ties[part.node].is_some() || instances.is_some() || morphs {
            self.motions.bounds(part.node, geometry.bounds)
        } else {
            geometry.placed(&world)
        };
        // No viewer can draw what lies beyond its floats.
        let bounds = if bounds.reach().as_vec3().is_finite() { bounds } else { Bounds::EMPTY };
        let label =
            self.scene.name(part.node).len() + node.extras.map_or(0, |extras| extras.get().len());
        TileItem {
            payload: ItemParts {
                part: id,
                portion: Portion::Whole,
                other_nodes: Vec::new(),
                describes_file: false,
            },
            role: if part.may_change() && !self.may_be_hidden(part.node) {
                Role::Ordinary
            } else {
                Role::Exact
            },
            bounds,
            faces: geometry.faces * instances.unwrap_or(1) as u64,
            is_scattered: geometry.largest_share < SCATTERED,
            needs: geometry.needs.clone(),
            label_bytes: meshtwin_layout::label_bytes(label, instances.unwrap_or(0)),
            texture_bytes: geometry.texture_bytes,
        }
    }

    /// A part that does not show must not stand for its neighbours.
    fn may_be_hidden(&self, node: NodeId) -> bool {
        let document = self.scene.document;
        let mut line = std::iter::successors(Some(node), |&node| document.parent(node));
        line.any(|node| {
            Object::of(document.node(node).extensions).text(names::VISIBILITY).is_some()
        })
    }

    fn join_tied(&self, items: &mut Vec<TileItem>) {
        let tie = |item: &TileItem| self.ties[self.scene.parts[item.payload.part].node];
        let tied = grouped(
            items.extract_if(.., |item| tie(item).is_some()).map(|item| (tie(&item), item)),
        );
        items.extend(tied.into_values().map(joined));
    }

    /// A node that draws nothing goes with what it is tied to, or else with the part before it. A
    /// camera or a light matters to the whole scene, so it goes with the largest item, which it anchors.
    fn hand_out_other_nodes(&self, items: &mut [TileItem]) {
        let Scene { document, parts, .. } = self.scene;
        let Some(largest) = largest(items) else { return };
        let mut item_of: IndexVec<NodeId, Option<u32>> = filled(None, self.ties.len());
        for (index, item) in (0..).zip(&*items) {
            let node = parts[item.payload.part].node;
            item_of[self.ties[node].unwrap_or(node)] = Some(index);
        }
        items[largest].payload.describes_file = true;
        let mut latest = largest;
        for (id, node) in item_of.indices().map(|id| (id, document.node(id))) {
            let is_fixture =
                node.camera.is_some() || Object::of(node.extensions).text(names::LIGHTS).is_some();
            let own = item_of[self.ties[id].unwrap_or(id)].map(|item| item as usize);
            let is_tied = self.ties[id].is_some();
            // A joint is needed even if no scene shows it.
            let is_wanted = self.scene.is_in_default_scene(id)
                || own.is_some() && document.is_animated(Kind::Node, id.index());
            let holder = match own {
                _ if !is_wanted => continue,
                _ if is_tied => own.unwrap_or(largest),
                _ if is_fixture => {
                    items[largest].role = Role::Anchor;
                    largest
                }
                None if node.children.is_empty() => latest,
                _ => {
                    latest = own.unwrap_or(latest);
                    continue;
                }
            };
            items[holder].payload.other_nodes.push(id);
        }
    }

    /// A part without a finite point cannot be laid out by itself.
    fn attach_those_without_a_place(&self, items: &mut Vec<TileItem>) {
        let nowhere: Vec<TileItem> =
            items.extract_if(.., |item| !item.bounds.low.is_finite()).collect();
        if let Some(largest) = largest(items).filter(|_| !nowhere.is_empty()) {
            let host = items.remove(largest);
            items.push(joined([host].into_iter().chain(nowhere).collect()));
        }
    }
}

fn largest(items: &[TileItem]) -> Option<usize> {
    (0..items.len())
        .rev()
        .max_by_key(|&index| meshtwin_layout::rank_of(items[index].bounds.diagonal()))
}

impl Geometry<'_> {
    fn placed(&self, world: &DAffine3) -> Bounds {
        let is_along_axes = [0, 1, 2]
            .iter()
            .all(|&k| world.matrix3.col(k).cmpne(DVec3::ZERO).bitmask().count_ones() <= 1);
        if is_along_axes || !self.places_points {
            return self.bounds.transformed(world);
        }
        let points = self.components.iter().flat_map(|component| &component.points);
        Bounds::of(points.map(|point| world.transform_point3(point.as_dvec3())))
    }
}
