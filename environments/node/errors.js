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
  const lines = inspect(error).split('\n');
  // inspect opens an error's properties at the end of its last frame.
  return lines
    .map((line) => (isForeign(line) ? line.slice(line.endsWith(' {') ? -2 : line.length) : `\n${line}`))
    .join('')
    .trim();
}

/** @param {string} line */
function isForeign(line) {
  return line.includes(`${__dirname}/`) || /^\s+at (.* \(|async )?node:|^\s+\.\.\. \d+ lines matching/.test(line);
}

module.exports = { Refusal, describeError };
