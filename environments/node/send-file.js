// response.sendFile.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { pipeline } = require('node:stream/promises');
const { Refusal } = require('./errors.js');

/** @import { Response } from './response.js' */
/** @typedef {(error?: unknown) => void} FileCallback */

/**
 * @typedef {object} FileOptions
 * @property {string} [root] The directory that the file must be in.
 * @property {Record<string, string>} [headers]
 * @property {number} [maxAge] In milliseconds.
 * @property {string} [dotfiles] Hidden files below the root are served only if this is `allow`.
 */

/**
 * @param {Response} response
 * @param {string} file
 * @param {FileOptions} options
 * @param {FileCallback} [callback] Takes over the answering of a failure.
 */
function sendFile(response, file, options, callback) {
  if (!options.root && !path.isAbsolute(file)) {
    throw new TypeError(`sendFile needs an absolute path or the root option, and got "${file}"`);
  }
  transfer(response, file, options).then(callback, callback ?? ((error) => refuse(response, error)));
}

/**
 * @param {Response} response
 * @param {string} file
 * @param {FileOptions} options
 */
async function transfer(response, file, { root = '', headers = {}, maxAge = 0, dotfiles }) {
  const segments = file.split('/');
  if (segments.includes('..')) throw new Refusal(403, `"${file}" leaves its directory`);
  const hidden = (root ? segments : segments.slice(-1)).some((segment) => /^\../.test(segment));
  if (hidden && dotfiles !== 'allow') throw new Refusal(404, `"${file}" is hidden`);

  const fullPath = path.join(root, file);
  const stats = await fs.promises.stat(fullPath).catch((error) => {
    throw Object.assign(error, { status: 404 });
  });
  if (!stats.isFile()) throw new Refusal(404, `"${file}" is not a file`);
  const handle = await fs.promises.open(fullPath);
  try {
    if (!response.hasHeader('content-type')) response.type(path.extname(file));
    if (!response.hasHeader('cache-control')) {
      response.set('Cache-Control', `public, max-age=${Math.floor(maxAge / 1000) || 0}`);
    }
    response.set({ 'Last-Modified': stats.mtime.toUTCString(), ...headers, 'Content-Length': stats.size });
    await pipeline(handle.createReadStream(), response);
  } finally {
    await handle.close();
  }
}

/**
 * @param {Response} response
 * @param {Error & {status?: number}} error
 */
function refuse(response, error) {
  if (response.headersSent || response.destroyed) return;
  if (!error.status) console.error(`sendFile: ${error.message}`);
  response.removeHeader('content-disposition');
  response.sendStatus(error.status ?? 500);
}

module.exports = { sendFile };
