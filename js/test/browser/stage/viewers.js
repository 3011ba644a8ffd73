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
