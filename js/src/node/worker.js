import { parentPort, workerData } from 'node:worker_threads';

import { serve } from '../engine.js';
import { files, pathsUsed } from './files.js';

serve(workerData, {
  post: (message, transfer) => parentPort?.postMessage(message, transfer),
  read: (bytes) => /** @type {Uint8Array} */ (bytes),
  files,
  pathsUsed,
});
