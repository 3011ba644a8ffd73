// Writes the package's tarball to dist/, in place of any earlier one.

import { execSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';

const folder = new URL('..', import.meta.url);

// npm packs nothing from outside the package's folder.
for (const name of ['LICENSE-MIT', 'LICENSE-APACHE']) copyFileSync(new URL(`../${name}`, folder), new URL(name, folder));
for (const name of ['dist', 'types']) rmSync(new URL(name, folder), { recursive: true, force: true });
mkdirSync(new URL('dist', folder));
execSync('npm pack --pack-destination dist --loglevel warn', { cwd: folder, stdio: 'inherit' });
