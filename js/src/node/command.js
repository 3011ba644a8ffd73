#!/usr/bin/env node
// `npx meshtwin`. The flags, the output and the exit codes are those of crates/cli.
//
// WebAssembly cannot recover from a panic or from running out of memory. So the command runs in a
// worker, and after a crash a new worker takes over at the next model. The main thread also
// removes the files that a worker had staged when it crashed, or when the user stopped the command.

import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { isMainThread, MessageChannel, parentPort, receiveMessageOnPort, Worker, workerData } from 'node:worker_threads';

import { explainCrash, start } from '../engine.js';
import { files } from './files.js';
import { compile } from './platform.js';
import { withSlashes } from './system.js';
import { removeTemporaryFiles } from './temporary.js';
import { terminal } from './terminal.js';

/** @import { MessagePort } from 'node:worker_threads' */
/** @typedef {{ crash?: string, checkpoint?: string }} Handover */

/** A worker that waits for a pipe cannot be ended, but it is not staging files either. */
const LONGEST_STOP_MILLISECONDS = 1000;

async function supervise() {
  const common = { module: await compile(), args: process.argv.slice(2).map(withSlashes) };
  /** @type {Handover} */
  let handover = {};
  for (;;) {
    const { exitCode, crash, checkpoint } = await runWorker({ ...common, ...handover });
    if (exitCode !== undefined) return exitCode;
    // A run that crashes before it gets any further has only its error left to print.
    const isStuck = handover.crash !== undefined && checkpoint === undefined;
    if (isStuck && handover.checkpoint === undefined) throw new Error(crash);
    handover = { crash, checkpoint };
  }
}

/**
 * @param {object} job
 * @returns {Promise<{ exitCode?: number } & Handover>}
 */
async function runWorker(job) {
  const { port1: folders, port2: stagingPort } = new MessageChannel();
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { ...job, stagingPort },
    transferList: [stagingPort],
  });
  /** @param {NodeJS.Signals} signal */
  const stop = async (signal) => {
    worker.removeAllListeners('message');
    await Promise.race([worker.terminate(), setTimeout(LONGEST_STOP_MILLISECONDS)]);
    removeTemporaryFiles(new Set(received(folders)));
    // The process still dies of the signal, so that a shell stops the script that started it.
    process.removeAllListeners(signal).kill(process.pid, signal);
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
  const [outcome] = await once(worker, 'message');
  process.off('SIGINT', stop).off('SIGTERM', stop);
  if (outcome.crash !== undefined) removeTemporaryFiles(new Set(received(folders)));
  return outcome;
}

/**
 * @param {MessagePort} port
 * @returns {Generator<string>}
 */
function* received(port) {
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) yield next.message;
}

/** @param {{ module: WebAssembly.Module, args: string[], stagingPort: MessagePort } & Handover} job */
function work({ module, args, stagingPort, crash, checkpoint }) {
  /** @type {typeof files.openTemporary} */
  const openTemporary = (folder, predecessors) => {
    stagingPort.postMessage(folder);
    return files.openTemporary(folder, predecessors);
  };
  /** @type {string | undefined} */
  let reached;
  const remember = (/** @type {string} */ state) => (reached = state);
  try {
    const wasm = start(module, { files: { ...files, openTemporary }, terminal: { ...terminal, checkpoint: remember } });
    return { exitCode: wasm.command(args, crash, checkpoint) };
  } catch (error) {
    terminal.showProgress();
    return { crash: explainCrash(error).message, checkpoint: reached };
  }
}

if (isMainThread) process.exitCode = await supervise();
else parentPort?.postMessage(work(workerData));
