//! What each viewer must be given before it opens the result.

use std::fmt::{Result, Write};

use super::prose;
use crate::words::viewer_name;
use crate::{Report, Topic, Viewer};

/// The required extensions that all four viewers read without a decoder.
const BUILT_IN: [&str; 5] = [
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

#[derive(Clone, Copy)]
enum Decoder {
    Meshopt,
    Draco,
    Ktx2,
}

impl Decoder {
    fn of(extension: &str) -> Option<Self> {
        match extension {
            "EXT_meshopt_compression" | "KHR_meshopt_compression" => Some(Self::Meshopt),
            "KHR_draco_mesh_compression" => Some(Self::Draco),
            "KHR_texture_basisu" => Some(Self::Ktx2),
            _ => None,
        }
    }

    /// How a viewer gets this decoder, as HTML. `None` if it has the decoder already.
    fn step(self, viewer: Viewer) -> Option<&'static str> {
        Some(match (viewer, self) {
            (Viewer::Cesium, _) => return None,
            (Viewer::Three, Self::Meshopt) => {
                "Call <code>loader.setMeshoptDecoder(<wbr>MeshoptDecoder)</code> before loading."
            }
            (Viewer::Three, Self::Draco) => {
                "Call <code>loader.setDRACOLoader(dracoLoader)</code> before loading."
            }
            (Viewer::Three, Self::Ktx2) => {
                "Call <code>loader.setKTX2Loader(ktx2Loader)</code> before loading."
            }
            (Viewer::ModelViewer, Self::Meshopt) => {
                "Serve the meshopt decoder, and set \
                 <code>ModelViewerElement.<wbr>meshoptDecoderLocation</code> to its address."
            }
            (_, Self::Meshopt) => "It fetches the meshopt decoder from the internet by itself.",
            (_, Self::Draco) => "It fetches the Draco decoder from the internet by itself.",
            (_, Self::Ktx2) => "It fetches the KTX2 decoder from the internet by itself.",
        })
    }
}

pub(super) fn write(out: &mut String, report: &Report) -> Result {
    let Some(needs) = report.notes.iter().find(|note| note.topic == Topic::Needs) else {
        return Ok(());
    };
    write!(out, r#"<section><h2>What a viewer needs</h2><dl class="notes">"#)?;
    for &viewer in &report.viewers {
        let steps = steps(viewer, &report.needed_extensions);
        write!(out, "<div><dt>{}<dd>{steps}</div>", viewer_name(viewer))?;
    }
    writeln!(out, "<div><dt>Any other<dd>{}</div></dl></section>", prose(&needs.text))
}

fn steps(viewer: Viewer, extensions: &[String]) -> String {
    let step = |extension: &String| match Decoder::of(extension) {
        Some(decoder) => decoder.step(viewer).map(str::to_owned),
        None if BUILT_IN.contains(&extension.as_str()) => None,
        None => Some(prose(&format!("Check that it supports {extension}, as the input needs."))),
    };
    let steps: Vec<String> = extensions.iter().filter_map(step).collect();
    if steps.is_empty() { "Nothing to set up.".to_owned() } else { steps.join(" ") }
}
