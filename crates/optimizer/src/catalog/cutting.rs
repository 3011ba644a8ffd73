//! Cuts each mesh class's prototype into sections, and those into connected components.

use meshtwin_core::geometry::{Bounds, anisotropy, is_stretched};
use meshtwin_core::grouping::{OrderedSet, grouped};
use meshtwin_core::{Primitive, Shape, Topology};
use meshtwin_document::{ComponentType, Document};
use rayon::prelude::*;

use super::alignment::MatchLimits;
use super::classes::{Catalog, ClassPart, Level, MeshClass, Section, Submesh};
use crate::budget::ComponentBudget;
use crate::catalog::SHAPES_PER_TASK;
use crate::cost::floats_per_vertex;
use crate::index::{IndexVec, Lookup, MaterialKeyId, MeshClassId, MeshId, PrimitiveId, SubmeshId};
use crate::options::Settings;
use crate::scene::{Part, Scene, labels};

/// A component with fewer floats than this at its corners is hardly larger than an instance of it.
const LEAST_FLOATS: usize = 40;
/// The fewest components in one parallel task.
const COMPONENTS_PER_TASK: usize = 32;
/// The first submesh of each class, while they are numbered from zero.
const WHOLE: SubmeshId = SubmeshId::from_raw_unchecked(0);

/// A catalog whose submeshes have no classes yet.
pub(super) fn cut<'a>(
    scene: &Scene<'a>,
    prototypes: Vec<(MeshClass, Box<Shape<'a>>)>,
    settings: &Settings,
) -> Catalog<'a> {
    let cut_one = |(index, (mut class, shape)): (usize, (MeshClass, Box<Shape<'a>>))| {
        let maker = ComponentMaker { class: &class, id: MeshClassId::new(index), settings };
        let mut cutter = Cutter { scene, maker, submeshes: IndexVec::with_capacity(1) };
        let (sections, draws) = cutter.cut(shape);
        let submeshes = cutter.submeshes;
        (class.sections, class.draws) = (sections, draws);
        (class, submeshes)
    };
    let (mut classes, lists): (Vec<MeshClass>, Vec<_>) =
        prototypes.into_par_iter().with_max_len(SHAPES_PER_TASK).enumerate().map(cut_one).unzip();

    let mut submeshes = IndexVec::with_capacity(lists.iter().map(|list| list.len()).sum());
    for (class, list) in classes.iter_mut().zip(lists) {
        class.whole = submeshes.next_idx();
        for section in &mut class.sections {
            let ids = section.components.iter_mut().chain([&mut section.submesh]);
            ids.for_each(|id| *id += class.whole);
        }
        submeshes.extend(list);
    }
    Catalog {
        mesh_classes: classes.into(),
        submeshes,
        submesh_classes: IndexVec::new(),
        simplified: Default::default(),
    }
}

/// Cuts one prototype, and numbers its submeshes from zero.
struct Cutter<'c, 'a> {
    scene: &'c Scene<'a>,
    maker: ComponentMaker<'c>,
    submeshes: IndexVec<SubmeshId, Submesh<'a>>,
}

impl<'a> Cutter<'_, 'a> {
    /// The sections, and one primitive of each draw call.
    fn cut(&mut self, shape: Box<Shape<'a>>) -> (Vec<Section>, Vec<PrimitiveId>) {
        let ComponentMaker { class, settings, .. } = self.maker;
        let all: Vec<PrimitiveId> = (0..shape.primitives().len()).map(PrimitiveId::new).collect();
        let groups = match settings.can.join_primitives {
            true => joinable(self.scene, class, &all),
            false => all.iter().map(|&source| vec![source]).collect(),
        };
        let draws = groups.iter().map(|sources| sources[0]).collect();
        self.add(Level::Whole, all, shape);
        let unsplit = |submesh| Section { submesh, components: Vec::new(), remainder: Vec::new() };
        if self.must_stay_whole(&groups) {
            return (vec![unsplit(WHOLE)], draws);
        }
        let may_split = settings.can.split
            && !class.is_one_piece
            && class.parts(self.scene).all(|member| self.may_split(member.part));

        let is_one_section = groups.len() == 1;
        let section = |sources: Vec<PrimitiveId>| {
            let mut section =
                unsplit(if is_one_section { WHOLE } else { self.add_section(sources) });
            if may_split {
                self.split(&mut section);
            }
            section
        };
        (groups.into_iter().map(section).collect(), draws)
    }

    /// Sections that were stored apart would open the seams between them, and each would need its
    /// own copy of any labels that must stay on the mesh.
    fn must_stay_whole(&self, groups: &[Vec<PrimitiveId>]) -> bool {
        let (scene, class) = (self.scene, self.maker.class);
        let has_long_labels = |part: &Part| {
            let key = scene.materials.get(scene.materials.of_mesh(part.mesh)[0]);
            let extras =
                scene.document.mesh(part.mesh).extras.filter(|_| key.labelled_like.is_some());
            extras.is_some_and(|text| text.get().len() > labels::LONGEST_REPEATED)
        };
        groups.iter().filter(|sources| sources.iter().any(|&source| self.is_seamed(source))).count()
            > 1
            || class.parts(scene).any(|member| has_long_labels(member.part))
    }

    fn is_seamed(&self, source: PrimitiveId) -> bool {
        self.maker.class.seamed_primitives.binary_search(&source).is_ok()
    }

    /// Components turn, and a turn under a stretched node would shear.
    fn may_split(&self, part: &Part) -> bool {
        let to_root = self.scene.hierarchy.to_root(part.node).matrix3;
        part.budget.allows_rounding() && !is_stretched(anisotropy(to_root))
    }

    /// Whether a primitive's faces must stay together: for its seams, or because their order shows.
    fn is_indivisible(&self, source: PrimitiveId) -> bool {
        let materials = &self.scene.materials;
        let needs_own_draw = |drawn_by: ClassPart| {
            materials.needs_own_draw(materials.of_primitive(drawn_by.part.mesh, source))
        };
        self.is_seamed(source) || self.maker.class.parts(self.scene).any(needs_own_draw)
    }

    fn add(&mut self, level: Level, sources: Vec<PrimitiveId>, shape: Box<Shape<'a>>) -> SubmeshId {
        let ComponentMaker { class, id, .. } = self.maker;
        let limits = class.limits_for(level, &sources, &shape);
        self.submeshes.push(Submesh::new(id, level, sources.into(), shape, limits))
    }

    fn add_section(&mut self, sources: Vec<PrimitiveId>) -> SubmeshId {
        let whole = &self.submeshes[WHOLE].shape;
        let primitives = sources.iter().map(|source| whole.primitives()[source.index()].clone());
        let shape = Shape::new(primitives.collect(), whole.resolution());
        self.add(Level::Section, sources, shape.expect("they are part of a shape").into())
    }

    fn split(&mut self, section: &mut Section) {
        let Submesh { shape, sources, .. } = &self.submeshes[section.submesh];
        // Each point of a cloud would be a component of its own, and too small to split off.
        if shape.primitives().iter().all(|primitive| primitive.topology == Topology::Points) {
            return;
        }
        let lists = shape.pieces();
        if lists.len() == 1 && lists[0].is_empty() {
            return;
        }
        let mut components = Vec::new();
        for ((primitive, &source), mut list) in shape.primitives().iter().zip(sources).zip(lists) {
            if self.is_indivisible(source) {
                section.remainder.push(primitive.corners().collect());
                continue;
            }
            if list.is_empty() {
                list.push(primitive.clone());
            }
            let floats = floats_per_vertex(primitive);
            let mut remainder = Vec::new();
            for tiny in list.extract_if(.., |piece| piece.corner_count() * floats < LEAST_FLOATS) {
                remainder.extend(tiny.corners());
            }
            section.remainder.push(remainder);

            let step = storage_step(self.scene.document, self.maker.class.mesh, source, shape);
            let list = list.into_par_iter().with_min_len(COMPONENTS_PER_TASK);
            components.par_extend(
                list.map(|piece| self.maker.component([source].into(), vec![piece], step)),
            );
        }
        section
            .components
            .extend(components.into_iter().map(|component| self.submeshes.push(component)));
    }
}

/// Makes components of one mesh class's prototype.
#[derive(Clone, Copy)]
pub(super) struct ComponentMaker<'c> {
    pub class: &'c MeshClass,
    pub id: MeshClassId,
    pub settings: &'c Settings,
}

impl ComponentMaker<'_> {
    /// `step` is the spacing of the grid that the positions were stored on.
    pub fn component<'a>(
        &self,
        sources: Box<[PrimitiveId]>,
        primitives: Vec<Primitive<'a>>,
        step: f64,
    ) -> Submesh<'a> {
        let bounds: Bounds = primitives.iter().filter_map(Primitive::bounds).collect();
        let radius = bounds.half().length();
        let MatchLimits { tolerance, noise, .. } = self.class.limits;
        let budget = ComponentBudget::new(radius, tolerance.distance, noise, step, self.settings);
        let shape = Shape::new(primitives, budget.resolution).expect("they are part of a shape");
        let mut limits = self.class.limits_for(Level::Component, &sources, &shape);
        limits.tolerance.distance = limits.tolerance.distance.min(budget.distance);
        Submesh::new(self.id, Level::Component, sources, shape.into(), limits)
    }
}

/// Groups the primitives that have one layout, and one material key in every part.
fn joinable(scene: &Scene, class: &MeshClass, sources: &[PrimitiveId]) -> Vec<Vec<PrimitiveId>> {
    if sources.len() == 1 {
        return vec![sources.to_vec()];
    }
    let lists: OrderedSet<&[MaterialKeyId]> =
        class.parts(scene).map(|member| scene.materials.of_mesh(member.part.mesh)).collect();
    let keyed = sources.iter().map(|&source| {
        let keys: Vec<MaterialKeyId> = lists.iter().map(|keys| keys[source.index()]).collect();
        // Viewers sort blended primitives by depth, each on its own.
        let apart = keys.iter().any(|&key| scene.materials.needs_own_draw(key)).then_some(source);
        ((keys, scene.layout(class.mesh, source), apart), source)
    });
    grouped(keyed).into_values().collect()
}

/// The spacing of the grid that a primitive's positions were rounded to, or zero for plain floats.
fn storage_step(document: &Document, mesh: MeshId, source: PrimitiveId, shape: &Shape) -> f64 {
    const SAMPLE: usize = 4096;
    let Some(slot) = document.primitive(mesh, source).attributes.get("POSITION") else {
        return 0.0;
    };
    let format = document.format(slot);
    if format.component != ComponentType::F32 {
        return f64::from(format.unit()).recip();
    }
    // Draco and meshopt decode to floats, whose grid shows only in their smallest difference.
    let smallest_gap = |axis: usize| {
        let mut values: Vec<f32> =
            shape.points().iter().take(SAMPLE).map(|point| point[axis]).collect();
        values.sort_unstable_by(f32::total_cmp);
        values.array_windows().map(|[a, b]| b - a).filter(|gap| *gap > 0.0).reduce(f32::min)
    };
    let gap = document
        .compressed_size(slot)
        .and_then(|_| (0..3).filter_map(smallest_gap).reduce(f32::min));
    gap.map_or(0.0, f64::from)
}

/// Puts each component that nothing else resembles back into its section's remainder.
pub(super) fn rejoin_unique_components(catalog: &mut Catalog) {
    let Catalog { mesh_classes, submeshes, submesh_classes, .. } = catalog;
    let sections = mesh_classes.raw.par_iter_mut().flat_map_iter(|class| &mut class.sections);
    sections.for_each(|section| {
        let is_unique = |id: &mut SubmeshId| submesh_classes[submeshes[*id].class].size == 1;
        for component in section.components.extract_if(.., is_unique).map(|id| &submeshes[id]) {
            let position = submeshes[section.submesh].position_of(component.sources[0]);
            section.remainder[position].extend(component.shape.primitives()[0].corners());
        }
        if section.components.is_empty() {
            section.remainder = Vec::new();
        }
    });
}
