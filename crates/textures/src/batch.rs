//! Works on several images at once, within a memory budget.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use rayon::prelude::*;

use crate::shrink::shrink_with_checkpoint;
use crate::{Error, Options, Replacement, Usage, dimensions};

/// A memory budget that leaves room for the rest of a program within 2 GB.
pub const DEFAULT_MEMORY_BUDGET: u64 = 1_500_000_000;

/// One image to shrink.
#[derive(Clone, Copy, Debug)]
pub struct Job<'b> {
    /// The encoded image.
    pub bytes: &'b [u8],
    /// What is read of it.
    pub usage: Usage,
}

/// What [`shrink`](crate::shrink()) returns for one image.
pub type Outcome = Result<Option<Replacement>, Error>;

/// The progress listener asked to stop.
#[derive(Debug, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

/// Shrinks each image on rayon's current pool, and returns the outcomes in the order of `jobs`. They are
/// the same at any thread count and budget.
///
/// As many images are worked on at once as fit in `memory_budget` bytes, and at least one. `progress`
/// hears the share of all texels that is done, on any thread and many times for each image.
pub fn shrink_all(
    jobs: &[Job],
    options: Options,
    memory_budget: u64,
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<Vec<Outcome>, Cancelled> {
    let costs: Vec<Cost> = jobs.iter().map(|job| Cost::of(job, options)).collect();
    let all_texels = costs.iter().map(|cost| cost.texels).sum::<u64>().max(1);
    let done_texels = AtomicU64::new(0);
    let is_cancelled = AtomicBool::new(false);
    let checkpoint = || {
        if is_cancelled.load(Relaxed)
            || progress(done_texels.load(Relaxed) as f32 / all_texels as f32).is_break()
        {
            is_cancelled.store(true, Relaxed);
            return Err(Error::Cancelled);
        }
        Ok(())
    };

    // A thread of the pool must not wait for memory, since others may need it to finish their work.
    // So the images go from large to small, in groups that can each keep a fixed number of lanes busy.
    let lanes = |index: usize| {
        (memory_budget / costs[index].memory.max(1)).clamp(1, rayon::current_num_threads() as u64)
    };
    let mut order: Vec<usize> = (0..jobs.len()).collect();
    order.sort_by_key(|&index| Reverse(costs[index].memory));
    let mut outcomes = Vec::with_capacity(jobs.len());
    for group in order.chunk_by(|&a, &b| lanes(a) == lanes(b)) {
        let next = AtomicUsize::new(0);
        outcomes.par_extend((0..lanes(group[0])).into_par_iter().flat_map_iter(|_| {
            std::iter::from_fn(|| {
                let index = *group.get(next.fetch_add(1, Relaxed))?;
                checkpoint().ok()?;
                let outcome = shrink_with_checkpoint(
                    jobs[index].bytes,
                    jobs[index].usage,
                    options,
                    &checkpoint,
                );
                done_texels.fetch_add(costs[index].texels, Relaxed);
                Some((index, outcome))
            })
        }));
    }
    checkpoint().map_err(|_| Cancelled)?;
    outcomes.sort_by_key(|&(index, _)| index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

/// What one image is expected to take.
#[derive(Default)]
struct Cost {
    texels: u64,
    /// The peak, in bytes.
    memory: u64,
}

impl Cost {
    /// Bytes for each texel, to decode an image and scale it down.
    const TO_SCALE: u64 = 20;
    /// Bytes for each texel, to encode an image and compare it.
    const TO_SEARCH: u64 = 36;

    /// An image that will be refused costs nothing.
    fn of(job: &Job, options: Options) -> Self {
        let Some(original) =
            dimensions(job.bytes).ok().filter(|size| size.texels() <= crate::MOST_DECODED_TEXELS)
        else {
            return Self::default();
        };
        let size = options.reference_size(original, job.usage);
        let to_score = if job.usage.colour { crate::bound::score_memory(size) } else { 0 };
        let memory =
            (original.texels() * Self::TO_SCALE).max(size.texels() * Self::TO_SEARCH + to_score);
        Self { texels: size.texels(), memory }
    }
}
