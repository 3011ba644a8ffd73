// Turns what was chosen or dropped into a model with the files around it.

/**
 * @typedef {Map<string, File>} Files By their paths, with `/` between folders.
 * @typedef {object} Model
 * @property {string} name
 * @property {File} data
 * @property {Files} files Their paths start from the model's own folder.
 * @property {string[]} missing The paths that it names, and that are not among the files.
 */

const MODEL = /\.(glb|gltf)$/i;
const GLB_MAGIC = 0x46546c67;
/** Where a GLB has the length of its JSON, and the JSON itself. */
const [GLB_JSON_LENGTH, GLB_JSON_START] = [12, 20];

/**
 * @param {Iterable<File>} list
 * @returns {Files}
 */
export function chosenFiles(list) {
  return new Map([...list].map((file) => [file.webkitRelativePath || file.name, file]));
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<Files>}
 */
export async function droppedFiles(transfer) {
  // The browser empties the transfer as soon as we wait for anything.
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return chosenFiles(transfer.files);
  return new Map((await Promise.all(entries.map((entry) => (entry ? filesIn(entry) : [])))).flat());
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<[string, File][]>}
 */
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (some.length === 0) return found.flat();
    found.push(...(await Promise.all(some.map(filesIn))));
  }
}

/**
 * The paths of the models, the highest in the folders first. A single file is taken whatever its
 * name, so that meshtwin says what is wrong with it.
 * @param {Files} files
 */
export function modelsAmong(files) {
  const depth = (/** @type {string} */ path) => path.split('/').length;
  const paths = [...files]
    // macOS leaves a hidden "._" twin beside each file in an archive.
    .filter(([, { name }]) => files.size === 1 || (MODEL.test(name) && !name.startsWith('._')))
    .map(([path]) => path);
  if (paths.length === 0) throw new Error('There is no .glb or .gltf among these files.');
  return paths.sort((a, b) => depth(a) - depth(b) || a.localeCompare(b));
}

/**
 * @param {Files} chosen
 * @param {string} path
 * @returns {Promise<Model>}
 */
export async function modelAt(chosen, path) {
  const data = /** @type {File} */ (chosen.get(path));
  const files = new Map([...chosen].map(([other, file]) => [pathFrom(path, other), file]));
  const wanted = await pathsNamedBy(data);
  matchByName(wanted, files);
  return { name: data.name, data, files, missing: wanted.filter((name) => !files.has(name)) };
}

/**
 * A file dialog gives files without their folders. So a file beside the model stands for a missing one
 * of its name, unless the model names two such files, of which it could be either.
 * @param {string[]} wanted
 * @param {Files} files Receives the matches.
 */
function matchByName(wanted, files) {
  const nameOf = (/** @type {string} */ path) => path.slice(path.lastIndexOf('/') + 1).normalize().toLowerCase();
  const beside = Map.groupBy([...files].filter(([path]) => !path.includes('/')), ([path]) => nameOf(path));
  for (const [name, paths] of Map.groupBy(wanted, nameOf)) {
    const candidates = beside.get(name) ?? [];
    if (paths.length === 1 && candidates.length === 1 && !files.has(paths[0])) files.set(paths[0], candidates[0][1]);
  }
}

/**
 * The paths of a model's buffers and images. A damaged model names none, and meshtwin says what is wrong with it.
 * @param {File} model
 * @returns {Promise<string[]>}
 */
async function pathsNamedBy(model) {
  try {
    const header = new DataView(await model.slice(0, GLB_JSON_START).arrayBuffer());
    const isGlb = header.getUint32(0, true) === GLB_MAGIC;
    const json = isGlb ? model.slice(GLB_JSON_START, GLB_JSON_START + header.getUint32(GLB_JSON_LENGTH, true)) : model;
    // Any other file may be huge, and is not worth reading.
    const { buffers = [], images = [] } = isGlb || MODEL.test(model.name) ? JSON.parse(await json.text()) : {};
    const uris = [...buffers, ...images].map(({ uri }) => uri).filter((uri) => uri && !/^(data|https?):/i.test(uri));
    return [...new Set(uris.map(pathOf))];
  } catch {
    return [];
  }
}

/**
 * The key among a model's files of what a URI names.
 * @param {string} uri
 */
export function pathOf(uri) {
  // Some exporters write a bare "%" or Windows' separators.
  const decoded = uri.replace(/(%[\da-f]{2})+/gi, (escapes) => new URLSearchParams(`_=${escapes}`).get('_') ?? escapes);
  return decoded.split(/[/\\]/).filter((step) => step !== '.').join('/');
}

/**
 * @param {string} model
 * @param {string} path
 */
function pathFrom(model, path) {
  const [folders, steps] = [model.split('/').slice(0, -1), path.split('/')];
  while (folders.length > 0 && folders[0] === steps[0]) {
    folders.shift();
    steps.shift();
  }
  return [...folders.map(() => '..'), ...steps].join('/');
}
