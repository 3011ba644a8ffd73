//! What may differ between two files that count as the same.
//!
//! The figures are those of the bound in `docs/method.md`. They are stated here a second time on
//! purpose: a mistake in the optimizer's error budget must not reach its check.

/// Four f32 steps, relative to the number.
const NOISE: f64 = 4.0 * f32::EPSILON as f64;
/// What this check's own arithmetic may lose, relative to the number.
pub(crate) const OWN_ROUNDING: f64 = 64.0 * f64::EPSILON;
/// Neither noise nor rounding may move a point by more than this share of its part's radius.
const MOST_OF_RADIUS: f64 = 0.01;

/// How far a simplified surface may lie from the original, in either direction.
#[derive(Clone, Copy, Debug)]
pub enum Simplification {
    /// In scene units.
    Distance(f64),
    /// As a share of the scene's size.
    OfSize(f64),
}

/// How close an image must stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageLevel {
    /// Every pixel is equal.
    Exact,
    /// Every channel that is read is equal.
    Lossless,
    /// The strictest bound that allows loss.
    High,
    /// The bound of the `web` preset.
    Medium,
    /// The loosest bound.
    Low,
}

/// What the new file was allowed to change.
#[derive(Clone, Debug)]
pub struct Allowances {
    /// Whether its numbers may be rounded, within the wider bound of the `web` preset.
    pub rounding: bool,
    /// How far a point may move, as a share of its part's radius.
    pub tolerance: f64,
    /// A distance in scene units that no point may move, whatever else would allow it.
    pub max_error: Option<f64>,
    /// Whether triangles may have been removed, and within what distance.
    pub simplification: Option<Simplification>,
    /// Whether rounding may also move a base colour to the instances, which not every viewer reads.
    pub instance_colours: bool,
    /// Whether UVs and tangents that no material reads may change or go.
    pub dropping_unread_attributes: bool,
    /// Whether blended primitives may be merged, split and reordered even where that shows.
    pub dropping_blend_order: bool,
    /// Whether faces may change or lose their names, extras and columns.
    pub dropping_names: bool,
    /// The keys of the extras that must each have a column in the identity table.
    pub columns: Vec<String>,
    /// How close images must stay.
    pub images: ImageLevel,
    /// An image with a longer side may have been scaled down to this, and is then compared at that size.
    pub max_image_size: Option<u32>,
}

impl Default for Allowances {
    /// The bound of the `share` and `instance` presets, with nothing dropped.
    fn default() -> Self {
        Self {
            rounding: false,
            tolerance: Limits::EXACT.tolerance,
            max_error: None,
            simplification: None,
            instance_colours: false,
            dropping_unread_attributes: false,
            dropping_blend_order: false,
            dropping_names: false,
            columns: Vec::new(),
            images: ImageLevel::Exact,
            max_image_size: None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// How far a point may move, as a share of its part's radius.
    tolerance: f64,
    /// What rounding may add to that, and again to any pose, as a share of the scene's size.
    rounding: f64,
    /// How far an animation may move a point, as a share of the radius of what moves with it.
    motion: f64,
    max_error: f64,
    pub simplification: Option<Simplification>,
    /// For normals and tangents.
    pub degrees: f64,
    /// The same on a smooth face with a glossy material.
    pub glossy_degrees: f64,
    /// After the texture's transform.
    pub uv: f64,
    /// As sRGB.
    pub colour: f64,
    /// For the weights of joints and of morph targets.
    pub weight: f64,
    /// How far an animated node's axes may turn.
    motion_degrees: f64,
    /// The same for a node that carries a camera or a light.
    fixture_degrees: f64,
    /// Whether a flat triangle may lose its normals.
    pub allows_flat_faces: bool,
    /// Whether it may then tilt any way. Otherwise only a sliver may.
    pub allows_tilted_flat_faces: bool,
    /// Whether a material's base colour may move to the vertices.
    pub allows_vertex_colours: bool,
    /// Whether it may move to the instances, which some viewers understand and glTF does not.
    pub allows_instance_colours: bool,
    /// Whether UVs and tangents count even if no material reads them.
    pub keeps_unread_attributes: bool,
    pub keeps_blend_order: bool,
    pub keeps_names: bool,
}

/// The limits that depend on one part of the original. Distances are in the world.
#[derive(Clone, Copy, Default)]
pub(crate) struct PartLimits {
    /// How far its points may move.
    pub distance: f64,
    /// How far its surface may move if it is simplified. It is zero if that is not allowed.
    pub simplified: f64,
    /// How far the exporter's rounding, and this check's, may have moved them.
    pub noise: f64,
    /// The part of that which comes of its own numbers, however large the scene is.
    pub own_noise: f64,
    /// `distance` under [`Limits::WEB`], and so the same whatever the options are.
    pub usual_distance: f64,
}

/// How far an animation may take one node from its path.
#[derive(Clone, Copy)]
pub(crate) struct PathLimits {
    /// For its origin and the points that it carries, in the world.
    pub distance: f64,
    /// For its axes.
    pub degrees: f64,
}

impl PathLimits {
    /// The distance for a point with this largest coordinate.
    pub fn distance_at(&self, largest_placed: f64) -> f64 {
        self.distance + OWN_ROUNDING * largest_placed
    }
}

/// The lengths of a part that its limits follow from.
#[derive(Clone, Copy, Default)]
pub(crate) struct PartLengths {
    /// Half the diagonal of its box.
    pub radius: f64,
    /// Its largest coordinate as it is stored, in world units.
    pub largest_stored: f64,
    /// Its largest coordinate in the world.
    pub largest_placed: f64,
}

impl Limits {
    const EXACT: Self = Self {
        tolerance: 1e-4,
        rounding: 0.0,
        motion: 0.0,
        max_error: f64::INFINITY,
        simplification: None,
        degrees: 1.5,
        glossy_degrees: 1.5,
        uv: 1e-4,
        colour: 1.0 / 255.0,
        weight: 1e-6,
        motion_degrees: 1e-3,
        fixture_degrees: 1e-3,
        allows_flat_faces: false,
        allows_tilted_flat_faces: false,
        allows_vertex_colours: false,
        allows_instance_colours: false,
        keeps_unread_attributes: true,
        keeps_blend_order: true,
        keeps_names: false,
    };

    /// Those of `web` at the default tolerance. No options allow attributes to differ by more.
    const WEB: Self = Self {
        rounding: 1.0 / (1 << 15) as f64,
        degrees: Self::EXACT.degrees + 1.0,
        glossy_degrees: Self::EXACT.degrees + 0.25,
        uv: Self::EXACT.uv + 5e-4,
        weight: 2.0 / 255.0,
        motion: 1.0 / 500.0,
        motion_degrees: 0.5,
        fixture_degrees: 0.1,
        allows_flat_faces: true,
        allows_vertex_colours: true,
        allows_instance_colours: true,
        ..Self::EXACT
    };

    /// For measuring, where no option may count. The tolerance decides what a sliver is, so here
    /// every face is treated as one.
    pub const GAUGE: Self = Self { allows_tilted_flat_faces: true, ..Self::WEB };

    pub fn new(allowed: &Allowances) -> Self {
        let of_preset = if allowed.rounding { Self::WEB } else { Self::EXACT };
        Self {
            tolerance: allowed.tolerance,
            max_error: allowed.max_error.unwrap_or(f64::INFINITY),
            simplification: allowed.simplification,
            allows_instance_colours: of_preset.allows_instance_colours && allowed.instance_colours,
            keeps_unread_attributes: !allowed.dropping_unread_attributes,
            keeps_blend_order: !allowed.dropping_blend_order,
            keeps_names: !allowed.dropping_names,
            ..of_preset
        }
    }

    /// For a part at rest in a scene of this size.
    pub fn of_part(&self, lengths: PartLengths, scene_size: f64) -> PartLimits {
        let size = scene_size.max(2.0 * lengths.radius);
        let noise = NOISE * lengths.largest_stored.max(size);
        let most = MOST_OF_RADIUS * lengths.radius;
        let own_rounding = OWN_ROUNDING * lengths.largest_placed.max(size);
        let distance = |limits: &Self| {
            let bound = limits.tolerance * lengths.radius
                + noise.min(most)
                + (limits.rounding * size).min(most);
            bound.min(limits.max_error) + own_rounding
        };
        let simplified = self.simplification.map_or(0.0, |simplification| {
            let asked = match simplification {
                Simplification::Distance(distance) => distance,
                Simplification::OfSize(share) => share * scene_size,
            };
            // A distance that rounding could use up is added to the bound.
            let usual = distance(self);
            asked.max(usual + asked.min(usual)).min(self.max_error) + own_rounding
        });
        PartLimits {
            distance: distance(self),
            simplified,
            noise: noise + own_rounding,
            own_noise: NOISE * lengths.largest_stored.max(2.0 * lengths.radius),
            usual_distance: distance(&Self::WEB),
        }
    }

    /// How far a point may be off once a skin or a morph target has moved it.
    pub fn deformed(&self, distance_at_rest: f64, scene_size: f64) -> f64 {
        (distance_at_rest + self.rounding * scene_size).min(self.max_error.max(distance_at_rest))
    }

    /// Whether an animation's keys may differ by more than noise.
    pub fn allows_fitted_keys(&self) -> bool {
        self.motion > 0.0
    }

    /// For a node or a morph, where all that moves with it has this radius.
    pub fn of_motion(&self, radius: f64, scene_size: f64) -> PathLimits {
        let distance = (self.motion * radius + NOISE * scene_size).min(self.max_error);
        PathLimits { distance: distance + OWN_ROUNDING * scene_size, degrees: self.motion_degrees }
    }

    /// For a camera or a light. Its error shows across the whole picture, so the bound on motion is
    /// too wide for it.
    pub fn of_fixture(&self, scene_size: f64) -> PathLimits {
        let distance = ((self.rounding + NOISE) * scene_size).min(self.max_error);
        PathLimits { distance: distance + OWN_ROUNDING * scene_size, degrees: self.fixture_degrees }
    }
}
