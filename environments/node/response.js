// context.response: Node's response, with the members of Express's that functions use.
'use strict';

const { STATUS_CODES } = require('node:http');
const { basename, extname, resolve } = require('node:path');
const { AbandonableResponse } = require('./abandonable-response.js');
const { mediaType, withCharset } = require('./media-types.js');

/** @import { CookieOptions } from './cookies.js' */
/** @import { FileCallback, FileOptions } from './send-file.js' */
/** @typedef {string | number | string[]} HeaderValue */

class Response extends AbandonableResponse {
  /** @type {Record<string, unknown>} */
  locals = {};

  /** @param {number | string} code */
  status(code) {
    const status = Number(code);
    if (!Number.isInteger(status) || status < 200 || status > 999) {
      throw new RangeError(`the status must be a number from 200 to 999, not ${String(code)}`);
    }
    this.statusCode = status;
    return this;
  }

  /** @param {number} code */
  sendStatus(code) {
    return this.status(code).type('text').send(STATUS_CODES[code] ?? String(code));
  }

  /** @param {string} name */
  get(name) {
    return this.getHeader(name);
  }

  /**
   * @param {string | Record<string, HeaderValue>} name
   * @param {HeaderValue} [value]
   */
  set(name, value) {
    if (typeof name !== 'string') {
      for (const key of Object.keys(name)) this.set(key, name[key]);
    } else if (name.toLowerCase() === 'content-type') {
      this.type(String(value));
    } else {
      this.setHeader(name, Array.isArray(value) ? value.map(String) : String(value));
    }
    return this;
  }

  /**
   * @param {string | Record<string, HeaderValue>} name
   * @param {HeaderValue} [value]
   */
  header(name, value) {
    return this.set(name, value);
  }

  /**
   * @param {string} name
   * @param {HeaderValue} value
   */
  append(name, value) {
    const before = this.getHeader(name);
    return this.set(name, before === undefined ? value : [before, value].flat().map(String));
  }

  /** @param {string} type A media type, a file extension or a short name such as `json`. */
  type(type) {
    return this.setHeader('Content-Type', withCharset(mediaType(type)));
  }

  /** @param {string} type */
  contentType(type) {
    return this.type(type);
  }

  /** @param {string} name */
  vary(name) {
    const names = String(this.getHeader('vary') ?? '').split(/\s*,\s*/);
    if (names.some((other) => other.toLowerCase() === name.toLowerCase())) return this;
    return this.set('Vary', [...names, name].filter(Boolean).join(', '));
  }

  /** @param {string} url */
  location(url) {
    // Escapes that are there already stay as they are.
    return this.set('Location', String(url).replace(/%(?![\da-f]{2})|[^!#-;=?-_a-z|~]+/gi, encodeURI));
  }

  /**
   * Takes a URL, or a status and a URL.
   * @param {number | string} first
   * @param {string} [second]
   */
  redirect(first, second) {
    this.status(second === undefined ? 302 : first).location(second ?? String(first));
    return this.type('text').send(`${STATUS_CODES[this.statusCode]}. Redirecting to ${this.get('location')}`);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {CookieOptions} [options]
   */
  cookie(name, value, options = {}) {
    return this.append('Set-Cookie', require('./cookies.js').formatCookie(name, value, options));
  }

  /**
   * @param {string} name
   * @param {CookieOptions} [options]
   */
  clearCookie(name, options) {
    return this.cookie(name, '', { ...options, maxAge: undefined, expires: new Date(0) });
  }

  /** @param {string} [fileName] */
  attachment(fileName) {
    if (!fileName) return this.set('Content-Disposition', 'attachment');
    const name = basename(fileName);
    const plain = name.replace(/[^ -~]|["\\]/g, '?');
    const encoded = plain === name ? '' : `; filename*=UTF-8''${encodeURIComponent(name).replace(/['()*]/g, escape)}`;
    return this.type(extname(name)).set('Content-Disposition', `attachment; filename="${plain}"${encoded}`);
  }

  /** @param {unknown} value */
  json(value) {
    return this.#finish(JSON.stringify(value) ?? '', 'application/json; charset=utf-8');
  }

  /** @param {unknown} [body] */
  send(body) {
    if (typeof body === 'string') return this.#finish(body, 'text/html; charset=utf-8');
    if (body === undefined || body === null) return this.#finish('');
    if (!ArrayBuffer.isView(body)) return this.json(body);
    return this.#finish(Buffer.from(body.buffer, body.byteOffset, body.byteLength), 'application/octet-stream');
  }

  /**
   * @param {string} file
   * @param {FileOptions | FileCallback} [options]
   * @param {FileCallback} [callback]
   */
  sendFile(file, options = {}, callback) {
    const { sendFile } = require('./send-file.js');
    if (typeof options === 'function') sendFile(this, file, {}, options);
    else sendFile(this, file, options, callback);
  }

  /**
   * @param {string} file
   * @param {string | FileCallback} [name]
   * @param {FileCallback} [callback]
   */
  download(file, name = file, callback) {
    if (typeof name === 'function') this.download(file, file, name);
    else this.attachment(name).sendFile(resolve(file), {}, callback);
  }

  /**
   * @param {string | Buffer} body
   * @param {string} [defaultType]
   */
  #finish(body, defaultType) {
    if (this.statusCode === 204 || this.statusCode === 304) {
      for (const name of ['content-type', 'content-length', 'transfer-encoding']) this.removeHeader(name);
      return this.end();
    }
    if (defaultType && !this.hasHeader('content-type')) this.setHeader('Content-Type', defaultType);
    if (!this.hasHeader('transfer-encoding')) this.setHeader('Content-Length', Buffer.byteLength(body));
    return this.end(body);
  }
}

module.exports = { Response };
