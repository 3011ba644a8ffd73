// Joins the node tree and the tables' trees into the one tree that the input had.

import { Box3 } from 'three';
import { guessPairs } from './guess.js';

/** @import { Detachment } from './detachment.js' */
/** @import { Drawable } from './drawables.js' */
/** @import { Part } from './part.js' */
/** @import { Table } from './tables.js' */

/**
 * A range of what an object draws.
 * @typedef {{ drawable: Drawable, start: number, end: number }} Drawing
 */

/** A node that is nothing but a name over more anonymous children than this is a group, not one element. */
const MOST_PIECES = 16;

/** A node or a row. Several may turn out to be one part. */
export class Entry {
  /** @type {Entry[]} */
  children = [];
  /** @type {number[]} */
  nodes = [];
  /** @type {Drawing[]} */
  drawings = [];
  /** @type {Entry | undefined} */
  absorbedBy;
  /** @type {Part | undefined} */
  ownPart;
  /** @type {Detachment | undefined} */
  detachment;

  /**
   * @param {object} data
   * @param {string} data.name
   * @param {string} data.meshName
   * @param {unknown} data.extras
   * @param {{ mesh?: any, primitives?: any[] } | undefined} data.meshExtras
   * @param {Record<string, any> | undefined} data.extensions
   */
  constructor({ name, meshName, extras, meshExtras, extensions }) {
    this.name = name;
    this.meshName = meshName;
    this.extras = extras;
    this.meshExtras = meshExtras;
    this.extensions = extensions;
  }

  get hasData() {
    return this.extras !== undefined || this.extensions !== undefined;
  }

  /**
   * The entry that has taken over this one's drawings, or else this one.
   * @returns {Entry}
   */
  get owner() {
    return this.absorbedBy?.owner ?? this;
  }

  get part() {
    return this.owner.ownPart;
  }

  /**
   * Takes over what another entry of the same part draws. Its children are the caller's to place.
   * @param {Entry} other
   */
  absorb(other) {
    other.absorbedBy = this;
    for (const drawing of other.drawings) this.drawings.push(drawing);
    for (const node of other.nodes) this.nodes.push(node);
    this.meshExtras ??= other.meshExtras;
  }

  /** The box in world space around what it and its descendants draw. */
  box(target = new Box3()) {
    for (const { drawable, start, end } of this.drawings) drawable.expand(target, start, end);
    for (const child of this.children) child.box(target);
    return target;
  }
}

/**
 * Moves a table's rows into the tree. A row whose node stayed becomes one with it.
 * @param {Entry[]} roots
 * @param {Table} table
 * @param {Map<number, Entry>} entriesOfNodes
 */
export function graft(roots, table, entriesOfNodes) {
  const stated = new Map(Object.entries(table.nodes ?? {}).map(([row, node]) => [table.rows[Number(row)], entriesOfNodes.get(node)]));

  /**
   * @param {Entry[]} siblings
   * @param {Entry[]} rows
   */
  function place(siblings, rows) {
    // A table cannot state which rows of a later table are its own nodes.
    const guessed = guessPairs(rows, table.nodes ? siblings.filter((it) => it.nodes.length === 0) : siblings);
    for (const row of rows) {
      const same = stated.get(row) ?? guessed.get(row);
      const { children } = row;
      row.children = [];
      if (same) {
        // The row describes the whole part, whose node may have lost its mesh.
        Object.assign(same, { name: row.name, meshName: row.meshName || same.meshName, meshExtras: row.meshExtras ?? same.meshExtras });
        same.absorb(row);
      } else {
        siblings.push(row);
      }
      if (children.length > 0) place((same ?? row).children, children);
    }
  }

  place(roots, table.roots);
}

/**
 * Makes children that have no name or data of their own one with their parent. Exporters hang an
 * element's meshes on such nodes, and so does meshtwin.
 * @param {Entry[]} roots
 */
export function foldAnonymous(roots) {
  /** @type {Map<string, number>} */
  const meshNameCounts = new Map();
  visit(roots, ({ meshName }) => meshName && meshNameCounts.set(meshName, (meshNameCounts.get(meshName) ?? 0) + 1));

  visit(roots, (parent) => {
    if (!parent.name && !parent.hasData) return;
    const drawsItself = parent.drawings.length > 0;
    const isAnonymous = (/** @type {Entry} */ child) =>
      child.name === parent.name && !child.hasData && (drawsItself || meshNameCounts.get(child.meshName) !== 1);
    for (;;) {
      const pieces = parent.children.filter(isAnonymous);
      const isElement = drawsItself || parent.hasData || pieces.length <= MOST_PIECES || areOfOneMesh(pieces);
      if (pieces.length === 0 || !isElement) return;
      for (const piece of pieces) parent.absorb(piece);
      parent.children = parent.children.flatMap((child) => (child.absorbedBy ? child.children : [child]));
    }
  });
}

/** @param {Entry[]} entries */
function areOfOneMesh(entries) {
  // A mesh that several parts share has lost its name.
  return new Set(entries.map((it) => it.meshName).filter(Boolean)).size === 1;
}

/**
 * Visits each entry before its children.
 * @param {Entry[]} entries
 * @param {(entry: Entry) => unknown} action
 */
function visit(entries, action) {
  for (const entry of entries) {
    action(entry);
    visit(entry.children, action);
  }
}
