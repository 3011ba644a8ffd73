//! Finds the blended primitives whose place in the drawing order shows.
//!
//! Viewers sort blended primitives by depth, and draw the triangles of each in the order in which
//! they are stored. Swapping two layers changes a pixel by the product of their alphas times the
//! difference of their colours. Any two primitives may overlap from some viewpoint, so a primitive
//! is free only if that change is unseen against every blended colour of the file.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3, Vec4};
use meshtwin_core::geometry::thickness::doubled_area;
use meshtwin_core::{Primitive, Topology};
use meshtwin_document::{Document, Floats};
use meshtwin_rounding::srgb;
use rayon::prelude::*;
use serde_json::Value;

use crate::index::{IndexVec, Lookup, MeshId, NodeId, filled};
use crate::scene::hierarchy::Hierarchy;
use crate::scene::placements::{INSTANCE_COLOUR, placements};
use crate::scene::visibility::visible_faces;

/// A swap that changes a pixel by less than 10 of 255 does not show.
const UNSEEN_CHANGE: f32 = 9.9 / 255.0;
/// A face in shadow is taken to be this share as bright, on the screen, as one in the light.
const SHADOW: f32 = 0.5;
/// In a pane, at least this share of the area faces one way or the opposite way. Its front and its
/// back are then lit alike, so that only its colour counts.
const PANE_SHARE: f64 = 0.81;
/// Alphas are rounded up to this many steps, so that the colours of a file make a short list.
const ALPHA_STEPS: f32 = 255.0;

/// What must stay as it is about the way in which a primitive is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum BlendOrder {
    /// It is opaque, or no order shows. It may be merged, batched, split and reordered.
    Free,
    /// It must stay one draw call of its own, which viewers sort among the others.
    OwnDraw,
    /// It must also keep the order of its triangles.
    OwnDrawInOrder,
}

/// Materials of different kinds show different colours, even where their base colours agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Lighting {
    Unlit,
    Dielectric,
    Metal,
}

/// The range of linear colours that a blended surface may show, and its largest alpha.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tint {
    darkest: Vec3,
    brightest: Vec3,
    alpha: f32,
    lighting: Lighting,
}

impl Tint {
    /// For a material that may look like anything.
    pub const ANY: Self =
        Self { darkest: Vec3::ZERO, brightest: Vec3::ONE, alpha: 1.0, lighting: Lighting::Metal };

    /// A texture can darken a material by any amount, so its texels are not looked at.
    pub fn of_material(material: &Value, is_textured: bool) -> Self {
        let (base, extensions) = (&material["pbrMetallicRoughness"], &material["extensions"]);
        let number = |value: &Value, default: f64| value.as_f64().unwrap_or(default) as f32;
        let colour = Vec4::from([0, 1, 2, 3].map(|k| number(&base["baseColorFactor"][k], 1.0)));
        let glow = Vec3::from([0, 1, 2].map(|k| number(&material["emissiveFactor"][k], 0.0)))
            * number(&extensions["KHR_materials_emissive_strength"]["emissiveStrength"], 1.0);
        let brightest = colour.truncate() + glow;
        let lighting = if extensions["KHR_materials_unlit"].is_object() {
            Lighting::Unlit
        } else if number(&base["metallicFactor"], 1.0) > 0.5 {
            Lighting::Metal
        } else {
            Lighting::Dielectric
        };
        let darkest = if is_textured { Vec3::ZERO } else { brightest };
        Self { darkest, brightest, alpha: colour.w.clamp(0.0, 1.0), lighting }
    }

    /// The range once it is multiplied by any of these vertex or instance colours.
    fn times(self, colours: Floats) -> Self {
        let padded =
            |colour: &[f32]| Vec4::from([0, 1, 2, 3].map(|k| *colour.get(k).unwrap_or(&1.0)));
        let (low, high) = (colours.iter().map(padded))
            .fold((Vec4::ONE, Vec4::ZERO), |(low, high), colour| {
                (low.min(colour), high.max(colour))
            });
        // Vertex colours do not dim a glow, so they never lower the bright end.
        Self {
            darkest: self.darkest * low.truncate(),
            brightest: self.brightest * high.truncate().max(Vec3::ONE),
            alpha: (self.alpha * high.w).min(1.0),
            ..self
        }
    }

    /// The darkest and the brightest colour as the screen shows them.
    fn on_screen(&self) -> [Vec3; 2] {
        [self.darkest, self.brightest].map(|colour| colour.clamp(Vec3::ZERO, Vec3::ONE).map(srgb))
    }

    /// Whether swapping a face of this tint with one of the `other` may show.
    fn clashes_with(&self, other: &Self) -> bool {
        let ([low, high], [other_low, other_high]) = (self.on_screen(), other.on_screen());
        let difference = match self.lighting == other.lighting {
            true => (high - other_low).max(other_high - low),
            false => high.max(other_high),
        };
        self.alpha * other.alpha * difference.max_element() >= UNSEEN_CHANGE
    }

    /// Whether swapping a face in the light with one in shadow may show.
    fn clashes_with_its_shadow(&self) -> bool {
        let [low, high] = self.on_screen();
        self.lighting != Lighting::Unlit
            && self.alpha * self.alpha * (high - low * SHADOW).max_element() >= UNSEEN_CHANGE
    }
}

/// All the blended colours of a model or of a site, as one range for each lighting and alpha.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tints(BTreeMap<(Lighting, u8), Tint>);

impl Tints {
    fn add(&mut self, tint: Tint) {
        let range = self.0.entry((tint.lighting, (tint.alpha * ALPHA_STEPS).ceil() as u8));
        let range = range.or_insert(tint);
        range.darkest = range.darkest.min(tint.darkest);
        range.brightest = range.brightest.max(tint.brightest);
        range.alpha = range.alpha.max(tint.alpha);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.values().for_each(|&tint| self.add(tint));
    }
}

/// The blend order of every primitive of a document.
pub(super) struct Blending {
    /// For each mesh, one for each primitive. The list is empty for a mesh that has no blended one.
    pub orders: IndexVec<MeshId, Vec<BlendOrder>>,
    /// The colours of the document, and those that it was given.
    pub tints: Tints,
}

impl Blending {
    /// `tint_of` gives the tint of a primitive's material if that is blended. `tints` are the blended
    /// colours of other models that are drawn with this one.
    pub fn new(
        document: &Document,
        hierarchy: &Hierarchy,
        tint_of: impl Fn(&meshtwin_document::Primitive) -> Option<Tint> + Sync,
        mut tints: Tints,
    ) -> Self {
        let mut nodes_of: IndexVec<MeshId, Vec<NodeId>> =
            filled(Vec::new(), document.meshes().len());
        let is_blended: Vec<bool> = (document.meshes().par_iter())
            .map(|mesh| mesh.primitives.iter().any(|primitive| tint_of(primitive).is_some()))
            .collect();
        for node in document.top_down() {
            if let Some(mesh) = document.mesh_of(node).filter(|mesh| is_blended[mesh.index()]) {
                nodes_of[mesh].push(node);
            }
        }
        let surfaces_of = |(mesh, nodes): (&meshtwin_document::Mesh, &Vec<NodeId>)| {
            let primitives = mesh.primitives.iter().filter(|_| !nodes.is_empty());
            let surface = |primitive| {
                Some(BlendedSurface::new(
                    document,
                    hierarchy,
                    primitive,
                    nodes,
                    tint_of(primitive)?,
                ))
            };
            primitives.map(surface).collect()
        };
        let surfaces: Vec<Vec<Option<BlendedSurface>>> =
            document.meshes().par_iter().zip(&nodes_of.raw).map(surfaces_of).collect();
        surfaces.iter().flatten().flatten().for_each(|surface| tints.add(surface.tint));

        let order = |surface: &Option<BlendedSurface>| match surface {
            Some(surface) if surface.clashes_with_itself => BlendOrder::OwnDrawInOrder,
            Some(surface) if tints.0.values().any(|other| surface.tint.clashes_with(other)) => {
                BlendOrder::OwnDraw
            }
            _ => BlendOrder::Free,
        };
        let orders = surfaces.par_iter().map(|of_mesh| of_mesh.iter().map(order).collect());
        Self { orders: orders.collect::<Vec<_>>().into(), tints }
    }
}

/// A blended primitive, as all the nodes that draw its mesh show it.
struct BlendedSurface {
    tint: Tint,
    /// Whether the order of its own triangles shows.
    clashes_with_itself: bool,
}

impl BlendedSurface {
    fn new(
        document: &Document,
        hierarchy: &Hierarchy,
        primitive: &meshtwin_document::Primitive,
        nodes: &[NodeId],
        material: Tint,
    ) -> Self {
        let of_instances =
            nodes.iter().filter_map(|&node| document.node(node).instances()?.get(INSTANCE_COLOUR));
        let colours = primitive.attributes.get("COLOR_0").into_iter().chain(of_instances);
        let tint = colours.map(|slot| document.floats(slot)).fold(material, Tint::times);
        let is_lit_unevenly = || {
            let mut worlds = nodes.iter().flat_map(|&node| placements(document, hierarchy, node));
            visible_faces(document, primitive)
                .is_some_and(|faces| !worlds.all(|world| is_pane(&faces, &world)))
        };
        let clashes_with_itself =
            tint.clashes_with(&tint) || tint.clashes_with_its_shadow() && is_lit_unevenly();
        Self { tint, clashes_with_itself }
    }
}

/// Whether nearly all of the area is parallel to the largest triangle.
fn is_pane(faces: &Primitive, world: &DAffine3) -> bool {
    if faces.topology != Topology::Triangles {
        return true;
    }
    let corners: Vec<DVec3> = faces.corner_positions().map(|point| world.matrix3 * point).collect();
    let areas = corners.as_chunks().0.iter().map(|&triangle| doubled_area(triangle));
    let largest = areas.clone().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let axis = largest.unwrap_or_default().normalize_or_zero();
    let parallel: f64 = areas.clone().map(|area| area.dot(axis).abs()).sum();
    parallel >= PANE_SHARE * areas.map(DVec3::length).sum::<f64>()
}
