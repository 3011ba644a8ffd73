//! Copies the channels that drive something in the excerpt.

use super::Copier;
use crate::json::{Object, Raw};
use crate::model::extensions::names;
use crate::model::kind::Kind;
use crate::references;

impl Copier<'_> {
    pub(super) fn copy_animations(&mut self) {
        let model = self.model;
        let has_lights = !model.animations.is_empty() && self.mentions(names::LIGHTS);
        for (index, animation) in model.animations.iter().enumerate() {
            let original = Object::parse(model.objects.text(Kind::Animation, index));
            let [channels, samplers] = ["channels", "samplers"]
                .map(|key| original.get::<Vec<Raw>>(key).unwrap_or_default());
            let (mut kept_channels, mut kept_samplers) = (Vec::new(), Vec::new());
            for (channel, text) in animation.channels.iter().zip(channels) {
                let Some(sampler) = samplers.get(channel.sampler as usize) else { continue };
                if self.holds_target_of(text.get(), has_lights) {
                    let mut text = Object::parse(text.get());
                    text.set("sampler", kept_samplers.len());
                    kept_channels.push(text.to_string());
                    kept_samplers.push(sampler.get());
                }
            }
            if kept_channels.is_empty() {
                continue;
            }
            let mut text = original.clone();
            text.set_text("channels", format!("[{}]", kept_channels.join(",")));
            text.set_text("samplers", format!("[{}]", kept_samplers.join(",")));
            let text = self.renumbered(Some(Kind::Animation), &text.to_string());
            self.lists[Kind::Animation].push(&text);
        }
    }

    fn holds_target_of(&self, channel: &str, has_lights: bool) -> bool {
        let mut holds = None;
        references::for_each(
            Some(Kind::Animation),
            &format!(r#"{{"channels":[{channel}]}}"#),
            |to| {
                holds = to.index.map(|index| self.new_indices[to.kind].contains_key(&index));
            },
        );
        // Other targets lie in the root's extensions.
        let is_of_light = channel.contains(names::LIGHTS);
        holds.unwrap_or(if is_of_light { has_lights } else { self.excerpt.describes_file })
    }
}
