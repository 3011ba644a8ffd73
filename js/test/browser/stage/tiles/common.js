/** An error in pixels at which a viewer fetches every tile in sight. */
export const FULLY_REFINED = 0.001;

/** A tile that has just arrived may call for others, so the state must last. */
const STEADY_FRAMES = 3;

/** Calls `update` on each frame until it has kept returning true. */
export async function until(update) {
  for (let steady = 0; steady < STEADY_FRAMES; steady = update() ? steady + 1 : 0) {
    await new Promise(requestAnimationFrame);
  }
}
