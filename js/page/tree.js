// The tree of parts and its search. Only the rows in sight exist, so any number of parts will do.

import { byId, counted, create, inputById } from './dom.js';

/** @import { Part, Parts } from 'meshtwin/three' */

const TREE_ROW_HEIGHT = matchMedia('(pointer: coarse)').matches ? 38 : 28;
/** A search result has its path on a second line. */
const RESULT_ROW_HEIGHT = 44;
const { compare } = new Intl.Collator(undefined, { numeric: true });

/** @param {Part} part */
export function labelOf(part) {
  return part.meshName || part.name || '(unnamed)';
}

/**
 * The names of a part's ancestors, from the root down.
 * @param {Part} part
 */
export function ancestorsOf(part) {
  /** @type {string[]} */
  const names = [];
  for (let above = part.parent; above; above = above.parent) names.unshift(above.name);
  // A group without a name has its parent's.
  return names.filter((name, index) => name && name !== names[index - 1]);
}

export class Tree {
  #element = byId('tree');
  #search = inputById('search');
  /** @type {Parts | undefined} */
  #parts;
  /** @type {{ part: Part, depth: number, place?: string }[]} */
  #rows = [];
  /** @type {WeakSet<Part>} */
  #expanded = new WeakSet();
  /** The row that the keyboard is on. */
  #active = 0;
  /** @type {Part | undefined} */
  #selected;
  #onSelect;

  /** @param {(part: Part) => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
    this.#element.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.#element);
    this.#element.addEventListener('keydown', (event) => this.#onKey(event));
    this.#search.addEventListener('input', () => {
      this.#list();
      this.#moveTo(0);
    });
    this.#search.addEventListener('keydown', (event) => {
      if (event.key === 'Enter' && this.#rows[0]) onSelect(this.#rows[0].part);
      if (event.key !== 'ArrowDown') return;
      event.preventDefault();
      this.#element.focus();
    });
  }

  /** @param {Parts | undefined} parts */
  show(parts) {
    this.#parts = parts;
    this.#selected = undefined;
    this.#search.value = '';
    // Exporters often wrap everything in a chain of single groups.
    for (let level = parts?.roots; level?.length === 1; level = level[0].children) this.#expanded.add(level[0]);
    this.#list();
    this.#moveTo(0);
  }

  /**
   * Marks a part, and brings its row into sight.
   * @param {Part | undefined} part
   */
  select(part) {
    this.#selected = part;
    for (let above = part?.parent; above; above = above.parent) this.#expanded.add(above);
    if (part && !this.#rows.some((row) => row.part === part)) this.#list();
    const index = this.#rows.findIndex((row) => row.part === part);
    if (index < 0) this.draw();
    else this.#moveTo(index);
  }

  get #query() {
    return this.#search.value.trim().toLowerCase();
  }

  get #rowHeight() {
    return this.#query ? RESULT_ROW_HEIGHT : TREE_ROW_HEIGHT;
  }

  #list() {
    const query = this.#query;
    const all = [...(this.#parts ?? [])];
    this.#rows = [];
    if (query) {
      // What `getAll` finds exactly comes before what merely contains the text.
      const exact = this.#parts?.getAll(this.#search.value.trim()) ?? [];
      const matches = all.filter((part) => searchTextOf(part).includes(query));
      this.#rows = resultRows([...new Set([...exact, ...sorted(matches)])]);
    } else {
      this.#addRows(this.#parts?.roots ?? [], 0);
    }
    byId('count').textContent = query ? `${counted(this.#rows.length, 'part')} found` : '';
  }

  /**
   * @param {readonly Part[]} parts
   * @param {number} depth
   */
  #addRows(parts, depth) {
    for (const part of sorted(parts)) {
      this.#rows.push({ part, depth });
      if (this.#expanded.has(part)) this.#addRows(part.children, depth + 1);
    }
  }

  draw() {
    const { scrollTop, clientHeight } = this.#element;
    const first = Math.floor(scrollTop / this.#rowHeight);
    const inSight = Array.from({ length: Math.ceil(clientHeight / this.#rowHeight) + 1 }, (_, offset) => first + offset);
    const indices = [...new Set([...inSight, this.#active])].filter((index) => this.#rows[index]);
    this.#content.style.height = `${this.#rows.length * this.#rowHeight}px`;
    this.#content.replaceChildren(...indices.map((index) => this.#createRow(index)));
    this.#element.setAttribute('aria-activedescendant', `row-${this.#active}`);
  }

  get #content() {
    return /** @type {HTMLElement} */ (this.#element.firstElementChild);
  }

  /** @param {number} index */
  #createRow(index) {
    const { part, depth, place } = this.#rows[index];
    const twisty = create('span', 'twisty');
    const label = create('span', 'label', labelOf(part));
    const row = place === undefined ? create('div', '', twisty, label) : create('div', 'result', label, create('span', 'place quiet', create('bdi', '', place)));
    const title = [...ancestorsOf(part), labelOf(part)].join(' › ');
    Object.assign(row, { id: `row-${index}`, role: 'treeitem', title, ariaLevel: depth + 1, ariaSelected: part === this.#selected });
    if (this.#canExpand(part)) row.ariaExpanded = String(this.#expanded.has(part));
    row.classList.toggle('active', index === this.#active);
    row.classList.toggle('unseen', !part.visible);
    row.style.cssText = `top: ${index * this.#rowHeight}px; height: ${this.#rowHeight}px; --depth: ${depth}`;
    row.addEventListener('click', ({ target }) => {
      this.#active = index;
      if (target === twisty && this.#canExpand(part)) this.#toggle(part);
      else this.#onSelect(part);
    });
    return row;
  }

  /** @param {Part} part */
  #canExpand(part) {
    return part.children.length > 0 && !this.#query;
  }

  /** @param {Part} part */
  #toggle(part) {
    if (!this.#expanded.delete(part)) this.#expanded.add(part);
    this.#list();
    this.draw();
  }

  /** @param {number} index */
  #moveTo(index) {
    this.#active = Math.max(0, Math.min(index, this.#rows.length - 1));
    const element = this.#element;
    const top = this.#active * this.#rowHeight;
    this.#content.style.height = `${this.#rows.length * this.#rowHeight}px`;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + this.#rowHeight - element.clientHeight));
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const active = this.#active;
    const part = this.#rows[active]?.part;
    if (!part) return;
    const [canExpand, isExpanded] = [this.#canExpand(part), this.#expanded.has(part)];
    const page = Math.floor(this.#element.clientHeight / this.#rowHeight);
    const parentIndex = () => this.#rows.findIndex((row) => row.part === (part.parent ?? part));
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      'ArrowDown': () => this.#moveTo(active + 1),
      'ArrowUp': () => this.#moveTo(active - 1),
      'PageDown': () => this.#moveTo(active + page),
      'PageUp': () => this.#moveTo(active - page),
      'Home': () => this.#moveTo(0),
      'End': () => this.#moveTo(Infinity),
      'ArrowRight': () => canExpand && (isExpanded ? this.#moveTo(active + 1) : this.#toggle(part)),
      'ArrowLeft': () => (canExpand && isExpanded ? this.#toggle(part) : this.#moveTo(parentIndex())),
      'Enter': () => this.#onSelect(part),
      ' ': () => this.#onSelect(part),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

/**
 * Gives each search result its path. Results that would still read alike are numbered.
 * @param {Part[]} parts
 */
function resultRows(parts) {
  const paths = parts.map(ancestorsOf);
  // The start that all paths share tells nothing apart, so only its last step is shown.
  const firstDifference = paths[0]?.findIndex((name, step) => paths.some((path) => path[step] !== name));
  const shared = firstDifference >= 0 ? firstDifference : paths[0]?.length;
  const rows = parts.map((part, index) => ({ part, depth: 0, place: paths[index].slice(Math.max(shared - 1, 0)).join(' › ') }));
  for (const alike of Map.groupBy(rows, ({ part, place }) => `${place}\n${labelOf(part)}`).values()) {
    if (alike.length > 1) alike.forEach((row, index) => (row.place = `${row.place} (${index + 1} of ${alike.length})`.trim()));
  }
  return rows;
}

/** @param {readonly Part[]} parts */
function sorted(parts) {
  return parts.toSorted((a, b) => compare(labelOf(a), labelOf(b)));
}

/** @param {Part} part */
function searchTextOf({ name, meshName, extras, meshExtras, extensions }) {
  /** @type {(value: unknown) => unknown[]} */
  const valuesIn = (value) => (typeof value === 'object' ? Object.values(value ?? {}).flatMap(valuesIn) : [value]);
  return valuesIn([name, meshName, extras, meshExtras, extensions]).join('\n').toLowerCase();
}
