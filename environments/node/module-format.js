// Whether a file is CommonJS or an ES module, going by its own package alone.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

/**
 * @param {string} file
 * @param {string} root The code path. No package.json above it counts.
 * @returns {'module' | 'commonjs'}
 */
function formatOf(file, root) {
  if (file.endsWith('.mjs')) return 'module';
  if (file.endsWith('.cjs')) return 'commonjs';
  const declared = declaredType(file, root);
  if (declared) return declared;
  return hasModuleSyntax(fs.readFileSync(file, 'utf8')) ? 'module' : 'commonjs';
}

/**
 * Reads "type" from the package.json nearest to a file, looking no higher than `top`.
 * @param {string} file
 * @param {string} top
 * @returns {'module' | 'commonjs' | undefined}
 */
function declaredType(file, top) {
  for (let current = file; current !== top && current !== path.dirname(current); ) {
    current = path.dirname(current);
    if (path.basename(current) === 'node_modules') break;
    const manifest = path.join(current, 'package.json');
    if (!fs.existsSync(manifest)) continue;
    const { type } = require(manifest);
    return type === 'module' || type === 'commonjs' ? type : undefined;
  }
  return undefined;
}

/** @param {string} source */
function hasModuleSyntax(source) {
  if (!/\b(import|export|await)\b/.test(source)) return false;
  try {
    require('node:vm').compileFunction(source);
    return false;
  } catch (error) {
    // A mistake can come before the first keyword that CommonJS would reject.
    const complaint = /** @type {Error} */ (error).message;
    return /\b(import|export)\b/.test(complaint) || /(^|;)[ \t]*(export[\s{*]|import\s*[\w{*'"])/m.test(source);
  }
}

/**
 * Says whether a file is part of the code, with a name that leaves its format open.
 * @param {string} file
 * @param {string} root
 */
function isAmbiguous(file, root) {
  return file === root ? !/\.[mc]js$/.test(file) : file.startsWith(root + path.sep) && file.endsWith('.js');
}

module.exports = { declaredType, formatOf, isAmbiguous };
