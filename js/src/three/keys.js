// The keys by which a part can be looked up.

/** @import { Part } from './part.js' */

/** An IFC GlobalId, or a UUID with or without the suffix that Revit adds. */
export const GUID = /^(?:[0-3][\w$]{21}|\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?:-[\da-f]{8})?\}?)$/i;
/** A key of the extras that holds the part's own ID, and not that of its type or its storey. */
const OWN_ID = /^(?:ifc|revit)?[ _-]?(?:global|unique|element|express|object)?[ _-]?(?:gu|uu)?id$/i;

/**
 * The parts that each key finds, the surest first.
 * @param {Part[]} parts
 */
export function indexByKey(parts) {
  /** @type {Map<string, Set<Part>>} */
  const index = new Map();
  for (const keysOf of [ownKeys, meshKeys, mentionedGuids]) {
    for (const part of parts) {
      for (const key of keysOf(part)) if (key) index.set(key, (index.get(key) ?? new Set()).add(part));
    }
  }
  return index;
}

/** @param {Part} part */
function ownKeys({ name, extras }) {
  return [name, ...ownIds(extras)];
}

/** @param {Part} part */
function meshKeys({ meshName, meshExtras }) {
  return [meshName, ...ownIds(meshExtras.mesh)];
}

/** @param {Part} part */
function mentionedGuids({ extras, meshExtras, extensions }) {
  return guidsIn([extras, meshExtras, extensions], []);
}

/** @param {unknown} extras */
function ownIds(extras) {
  return Object.entries(extras ?? {})
    .filter(([key, value]) => OWN_ID.test(key) && (typeof value === 'string' || typeof value === 'number'))
    .map(([, value]) => String(value));
}

/**
 * @param {unknown} value
 * @param {string[]} found
 */
function guidsIn(value, found) {
  if (typeof value === 'string' && GUID.test(value)) found.push(value);
  if (typeof value === 'object' && value !== null) for (const member of Object.values(value)) guidsIn(member, found);
  return found;
}
