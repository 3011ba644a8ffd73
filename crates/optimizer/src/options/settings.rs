//! The options, resolved once into plain capabilities. No stage asks which preset or viewer it
//! serves.

use std::num::NonZeroU32;

use meshtwin_report::{Preset, Textures};

use super::keep::KeepRules;
use super::viewers::Fault;
use crate::cost::{Encoding, Prices};
use crate::error::Error;
use crate::options::{Codec, Distance, Droppable, Options};

/// Tiles are for streaming, so they are compressed unless the caller says otherwise.
pub(crate) const TILE_PRESET: Preset = Preset::Web;

/// What the stages may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Capabilities {
    /// Cut a mesh into its components.
    pub split: bool,
    /// Draw a mesh's primitives of one material in one call.
    pub join_primitives: bool,
    /// Let one material stand for all that equal it.
    pub join_materials: bool,
    /// Count materials as equal although their names differ.
    pub ignore_material_names: bool,
    /// Draw materials that differ only in base colour in one call.
    pub join_colours: bool,
    /// Draw copies as instances.
    pub batch: bool,
    /// Bake static parts of one material into one mesh.
    pub merge: bool,
    /// Round numbers to fewer bits, within the wider error budget.
    pub quantize: bool,
    /// How the geometry is stored.
    pub encoding: Encoding,
    /// Spend bytes to save draw calls, or the reverse. Otherwise neither may rise.
    pub trade: bool,

    /// Leave it to the viewer to work out the normals of flat faces.
    pub drop_flat_normals: bool,
    pub drop_unused_attributes: bool,
    /// Write no identity table.
    pub drop_names: bool,
    /// Merge, batch, split and reorder blended primitives even where their order shows.
    pub drop_blend_order: bool,

    // Each of these is granted unless a viewer has the fault that `of` names for it.
    pub batch_normal_maps: bool,
    pub batch_tangents: bool,
    /// Let stretched and unstretched nodes draw the same mesh.
    pub mix_stretched_nodes: bool,
    pub stretch_tangents: bool,
    /// Turn instances under a stretched node.
    pub shear_instances: bool,
    /// Stretch instances in a way that turns their normals.
    pub stretch_instances: bool,
    pub mirror_double_sided: bool,
    /// Let instances reach beyond the bounds that their translations and bare mesh give.
    pub outgrow_bare_mesh: bool,
    /// Batch the copies that give the scene its extent.
    pub batch_outermost: bool,
    /// Add the identity table beside a table of the input, in place of extending that one.
    pub add_second_table: bool,
    /// Leave the parts that stay nodes out of the identity table.
    pub omit_rows_of_nodes: bool,
    /// Let parts that are sorted for blending share a mesh that they did not share in the input.
    pub share_sorted_meshes: bool,
    /// Give indices to a primitive that is sorted for blending and has none.
    pub index_sorted_primitives: bool,
    /// Store the keys of rotations as normalized integers, in the codec's quaternion filter.
    pub filter_rotation_keys: bool,
}

impl Capabilities {
    fn of(preset: Preset, options: &Options) -> Self {
        let (batches, is_web) = (preset != Preset::Share, preset == Preset::Web);
        let unless = |fault: Fault| fault.spares(&options.viewers);
        let join_materials = batches && !options.keep_materials;
        Self {
            split: batches,
            join_primitives: batches,
            join_materials,
            ignore_material_names: join_materials && is_web,
            join_colours: join_materials && is_web && unless(Fault::IgnoresInstanceColours),
            batch: batches,
            merge: is_web,
            quantize: is_web,
            encoding: match options.codec {
                _ if !is_web => Encoding::Plain,
                Some(Codec::Draco) => Encoding::Draco,
                Some(Codec::Meshopt) | None => Encoding::Meshopt,
            },
            trade: batches,

            drop_flat_normals: is_web && unless(Fault::NeedsNormals),
            drop_unused_attributes: options.drop.contains(&Droppable::UnusedAttributes),
            drop_names: options.drop.contains(&Droppable::Names),
            drop_blend_order: options.drop.contains(&Droppable::BlendOrder),

            batch_normal_maps: unless(Fault::FlipsBatchedNormalMaps),
            batch_tangents: unless(Fault::LeavesTangentsUnturned),
            mix_stretched_nodes: unless(Fault::JudgesStretchByFirstNode),
            stretch_tangents: unless(Fault::StretchesTangentFrames),
            shear_instances: unless(Fault::AssumesUnshearedInstances),
            stretch_instances: unless(Fault::IgnoresInstanceScale),
            mirror_double_sided: unless(Fault::LightsMirrorsFromBehind),
            outgrow_bare_mesh: unless(Fault::BoundsIgnoreInstanceShape),
            batch_outermost: unless(Fault::FramesBareMeshes),
            add_second_table: unless(Fault::UsesOneTable),
            omit_rows_of_nodes: unless(Fault::PicksOnlyFeatures),
            share_sorted_meshes: unless(Fault::InstancesSharedMeshes),
            index_sorted_primitives: unless(Fault::SortsOnlyIndexed),
            filter_rotation_keys: unless(Fault::NeedsFloatKeys),
        }
    }

    /// Whether some viewer takes a batch's bare mesh, at its node, for a measure of the batch.
    pub fn minds_bare_mesh(&self) -> bool {
        !self.outgrow_bare_mesh || !self.batch_outermost
    }
}

/// What may be done to images. Falling back on a milder preset does not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageSettings {
    pub level: Textures,
    pub max_size: Option<NonZeroU32>,
}

/// All that the stages know of the options.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub can: Capabilities,
    pub tolerance: f64,
    pub max_error: Option<f64>,
    pub simplify: Option<Distance>,
    pub kept: KeepRules,
    pub columns: Vec<String>,
    pub draw_call_cost: u64,
    pub cell_size: Option<f64>,
    /// Whether the caller has named the codec.
    pub is_codec_chosen: bool,
    /// The capabilities of the presets that this one builds on, the mildest first.
    milder: Vec<Capabilities>,
}

impl Settings {
    pub fn new(options: &Options) -> Result<Self, Error> {
        options.validate()?;
        let presets = [Preset::Share, Preset::Instance, Preset::Web].into_iter();
        let milder = presets.take_while(|&preset| preset != options.preset);
        Ok(Self {
            can: Capabilities::of(options.preset, options),
            tolerance: options.tolerance,
            max_error: options.max_error,
            simplify: options.simplify,
            kept: options.keep_rules()?,
            columns: options.columns.clone(),
            draw_call_cost: options.draw_call_cost,
            cell_size: options.cell_size,
            is_codec_chosen: options.codec.is_some(),
            milder: milder.map(|preset| Capabilities::of(preset, options)).collect(),
        })
    }

    pub fn prices(&self) -> Prices {
        Prices::new(self.can.encoding, self.draw_call_cost)
    }

    /// The settings to fall back on if these make a model worse, the mildest last.
    pub fn milder(&self) -> impl Iterator<Item = Self> {
        self.milder.iter().rev().map(|&can| Self { can, ..self.clone() })
    }
}
