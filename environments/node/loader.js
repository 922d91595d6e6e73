// From a code path and an entry point to the function.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { Refusal } = require('./errors.js');
const { importFile } = require('./modules.js');

/** @typedef {(...args: any[]) => any} Handler */

const EXTENSIONS = ['.js', '.mjs', '.cjs'];

/**
 * @param {string} codePath A directory or a single file.
 * @param {string} entryPoint `file.export`, `file` or empty.
 * @returns {Promise<Handler>}
 */
async function loadFunction(codePath, entryPoint) {
  if (!fs.existsSync(codePath)) throw new Refusal(500, `there is no code at ${codePath}`);
  const root = fs.realpathSync.native(codePath);
  const { file, exportName } = isFile(root)
    ? { file: root, exportName: splitEntryPoint(entryPoint).exportName }
    : locate(root, entryPoint);

  const { exported } = await importFile(file, root);
  // A default export is nested twice when a compiler has turned an ES module into CommonJS.
  const layers = [exported, exported?.default, exported?.default?.default];
  const candidates = exportName ? layers.map((layer) => layer?.[exportName]) : layers;
  // A bare word names a file, but a single file has no name, so there it may be an export.
  if (file === root && !exportName) candidates.push(exported?.[entryPoint]);
  const handler = candidates.find((candidate) => typeof candidate === 'function');
  if (handler) return handler;

  const subject = file === root ? 'the code' : path.relative(root, file);
  const wanted = exportName ? `a function named "${exportName}"` : 'a function by default';
  throw new Refusal(500, `entry point "${entryPoint}": ${subject} does not export ${wanted}; ${listExports(exported)}`);
}

/** @param {string} entryPoint */
function splitEntryPoint(entryPoint) {
  const dot = entryPoint.lastIndexOf('.');
  if (dot <= entryPoint.lastIndexOf('/')) return { stem: entryPoint, exportName: '' };
  return { stem: entryPoint.slice(0, dot), exportName: entryPoint.slice(dot + 1) };
}

/**
 * @param {string} directory
 * @param {string} entryPoint
 */
function locate(directory, entryPoint) {
  const { stem, exportName } = splitEntryPoint(entryPoint);
  const names = stem ? spellings(stem) : defaultNames(directory);
  const file = names.map((name) => path.join(directory, name)).find(isFile);
  if (file) return { file, exportName };

  const present = fs.readdirSync(directory, { withFileTypes: true });
  const listing = present.map((entry) => entry.name + (entry.isDirectory() ? '/' : '')).sort();
  throw new Refusal(
    500,
    `entry point "${entryPoint}": looked for ${names.join(', ')}; the package has ${abridge(listing)}`,
  );
}

/** @param {string} stem */
function spellings(stem) {
  const withExtensions = (/** @type {string} */ name) => EXTENSIONS.map((extension) => name + extension);
  return [...withExtensions(stem), stem, ...withExtensions(`${stem}/index`)];
}

/**
 * The files that an empty entry point may mean, best first.
 * @param {string} directory
 */
function defaultNames(directory) {
  const scripts = fs.readdirSync(directory).filter((name) => /^[^.].*\.[mc]?js$/.test(name));
  if (scripts.length === 1) return scripts;
  const manifest = path.join(directory, 'package.json');
  const main = isFile(manifest) ? require(manifest).main : undefined;
  const declared = typeof main === 'string' ? spellings(main) : [];
  return [...declared, 'index.js', 'index.mjs', 'index.cjs', 'main.js', ...scripts.sort()];
}

/** @param {any} exported */
function listExports(exported) {
  const names = Object.keys(exported ?? {}).map((name) => `${name} (${typeof exported[name]})`);
  if (typeof exported === 'function') names.unshift('default (function)');
  return `it exports ${abridge(names)}`;
}

/** @param {string[]} names */
function abridge(names) {
  const shown = 30;
  if (names.length === 0) return 'nothing';
  return names.slice(0, shown).join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');
}

/** @param {string} file */
function isFile(file) {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

module.exports = { loadFunction };
