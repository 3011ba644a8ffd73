// meshtwin's notes and errors are written for the command line. This puts them in terms of the page.

import { byId, counted, create } from './dom.js';

/** @import { Model } from './files.js' */

/** The control that stands for each flag. */
const CONTROLS = new Map([
  ['--preset', { name: 'preset', label: 'Preset' }],
  ['--textures', { name: 'textures', label: 'Textures' }],
  ['--max-texture-size', { name: 'size', label: 'Texture size' }],
  ['--simplify', { name: 'simplify', label: 'Simplify' }],
  ['--codec', { name: 'codec', label: 'Codec' }],
]);
const FLAG = /--[a-z][a-z-]+/g;
/** It captures a flag, with its value if it is one that notes give a value for. */
const FLAG_WITH_VALUE = /(--(?:preset|textures|codec) [a-z]+|--[a-z][a-z-]+)/;
const MOST_NAMED_FILES = 3;

/**
 * A note without the sentences that are about a flag that the page has no control for.
 * @param {string} note
 */
export function withoutForeignFlags(note) {
  return note.split(/(?<=\.) /).filter((sentence) => (sentence.match(FLAG) ?? []).every((flag) => CONTROLS.has(flag))).join(' ');
}

/**
 * A text in which each flag is a button for its control.
 * @param {string} text
 * @returns {(Node | string)[]}
 */
export function withControls(text) {
  return text.split(FLAG_WITH_VALUE).map((piece, index) => (index % 2 === 1 && buttonFor(piece)) || piece);
}

/**
 * A flag with a value is set by its button. For one without, the button leads to the control.
 * @param {string} words
 */
function buttonFor(words) {
  const [flag, value] = words.split(' ');
  const control = CONTROLS.get(flag);
  if (!control) return undefined;
  const select = /** @type {HTMLSelectElement} */ (byId('options').querySelector(`[name=${control.name}]`));
  const button = create('button', 'inline', value ? `${control.label}: ${value}` : control.label);
  button.addEventListener('click', () => {
    if (value) {
      select.value = value;
      select.dispatchEvent(new Event('change', { bubbles: true }));
    } else {
      select.closest('details')?.setAttribute('open', '');
      select.focus();
    }
  });
  return button;
}

/**
 * Why a model could not be opened, and what to do about it here.
 * @param {Error} error
 * @param {Model | undefined} model
 * @returns {(Node | string)[]}
 */
export function explain({ message }, model) {
  if (!model?.missing.length || !message.includes('not among the files that were given')) return withControls(message);
  const { name, missing } = model;
  const named = missing.slice(0, MOST_NAMED_FILES).map((path) => `“${path}”`);
  if (missing.length > named.length) named.push(counted(missing.length - named.length, 'more file'));
  const button = create('button', 'inline', 'Open folder');
  button.addEventListener('click', () => byId('folder').click());
  return [`${name} also needs ${new Intl.ListFormat('en-GB').format(named)}. Choose all its files at once, or use `, button, '.'];
}

/**
 * Why three.js could not draw a model. All that it fetches is its decoders, and each browser has its
 * own few words for a download that failed.
 * @param {Error} error
 */
export function explainDrawing({ message }) {
  const isDownload = /failed to fetch|networkerror|load failed|^fetch for/i.test(message);
  return isDownload ? 'its decoder could not be downloaded. Check your connection, and reload the page.' : message;
}
