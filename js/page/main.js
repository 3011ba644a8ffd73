// Opens a model, optimizes it in a worker, and connects the stage, the tree and the card.

import { optimize } from 'meshtwin';
import { showCard } from './card.js';
import { Comparison } from './comparison.js';
import { byId, inputById } from './dom.js';
import { chosenFiles, droppedFiles, modelAmong } from './files.js';
import { load } from './loader.js';
import { Stage } from './stage.js';
import { showSummary } from './summary.js';
import { Tree } from './tree.js';

/** @import { OptimizeOptions, Result } from 'meshtwin' */
/** @import { Part } from 'meshtwin/three' */
/** @import { Files, Model } from './files.js' */
/** @import { Loaded } from './loader.js' */

const SAMPLE = new URL('../../assets/frame.glb', import.meta.url);
const STEPS = {
  read: 'Reading',
  images: 'Shrinking the images of',
  parts: 'Finding the parts of',
  match: 'Finding copies in',
  plan: 'Planning',
  rewrite: 'Rewriting',
  verify: 'Checking',
  write: 'Writing',
  report: 'Describing',
  draw: 'Drawing',
};

const form = /** @type {HTMLFormElement} */ (byId('options'));
const download = /** @type {HTMLAnchorElement} */ (byId('download'));
const progress = /** @type {HTMLProgressElement} */ (byId('progress'));
// A part that was found in the tree may lie behind walls, so the rest fades.
const tree = new Tree((part) => select(part, { fadesTheRest: true }));

/** @type {Stage | undefined} */
let stage;
/** The work in progress. Starting more ends it, so the file that was opened last wins. */
let work = new AbortController();
/** @type {Promise<Model> | undefined} */
let opened;
/** @type {{ model: Model, before: Loaded, comparison: Comparison } | undefined} */
let shown;
/** @type {{ selected: Part | undefined, fadesTheRest: boolean }} */
let selection = { selected: undefined, fadesTheRest: false };

/** @param {Files | Promise<Files>} files */
function open(files) {
  opened = Promise.resolve(files).then(modelAmong);
  run(opened);
}

/** @param {Promise<Model>} pending */
async function run(pending) {
  work.abort();
  const { signal } = (work = new AbortController());
  byId('error').textContent = '';
  byId('result').classList.add('stale');
  URL.revokeObjectURL(download.href);
  download.removeAttribute('href');
  try {
    const model = await pending;
    signal.throwIfAborted();
    showStep(model, 'read', 0);
    const onProgress = (/** @type {import('meshtwin').Progress} */ it) => signal.aborted || showStep(model, it.stage, it.done);
    const result = await optimize(model, { ...chosenOptions(), output: 'result.glb', detail: 'parts', signal, onProgress });
    signal.throwIfAborted();
    showStep(model, 'draw', 0);
    await present(model, result, signal);
  } catch (error) {
    if (signal.aborted) return;
    byId('error').textContent = /** @type {Error} */ (error).message;
    // An earlier model's figures must not stand under this one's error.
    clearModel();
    showResult(false);
  }
  if (signal.aborted) return;
  progress.hidden = true;
  byId('step').textContent = '';
  byId('result').classList.remove('stale');
}

/** @returns {OptimizeOptions} */
function chosenOptions() {
  const { preset, codec, viewer, textures, size, simplify } = /** @type {any} */ (Object.fromEntries(new FormData(form)));
  return {
    preset,
    ...(codec && preset === 'web' && { codec }),
    ...(viewer && { for: [viewer] }),
    ...(textures && { textures }),
    ...(size && { maxTextureSize: Number(size) }),
    ...(simplify && { simplify }),
  };
}

/**
 * @param {Model} model
 * @param {keyof typeof STEPS} step
 * @param {number} done
 */
function showStep(model, step, done) {
  const steps = Object.keys(STEPS);
  Object.assign(progress, { hidden: false, max: steps.length, value: steps.indexOf(step) + done });
  const text = `${STEPS[step]} ${model.name}…`;
  // Screen readers would repeat it otherwise.
  if (byId('step').textContent !== text) byId('step').textContent = text;
}

/** @param {boolean} isShown */
function showResult(isShown) {
  byId('result').hidden = !isShown;
  byId('welcome').hidden = isShown;
}

/**
 * @param {Model} model
 * @param {Result} result
 * @param {AbortSignal} signal
 */
async function present(model, { data, report }, signal) {
  const output = new Blob([data], { type: 'model/gltf-binary' });
  const isSameModel = shown?.model === model;
  try {
    stage ??= new Stage((side, hits) => select(shown?.comparison.pick(side, hits)));
    const before = shown && isSameModel ? shown.before : await load(model.data, model.files, stage.renderer);
    const after = await load(output, model.files, stage.renderer);
    signal.throwIfAborted();
    showResult(true);
    if (!isSameModel) {
      clearModel();
      stage.show('before', before.scene);
      tree.show(before.parts);
    }
    stage.show('after', after.scene);
    shown = { model, before, comparison: new Comparison(before, after, report) };
    refresh();
  } catch (error) {
    signal.throwIfAborted();
    // The result is good even if three.js, or this device, cannot draw it.
    byId('error').textContent = `${model.name} was optimized, but cannot be shown here: ${/** @type {Error} */ (error).message}`;
    clearModel();
    showResult(true);
  }
  showSummary(model.name, report);
  download.href = URL.createObjectURL(output);
  download.download = `${model.name.replace(/\.\w+$/, '')}.${report.preset}.glb`;
}

function clearModel() {
  shown = undefined;
  stage?.show('before', undefined);
  stage?.show('after', undefined);
  tree.show(undefined);
  select(undefined);
}

/** @param {Part | undefined} selected */
function select(selected, { fadesTheRest = false } = {}) {
  selection = { selected, fadesTheRest };
  tree.select(selected);
  refresh();
}

function refresh() {
  shown?.comparison.paint({ ...selection, coloursByShape: inputById('by-shape').checked });
  byId('show-all').hidden = !shown?.comparison.hidesAny;
  showCard(selection.selected, shown?.comparison);
  tree.draw();
  stage?.requestDraw();
}

/** @type {Record<string, () => void>} */
const BUTTONS = {
  'sample': () => open(fetch(SAMPLE).then(async (it) => chosenFiles([new File([await it.blob()], 'frame.glb')]))),
  'reset': () => stage?.resetView(),
  'zoom': () => selection.selected && stage?.frame(selection.selected.box()),
  'deselect': () => select(undefined),
  'by-shape': refresh,
  'hide': () => {
    if (selection.selected) shown?.comparison.toggle(selection.selected);
    select(selection.selected);
  },
  'show-all': () => {
    shown?.comparison.showAll();
    refresh();
  },
};
for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener('click', action);
form.addEventListener('change', () => opened && run(opened));
addEventListener('keydown', ({ key }) => key === 'Escape' && select(undefined));

for (const input of [inputById('files'), inputById('folder')]) {
  for (const button of document.querySelectorAll(`[data-opens=${input.id}]`)) button.addEventListener('click', () => input.click());
  input.addEventListener('change', () => {
    if (input.files?.length) open(chosenFiles(input.files));
    // Choosing the same file again, perhaps rebuilt since, must count as a change.
    input.value = '';
  });
}

addEventListener('dragover', (event) => {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  document.body.classList.add('dropping');
});
addEventListener('dragleave', ({ relatedTarget }) => relatedTarget || document.body.classList.remove('dropping'));
addEventListener('drop', (event) => {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  document.body.classList.remove('dropping');
  open(droppedFiles(event.dataTransfer));
});
