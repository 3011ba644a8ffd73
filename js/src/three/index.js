// `meshtwin/three`: finds, hides and colours the parts of a model in three.js.

export { Parts } from './parts.js';

/** @typedef {import('./part.js').Part} Part */
