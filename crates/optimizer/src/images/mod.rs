//! Shrinks a model's images, before and apart from everything that is done to its scene.
//!
//! [`usage`] finds what is read of each image, with the help of [`palettes`]. [`twins`] groups those
//! with equal pixels, and `meshtwin-textures` encodes each group once. The [`ImagePlan`] that results
//! is applied to the document, so every attempt, tile and further run that is written from it gets
//! the same new images.

mod palettes;
mod twins;
mod usage;

use std::sync::Arc;

use meshtwin_document::{Document, Kind, Object};
use meshtwin_report::{Stage, Textures};
use meshtwin_textures::{
    self as textures, DEFAULT_MEMORY_BUDGET, Job, Level, Replacement, Usage, dimensions, shrink_all,
};

use crate::options::ImageSettings;
use crate::progress::{Cancelled, Progress};

pub(crate) use self::usage::{ImageUses, image_uses};

pub(crate) const WEBP: &str = "image/webp";

/// What becomes of a model's images.
#[derive(Default)]
pub(crate) struct ImagePlan {
    pub groups: Vec<ImageGroup>,
}

/// Images with equal pixels, which are stored once.
pub(crate) struct ImageGroup {
    pub members: Vec<usize>,
    /// The member with the fewest bytes.
    pub smallest: usize,
    /// All that is read of any member.
    pub usage: Usage,
    /// What the group is held to, or `None` if it is not to be encoded again.
    pub options: Option<textures::Options>,
    /// `Ok(None)` if the smallest member is best as it is.
    pub outcome: Result<Option<Replacement>, textures::Error>,
}

impl ImagePlan {
    /// [`Stage::Images`] begins only if there is something to encode.
    pub fn new<'l>(
        document: &Document,
        settings: ImageSettings,
        begin: &mut dyn FnMut(Stage) -> Progress<'l>,
    ) -> Result<Self, Cancelled> {
        if document.count(Kind::Image) == 0 || document.blocking_extension().is_some() {
            return Ok(Self::default());
        }
        let usages = image_uses(document).usages;
        let changeable: Vec<usize> =
            (0..usages.len()).filter(|&image| usages[image].is_some()).collect();
        let group = |members: Vec<usize>| {
            let usage = members
                .iter()
                .filter_map(|&image| usages[image])
                .fold(Usage::default(), Usage::union);
            let smallest = members.iter().copied().min_by_key(|&image| document.image(image).len());
            let smallest = smallest.expect("a group has a member");
            let options = options_for(document.image(smallest), usage, settings);
            ImageGroup { members, smallest, usage, options, outcome: Ok(None) }
        };
        let mut groups: Vec<ImageGroup> =
            twins::grouped(document, &changeable).into_iter().map(group).collect();

        // The settings give all groups that have any options the same ones.
        let mut pending: Vec<_> =
            groups.iter_mut().filter(|group| group.options.is_some()).collect();
        if let Some(options) = pending.first().and_then(|group| group.options) {
            let job = |group: &&mut ImageGroup| Job {
                bytes: document.image(group.smallest),
                usage: group.usage,
            };
            let jobs: Vec<Job> = pending.iter().map(job).collect();
            let progress = begin(Stage::Images);
            let outcomes = shrink_all(&jobs, options, DEFAULT_MEMORY_BUDGET, &progress.listener());
            for (group, outcome) in pending.iter_mut().zip(outcomes.map_err(|_| Cancelled)?) {
                group.outcome = outcome;
            }
        }
        Ok(Self { groups })
    }

    /// `document` must have been read from the same source as the one that this was made for.
    pub fn apply_to(&self, document: &mut Document) {
        for group in &self.groups {
            let replacement = group.replacement().map(|new| Arc::<[u8]>::from(new.webp.as_slice()));
            for &image in &group.members {
                if let Some(bytes) =
                    replacement.clone().or_else(|| group.smaller_twin(document, image))
                {
                    document.replace_image(image, bytes);
                }
            }
        }
    }

    /// One for each image that could not be worked on.
    pub fn warnings(&self, document: &Document, has_names: bool) -> impl Iterator<Item = String> {
        self.groups.iter().filter_map(move |group| {
            let (cause, index) = (group.outcome.as_ref().err()?, group.smallest);
            let name = name_of(document, index).filter(|_| has_names);
            let name = name.map_or(String::new(), |name| format!(" ({name})"));
            let remedy = match cause {
                textures::Error::TooLarge { limit: textures::MOST_ENCODED_TEXELS, .. } => {
                    ". --max-texture-size scales it down"
                }
                _ => "",
            };
            Some(format!("images[{index}]{name} is kept as it is: {cause}{remedy}"))
        })
    }
}

impl ImageGroup {
    pub fn replacement(&self) -> Option<&Replacement> {
        self.outcome.as_ref().ok()?.as_ref()
    }

    /// The smallest original that `image` may share, unless it has those bytes already. An image stays
    /// WebP if it is, and becomes WebP only if the settings allow a new format.
    fn smaller_twin(&self, document: &Document, image: usize) -> Option<Arc<[u8]>> {
        let is_webp = |image| document.image_type(image) == Some(WEBP);
        let suits = |&twin: &usize| {
            is_webp(twin) == is_webp(image) || is_webp(twin) && self.options.is_some()
        };
        let twins = self.members.iter().copied().filter(suits).map(|twin| document.image(twin));
        twins
            .min_by_key(|bytes| bytes.len())
            .filter(|&bytes| bytes != document.image(image))
            .map(Arc::from)
    }
}

/// What an image is held to, or `None` if it is not to be encoded again.
pub(crate) fn options_for(
    bytes: &[u8],
    usage: Usage,
    settings: ImageSettings,
) -> Option<textures::Options> {
    let at = |level| textures::Options { level, max_size: settings.max_size };
    match settings.level {
        Textures::Lossless => Some(at(Level::Lossless)),
        Textures::High => Some(at(Level::High)),
        Textures::Medium => Some(at(Level::Medium)),
        Textures::Low => Some(at(Level::Low)),
        // Only an image that is too large changes. Stored losslessly, it could outgrow its original.
        _ => Some(at(Level::High)).filter(|options| {
            dimensions(bytes).is_ok_and(|size| options.reference_size(size, usage) != size)
        }),
    }
}

/// An image's name or, failing that, its file's.
pub(crate) fn name_of(document: &Document, index: usize) -> Option<String> {
    let image = Object::parse(document.text(Kind::Image, index));
    let file_name = || {
        let uri: String = image.get("uri").filter(|uri: &String| !uri.starts_with("data:"))?;
        uri.rsplit(['/', '\\']).next().map(str::to_owned)
    };
    image.get("name").filter(|name: &String| !name.is_empty()).or_else(file_name)
}
