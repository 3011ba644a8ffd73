//! Chooses for each candidate between leaving its copies as they are and storing it once.

mod simplifying;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use meshtwin_core::geometry::{Bounds, least_turn};
use meshtwin_core::grouping::{OrderedSet, grouped};
use meshtwin_core::{Primitive, Shape};
use meshtwin_report::Reason;
use rayon::prelude::*;

use self::simplifying::{SimplifiedShape, simplified};
use super::candidates::Candidate;
use super::data::{LeftPrimitive, LeftPrimitives, Storage, StoredShape};
use super::eligibility::StoredForm;
use super::groups;
use super::groups::PricedGroups;
use super::input_cost::{InputCost, is_packed};
use super::planner::Planner;
use crate::catalog::{Level, SHAPES_PER_TASK};
use crate::index::{IndexVec, MaterialKeyId, PrimitiveId, ShapeId, filled};

/// The estimates are good to a few bytes, and no smaller gain is worth a change.
const LEAST_GAIN: f64 = 16.0;
/// New accessors are considered only if they would cost less than this share of the old ones.
const WORTH_REBUILDING: f64 = 0.9;
/// A shape that would keep its accessors gets new ones if simplifying leaves this share of its corners.
const WORTH_SIMPLIFYING: f64 = 0.9;

/// One way to store a candidate and draw its copies.
struct Proposal {
    form: StoredForm,
    drawing: PricedGroups,
    bytes_saved: f64,
}

/// A proposal that pays, or the reason why the candidate is left as it is.
type Decision = Result<Proposal, Reason>;

/// The shapes to store, and the primitives that are left as they are.
pub(super) fn choose<'c>(
    planner: &Planner<'_, 'c>,
    candidates: Vec<Candidate<'c>>,
) -> (IndexVec<ShapeId, StoredShape<'c>>, LeftPrimitives) {
    let mut decisions: Vec<Decision> = candidates
        .par_iter()
        .with_max_len(SHAPES_PER_TASK)
        .map(|candidate| decide(planner, candidate, &planner.input_cost))
        .collect();
    let mut left = left_primitives(planner, &candidates, &decisions);
    // A few primitives that are left must not keep alive a large accessor that many once shared.
    if let Some(input_cost) = planner.input_cost.among(planner.scene, &planner.prices, &left) {
        let declined =
            decisions.par_iter_mut().zip(&candidates).filter(|(decision, _)| decision.is_err());
        declined
            .for_each(|(decision, candidate)| *decision = decide(planner, candidate, &input_cost));
        left = left_primitives(planner, &candidates, &decisions);
    }
    // Simplifying comes last, so that it changes no choice between sharing, batching and merging.
    let simplified: Vec<Option<SimplifiedShape>> = (decisions.par_iter_mut().zip(&candidates))
        .with_max_len(SHAPES_PER_TASK)
        .map(|(decision, candidate)| simplify(planner, candidate, decision))
        .collect();
    if simplified.iter().any(Option::is_some) {
        left = left_primitives(planner, &candidates, &decisions);
    }
    let chosen = candidates.into_iter().zip(decisions).zip(simplified);
    let shapes = chosen.filter_map(|((candidate, decision), simplified)| {
        let Proposal { form, drawing, bytes_saved } = decision.ok()?;
        Some(StoredShape {
            simplified: simplified.as_ref().map(|shape| shape.distance),
            welded: candidate.shape.filter(|_| simplified.is_none()),
            primitives: simplified.map_or(candidate.primitives, |shape| shape.primitives.into()),
            shortfall: candidate.shortfall,
            mesh: candidate.mesh,
            sources: candidate.sources,
            storage: form.storage,
            bounds: form.bounds,
            sections: form.sections,
            groups: drawing.groups,
            bytes_saved,
        })
    });
    (shapes.collect(), left)
}

/// Simplifies a candidate if that was asked for. One that was to keep its accessors is then rebuilt.
fn simplify<'c>(
    planner: &Planner<'_, 'c>,
    candidate: &Candidate<'c>,
    decision: &mut Decision,
) -> Option<SimplifiedShape<'c>> {
    planner.settings.simplify?;
    if let Ok(Proposal { form, drawing, .. }) = decision
        && let Storage::Rebuilt(frame) = form.storage
    {
        return simplified(planner, candidate, frame, &drawing.groups);
    }
    let form = may_round(planner, candidate).then(|| rebuilt_form(planner, candidate))?;
    let drawing = groups::cheapest_drawing(planner, candidate, &form);
    let shape = simplified(planner, candidate, form.storage.frame(), &drawing.groups)?;
    let corners = |all: &[Primitive]| all.iter().map(Primitive::corner_count).sum::<usize>() as f64;
    if corners(&shape.primitives) > WORTH_SIMPLIFYING * corners(&candidate.primitives) {
        return None;
    }
    let bytes_saved = decision.as_ref().map_or(0.0, |proposal| proposal.bytes_saved);
    *decision = Ok(Proposal { form, drawing, bytes_saved });
    Some(shape)
}

fn left_primitives(
    planner: &Planner,
    candidates: &[Candidate],
    decisions: &[Decision],
) -> LeftPrimitives {
    let mut left: LeftPrimitives = filled(Vec::new(), planner.scene.unique_meshes.len());
    for (candidate, decision) in candidates.iter().zip(decisions) {
        let &Err(reason) = decision else { continue };
        for location in &candidate.locations {
            for mesh in location.meshes(planner.catalog) {
                let sources = location.sources.iter();
                left[mesh].extend(sources.map(|&source| LeftPrimitive { source, reason }));
            }
        }
    }
    left.iter_mut().for_each(|primitives| primitives.sort());
    left
}

/// Finds the cheapest way to store a candidate once, and compares it with leaving it.
fn decide<'c>(planner: &Planner<'_, 'c>, candidate: &Candidate<'c>, input: &InputCost) -> Decision {
    let drawn = |form: StoredForm| (groups::cheapest_drawing(planner, candidate, &form), form);
    let forms = forms_to_try(planner, candidate, input);
    let cheapest = forms.map(drawn).min_by(|a, b| a.0.cost.total_cmp(&b.0.cost));
    let (drawing, form) = cheapest.ok_or(Reason::NoGain)?;

    let AsItIs { bytes, draws } = as_it_is(planner, candidate, input);
    let bytes_saved = bytes - (drawing.cost - planner.prices.draws(drawing.draws));
    // Once a section is split, its components have nothing to fall back on.
    let must_be_stored =
        candidate.locations.iter().any(|location| location.level == Level::Component);
    let gains = drawing.cost + LEAST_GAIN < bytes + planner.prices.draws(draws);
    if must_be_stored || must_recode(planner, candidate) || gains {
        Ok(Proposal { form, drawing, bytes_saved })
    } else if candidate.parts(planner).nth(1).is_none() {
        Err(candidate.shortfall.unwrap_or(Reason::Unique))
    } else {
        // Copies that share their mesh already would gain only from a batch.
        Err(drawing.common_obstacle().unwrap_or(Reason::NoGain))
    }
}

fn must_recode(planner: &Planner, candidate: &Candidate) -> bool {
    let (document, encoding) = (planner.scene.document, planner.settings.can.encoding);
    let mut primitives = candidate
        .sources
        .iter()
        .map(|&source| &document.meshes()[candidate.mesh.index()].primitives[source.index()]);
    primitives.any(|primitive| encoding.must_recode(document, primitive))
}

/// A candidate can keep the accessors of the input, or get new ones. This lists those of the two
/// that are possible and could be the cheaper.
fn forms_to_try(
    planner: &Planner,
    candidate: &Candidate,
    input: &InputCost,
) -> impl Iterator<Item = StoredForm> {
    let Planner { scene, prices, settings, .. } = planner;
    let Candidate { mesh, sources, primitives, .. } = candidate;
    let (is_moved, quantizes) = (candidate.is_moved(planner.catalog), settings.can.quantize);

    let may_reuse_accessors = !candidate.is_split_off
        && candidate.baked_scale == DVec3::ONE
        && candidate.axes.is_none_or(|axes| axes == DQuat::IDENTITY);
    let must_reuse_accessors = may_reuse_accessors && !may_round(planner, candidate);
    let stays_packed =
        is_packed(scene.document, *mesh, sources) && !must_recode(planner, candidate);
    // Plain floats are worth keeping only where they are: moved copies want a centred shape.
    let is_worth_keeping = stays_packed || !is_moved && !quantizes;
    let original =
        (must_reuse_accessors || may_reuse_accessors && is_worth_keeping).then(|| StoredForm {
            storage: Storage::Original,
            bounds: bounds_along(candidate, DQuat::IDENTITY),
            sections: (0..primitives.len()).map(|primitive| vec![primitive]).collect(),
            cost: input.of_accessors(scene.document, *mesh, sources)
                + prices.bounds() * sources.len() as f64,
        });

    let could_beat = |rebuilt: &StoredForm, original: &StoredForm| {
        quantizes
            || needs_centre(planner, candidate)
            || rebuilt.cost < original.cost * WORTH_REBUILDING
            || rebuilt.sections.len() < primitives.len()
    };
    let rebuilt = (!must_reuse_accessors).then(|| rebuilt_form(planner, candidate));
    let rebuilt =
        rebuilt.filter(|rebuilt| original.as_ref().is_none_or(|kept| could_beat(rebuilt, kept)));
    original.into_iter().chain(rebuilt)
}

fn may_round(planner: &Planner, candidate: &Candidate) -> bool {
    candidate.parts(planner).all(|(_, member)| member.part.budget.allows_rounding())
}

/// Some viewers take the bounds of a batch from its bare mesh.
fn needs_centre(planner: &Planner, candidate: &Candidate) -> bool {
    let can = &planner.settings.can;
    can.batch && can.minds_bare_mesh() && candidate.parts(planner).nth(1).is_some()
}

/// The candidate with new accessors.
fn rebuilt_form(planner: &Planner, candidate: &Candidate) -> StoredForm {
    let Planner { scene, prices, settings, .. } = planner;
    let (is_moved, quantizes) = (candidate.is_moved(planner.catalog), settings.can.quantize);
    let sections = sections(planner, candidate);
    let cost =
        prices.data(&candidate.size) + prices.accessors(&candidate.primitives[0], sections.len());
    // Viewers sort a blended primitive by the centre of its box, which other axes would move.
    let is_sorted = || {
        candidate
            .parts(planner)
            .any(|(_, drawn_by)| scene.materials.has_sorted_primitive(drawn_by.part.mesh))
    };
    let (frame, bounds) = match is_moved || quantizes || needs_centre(planner, candidate) {
        true => centred_frame(candidate, quantizes && !is_sorted()),
        false => (DAffine3::IDENTITY, bounds_along(candidate, DQuat::IDENTITY)),
    };
    StoredForm { storage: Storage::Rebuilt(frame), bounds, sections, cost }
}

/// What all copies of a candidate take in the input.
struct AsItIs {
    bytes: f64,
    draws: f64,
}

fn as_it_is(planner: &Planner, candidate: &Candidate, input: &InputCost) -> AsItIs {
    let Planner { scene, catalog, prices, .. } = planner;
    let mut total = AsItIs { bytes: 0.0, draws: 0.0 };
    for location in &candidate.locations {
        let meshes = location.meshes(catalog);
        let parts: usize = meshes.clone().map(|mesh| scene.unique_meshes[mesh].parts.len()).sum();
        total.bytes += match location.level {
            Level::Component => meshes.count() as f64 * prices.data(&candidate.size),
            Level::Whole | Level::Section => input.of_meshes(scene, meshes, &location.sources),
        };
        total.draws += parts as f64 * location.sources.len() as f64;
    }
    total
}

/// Groups the primitives that have one layout, and one material key in every copy.
fn sections(planner: &Planner, candidate: &Candidate) -> Vec<Vec<usize>> {
    let (scene, all) = (planner.scene, 0..candidate.primitives.len());
    if all.len() == 1 || !planner.settings.can.join_primitives {
        return all.map(|primitive| vec![primitive]).collect();
    }
    let distinct_copies: OrderedSet<(&[PrimitiveId], &[MaterialKeyId])> = candidate
        .parts(planner)
        .map(|(location, member)| (&*location.sources, scene.materials.of_mesh(member.part.mesh)))
        .collect();
    let keyed = all.map(|primitive| {
        let keys: Vec<MaterialKeyId> = distinct_copies
            .iter()
            .map(|(sources, keys)| keys[sources[primitive].index()])
            .collect();
        let layout = scene.layout(candidate.mesh, candidate.sources[primitive]);
        let apart =
            keys.iter().any(|&key| scene.materials.needs_own_draw(key)).then_some(primitive);
        ((keys, layout, apart), primitive)
    });
    grouped(keyed).into_values().collect()
}

/// A frame at the candidate's centre, which keeps instances precise, and its box there. A shape
/// compresses best in its own axes.
fn centred_frame(candidate: &Candidate, prefers_own_axes: bool) -> (DAffine3, Bounds) {
    let own_axes =
        || candidate.shape.filter(|_| prefers_own_axes).map(Shape::own_axes).map(least_turn);
    let axes = candidate.axes.or_else(own_axes).unwrap_or(DQuat::IDENTITY);
    let bounds = bounds_along(candidate, axes);
    let frame = DAffine3::from_rotation_translation(axes, axes * bounds.centre());
    let baked = candidate.baked_scale;
    (
        frame * DAffine3::from_scale(baked.recip()),
        Bounds::around(DVec3::ZERO, bounds.half() * baked.abs()),
    )
}

fn bounds_along(candidate: &Candidate, axes: DQuat) -> Bounds {
    let turn = DMat3::from_quat(axes.inverse());
    match candidate.shape {
        Some(shape) => Bounds::of(shape.points().iter().map(|point| turn * point.as_dvec3())),
        None => Bounds::of(
            candidate
                .primitives
                .iter()
                .flat_map(Primitive::corner_positions)
                .map(|position| turn * position),
        ),
    }
}
