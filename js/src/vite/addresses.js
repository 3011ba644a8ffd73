// Finds the expressions `new URL('./plant.glb?meshtwin', import.meta.url)` in a module.

export const QUERY = /[?&]meshtwin(?![\w.-])/;

const STRING = /'[^'\n]*'|"[^"\n]*"|`[^`]*`/.source;
const NEW_URL = new RegExp(`\\bnew\\s+URL\\s*\\(((?:${STRING}|\\([^()]*\\)|[^,()'"\`])+),\\s*import\\.meta\\.url\\b`, 'dg');
const ONE_STRING = new RegExp(`^(?:${STRING})$`);
/** Vite turns such a template into an import of every file that it matches. */
const GLOB = /^`(?!\$\{)[^`]*\$\{[^`]*`$/;

/**
 * The first argument of one such expression.
 * @typedef {object} Address
 * @property {number} start
 * @property {number} end
 * @property {string} source
 * @property {string} [value] It is undefined if only the running program knows it.
 */

/**
 * @param {string} code
 * @param {(code: string) => object} parse
 * @returns {Address[]}
 */
export function findAddresses(code, parse) {
  const matches = [...code.matchAll(NEW_URL)].filter(([, argument]) => QUERY.test(argument) && !GLOB.test(argument.trim()));
  if (matches.length === 0) return [];
  const starts = startsOfNewExpressions(code, parse);
  return matches.filter(({ index }) => starts?.has(index) ?? true).map((match) => {
    const [start, end] = /** @type {[number, number][]} */ (match.indices)[1];
    const source = match[1].trim();
    const isConstant = ONE_STRING.test(source) && !source.includes('${');
    return { start, end, source, value: isConstant ? source.slice(1, -1) : undefined };
  });
}

/**
 * Tells code from comments and strings that look like it.
 * @param {string} code
 * @param {(code: string) => object} parse
 * @returns {Set<number> | undefined} Nothing for a component that a later plugin has yet to make JavaScript.
 */
function startsOfNewExpressions(code, parse) {
  /** @type {any[]} */
  const pending = [];
  try {
    pending.push(parse(code));
  } catch {
    return undefined;
  }
  const starts = new Set();
  for (const node of pending) {
    if (node.type === 'NewExpression') starts.add(node.start);
    for (const child of Object.values(node)) if (typeof child === 'object' && child !== null) pending.push(child);
  }
  return starts;
}
