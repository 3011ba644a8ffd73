// `meshtwin/three`: finds, hides, colours and moves the parts of a model or a tileset in three.js.

export { Parts } from './parts.js';
export { TilesetParts } from './tileset-parts.js';

/** @typedef {import('./part.js').Part} Part */
/** @typedef {import('./tileset-parts.js').PartChanges} PartChanges */
