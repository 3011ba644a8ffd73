// Turns what was chosen or dropped into a model with the files around it.

/**
 * @typedef {Map<string, File>} Files By their paths, with `/` between folders.
 * @typedef {{ name: string, data: File, files: Files }} Model Its files' paths start from its own folder.
 */

const MODEL = /\.(glb|gltf)$/i;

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
 * The model that lies highest in the folders. A single file is taken whatever its name, so that
 * meshtwin says what is wrong with it.
 * @param {Files} files
 * @returns {Model}
 */
export function modelAmong(files) {
  const depth = (/** @type {string} */ path) => path.split('/').length;
  const [path, data] = [...files]
    // macOS leaves a hidden "._" twin beside each file in an archive.
    .filter(([, { name }]) => files.size === 1 || (MODEL.test(name) && !name.startsWith('._')))
    .sort(([a], [b]) => depth(a) - depth(b) || a.localeCompare(b))[0] ?? [];
  if (!path || !data) throw new Error('There is no .glb or .gltf among these files.');
  return { name: data.name, data, files: new Map([...files].map(([other, file]) => [pathFrom(path, other), file])) };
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
