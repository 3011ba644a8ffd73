// A web server on the loopback interface that sends everything with Brotli, as a real site would.

import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';

const BROTLI_QUALITY = 6;
const PACKAGE = new URL('../..', import.meta.url);

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  '.glb': 'model/gltf-binary',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.wasm': 'application/wasm',
};

/**
 * @param {Buffer} bytes
 * @returns {Buffer}
 */
export function compressed(bytes) {
  return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY } });
}

/**
 * Serves the given models, and the files of this package. Each file is compressed only once.
 * @param {Map<string, Buffer>} models The compressed body at each path of the site.
 * @returns {Promise<{ origin: string, close: () => void }>}
 */
export async function serve(models) {
  const bodies = new Map(models);
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    const file = new URL(`.${pathname}`, PACKAGE);
    const type = CONTENT_TYPES[extname(pathname)];
    if (!bodies.has(pathname) && type && existsSync(file)) bodies.set(pathname, compressed(readFileSync(file)));
    const body = bodies.get(pathname);
    if (!body) return response.writeHead(404).end();
    response.writeHead(200, { 'Content-Type': type, 'Content-Encoding': 'br', 'Content-Length': body.length }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
