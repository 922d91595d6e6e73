// Runs a function's file as CommonJS or as an ES module.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { declaredType, formatOf, isAmbiguous } = require('./module-format.js');

/** Syntax detection and require() of ES modules became the default together. */
const DETECTS_SYNTAX = Boolean(process.features.require_module);

/**
 * The result is wrapped so that an export named `then` is not taken for a promise.
 * @param {string} file
 * @param {string} root The code path: the file itself, or the directory that holds it.
 * @returns {Promise<{exported: any}>}
 */
async function importFile(file, root) {
  const inherited = inheritedType(root);
  if (inherited) overrideRequireFormat(root);
  const isModule = formatOf(file, root) === 'module';

  // Hooks need a thread, which costs tens of milliseconds: use them only where Node.js could go wrong.
  const moduleBySyntax = isModule && isAmbiguous(file, root) && !declaredType(file, root);
  const undetected = moduleBySyntax && !DETECTS_SYNTAX;
  const misled = file === root ? moduleBySyntax && inherited === 'commonjs' : inherited !== undefined;
  if (undetected || misled) overrideImportFormat(root);

  if (!isModule) return { exported: require(file) };
  try {
    return { exported: await import(pathToFileURL(file).href) };
  } catch (error) {
    throw error instanceof SyntaxError ? withSourceLine(error) : error;
  }
}

/**
 * The "type" that Node.js would take from a package.json that merely lies above the code.
 * @param {string} root
 */
function inheritedType(root) {
  return fs.existsSync(path.join(root, 'package.json')) ? undefined : declaredType(root, path.sep);
}

/** @param {string} root */
function overrideRequireFormat(root) {
  const loaders = /** @type {any} */ (require('node:module'))._extensions;
  const loadByDefault = loaders['.js'];
  loaders['.js'] = (/** @type {any} */ target, /** @type {string} */ file) => {
    if (!isAmbiguous(file, root) || declaredType(file, root)) loadByDefault(target, file);
    else target._compile(fs.readFileSync(file, 'utf8'), file);
  };
}

/** @param {string} root */
function overrideImportFormat(root) {
  const hooks = pathToFileURL(path.join(__dirname, 'format-hooks.mjs'));
  hooks.searchParams.set('root', root);
  require('node:module').register(hooks.href);
}

/**
 * Node.js knows where an ES module's syntax error is, but leaves that out of the
 * stack unless the error is fatal or passes through a vm script.
 * @param {SyntaxError} error
 */
function withSourceLine(error) {
  const { stack } = error;
  const filename = 'rethrow';
  try {
    require('node:vm').runInNewContext('throw error', { error }, { filename });
  } catch {
    if (error.stack?.startsWith(`${filename}:`)) error.stack = stack;
  }
  return error;
}

module.exports = { importFile };
