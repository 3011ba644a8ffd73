//! Compares one scene: at rest, and then in each pose in which its parts change their shape.

use std::cell::OnceCell;
use std::ops::Range;

use super::comparison::Change;
use super::findings::{Findings, Stop};
use super::fixtures;
use super::limits::{Limits, PartLimits};
use super::model::{AnimatedProperty, CheckedModel, Name};
use super::rules::Rules;
use super::sides::{Both, Side};
use super::surface::{Gauge, check_unpaired, map_regions};
use super::world::{AnimationPair, DrawnPart, DrawnScene, MovingNodes, PlacedNode, Pose};
use crate::comparison::Deviation;
use crate::progress::Listener;

/// Skins are drawn at no more moments than this, spread over the animations. Their joints' paths
/// and their weights are compared in full elsewhere, so this only shows what the vertices add.
const MOST_SKIN_POSES: usize = 12;
/// The moments of one animation, as shares of its length.
const SKIN_MOMENTS: [f64; 3] = [0.37, 0.71, 1.0];

/// For each model of a side, the roots of the scene.
pub(crate) type SceneRoots = Vec<Vec<u32>>;

pub(crate) struct SceneCheck<'a> {
    models: Both<&'a [CheckedModel<'a>]>,
    moving: &'a MovingNodes<'a>,
    limits: &'a Limits,
    at_rest: Both<Pose<'a>>,
    grown: Option<Both<Pose<'a>>>,
    skin_poses: OnceCell<Vec<SkinPose<'a>>>,
    gauge: Gauge,
    progress: Listener<'a>,
    /// The size of the largest scene so far.
    pub largest_size: f64,
}

struct SkinPose<'a> {
    animation: usize,
    time: f64,
    poses: Both<Pose<'a>>,
}

impl<'a> SceneCheck<'a> {
    pub fn new(
        models: Both<&'a [CheckedModel<'a>]>,
        moving: &'a MovingNodes<'a>,
        limits: &'a Limits,
        progress: Listener<'a>,
    ) -> Self {
        let grown = Both::from_fn(|side| Pose::grown(moving, models[side], side));
        Self {
            models,
            moving,
            limits,
            at_rest: models.map(|models| Pose::at_rest(moving, models)),
            grown: grown.old.zip(grown.new).map(|(old, new)| Both { old, new }),
            skin_poses: OnceCell::new(),
            gauge: Gauge::default(),
            progress,
            largest_size: 0.0,
        }
    }

    pub fn largest_deviation(&self) -> Deviation {
        self.gauge.reading()
    }

    /// `shares` is the stretch of the whole work that it takes.
    pub fn scene(&mut self, roots: Both<&SceneRoots>, shares: Range<f32>) -> Result<(), Stop> {
        let (drawings, size) = self.draw_at_rest(roots, 0.0)?;
        self.largest_size = self.largest_size.max(size);
        let rules = Rules::new(drawings.as_ref(), size);
        let gauge = &self.gauge;
        let of_regions =
            map_regions(drawings.as_ref(), self.limits, self.progress, shares, |region| {
                let findings = check_unpaired(region);
                gauge.measure(region, size);
                // What has moved or gone breaks the rules too, which would only hide the cause.
                findings.into_result().map(|()| rules.check_region(region))
            })?;
        let (mut findings, mut verdicts) = (Findings::default(), Vec::new());
        for result in of_regions {
            match result {
                Ok(verdict) => verdicts.push(verdict),
                Err(found) => findings = findings.and(found),
            }
        }
        findings.into_result()?;
        rules.conclude(verdicts, self.limits).into_result()?;
        self.other_poses(roots, drawings.as_ref(), size)
    }

    /// Nodes that no scene shows are not drawn together, so no rule holds between them.
    pub fn nodes_outside_scenes(&mut self, roots: Both<&SceneRoots>) -> Result<(), Stop> {
        let (drawings, size) = self.draw_at_rest(roots, self.largest_size)?;
        self.largest_size = size;
        self.surfaces(drawings.as_ref(), Some((&self.gauge, size)))?;
        self.other_poses(roots, drawings.as_ref(), size)
    }

    /// Looks for each mesh that no node draws among those of the new file, in their order. That
    /// file may have more, where it kept a mesh that its node no longer needs.
    pub fn meshes_without_nodes(&self) -> Result<(), Stop> {
        let models = self.models.map(|side| &side[0]);
        let meshes = models.map(CheckedModel::meshes_without_nodes);
        let mut candidates = meshes.new.iter();
        'meshes: for &old in &meshes.old {
            let mut of_first_candidate = None;
            for &new in &mut candidates {
                match self.mesh(models, Both { old, new }) {
                    Ok(()) => continue 'meshes,
                    Err(Stop::Cancelled) => return Err(Stop::Cancelled),
                    Err(different) => _ = of_first_candidate.get_or_insert(different),
                }
            }
            let missing = || Findings::of(models.old.names.of_mesh(old), Change::Missing).into();
            return Err(of_first_candidate.unwrap_or_else(missing));
        }
        let has_nodes = models.old.document.nodes().iter().any(|node| node.mesh.is_some());
        if !has_nodes && meshes.new.len() > meshes.old.len() {
            return Err(Findings::of(&Name::NONE, Change::Added).into());
        }
        Ok(())
    }

    fn mesh(&self, models: Both<&'a CheckedModel<'a>>, meshes: Both<u32>) -> Result<(), Stop> {
        let parts = Both::from_fn(|side| vec![DrawnPart::of_mesh(models[side], meshes[side])]);
        let (drawings, size) = self.draw(parts, self.largest_size);
        let gauge = Gauge::default();
        self.surfaces(drawings.as_ref(), Some((&gauge, size)))?;
        self.morph_targets(drawings.as_ref(), size)?;
        self.gauge.raise(gauge.reading());
        Ok(())
    }

    fn nodes(&self, pose: &Pose<'a>, side: Side, roots: &SceneRoots) -> Vec<PlacedNode<'a>> {
        let of_models = self.models[side].iter().zip(roots);
        of_models.flat_map(|(model, roots)| pose.nodes(model, roots.iter().copied())).collect()
    }

    /// Also compares the cameras and lights.
    fn draw_at_rest(
        &self,
        roots: Both<&SceneRoots>,
        least_size: f64,
    ) -> Result<(Both<DrawnScene<'a>>, f64), Stop> {
        let nodes = Both::from_fn(|side| self.nodes(&self.at_rest[side], side, roots[side]));
        let parts = Both::from_fn(|side| self.at_rest[side].parts(&nodes[side]));
        let (drawings, size) = self.draw(parts, least_size);
        fixtures::check(nodes.as_ref().map(Vec::as_slice), self.limits.of_fixture(size).distance)
            .into_result()?;
        Ok((drawings, size))
    }

    fn draw(
        &self,
        parts: Both<Vec<DrawnPart<'a>>>,
        least_size: f64,
    ) -> (Both<DrawnScene<'a>>, f64) {
        let mut drawings = parts.map(DrawnScene::new);
        let size = drawings.old.size().max(least_size);
        drawings.old.set_limits(|_, lengths| self.limits.of_part(lengths, size));
        (drawings, size)
    }

    fn surfaces(
        &self,
        drawings: Both<&DrawnScene>,
        gauge: Option<(&Gauge, f64)>,
    ) -> Result<(), Stop> {
        let of_regions = map_regions(drawings, self.limits, self.progress, 1.0..1.0, |region| {
            gauge.inspect(|(gauge, size)| gauge.measure(region, *size));
            check_unpaired(region)
        })?;
        Ok(of_regions.into_iter().collect::<Findings>().into_result()?)
    }

    fn other_poses(
        &self,
        roots: Both<&SceneRoots>,
        at_rest: Both<&DrawnScene<'a>>,
        size: f64,
    ) -> Result<(), Stop> {
        self.morph_targets(at_rest, size)?;
        if let Some(grown) = &self.grown {
            let parts = Both::from_fn(|side| {
                let mut parts = grown[side].parts(&self.nodes(&grown[side], side, roots[side]));
                parts
                    .iter_mut()
                    .zip(&at_rest[side].parts)
                    .for_each(|(part, was)| part.limits = was.limits);
                parts.retain(|part| part.carrier.is_some() || part.skinning.is_some());
                parts
            });
            self.posed(parts, size)?;
        }
        let skinned = at_rest.map(|drawing| {
            drawing.parts.iter().filter(|part| part.skinning.is_some()).collect::<Vec<_>>()
        });
        if skinned.old.is_empty() {
            return Ok(());
        }
        self.skin_poses.get_or_init(|| self.choose_skin_poses()).iter().try_for_each(|pose| {
            let posed =
                |side| skinned[side].iter().map(|part| pose.poses[side].reskinned(part)).collect();
            let result = self.posed(Both::from_fn(posed), size);
            result
                .map_err(|stop| stop.map(|findings| findings.at_moment(pose.animation, pose.time)))
        })
    }

    /// An application may apply any target, whether or not an animation does.
    fn morph_targets(&self, at_rest: Both<&DrawnScene<'a>>, size: f64) -> Result<(), Stop> {
        let mut parts = at_rest.map(|drawing| drawing.parts.iter().collect::<Vec<_>>());
        for target in 0.. {
            parts = parts.map(|parts| {
                parts.into_iter().filter(|part| part.target_count() > target).collect()
            });
            if parts.old.is_empty() && parts.new.is_empty() {
                break;
            }
            self.posed(
                parts.as_ref().map(|side| side.iter().map(|part| part.morphed(target)).collect()),
                size,
            )?;
        }
        Ok(())
    }

    /// The parts come with their limits at rest, and keep them if they have shrunk.
    fn posed(&self, parts: Both<Vec<DrawnPart<'a>>>, size: f64) -> Result<(), Stop> {
        let mut drawings = parts.map(DrawnScene::new);
        drawings.old.set_limits(|at_rest, lengths| {
            let posed = self.limits.of_part(lengths, size);
            let distance = self.limits.deformed(posed.distance.max(at_rest.distance), size);
            PartLimits { distance, simplified: posed.simplified.max(at_rest.simplified), ..posed }
        });
        self.surfaces(drawings.as_ref(), None)
    }

    fn choose_skin_poses(&self) -> Vec<SkinPose<'a>> {
        let moves_nodes = |animation: &&AnimationPair| {
            animation.curves.keys().any(|&(_, property)| property != AnimatedProperty::Weights)
        };
        let animations = self.moving.animations.iter().filter(moves_nodes);
        let moments = SKIN_MOMENTS
            .into_iter()
            .flat_map(|share| animations.clone().map(move |animation| (animation, share)));
        let pose = |(animation, share): (&AnimationPair, f64)| {
            let time = share * animation.length;
            // Fitted keys have a wider bound than vertices, and would hide what has happened to those.
            let keys_of = |side| if self.limits.allows_fitted_keys() { Side::Old } else { side };
            let pose = |side| {
                Pose::animated(self.moving, self.models[side], keys_of(side), animation, time)
            };
            SkinPose { animation: animation.index, time, poses: Both::from_fn(pose) }
        };
        moments.take(MOST_SKIN_POSES).map(pose).collect()
    }
}
