// Request bodies of the types that Express parses. All others stay streams.
'use strict';

const { Refusal } = require('./errors.js');
const { essence } = require('./media-types.js');

/** @import { Request } from './request.js' */
/** @typedef {(bytes: Buffer, request: Request) => unknown} Parser */

/**
 * Returns nothing if the request has no body, or one that is left as a stream.
 * @param {Request} request
 * @returns {Parser | undefined}
 */
function parserFor(request) {
  const contentType = request.headers['content-type'];
  if (!contentType) return undefined;
  const type = essence(contentType);
  if (type === 'application/json') return parseJSON;
  if (type === 'application/x-www-form-urlencoded') return parseForm;
  if (type === 'application/octet-stream') return (bytes) => bytes;
  return type.startsWith('text/') ? decodeText : undefined;
}

/**
 * Sets `request.rawBody` and `request.body`.
 * @param {Request} request
 * @param {Parser} parser
 * @param {number} limit
 */
async function parseBody(request, parser, limit) {
  const bytes = await readBody(request, limit);
  // The second tells the parsers of an Express 4 app that there is nothing left to read.
  Object.assign(request, { rawBody: bytes, _body: true });
  const encoding = request.headers['content-encoding']?.toLowerCase() ?? 'identity';
  request.body = parser(encoding === 'identity' ? bytes : await decompress(bytes, encoding, limit), request);
}

/**
 * @param {Request} request
 * @param {number} limit
 * @returns {Promise<Buffer>}
 */
function readBody(request, limit) {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > limit) throw tooLarge(limit);
    /** @type {Buffer[]} */
    const chunks = [];
    let size = 0;
    request.on('data', function collect(chunk) {
      size += chunk.length;
      chunks.push(chunk);
      if (size <= limit) return;
      // The stream flows on and drops the rest, so that the sender gets to read the refusal.
      request.off('data', collect);
      chunks.length = 0;
      reject(tooLarge(limit));
    });
    request.on('end', () => resolve(Buffer.concat(chunks)));
    request.on('error', reject);
  });
}

/**
 * @param {Buffer} bytes
 * @param {string} encoding
 * @param {number} limit
 * @returns {Promise<Buffer>}
 */
function decompress(bytes, encoding, limit) {
  if (!['gzip', 'deflate', 'br'].includes(encoding)) {
    throw new Refusal(415, `unsupported content encoding "${encoding}": use gzip, deflate or br`);
  }
  const zlib = require('node:zlib');
  /** @type {(input: Buffer, options: object, done: (error: Error | null, output: Buffer) => void) => void} */
  const expand = encoding === 'br' ? zlib.brotliDecompress : zlib.unzip;
  return new Promise((resolve, reject) => {
    expand(bytes, { maxOutputLength: limit }, (error, expanded) => {
      if (!error) resolve(expanded);
      else if (error instanceof RangeError) reject(tooLarge(limit));
      else reject(new Refusal(400, `the request body is not valid ${encoding}: ${error.message}`));
    });
  });
}

/** @type {Parser} */
function parseForm(bytes, request) {
  return require('./query.js').parseQuery(decodeText(bytes, request));
}

/** @type {Parser} */
function parseJSON(bytes, request) {
  const text = decodeText(bytes, request);
  try {
    return text === '' ? {} : JSON.parse(text);
  } catch (error) {
    throw new Refusal(400, `the request body is not valid JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * @param {Buffer} bytes
 * @param {Request} request
 */
function decodeText(bytes, request) {
  const charset = /;\s*charset="?([^";\s]+)/i.exec(request.headers['content-type'] ?? '')?.[1] ?? 'utf-8';
  if (charset.toLowerCase() === 'utf-8') return bytes.toString().replace(/^\uFEFF/, '');
  try {
    return new TextDecoder(charset).decode(bytes);
  } catch {
    throw new Refusal(415, `unsupported charset "${charset}"`);
  }
}

/** @param {number} limit */
function tooLarge(limit) {
  return new Refusal(413, `the request body is larger than ${limit} bytes: raise BODY_PARSER_LIMIT to accept it`);
}

module.exports = { parseBody, parserFor, readBody };
