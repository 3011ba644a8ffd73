// The tree of parts and its search. Only the rows in sight exist, so any number of parts will do.

import { byId, counted, create, inputById } from './dom.js';

/** @import { Part, Parts } from 'meshtwin/three' */

const ROW_HEIGHT = matchMedia('(pointer: coarse)').matches ? 38 : 28;
const { compare } = new Intl.Collator(undefined, { numeric: true });

/** @param {Part} part */
export function labelOf(part) {
  return part.meshName || part.name || '(unnamed)';
}

export class Tree {
  #element = byId('tree');
  #search = inputById('search');
  /** @type {Parts | undefined} */
  #parts;
  /** @type {{ part: Part, depth: number }[]} */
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

  #list() {
    const query = this.#query;
    const all = [...(this.#parts ?? [])];
    this.#rows = [];
    if (query) {
      // What `getAll` finds exactly comes before what merely contains the text.
      const exact = this.#parts?.getAll(this.#search.value.trim()) ?? [];
      const matches = all.filter((part) => searchTextOf(part).includes(query));
      this.#rows = [...new Set([...exact, ...sorted(matches)])].map((part) => ({ part, depth: 0 }));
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
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const inSight = Array.from({ length: Math.ceil(clientHeight / ROW_HEIGHT) + 1 }, (_, offset) => first + offset);
    const indices = [...new Set([...inSight, this.#active])].filter((index) => this.#rows[index]);
    this.#content.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#content.replaceChildren(...indices.map((index) => this.#createRow(index)));
    this.#element.setAttribute('aria-activedescendant', `row-${this.#active}`);
  }

  get #content() {
    return /** @type {HTMLElement} */ (this.#element.firstElementChild);
  }

  /** @param {number} index */
  #createRow(index) {
    const { part, depth } = this.#rows[index];
    const twisty = create('span', 'twisty');
    const row = create('div', '', twisty, create('span', 'label', labelOf(part)));
    Object.assign(row, { id: `row-${index}`, role: 'treeitem', title: labelOf(part), ariaLevel: depth + 1, ariaSelected: part === this.#selected });
    if (this.#canExpand(part)) row.ariaExpanded = String(this.#expanded.has(part));
    row.classList.toggle('active', index === this.#active);
    row.classList.toggle('unseen', !part.visible);
    row.style.cssText = `top: ${index * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px; --depth: ${depth}`;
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
    const top = this.#active * ROW_HEIGHT;
    this.#content.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + ROW_HEIGHT - element.clientHeight));
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const active = this.#active;
    const part = this.#rows[active]?.part;
    if (!part) return;
    const [canExpand, isExpanded] = [this.#canExpand(part), this.#expanded.has(part)];
    const page = Math.floor(this.#element.clientHeight / ROW_HEIGHT);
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
