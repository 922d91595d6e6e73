// The body of a load request. Its variables may be secrets, so no error quotes any of it.
'use strict';

const { readBody } = require('./body.js');
const { Refusal } = require('./errors.js');

/** @typedef {{filepath: string, functionName: string, variables: Record<string, string>}} LoadRequest */

const MAX_BYTES = 16 << 20;

/**
 * @param {import('./request.js').Request} request
 * @returns {Promise<LoadRequest>}
 */
async function readLoadRequest(request) {
  const { filepath, functionName, envVersion, variables } = parse(await readBody(request, MAX_BYTES));
  if (typeof filepath !== 'string' || !filepath) throw bad('filepath is missing');
  for (const [name, value] of Object.entries(variables ?? {})) {
    if (!/^[^=]+$/.test(name) || typeof value !== 'string' || (name + value).includes('\0')) {
      const needs = 'it needs a name without "=", and text without NUL; deliver binary data as a file';
      throw bad(`the variable ${JSON.stringify(name)} cannot be set: ${needs}`);
    }
  }
  // Version 1 has no entry points.
  return { filepath, functionName: envVersion === 1 ? '' : String(functionName ?? ''), variables: variables ?? {} };
}

/** @param {Buffer} body */
function parse(body) {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    throw bad('it is not JSON of the right shape');
  }
}

/** @param {string} reason */
function bad(reason) {
  return new Refusal(400, `bad load request: ${reason}`);
}

module.exports = { readLoadRequest };
