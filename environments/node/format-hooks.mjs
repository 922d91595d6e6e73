// Module hooks that give import() our answer to what format a file has.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { formatOf, isAmbiguous } from './module-format.js';

// This module is instantiated once per code path, which it is given in its URL.
const root = new URL(import.meta.url).searchParams.get('root') ?? '';

/** @type {import('node:module').LoadHook} */
export function load(url, context, nextLoad) {
  const file = url.startsWith('file:') ? fileURLToPath(url) : '';
  if (!isAmbiguous(file, root)) return nextLoad(url, context);
  const format = formatOf(file, root);
  return { format, source: format === 'module' ? readFileSync(file) : undefined, shortCircuit: true };
}
