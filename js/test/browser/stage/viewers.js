// Draws an input and an output in one viewer, and measures how they differ.

import { colourAt, coverage, difference, sideBySide, snapshot } from './pictures.js';

async function load(viewer, url) {
  try {
    return await (await import(`./viewers/${viewer}.js`)).load(url);
  } catch (cause) {
    // Only a real `Error` reaches the test with its message, and those of CesiumJS are not.
    throw new Error(cause.message, { cause });
  }
}

async function shoot(viewer, url, view) {
  const { bounds, draw } = await load(viewer, url);
  return { bounds, framed: snapshot(await draw()), viewed: snapshot(await draw(view)) };
}

/** The latest input's pictures, since several outputs are compared with it in a row. */
let reference;

export async function compare(viewer, input, output, view) {
  if (reference?.input !== input) reference = { input, ...(await shoot(viewer, input, view)) };
  const [before, after] = [reference, await shoot(viewer, output, view)];
  const figures = ({ bounds, framed, viewed }) => ({ ...bounds, framed: coverage(framed), covered: coverage(viewed) });
  return {
    before: figures(before),
    after: figures(after),
    different: difference(before.viewed, after.viewed),
    png: sideBySide(before.viewed, after.viewed, before.framed, after.framed),
  };
}

/** A picture at rest, and one with the clip's length for each moment. */
async function film(viewer, url, view, moments) {
  const { draw, pose } = await load(viewer, url);
  const frames = [{ picture: snapshot(await draw(view)) }];
  for (const { clip, time } of moments) frames.push({ length: pose(clip, time), picture: snapshot(await draw(view)) });
  return frames;
}

/** For each moment of a clip, how the two differ, and how far the input has moved since the moment before. */
export async function comparePlaying(viewer, input, output, view, moments) {
  const [before, after] = [await film(viewer, input, view, moments), await film(viewer, output, view, moments)];
  return moments.map((_, index) => {
    const [was, now] = [before[index + 1], after[index + 1]];
    return {
      covered: coverage(was.picture),
      different: difference(was.picture, now.picture),
      moved: difference(before[index].picture, was.picture),
      lengths: [was.length, now.length],
      png: sideBySide(was.picture, now.picture),
    };
  });
}

export async function pickInCesium(url, view, points) {
  const { pick } = await load('cesium', url);
  return points.map((point) => pick(view, point));
}

/** The colours at some points, under a style. */
export async function styleInCesium(url, view, style, points) {
  const { draw, restyle, pixelOf } = await load('cesium', url);
  restyle(style);
  const picture = snapshot(await draw(view));
  return points.map((point) => colourAt(picture, ...pixelOf(point)));
}
