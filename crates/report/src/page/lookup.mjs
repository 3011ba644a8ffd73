// Finds parts in the index that lookup.rs wrote. Names only ever become text nodes.

/**
 * @typedef {object} Index
 * @property {string[]} names
 * @property {number[]} steps Each part's node, less that of the part before it.
 * @property {number[]} fates Indices into `sentences`.
 * @property {number[][]} shapes
 * @property {string[]} sentences
 * @property {number[]} copies For each shape.
 */

const FIRST_ROWS = 8;
const MORE_ROWS = 100;
const SHAPES_IN_A_ROW = 3;

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const [query, status, results, more] = ['query', 'status', 'results', 'more'].map(byId);

/** @returns {Promise<Index>} */
function readIndex() {
  const binary = atob(byId('index').value);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'))).json();
}

/** Neither case nor the way an accent is encoded matters. @param {string} text */
const folded = (text) => text.normalize().toLowerCase();

/** @param {number} number @param {string} noun */
const counted = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

/** @param {string} tag @param {...(string | Node)} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const index = await readIndex();
let node = 0;
const nodes = index.steps.map((step) => (node += step));
const labels = index.names.map((name, part) => name || `nodes[${nodes[part]}]`);
const keys = labels.map(folded);
const everyPart = [...keys.keys()];
/** @type {number[]} The parts that were found, and are not yet listed. */
let waiting = [];

/** @param {number} part */
function row(part) {
  const shapes = index.shapes[part];
  const links = shapes.slice(0, SHAPES_IN_A_ROW).map((shape) => {
    const button = element('button', `Shape ${shape + 1}, ${index.copies[shape].toLocaleString('en')} copies`);
    button.dataset.shape = String(shape);
    return button;
  });
  const rest = shapes.length > links.length ? `and ${counted(shapes.length - links.length, 'more shape')}` : '';
  const fate = element('p', index.sentences[index.fates[part]], ...links, element('span', rest));
  // Names repeat, and the node tells such parts apart.
  fate.append(element('small', `node ${nodes[part]}`));
  return element('li', element('h3', element('bdi', labels[part])), fate);
}

/** @param {number} count */
function listMore(count) {
  results.append(...waiting.slice(0, count).map(row));
  waiting = waiting.slice(count);
  more.hidden = waiting.length === 0;
}

/** @param {number[]} parts @param {string} summary */
function show(parts, summary) {
  waiting = parts;
  status.textContent = summary;
  results.replaceChildren();
  listMore(FIRST_ROWS);
}

function search() {
  const phrase = folded(query.value.trim());
  const words = phrase.split(/\s+/);
  const found = everyPart.filter((part) => words.every((word) => keys[part].includes(word)));
  // The whole name comes first, then names that hold the words as they were typed.
  const rank = (/** @type {number} */ part) => (keys[part] === phrase ? 0 : keys[part].includes(phrase) ? 1 : 2);
  const ranked = [0, 1, 2].flatMap((wanted) => found.filter((part) => rank(part) === wanted));
  show(ranked, found.length ? `${counted(found.length, 'part')}${phrase && ' found'}` : 'No part has such a name.');
}

/** @param {number} shape */
function listShape(shape) {
  const parts = everyPart.filter((part) => index.shapes[part].includes(shape));
  query.value = '';
  const copies = index.copies[shape];
  const several = `, ${copies.toLocaleString('en')} copies in all. One part can hold several, as a railing holds posts.`;
  show(parts, `${counted(parts.length, 'part')} with shape ${shape + 1}${copies > parts.length ? several : ''}`);
  byId('lookup').scrollIntoView();
  // The button that was pressed may be gone, and the keyboard needs a place.
  status.tabIndex = -1;
  status.focus({ preventScroll: true });
}

query.addEventListener('input', search);
more.addEventListener('click', () => listMore(MORE_ROWS));
document.addEventListener('click', ({ target }) => {
  const shape = target instanceof HTMLElement ? target.dataset.shape : undefined;
  if (shape) listShape(Number(shape));
});
document.querySelectorAll('[data-shape]').forEach((button) => button.removeAttribute('hidden'));
query.disabled = false;
search();
