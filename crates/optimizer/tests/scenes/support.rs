//! Runs the optimizer, holds every result to the promises, and reads it back.

pub use meshtwin_optimizer::report::{MatchKind, Outcome};
pub use meshtwin_optimizer::*;
pub use meshtwin_scenes::glam::{DAffine3, DQuat, DVec3};
pub use meshtwin_scenes::*;
pub use serde_json::{Value, json};

use crate::counts;

pub const PRESETS: [Preset; 3] = [Preset::Share, Preset::Instance, Preset::Web];
pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// The options that are shipped, but for the preset.
pub fn options(preset: Preset) -> Options {
    let mut options = Options::default();
    (options.preset, options.verify_names) = (preset, true);
    options
}

pub fn options_for(preset: Preset, viewers: &[Viewer]) -> Options {
    let mut options = options(preset);
    options.viewers = viewers.to_vec();
    options
}

pub fn draco_options() -> Options {
    let mut options = options(Preset::Web);
    options.codec = Some(Codec::Draco);
    options
}

/// For a test that counts a small scene's batches or draw calls exactly. model-viewer's framing takes
/// the outermost copy out of a scene's only batch, so it is left out.
pub fn unframed_options(preset: Preset) -> Options {
    options_for(preset, &[Viewer::Three, Viewer::Babylon, Viewer::Cesium])
}

pub fn rock() -> Solid {
    Solid::lump(&mut Rng::with_seed(1))
}

pub fn scaling(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_scale(DVec3::new(x, y, z))
}

/// Baked copies named "copy 0" and so on. Copy `n` is node `n` and mesh `n`.
pub fn scattered(solids: impl IntoIterator<Item = Solid>) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(2));
    for (index, solid) in solids.into_iter().enumerate() {
        let placed = solid.transformed(placement(&mut rng)).shuffled(&mut rng);
        gltf.part(&format!("copy {index}"), &placed, None);
    }
    gltf
}

pub fn rocks(count: usize) -> Gltf {
    scattered(vec![rock(); count])
}

/// Gives every mesh one material.
pub fn dress(gltf: &mut Gltf, material: usize) {
    for mesh in gltf.json["meshes"].as_array_mut().unwrap() {
        mesh["primitives"][0]["material"] = material.into();
    }
}

/// Moves all roots under a new one.
pub fn adopt(gltf: &mut Gltf, mut parent: Value) -> usize {
    parent["children"] = gltf.json["scenes"][0]["nodes"].take();
    gltf.node(None, parent)
}

pub struct Optimized {
    pub bytes: Vec<u8>,
    pub report: Report,
    /// As the `gltf` crate splits it.
    pub file: Gltf,
}

pub fn run(gltf: &Gltf, preset: Preset) -> Optimized {
    run_with(&gltf.glb(), &options(preset))
}

pub fn run_unframed(gltf: &Gltf, preset: Preset) -> Optimized {
    run_with(&gltf.glb(), &unframed_options(preset))
}

pub fn run_with(input: &[u8], options: &Options) -> Optimized {
    let (bytes, report) = optimize_bytes(input, options).unwrap();

    let comparison = verify(Input::Bytes(input), Input::Bytes(&bytes), options).unwrap();
    assert!(comparison.is_same(), "{}: {:?}", options.preset, comparison.differences);
    let (measured, most) = (comparison.largest_deviation, report.largest_error);
    let is_within = measured.distance <= most.distance
        && measured.degrees <= most.degrees
        && measured.uv <= most.uv
        && measured.colour <= most.colour;
    assert!(is_within, "{}: {measured:?} is above the report's {most:?}", options.preset);

    let [old, new] = [report.before, report.after];
    assert_eq!((old.bytes, new.bytes), (input.len() as u64, bytes.len() as u64));
    if options.preset == Preset::Share {
        assert!(new.bytes <= old.bytes && new.draw_calls <= old.draw_calls);
    } else if options.cell_size.is_none() {
        assert!(
            new.bytes + options.draw_call_cost * new.draw_calls
                <= old.bytes + options.draw_call_cost * old.draw_calls
        );
    }

    let glb = gltf::Glb::from_slice(&bytes).unwrap();
    let file = Gltf {
        json: serde_json::from_slice(&glb.json).unwrap(),
        bin: glb.bin.unwrap_or_default().into(),
    };
    let optimized = Optimized { bytes, report, file };
    assert_eq!(
        [new.nodes, new.meshes],
        ["nodes", "meshes"].map(|key| optimized.list(key).len() as u64)
    );
    assert_eq!(
        [new.stored_triangles, new.draw_calls, new.batches],
        [optimized.triangles(), optimized.draw_calls(), optimized.batches().len() as u64],
        "the report's triangles, draw calls and batches are not the file's"
    );
    assert_eq!(new.drawn_triangles, counts::drawn_triangles(&optimized.file.json));
    optimized
}

impl Optimized {
    pub fn list(&self, key: &str) -> &[Value] {
        self.file.json[key].as_array().map_or(&[], Vec::as_slice)
    }

    /// The object that `index` refers to.
    pub fn get(&self, key: &str, index: &Value) -> &Value {
        &self.list(key)[index.as_u64().unwrap() as usize]
    }

    pub fn node(&self, name: &str) -> Option<&Value> {
        self.list("nodes").iter().find(|node| node["name"] == name)
    }

    /// Those of a single instance count too, although they only give a node its feature ID.
    pub fn batches(&self) -> Vec<&Value> {
        self.list("nodes")
            .iter()
            .filter(|node| node["extensions"][INSTANCING].is_object())
            .collect()
    }

    /// The output again, after a test has changed its JSON.
    pub fn edited_glb(&self) -> Vec<u8> {
        let mut glb = gltf::Glb::from_slice(&self.bytes).unwrap();
        glb.json = self.file.json.to_string().into_bytes().into();
        glb.to_vec().unwrap()
    }

    pub fn triangles(&self) -> u64 {
        counts::stored_triangles(&self.file.json)
    }

    pub fn draw_calls(&self) -> u64 {
        counts::draw_calls(&self.file.json)
    }

    pub fn count(&self, reason: Reason) -> u64 {
        self.report
            .reasons
            .iter()
            .filter(|count| count.reason == reason)
            .map(|count| count.parts)
            .sum()
    }

    pub fn view(&self, index: &Value) -> &[u8] {
        let view = self.get("bufferViews", index);
        &self.file.bin[view["byteOffset"].as_u64().unwrap_or(0) as usize..]
            [..view["byteLength"].as_u64().unwrap() as usize]
    }

    pub fn requires(&self, extension: &str) -> bool {
        self.list("extensionsRequired").contains(&extension.into())
    }

    pub fn primitives(&self) -> impl Iterator<Item = &Value> {
        self.list("meshes").iter().flat_map(|mesh| mesh["primitives"].as_array().unwrap())
    }

    fn table(&self) -> &Value {
        let tables = &self.file.json["extensions"]["EXT_structural_metadata"]["propertyTables"];
        tables.as_array().unwrap().last().unwrap()
    }

    fn numbers(&self, view: &Value, size: usize) -> Vec<usize> {
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | byte as usize);
        self.view(view).chunks(size).map(number).collect()
    }

    /// A column of strings of the last property table. If it is missing, they are all empty.
    pub fn column(&self, key: &str) -> Vec<String> {
        let Some(column) = self.table()["properties"].get(key) else {
            return vec![String::new(); self.table()["count"].as_u64().unwrap() as usize];
        };
        let size = if column["stringOffsetType"] == "UINT16" { 2 } else { 4 };
        let (offsets, text) =
            (self.numbers(&column["stringOffsets"], size), self.view(&column["values"]));
        offsets
            .windows(2)
            .map(|range| String::from_utf8(text[range[0]..range[1]].into()).unwrap())
            .collect()
    }

    /// The rows of that table: the name, the parent's name, and the extras.
    pub fn rows(&self) -> Vec<[String; 3]> {
        let (names, extras) = (self.column("name"), self.column("extras"));
        let parents = self.numbers(&self.table()["properties"]["parent"]["values"], 4);
        let rows = parents.into_iter().enumerate();
        rows.map(|(row, parent)| [&names[row], &names[parent], &extras[row]].map(String::clone))
            .collect()
    }
}
