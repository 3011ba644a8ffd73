//! One thing is damaged in the output for a random scene, and `verify` must find it every time.

use meshtwin_document::{Document, Mode, Slot, Source};

use super::*;
use crate::random::random_scene;

#[derive(Clone, Copy, Debug)]
enum Damage {
    Position,
    Facing,
    Attribute,
    Material,
    Name,
    Instance,
    Key,
}

const DAMAGES: [Damage; 7] = [
    Damage::Position,
    Damage::Facing,
    Damage::Attribute,
    Damage::Material,
    Damage::Name,
    Damage::Instance,
    Damage::Key,
];

/// An output, and a copy of its JSON to damage. New data goes into buffers of its own.
struct Victim<'a> {
    document: &'a Document<'a>,
    json: Value,
    rng: &'a mut Rng,
}

impl Victim<'_> {
    fn pick<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        self.rng.choice(items.collect::<Vec<_>>())
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    /// Takes over the one accessor of a scratch file.
    fn adopt(&mut self, scratch: Gltf) -> Value {
        let mut file: Value = serde_json::from_str(&scratch.embedded()).unwrap();
        file["bufferViews"][0]["buffer"] = self.push("buffers", file["buffers"][0].take()).into();
        file["accessors"][0]["bufferView"] =
            self.push("bufferViews", file["bufferViews"][0].take()).into();
        self.push("accessors", file["accessors"][0].take()).into()
    }

    /// A new accessor in which one element is changed.
    fn changed(&mut self, slot: Slot, element: usize, change: impl Fn(&mut [f64])) -> Value {
        let floats = self.document.floats(slot);
        let mut numbers: Vec<f64> = floats.iter().flatten().map(|&value| value.into()).collect();
        change(&mut numbers[element * floats.width..][..floats.width]);
        let mut scratch = Gltf::new();
        match floats.width {
            2 => scratch.floats(numbers.as_chunks::<2>().0.iter().copied()),
            3 => scratch.floats(numbers.as_chunks::<3>().0.iter().copied()),
            _ => scratch.floats(numbers.as_chunks::<4>().0.iter().copied()),
        };
        self.adopt(scratch)
    }

    fn any_element(&mut self, slot: Slot) -> usize {
        self.rng.usize(..self.document.len(slot))
    }

    /// `None` if the output has nothing of the kind.
    fn inflict(&mut self, damage: Damage) -> Option<()> {
        let document = self.document;
        match damage {
            Damage::Name => {
                let is_part = |node: &meshtwin_document::Node| {
                    node.mesh.is_some() && node.name.starts_with("node")
                };
                let node = self.pick(
                    (0..document.nodes().len()).filter(|&node| is_part(&document.nodes()[node])),
                )?;
                self.json["nodes"][node]["name"] = "another".into();
            }
            Damage::Instance => {
                let batches = document.nodes().iter().enumerate();
                let (node, slot) = self.pick(batches.filter_map(|(index, node)| {
                    Some((index, node.instances()?.get("ROTATION")?))
                }))?;
                let instance = self.any_element(slot);
                let turned = self.changed(slot, instance, |rotation| {
                    (DQuat::from_slice(rotation)
                        * DQuat::from_scaled_axis(DVec3::new(0.3, 0.4, 0.5)))
                    .write_to_slice(rotation)
                });
                self.json["nodes"][node]["extensions"][INSTANCING]["attributes"]["ROTATION"] =
                    turned;
            }
            Damage::Key => {
                let animation = self.pick(0..document.animations().len())?;
                let slot = document.animations()[animation].samplers[0].output;
                let key = self.any_element(slot);
                let changed = self.changed(slot, key, |value| value[1] += 1000.0);
                self.json["animations"][animation]["samplers"][0]["output"] = changed;
            }
            _ => self.inflict_on_a_triangle(damage)?,
        }
        Some(())
    }

    fn inflict_on_a_triangle(&mut self, damage: Damage) -> Option<()> {
        let document = self.document;
        let mesh = self.pick(document.nodes().iter().filter_map(|node| node.mesh))? as usize;
        let primitives = document.meshes()[mesh].primitives.iter().enumerate();
        let (index, primitive) =
            self.pick(primitives.filter(|(_, primitive)| primitive.mode == Mode::Triangles))?;
        let mut indices = document.indices(primitive.indices?).to_vec();
        let corner = 3 * self.rng.usize(..indices.len() / 3);
        let vertex = indices[corner] as usize;
        let mut json = self.json["meshes"][mesh]["primitives"][index].take();
        match damage {
            Damage::Position => {
                let slot = primitive.attributes.get("POSITION")?;
                let positions = document.floats(slot);
                let point = |vertex: u32| {
                    DVec3::from_array(
                        [0, 1, 2].map(|axis| positions.get(vertex as usize).unwrap()[axis].into()),
                    )
                };
                // A tenth of the primitive's extent, and out of the face's plane.
                let [a, b, c] = [0, 1, 2].map(|offset| point(indices[corner + offset]));
                let extent =
                    indices.iter().map(|&other| point(other).distance(a)).fold(0.0, f64::max);
                let moved = a + (b - a).cross(c - a).try_normalize()? * extent / 10.0;
                json["attributes"]["POSITION"] =
                    self.changed(slot, vertex, |position| moved.write_to_slice(position));
            }
            Damage::Facing => {
                indices.swap(corner, corner + 1);
                let mut scratch = Gltf::new();
                scratch.indices(&indices);
                json["indices"] = self.adopt(scratch);
            }
            Damage::Attribute => {
                let shading = primitive
                    .attributes
                    .iter()
                    .filter(|(name, _)| *name != "POSITION" && !name.starts_with('_'));
                let (name, slot) = self.pick(shading)?;
                let reverse = |numbers: &mut [f64]| {
                    numbers.iter_mut().for_each(|number| *number = 0.1 - *number)
                };
                json["attributes"][name] = self.changed(slot, vertex, reverse);
            }
            _ => {
                let mut material = json["material"]
                    .as_u64()
                    .map_or(json!({}), |index| self.json["materials"][index as usize].clone());
                material["pbrMetallicRoughness"]["baseColorFactor"] = json!([0.9, 0.1, 0.1, 1]);
                self.json["materials"].as_array()?;
                json["material"] = self.push("materials", material).into();
            }
        }
        self.json["meshes"][mesh]["primitives"][index] = json;
        Some(())
    }
}

#[test]
fn any_one_damage_to_a_random_output_is_found() {
    let mut inflicted = [0; DAMAGES.len()];
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let scene = random_scene(&mut rng);
        // A scene as large as the Earth lets points move by a hundredth of their part's radius,
        // which is more than the damage here.
        let is_far = |node: &Value| node["translation"][0].as_f64().is_some_and(|x| x > 1e6);
        if scene.json["nodes"].as_array().unwrap().iter().any(is_far) {
            continue;
        }
        let input = scene.glb();
        let options = options(PRESETS[seed as usize % PRESETS.len()]);
        let mut optimized = run_with(&input, &options);
        let (bytes, intact) = (optimized.bytes.clone(), optimized.file.json.clone());
        let source = Source::from_bytes(&bytes);
        let document = Document::read(&source).unwrap();
        for (damage, count) in DAMAGES.into_iter().zip(&mut inflicted) {
            let mut victim = Victim { document: &document, json: intact.clone(), rng: &mut rng };
            if victim.inflict(damage).is_some() {
                optimized.file.json = victim.json;
                let comparison =
                    verify(Input::Bytes(&input), Input::Bytes(&optimized.edited_glb()), &options);
                assert!(!comparison.unwrap().is_same(), "seed {seed}: {damage:?} was not found");
                *count += 1;
            }
        }
    }
    assert!(inflicted.iter().all(|&count| count >= 5), "{inflicted:?}");
}
