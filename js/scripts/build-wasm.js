// Builds crates/wasm into src/meshtwin. It needs Rust with the target wasm32-unknown-unknown, and clang
// for libwebp and Brotli.

import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const TARGET = 'wasm32-unknown-unknown';

const folder = fileURLToPath(new URL('../src/meshtwin', import.meta.url));
// The target has no C library, so both are compiled against the few declarations that they need.
const headers = fileURLToPath(new URL('../../crates/textures/wasm-include', import.meta.url));
const env = { ...process.env, CC_SHELL_ESCAPED_FLAGS: '1', CFLAGS_wasm32_unknown_unknown: `-I${JSON.stringify(headers)}` };

/**
 * Returns what cargo printed. A failure ends the script, with no stack trace to bury cargo's message.
 * @param {string[]} args
 */
function cargo(...args) {
  const run = spawnSync('cargo', args, { cwd: folder, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  if (run.status === 0) return run.stdout;
  if (run.error) console.error(run.error.message);
  console.error(`\nThe WebAssembly was not built. It needs clang, Rust, and: rustup target add ${TARGET}`);
  process.exit(1);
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
