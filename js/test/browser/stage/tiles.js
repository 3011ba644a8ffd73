// Shows a tileset in one viewer. Each viewer's module in tiles/ exports `open(url)`, which returns:
// - `settle(view, isFullyRefined)`: a canvas from that view, once it has all the tiles that it wants;
// - `fetched()`: the number of tiles so far;
// - `pick(point)`: the `name` and the `input` of the part at a point;
// - `shown()`: the URI of each tile that was last drawn;
// - `hide(input)`;
// - in CesiumJS, `showOnly(condition)`, with an expression of the styling language.

import { coverage, difference, holes, patchDifferences, sideBySide, snapshot } from './pictures.js';

const open = async (viewer, url) => (await import(`./tiles/${viewer}.js`)).open(url);

/** With `hidden`, that input of the tileset is switched off. */
export async function compare(viewer, input, url, view, hidden) {
  const { draw } = await (await import(`./viewers/${viewer}.js`)).load(input);
  const before = snapshot(await draw(view));
  const tileset = await open(viewer, url);
  if (hidden) tileset.hide(hidden);
  const after = snapshot(await tileset.settle(view, true));
  const [covered, different] = [coverage(before), difference(before, after)];
  return { covered, different, fetched: tileset.fetched(), png: sideBySide(before, after) };
}

/** Compares the pictures at the viewer's default settings, in squares of `side` pixels, and picks a point. */
export async function compareLevel(viewer, input, url, view, side, point) {
  const { draw } = await (await import(`./viewers/${viewer}.js`)).load(input);
  const before = snapshot(await draw(view));
  const tileset = await open(viewer, url);
  const after = snapshot(await tileset.settle(view, false));
  return {
    covered: coverage(before),
    holes: holes(before, after),
    patches: patchDifferences(before, after, side),
    shown: tileset.shown(),
    picked: (await tileset.pick(point)).name,
    png: sideBySide(before, after),
  };
}

export async function approach(viewer, url, views) {
  const [tileset, steps] = [await open(viewer, url), []];
  for (const view of views) {
    const covered = coverage(snapshot(await tileset.settle(view, false)));
    steps.push({ covered, fetched: tileset.fetched() });
  }
  return steps;
}

/** The number of pixels that the parts which meet a condition cover. */
export async function styled(viewer, url, view, condition) {
  const tileset = await open(viewer, url);
  tileset.showOnly(condition);
  return coverage(snapshot(await tileset.settle(view, true)));
}

export async function pick(viewer, url, view, points) {
  const tileset = await open(viewer, url);
  await tileset.settle(view, true);
  return Promise.all(points.map((point) => tileset.pick(point)));
}
