// Builds crates/wasm into src/wasm. It needs Rust with the target wasm32-unknown-unknown.

import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const TARGET = 'wasm32-unknown-unknown';

const folder = fileURLToPath(new URL('../src/wasm', import.meta.url));

/** @param {string[]} args */
function cargo(...args) {
  return execFileSync('cargo', args, { cwd: folder, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

const crate = ['--locked', '--package', 'meshtwin-wasm'];
// Copying 16 bytes at a time makes the code smaller, and changes no result. The flag goes to the last
// crate only, where all code is generated, so that no library switches to SIMD arithmetic of its own.
cargo('rustc', ...crate, '--lib', '--target', TARGET, '--profile', 'wasm', '--', '-Ctarget-feature=+simd128');
const metadata = JSON.parse(cargo('metadata', '--format-version=1', '--no-deps'));
const built = path.join(metadata.target_directory, TARGET, 'wasm', 'meshtwin_wasm.wasm');
// Optimizing this tool would take longer than running it.
const tool = ['--features', 'bindings', '--example', 'bindings', '--config', 'profile.dev.opt-level=0'];
cargo('run', ...crate, ...tool, '--', built, folder);
