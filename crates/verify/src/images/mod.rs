//! Finds which image of the original each new image stands for, and holds it to the bound.
//!
//! An image that keeps the bound gets the identity of its original, so that materials can then be
//! compared by content as if no image had changed.

mod measure;
mod uses;

use image::{RgbaImage, imageops};
use meshtwin_document::{Document, decode_image};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::measure::{Filtering, fault};
use self::uses::{ImageUse, uses_of};
use crate::comparison::{Change, Difference};
use crate::limits::{Allowances, ImageLevel};
use crate::progress::{Cancelled, Listener, report};
use crate::rules::JoinedSets;
use crate::sides::Both;

/// How many of the images that look most alike from afar are measured.
const MOST_CANDIDATES: usize = 3;
const THUMBNAIL_SIDE: u32 = 32;
/// Measuring a large image takes most of a gigabyte.
const MEASURED_AT_ONCE: usize = 2;

/// Which images count as the same.
#[derive(Default)]
pub(crate) struct ImageIdentities {
    /// From the digest of an image's bytes to that of the image which stands for it.
    representatives: FxHashMap<u64, u64>,
    /// One for each new image that breaks the bound.
    pub differences: Vec<Difference>,
}

impl ImageIdentities {
    pub fn find(
        documents: Both<&[&Document]>,
        allowed: &Allowances,
        progress: Listener,
    ) -> Result<Self, Cancelled> {
        let (old, new) = (uses_of(documents.old), uses_of(documents.new));
        let mut matcher =
            Matcher { allowed, progress, new: &new, thumbnails: FxHashMap::default() };
        let (mut pairs, mut differences) = (Vec::new(), Vec::new());

        for (image, search) in matcher.search(unmatched(&new, &old), &old, true)? {
            match search {
                Search::Found(original) => pairs.push((original, image.digest)),
                // Where no image may change, another image is simply another material.
                Search::Failed(detail)
                    if allowed.images != ImageLevel::Exact || allowed.max_image_size.is_some() =>
                {
                    differences.push(Difference {
                        name: image.label(),
                        change: Change::Image,
                        detail: Some(detail),
                        position: None,
                        scene: 0,
                        is_in_scene: false,
                        moment: None,
                    });
                }
                _ => {}
            }
        }
        // Several originals may have become one image. One that has no successor is no fault by itself,
        // since a tileset holds only the default scene.
        let paired: FxHashSet<u64> = pairs.iter().map(|&(original, _)| original).collect();
        let left_over = unmatched(&old, &new)
            .filter(|image| differences.is_empty() && !paired.contains(&image.digest));
        for (image, search) in matcher.search(left_over, &new, false)? {
            if let Search::Found(successor) = search {
                pairs.push((image.digest, successor));
            }
        }
        Ok(Self { representatives: representatives(&pairs), differences })
    }

    /// The identity of the image whose bytes have this digest.
    pub fn of(&self, digest: u64) -> u64 {
        self.representatives.get(&digest).copied().unwrap_or(digest)
    }
}

/// The uses on one side whose very bytes the other side lacks.
fn unmatched<'u, 'd>(
    own: &'u [ImageUse<'d>],
    others: &[ImageUse],
) -> impl Iterator<Item = &'u ImageUse<'d>> + use<'u, 'd> {
    let known: FxHashSet<u64> = others.iter().map(|image| image.digest).collect();
    own.iter().filter(move |image| !known.contains(&image.digest))
}

fn representatives(pairs: &[(u64, u64)]) -> FxHashMap<u64, u64> {
    let mut digests: Vec<u64> = pairs.iter().flat_map(|&(old, new)| [old, new]).collect();
    digests.sort_unstable();
    digests.dedup();
    let position = |digest: u64| digests.partition_point(|&other| other < digest) as u32;
    let mut sets = JoinedSets::new(digests.len());
    pairs.iter().for_each(|&(old, new)| sets.join(position(old), position(new)));
    digests.iter().map(|&digest| (digest, digests[sets.root(position(digest)) as usize])).collect()
}

/// The result of looking for an image's counterpart.
enum Search {
    /// The digest of one with which the bound is kept.
    Found(u64),
    /// What is wrong with the likeliest one.
    Failed(String),
    /// The other side reads no image in this way.
    NoCandidate,
}

struct Matcher<'m> {
    allowed: &'m Allowances,
    progress: Listener<'m>,
    new: &'m [ImageUse<'m>],
    thumbnails: FxHashMap<u64, Option<RgbaImage>>,
}

impl Matcher<'_> {
    /// Looks among `others` for a counterpart of each of `images`, which are on the new side if `are_new`.
    fn search<'u>(
        &mut self,
        images: impl Iterator<Item = &'u ImageUse<'u>>,
        others: &[ImageUse],
        are_new: bool,
    ) -> Result<Vec<(&'u ImageUse<'u>, Search)>, Cancelled> {
        let mut results = Vec::new();
        for chunk in images.collect::<Vec<_>>().chunks(MEASURED_AT_ONCE) {
            report(self.progress, &(0.0..0.0), 0.0)?;
            let candidates: Vec<_> =
                chunk.iter().map(|image| self.candidates(image, others)).collect();
            let search = |(&image, candidates): (&&'u ImageUse<'u>, Vec<&ImageUse>)| {
                let mut first_fault = None;
                for other in candidates {
                    let (old, new) = if are_new { (other, image) } else { (image, other) };
                    match fault(old, new, Filtering::of(new, self.new), self.allowed) {
                        None => return (image, Search::Found(other.digest)),
                        found => first_fault = first_fault.or(found),
                    }
                }
                (image, first_fault.map_or(Search::NoCandidate, Search::Failed))
            };
            results.par_extend(chunk.par_iter().zip(candidates).map(search));
        }
        Ok(results)
    }

    /// The likeliest of the images that are read as `image` is: the one with its index, which an
    /// optimized file keeps, and those that look most like it.
    fn candidates<'o>(
        &mut self,
        image: &ImageUse,
        others: &'o [ImageUse<'o>],
    ) -> Vec<&'o ImageUse<'o>> {
        let mut candidates: Vec<_> =
            others.iter().filter(|other| other.reading == image.reading).collect();
        if candidates.len() > 1 {
            let own = self.thumbnail(image).cloned();
            candidates.sort_by_cached_key(|other| {
                let distance = own
                    .as_ref()
                    .zip(self.thumbnail(other))
                    .map(|(a, b)| image.reading.distance(a, b));
                (distance.unwrap_or(u64::MAX), other.index != image.index)
            });
        }
        let is_likely = |&(rank, other): &(usize, &ImageUse)| {
            rank < MOST_CANDIDATES || other.index == image.index
        };
        candidates.into_iter().enumerate().filter(is_likely).map(|(_, other)| other).collect()
    }

    fn thumbnail(&mut self, image: &ImageUse) -> Option<&RgbaImage> {
        let make = || {
            Some(imageops::thumbnail(
                &decode_image(image.bytes).ok()?,
                THUMBNAIL_SIDE,
                THUMBNAIL_SIDE,
            ))
        };
        self.thumbnails.entry(image.digest).or_insert_with(make).as_ref()
    }
}
