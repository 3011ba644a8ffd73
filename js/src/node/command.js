#!/usr/bin/env node
// `npx meshtwin`. The flags, the output and the exit codes are those of crates/cli.
//
// WebAssembly cannot recover from a panic or from running out of memory. So the command runs in a
// worker, and after a crash a new worker takes over at the next model.

import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

import { explainCrash, start } from '../engine.js';
import { files, removeTemporaryFiles } from './files.js';
import { compile } from './platform.js';
import { withSlashes } from './system.js';
import { terminal } from './terminal.js';

/** @typedef {{ crash?: string, checkpoint?: string }} Handover */

async function supervise() {
  const common = { module: await compile(), args: process.argv.slice(2).map(withSlashes) };
  /** @type {Handover} */
  let handover = {};
  for (;;) {
    const worker = new Worker(new URL(import.meta.url), { workerData: { ...common, ...handover } });
    const [{ exitCode, crash, checkpoint }] = await once(worker, 'message');
    if (exitCode !== undefined) return exitCode;
    // A run that crashes before it gets any further has only its error left to print.
    const isStuck = handover.crash !== undefined && checkpoint === undefined;
    if (isStuck && handover.checkpoint === undefined) throw new Error(crash);
    handover = { crash, checkpoint };
  }
}

/** @param {{ module: WebAssembly.Module, args: string[] } & Handover} handover */
function work({ module, args, crash, checkpoint }) {
  /** @type {string | undefined} */
  let reached;
  const remember = (/** @type {string} */ state) => (reached = state);
  try {
    const wasm = start(module, { files, terminal: { ...terminal, checkpoint: remember } });
    return { exitCode: wasm.command(args, crash, checkpoint) };
  } catch (error) {
    terminal.showProgress();
    removeTemporaryFiles();
    return { crash: explainCrash(error).message, checkpoint: reached };
  }
}

if (isMainThread) process.exitCode = await supervise();
else parentPort?.postMessage(work(workerData));
