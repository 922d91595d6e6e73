// Errors as a function's author should see them.
'use strict';

const { inspect } = require('node:util');

/** A request that the runtime turns down. Its message is the whole explanation. */
class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Gives the interpreter's account of an error, less the frames of Node.js and of this runtime.
 * @param {unknown} error
 */
function describeError(error) {
  if (error instanceof Refusal) return error.message;
  return trace(error) + remedy(error);
}

/** @param {unknown} error */
function trace(error) {
  const lines = inspect(error).split('\n');
  // inspect opens an error's properties at the end of its last frame.
  return lines
    .map((line) => (isForeign(line) ? line.slice(line.endsWith(' {') ? -2 : line.length) : `\n${line}`))
    .join('')
    .trim();
}

/**
 * Says what to do about a missing package. A missing file of the function's own needs no advice.
 * @param {any} error
 */
function remedy(error) {
  if (error?.code !== 'MODULE_NOT_FOUND' && error?.code !== 'ERR_MODULE_NOT_FOUND') return '';
  const name = /^Cannot find (?:module|package) '((?:@[^/']+\/)?[^./#'][^/']*)/.exec(error.message)?.[1];
  if (!name) return '';
  return (
    `\nAdd "${name}" to the dependencies in package.json, and deploy the source with --src ` +
    'to an environment that has a builder (--builder node).'
  );
}

/** @param {string} line */
function isForeign(line) {
  return line.includes(`${__dirname}/`) || /^\s+at (.* \(|async )?node:|^\s+\.\.\. \d+ lines matching/.test(line);
}

module.exports = { Refusal, describeError };
