// Takes and compares pictures. Their background is transparent or black.

export const [WIDTH, HEIGHT] = [240, 160];

/** The most that a channel may differ in pixels that count as alike, of 255. */
const CHANNEL_TOLERANCE = 10;

export function newCanvas() {
  return Object.assign(document.createElement('canvas'), { width: WIDTH, height: HEIGHT });
}

/** The pixels of a canvas or an image, on black. */
export function snapshot(source) {
  const context = newCanvas().getContext('2d', { alpha: false, willReadFrequently: true });
  context.drawImage(source, 0, 0, WIDTH, HEIGHT);
  return context.getImageData(0, 0, WIDTH, HEIGHT);
}

function* pixels() {
  for (let y = 0; y < HEIGHT; y++) for (let x = 0; x < WIDTH; x++) yield [x, y];
}

export function colourAt({ data }, x, y) {
  const start = 4 * (y * WIDTH + x);
  return [data[start], data[start + 1], data[start + 2]];
}

/** The number of pixels that are not background. */
export function coverage(picture) {
  return [...pixels()].filter(([x, y]) => colourAt(picture, x, y).some((channel) => channel > 0)).length;
}

/** Whether a colour occurs at a pixel or beside it, since an edge may move within the bound. */
function occursNear(picture, x, y, colour) {
  for (let row = Math.max(y - 1, 0); row <= Math.min(y + 1, HEIGHT - 1); row++) {
    for (let column = Math.max(x - 1, 0); column <= Math.min(x + 1, WIDTH - 1); column++) {
      const there = colourAt(picture, column, row);
      if (there.every((channel, k) => Math.abs(channel - colour[k]) <= CHANNEL_TOLERANCE)) return true;
    }
  }
  return false;
}

/** The number of pixels that clearly differ. */
export function difference(first, second) {
  return [...pixels()].filter(
    ([x, y]) => !occursNear(second, x, y, colourAt(first, x, y)) || !occursNear(first, x, y, colourAt(second, x, y)),
  ).length;
}

/** How far the mean colour of each square of so many pixels a side differs, of 255, in its worst channel. */
export function patchDifferences(first, second, side) {
  const sums = new Map();
  for (const [x, y] of pixels()) {
    const [patch, ours, theirs] = [`${Math.floor(x / side)} ${Math.floor(y / side)}`, colourAt(first, x, y), colourAt(second, x, y)];
    if ([...ours, ...theirs].some((channel) => channel > 0)) {
      sums.set(patch, (sums.get(patch) ?? [0, 0, 0]).map((sum, k) => sum + ours[k] - theirs[k]));
    }
  }
  return [...sums.values()].map((sum) => Math.max(...sum.map(Math.abs)) / side ** 2);
}

/** The number of background pixels in the second picture that lie well inside what the first covers. */
export function holes(first, second) {
  const isEmpty = (picture, x, y) => colourAt(picture, x, y).every((channel) => !channel);
  const steps = [-2, -1, 0, 1, 2];
  const isInside = (x, y) => steps.every((dx) => steps.every((dy) => !isEmpty(first, x + dx, y + dy)));
  return [...pixels()].filter(([x, y]) => isEmpty(second, x, y) && isInside(x, y)).length;
}

/** Pictures side by side, as a PNG in base64. */
export function sideBySide(...pictures) {
  const sheet = Object.assign(newCanvas(), { width: WIDTH * pictures.length });
  pictures.forEach((picture, index) => sheet.getContext('2d').putImageData(picture, WIDTH * index, 0));
  return sheet.toDataURL().split(',')[1];
}
