// Loads the runtime's own files. Node.js would search for each, which takes longer than compiling it.
'use strict';

const { readFileSync } = require('node:fs');

const Module = /** @type {any} */ (module.constructor);

/** @type {Map<string, NodeJS.Module>} */
const loaded = new Map();

/**
 * Is require() in those files. They are all in this directory, name each other as `./name.js`, and form no cycle.
 * @param {string} name
 */
function requireOwn(name) {
  if (!name.startsWith('./')) return require(name);
  if (!loaded.has(name)) {
    const file = __dirname + name.slice(1);
    const own = Object.assign(new Module(), { filename: file, require: requireOwn });
    own._compile(readFileSync(file, 'utf8'), file);
    loaded.set(name, own);
  }
  return loaded.get(name)?.exports;
}

module.exports = { requireOwn };
