//! Plain words for the terms that a page happens to use.

use std::fmt::{self, Write};

struct Term {
    /// The term is explained if the page holds any of these, in lower case.
    signs: &'static [&'static str],
    name: &'static str,
    meaning: &'static str,
}

const fn term(signs: &'static [&'static str], name: &'static str, meaning: &'static str) -> Term {
    Term { signs, name, meaning }
}

#[rustfmt::skip]
const TERMS: &[Term] = &[
    term(&[" part"], "Part", "One object of the model, such as a bolt or a wall."),
    term(&[" shape"], "Shape", "The form that several parts have in common, wherever they stand."),
    term(&["draw call"], "Draw call", "One order to the graphics card. Thousands of them make a model stutter, on phones first."),
    term(&["batch", "instance"], "Batched, instance", "All copies of a shape are drawn by one draw call. Each copy is an instance, and keeps its name."),
    term(&[" merge"], "Merged", "Different parts of one material are joined, so that one draw call shows them. Each keeps its name."),
    term(&[" shared"], "Shared", "The part stays an object of its own, and uses geometry that is stored once."),
    term(&[" mesh ", " meshes"], "Mesh", "The triangles that make up a part's surface."),
    term(&[" node"], "Node", "An entry in the model's tree of objects, which an app can move or hide."),
    term(&["transform"], "Transform", "The position, rotation and scale of a part."),
    term(&["vertex", "vertices"], "Vertex", "A corner of a triangle."),
    term(&[" normal"], "Normal", "The direction in which a surface faces, which decides its shading. A normal map is an image of fine bumps."),
    term(&["tangent"], "Texture coordinates, tangents", "Data that says how an image lies on a surface."),
    term(&["accessor"], "Accessor", "One list of numbers in the file, such as the corners of a mesh."),
    term(&["bounds"], "Bounds", "The box around an object, by which a viewer aims its camera and skips what is out of sight."),
    term(&["double-sided"], "Double-sided", "Drawn from behind as well as from the front."),
    term(&["flat shading"], "Flat shading", "A setting of a material, with which the viewer works out which way each triangle faces."),
    term(&["lightmap"], "Lightmap", "An image of light and shadow that was computed in advance."),
    term(&["table of names"], "Table of names", "A list in the file that keeps the names and data of batched and merged parts."),
    term(&["blended"], "Blended", "See-through, like glass. Such parts must be drawn from back to front."),
    term(&["skinned"], "Skinned", "Bent by a skeleton, as a character is."),
    term(&["morph target"], "Morph target", "Another form that a part can blend into."),
    term(&["feature id"], "Feature ID", "A number on the geometry that links it to a row of data."),
    term(&["schema"], "Metadata schema", "The file's own description of its tables of data."),
    term(&[" nan "], "NaN", "Not a number: a broken value."),
    term(&["f32"], "f32", "A number with about seven digits."),
    term(&["scene units"], "Scene units", "The model's unit of length. The glTF format says metres, but some exporters write others."),
    term(&["brotli"], "Brotli", "The compression that web servers apply to a download, measured here at quality 6."),
    term(&["from ifc"], "IFC, glTF", "IFC is the format in which building programs exchange models. glTF is the one that web pages show."),
    term(&["json"], "JSON", "The part of the file that is text."),
    term(&["viewer", "made for"], "Viewer", "The program that shows the model. three.js, Babylon.js, CesiumJS and model-viewer do so in web pages."),
    term(&["extension", "ext_", "khr_"], "Extension", "An addition to the glTF format, in which the model is stored. Its name starts with KHR_, EXT_ or a maker's prefix."),
    term(&["ext_mesh_gpu_instancing"], "EXT_mesh_gpu_instancing", "The extension for batches."),
    term(&["khr_mesh_quantization"], "KHR_mesh_quantization", "The extension for geometry with rounded numbers."),
    term(&["meshopt"], "meshopt", "A compression for geometry. The viewer needs its small decoder."),
    term(&["draco"], "Draco", "A compression for geometry. The viewer needs its decoder."),
    term(&["basisu"], "KHR_texture_basisu", "The extension for compressed images in the KTX2 format. The viewer needs its decoder."),
    term(&["<code>--"], "--flag", "A setting of meshtwin, as it is typed on the command line."),
];

/// The section that explains the terms in `html`.
pub(super) fn for_text(html: &str) -> Result<String, fmt::Error> {
    // Any short word turns up in the base64 of a picture sooner or later.
    let outside_pictures = html.split("base64,").enumerate().map(|(index, text)| match index {
        0 => text,
        _ => text.split_once('"').map_or(text, |(_, after)| after),
    });
    let text = outside_pictures.collect::<String>().to_lowercase();
    let mut section = r#"<section><h2>Words used here</h2><dl class="glossary">"#.to_owned();
    for term in TERMS.iter().filter(|term| term.signs.iter().any(|sign| text.contains(sign))) {
        writeln!(section, "<div><dt>{}<dd>{}</div>", term.name, term.meaning)?;
    }
    Ok(section + "</dl></section>\n")
}
