// Builds crates/wasm into src/wasm. It needs Rust with the target wasm32-unknown-unknown.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

const TARGET = 'wasm32-unknown-unknown';
const MOST_GZIPPED_BYTES = 1_200_000;

const folder = fileURLToPath(new URL('../src/wasm', import.meta.url));

/** @param {string[]} args */
function cargo(...args) {
  return execFileSync('cargo', args, { cwd: folder, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

const crate = ['--locked', '--package', 'meshtwin-wasm'];
cargo('build', ...crate, '--target', TARGET, '--profile', 'wasm');
const metadata = JSON.parse(cargo('metadata', '--format-version=1', '--no-deps'));
const built = path.join(metadata.target_directory, TARGET, 'wasm', 'meshtwin_wasm.wasm');
// Optimizing this tool would take longer than running it.
const tool = ['--features', 'bindings', '--example', 'bindings', '--config', 'profile.dev.opt-level=0'];
cargo('run', ...crate, ...tool, '--', built, folder);

const bytes = readFileSync(path.join(folder, 'meshtwin_bg.wasm'));
const gzipped = gzipSync(bytes, { level: 9 }).length;
console.log(`meshtwin_bg.wasm: ${bytes.length} bytes, ${gzipped} gzipped`);
if (gzipped > MOST_GZIPPED_BYTES) throw new Error(`the WebAssembly may have ${MOST_GZIPPED_BYTES} bytes gzipped`);
