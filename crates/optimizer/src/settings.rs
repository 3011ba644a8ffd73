//! The options, resolved once into plain capabilities. No stage asks which preset it serves.

use crate::error::Error;
use crate::keep::KeepRules;
use crate::options::{Options, Preset};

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
    /// Draw copies as instances.
    pub batch: bool,
    /// Bake static parts of one material into one mesh.
    pub merge: bool,
    /// Round numbers to fewer bits, within the wider error budget.
    pub quantize: bool,
    /// Compress the data with meshopt.
    pub compress: bool,
    /// Spend bytes to save draw calls, or the reverse. Otherwise neither may rise.
    pub trade: bool,
}

impl Capabilities {
    fn of(preset: Preset) -> Self {
        let (batches, is_web) = (preset != Preset::Share, preset == Preset::Web);
        Self {
            split: batches,
            join_primitives: batches,
            join_materials: batches,
            batch: batches,
            trade: batches,
            ignore_material_names: is_web,
            merge: is_web,
            quantize: is_web,
            compress: is_web,
        }
    }
}

/// All that the stages know of the options.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub can: Capabilities,
    pub tolerance: f64,
    pub max_error: Option<f64>,
    pub kept: KeepRules,
    pub draw_call_cost: u64,
    pub cell_size: Option<f64>,
    preset: Preset,
}

impl Settings {
    pub fn new(options: &Options) -> Result<Self, Error> {
        options.validate()?;
        Ok(Self {
            can: Capabilities::of(options.preset),
            tolerance: options.tolerance,
            max_error: options.max_error,
            kept: options.keep_rules()?,
            draw_call_cost: options.draw_call_cost,
            cell_size: options.cell_size,
            preset: options.preset,
        })
    }

    /// The settings to fall back on, if these make a model worse.
    pub fn milder(&self) -> Option<Self> {
        let preset = match self.preset {
            Preset::Share => return None,
            Preset::Instance => Preset::Share,
            Preset::Web => Preset::Instance,
        };
        Some(Self { can: Capabilities::of(preset), preset, ..self.clone() })
    }
}
