// A browser's worker. ../browser.js says why it lies in this folder.

import { serve } from '../engine.js';

/** @import { Bytes } from '../protocol.js' */

/** @type {new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer }} */
const FileReaderSync = Reflect.get(globalThis, 'FileReaderSync');

/** @param {Bytes} bytes */
function read(bytes) {
  return bytes instanceof Blob ? new Uint8Array(new FileReaderSync().readAsArrayBuffer(bytes)) : bytes;
}

/** Only `resourceRoot` leads here, and it asks for this first. */
function realPath() {
  throw new Error('a browser has no folders, so give the files with the model');
}

self.onmessage = (event) =>
  serve(event.data, {
    post: (message, transfer) => self.postMessage(message, { transfer }),
    read,
    files: { realPath },
    pathsUsed: new Set(),
  });
