//! A glTF file under construction, written as plainly as a simple exporter would.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::solid::Solid;

/// The JSON and the one buffer of a file. Tests change both freely.
#[derive(Clone)]
pub struct Gltf {
    /// Everything but `buffers`.
    pub json: Value,
    /// The data of the buffer.
    pub bin: Vec<u8>,
}

impl Default for Gltf {
    fn default() -> Self {
        Self::new()
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().expect("it is a list");
    list.push(item);
    list.len() - 1
}

impl Gltf {
    /// Starts a file with one empty scene.
    pub fn new() -> Self {
        Self {
            json: json!({ "asset": { "version": "2.0" }, "scene": 0, "scenes": [{}] }),
            bin: Vec::new(),
        }
    }

    /// Adds to a top-level list, and returns the index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    /// Adds a buffer view.
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len() });
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// Adds an accessor of floats.
    pub fn floats<const N: usize>(
        &mut self,
        elements: impl IntoIterator<Item = [f64; N]>,
    ) -> usize {
        let values: Vec<f32> = elements.into_iter().flatten().map(|value| value as f32).collect();
        let view = self.view(bytemuck::cast_slice(&values));
        let shape = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{N}"),
        };
        self.add("accessors", json!({ "bufferView": view, "componentType": 5126, "count": values.len() / N, "type": shape }))
    }

    /// Adds a float accessor with `min` and `max`, which positions and key times need.
    pub fn bounded<const N: usize>(
        &mut self,
        elements: impl IntoIterator<Item = [f64; N]> + Clone,
    ) -> usize {
        let index = self.floats(elements.clone());
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let ends = (0..N).filter_map(|k| {
                elements.clone().into_iter().map(|element| element[k] as f32).reduce(pick)
            });
            self.json["accessors"][index][key] = ends.collect();
        }
        index
    }

    /// Adds an accessor of indices, in 16 bits where they fit.
    pub fn indices(&mut self, indices: &[u32]) -> usize {
        let narrow: Option<Vec<u16>> = indices
            .iter()
            .map(|&index| u16::try_from(index).ok().filter(|&narrow| narrow < u16::MAX))
            .collect();
        let (view, component) = match narrow {
            Some(narrow) => (self.view(bytemuck::cast_slice(&narrow)), 5123),
            None => (self.view(bytemuck::cast_slice(indices)), 5125),
        };
        self.add("accessors", json!({ "bufferView": view, "componentType": component, "count": indices.len(), "type": "SCALAR" }))
    }

    /// Adds the data of a solid, and returns a primitive that draws it.
    pub fn primitive(&mut self, solid: &Solid, material: Option<usize>) -> Value {
        let positions = self.bounded(solid.positions.iter().map(|position| position.to_array()));
        let normals = self.floats(solid.normals.iter().map(|normal| normal.to_array()));
        let mut primitive = json!({ "attributes": { "POSITION": positions, "NORMAL": normals }, "indices": self.indices(&solid.indices) });
        if !solid.uvs.is_empty() {
            primitive["attributes"]["TEXCOORD_0"] =
                self.floats(solid.uvs.iter().map(|uv| uv.to_array())).into();
        }
        if let Some(material) = material {
            primitive["material"] = material.into();
        }
        primitive
    }

    /// Adds a mesh of one solid.
    pub fn mesh(&mut self, solid: &Solid, material: Option<usize>) -> usize {
        let primitive = self.primitive(solid, material);
        self.add("meshes", json!({ "primitives": [primitive] }))
    }

    /// Adds a node under `parent`, or as a root of the first scene.
    pub fn node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let index = self.add("nodes", node);
        match parent {
            Some(parent) => push(&mut self.json["nodes"][parent]["children"], index.into()),
            None => push(&mut self.json["scenes"][0]["nodes"], index.into()),
        };
        index
    }

    /// Adds a named root with a mesh of its own, and returns the node.
    pub fn part(&mut self, name: &str, solid: &Solid, material: Option<usize>) -> usize {
        let mesh = self.mesh(solid, material);
        self.node(None, json!({ "name": name, "mesh": mesh }))
    }

    /// Adds a matt material, which is blended if its alpha is below 1.
    pub fn material(&mut self, name: &str, colour: [f64; 4]) -> usize {
        let pbr = json!({ "baseColorFactor": colour, "metallicFactor": 0, "roughnessFactor": 0.7 });
        let mode = if colour[3] < 1.0 { "BLEND" } else { "OPAQUE" };
        self.add(
            "materials",
            json!({ "name": name, "pbrMetallicRoughness": pbr, "alphaMode": mode }),
        )
    }

    /// Adds a texture of four colours, which shows when it is turned or mirrored.
    pub fn texture(&mut self) -> usize {
        let colours = [[220, 40, 40], [40, 160, 60], [40, 80, 220], [240, 210, 60]];
        self.painted_texture(|x, y| colours[x / 4 % 2 + y / 4 % 2 * 2])
    }

    /// Adds a texture of 16 by 16 pixels, with the colour that `paint` gives each column and row.
    pub fn painted_texture(&mut self, paint: impl Fn(usize, usize) -> [u8; 3]) -> usize {
        self.painted_texture_of(16, paint)
    }

    /// The same with so many pixels a side.
    pub fn painted_texture_of(
        &mut self,
        side: usize,
        paint: impl Fn(usize, usize) -> [u8; 3],
    ) -> usize {
        let pixels: Vec<u8> =
            (0..side * side).flat_map(|pixel| paint(pixel % side, pixel / side)).collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, side as u32, side as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels))
            .expect("the pixels fit");
        let view = self.view(&bytes);
        let image = self.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        self.add("textures", json!({ "source": image }))
    }

    /// Adds an animation of one channel, with one key a second.
    pub fn animate<const N: usize>(&mut self, target: Value, keys: &[[f64; N]]) -> usize {
        let times = self.bounded((0..keys.len()).map(|key| [key as f64]));
        let sampler = json!({ "input": times, "output": self.floats(keys.iter().copied()) });
        self.add(
            "animations",
            json!({ "channels": [{ "sampler": 0, "target": target }], "samplers": [sampler] }),
        )
    }

    /// Gives the object at a JSON pointer an extension, and lists it as used.
    pub fn extend(&mut self, pointer: &str, name: &str, extension: Value) {
        self.json.pointer_mut(pointer).expect("the object exists")["extensions"][name] = extension;
        if !self.json["extensionsUsed"].as_array().is_some_and(|used| used.contains(&name.into())) {
            self.add("extensionsUsed", name.into());
        }
    }

    /// The JSON, with the buffer at `uri` or in the GLB's own chunk.
    pub fn text(&self, uri: Option<&str>) -> String {
        let mut text = self.json.to_string();
        if !self.bin.is_empty() {
            let mut buffer = json!({ "byteLength": self.bin.len() });
            if let Some(uri) = uri {
                buffer["uri"] = uri.into();
            }
            text.insert_str(text.len() - 1, &format!(r#","buffers":[{buffer}]"#));
        }
        text
    }

    /// A `.gltf` with a data URI.
    pub fn embedded(&self) -> String {
        self.text(Some(&format!(
            "data:application/octet-stream;base64,{}",
            BASE64_STANDARD.encode(&self.bin)
        )))
    }

    /// Encodes the file as a GLB.
    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let mut file = b"glTF\x02\0\0\0size".to_vec();
        for (tag, chunk) in [(b"JSON", &text), (b"BIN\0", &self.bin)]
            .into_iter()
            .filter(|chunk| !chunk.1.is_empty())
        {
            file.extend((chunk.len() as u32).to_le_bytes().iter().chain(tag));
            file.extend(chunk);
        }
        let size = file.len() as u32;
        file[8..12].copy_from_slice(&size.to_le_bytes());
        file
    }
}
