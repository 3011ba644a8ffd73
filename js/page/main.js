// Opens a model, optimizes it in a worker, and connects the stage, the tree and the card.

import { optimize } from 'meshtwin';
import { showCard } from './card.js';
import { Comparison } from './comparison.js';
import { byId, inputById } from './dom.js';
import { chosenFiles, droppedFiles, modelAt, modelsAmong } from './files.js';
import { load } from './loader.js';
import { explain, explainDrawing } from './messages.js';
import { Stage } from './stage.js';
import { showSummary } from './summary.js';
import { Tree } from './tree.js';

/** @import { OptimizeOptions, Report } from 'meshtwin' */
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
const modelChoice = /** @type {HTMLSelectElement} */ (byId('model'));
// A part that was found in the tree may lie behind walls, so the rest fades.
const tree = new Tree((part) => select(part, { fadesTheRest: true }));

/** @type {Stage | undefined} */
let stage;
/** The work in progress. Starting more ends it, so the file that was opened last wins. */
let work = new AbortController();
/** @type {Promise<Model> | undefined} */
let opened;
/**
 * The last files that had several models among them.
 * @type {Files}
 */
let offered = new Map();
/**
 * The last result, which comes back if the work after it fails.
 * @type {{ model: Model, choices: Record<string, string>, address: string } | undefined}
 */
let finished;
/** @type {{ model: Model, before: Loaded, comparison: Comparison } | undefined} */
let shown;
/** @type {{ selected: Part | undefined, fadesTheRest: boolean }} */
let selection = { selected: undefined, fadesTheRest: false };

/** @param {Files | Promise<Files>} files */
function open(files) {
  const pending = Promise.resolve(files).then(async (chosen) => {
    const paths = modelsAmong(chosen);
    if (opened === pending && paths.length > 1) offerModels(chosen, paths);
    return modelAt(chosen, paths[0]);
  });
  run(pending);
}

/**
 * Lists several models, of which one is open at a time.
 * @param {Files} chosen
 * @param {string[]} paths
 */
function offerModels(chosen, paths) {
  offered = chosen;
  byId('choice').hidden = false;
  byId('model-count').textContent = `There are ${paths.length.toLocaleString('en')} models. Open one at a time:`;
  modelChoice.replaceChildren(...paths.map((path) => new Option(path, path)));
}

/** @param {Promise<Model>} pending */
async function run(pending) {
  opened = pending;
  work.abort();
  const { signal } = (work = new AbortController());
  const choices = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
  byId('error').textContent = byId('kept').textContent = '';
  byId('result').classList.add('stale');
  download.removeAttribute('href');
  /** @type {Model | undefined} */
  let model;
  try {
    model = await pending;
    signal.throwIfAborted();
    const { name } = model;
    showStep(name, 'read', 0);
    const onProgress = (/** @type {import('meshtwin').Progress} */ { stage, done }) => signal.aborted || showStep(name, stage, done);
    const result = await optimize(model, { ...optionsOf(choices), output: 'result.glb', detail: 'parts', signal, onProgress });
    signal.throwIfAborted();
    showStep(name, 'draw', 0);
    const output = new Blob([result.data], { type: 'model/gltf-binary' });
    await present(model, output, result.report, signal);
    if (finished) URL.revokeObjectURL(finished.address);
    finished = { model, choices, address: URL.createObjectURL(output) };
    download.download = `${name.replace(/\.\w+$/, '')}.${result.report.preset}.glb`;
    byId('choice').hidden = offered.get(modelChoice.value) !== model.data;
  } catch (error) {
    if (signal.aborted) return;
    byId('error').replaceChildren(...explain(/** @type {Error} */ (error), model));
    returnToFinished();
  }
  if (signal.aborted) return;
  if (finished) download.href = finished.address;
  progress.hidden = true;
  byId('step').textContent = '';
  byId('result').classList.remove('stale');
}

/** The last result is still on the page, so the controls must say what it was made with. */
function returnToFinished() {
  if (!finished) return;
  opened = Promise.resolve(finished.model);
  for (const select of form.querySelectorAll('select')) select.value = finished.choices[select.name];
  byId('kept').textContent = `${finished.model.name} is still open, as it was.`;
}

/**
 * @param {Record<string, any>} choices The value of each control.
 * @returns {OptimizeOptions}
 */
function optionsOf({ preset, codec, viewer, textures, size, simplify }) {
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
 * @param {string} name
 * @param {keyof typeof STEPS} step
 * @param {number} done
 */
function showStep(name, step, done) {
  const steps = Object.keys(STEPS);
  Object.assign(progress, { hidden: false, max: steps.length, value: steps.indexOf(step) + done });
  const text = `${STEPS[step]} ${name}…`;
  // Screen readers would repeat it otherwise.
  if (byId('step').textContent !== text) byId('step').textContent = text;
}

function showResult() {
  byId('result').hidden = false;
  byId('welcome').hidden = true;
}

/**
 * @param {Model} model
 * @param {Blob} output
 * @param {Report} report
 * @param {AbortSignal} signal
 */
async function present(model, output, report, signal) {
  const isSameModel = shown?.model === model;
  try {
    stage ??= new Stage((side, hits) => select(shown?.comparison.pick(side, hits)));
    const before = shown && isSameModel ? shown.before : await load(model.data, model.files, stage.renderer);
    const after = await load(output, model.files, stage.renderer);
    signal.throwIfAborted();
    showResult();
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
    byId('error').textContent = `${model.name} was optimized, but cannot be shown here: ${explainDrawing(/** @type {Error} */ (error))}`;
    clearModel();
    showResult();
  }
  showSummary(model.name, report);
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
  if (selected) bringIntoSight();
}

/** On a narrow screen, the stage and the card may each have been scrolled away. */
function bringIntoSight() {
  for (const id of ['card', 'stage']) byId(id).scrollIntoView({ block: 'nearest' });
}

async function fetchSample() {
  const response = await fetch(SAMPLE).catch(() => undefined);
  const data = response?.ok && (await response.blob().catch(() => undefined));
  if (!data) throw new Error('The sample could not be downloaded. Check your connection, and try again.');
  return chosenFiles([new File([data], 'frame.glb')]);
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
  'sample': () => open(fetchSample()),
  'reset': () => stage?.resetView(),
  'zoom': () => {
    if (selection.selected) stage?.frame(selection.selected.box());
    bringIntoSight();
  },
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
modelChoice.addEventListener('change', () => run(modelAt(offered, modelChoice.value)));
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
