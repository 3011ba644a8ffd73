// Reads the identity tables, in which parts that left the node tree keep their names and data.

import { Entry } from './tree.js';

/** @import { GLTFParser } from 'three/addons/loaders/GLTFLoader.js' */

/**
 * @typedef {object} Table
 * @property {Entry[]} rows
 * @property {Entry[]} roots
 * @property {number} firstRow The rows before this one are features of the input's own table, and no parts.
 * @property {Record<string, number>} [nodes] For rows whose node also stayed, its index. The first
 *   release did not write this.
 * @typedef {{ values: number, stringOffsets: number, stringOffsetType?: keyof typeof OFFSET_TYPES }} Column
 */

const CLASS = /^meshtwin_part(_\d+)?$/;
const OFFSET_TYPES = { UINT8: Uint8Array, UINT16: Uint16Array, UINT32: Uint32Array, UINT64: BigUint64Array };
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/**
 * @param {GLTFParser} parser
 * @returns {Promise<Map<number, Table>>} By their index among all the file's property tables.
 */
export async function readTables(parser) {
  /** @type {any[]} */
  const definitions = parser.json.extensions?.EXT_structural_metadata?.propertyTables ?? [];
  const tables = new Map();
  for (const [index, definition] of definitions.entries()) {
    if (CLASS.test(definition.class)) tables.set(index, await readTable(parser, definition));
  }
  return tables;
}

/**
 * The columns that `--column` adds repeat what is in the extras, and need no reading.
 * @param {GLTFParser} parser
 * @param {{ count: number, properties: Record<string, Column>, extras?: any }} definition
 * @returns {Promise<Table>}
 */
async function readTable(parser, { count, properties, extras: tableExtras }) {
  const [name, mesh, extras, meshExtras, extensions] = await Promise.all(
    ['name', 'mesh', 'extras', 'meshExtras', 'extensions'].map((key) => readStrings(parser, properties[key], count)),
  );
  const parse = (/** @type {string} */ text) => (text ? JSON.parse(text) : undefined);
  const rows = Array.from({ length: count }, (_, row) => new Entry({
    name: name(row),
    meshName: mesh(row),
    extras: parse(extras(row)),
    meshExtras: parse(meshExtras(row)),
    extensions: parse(extensions(row)),
  }));

  /** @type {Entry[]} */
  const roots = [];
  const parents = new Uint32Array(await parser.getDependency('bufferView', properties.parent.values), 0, count);
  const firstRow = tableExtras?.meshtwinInputRows ?? 0;
  for (let row = firstRow; row < count; row++) (parents[row] === row ? roots : rows[parents[row]].children).push(rows[row]);
  return { rows, roots, firstRow, nodes: tableExtras?.meshtwinNodes };
}

/**
 * @param {GLTFParser} parser
 * @param {Column | undefined} column It is left out when every string is empty.
 * @param {number} count
 * @returns {Promise<(row: number) => string>}
 */
async function readStrings(parser, column, count) {
  if (!column) return () => '';
  const bytes = new Uint8Array(await parser.getDependency('bufferView', column.values));
  const Offsets = OFFSET_TYPES[column.stringOffsetType ?? 'UINT32'];
  const offsets = new Offsets(await parser.getDependency('bufferView', column.stringOffsets), 0, count + 1);
  return (row) => decoder.decode(bytes.subarray(Number(offsets[row]), Number(offsets[row + 1])));
}
