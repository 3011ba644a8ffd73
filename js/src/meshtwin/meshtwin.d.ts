// What crates/wasm exports. `npm run build:wasm` writes the module beside this file.

export class Model {
  constructor(position: number, name: string, data?: Uint8Array);
}

export class Failure {
  readonly code: 'options' | 'model' | 'different';
  readonly message: string;
}

export function optimize(
  model: Model,
  options: string,
  output?: string,
  htmlTitle?: string,
): { readonly json: string; readonly html?: string };

export function inspect(model: Model, options: string): string;

export function verify(before: Model, after: Model, options: string): string;

export function tile(models: Model[], options: string, folder?: string): string;

export function verifyTileset(models: Model[], tileset: Model, options: string): string;

export function command(args: string[], crash?: string, checkpoint?: string): number;

export function initSync(source: { module: WebAssembly.Module }): unknown;
