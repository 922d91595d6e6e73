// context.request: Node's request, with the members of Express's that functions use.
'use strict';

const { IncomingMessage } = require('node:http');
const { essence, matchesType, mediaType, negotiate } = require('./media-types.js');

const PARAM_HEADER_PREFIX = 'x-fission-params-';

class Request extends IncomingMessage {
  /** @type {any} */
  body = {};
  /**
   * The bytes as sent, for the content types that are parsed.
   * @type {Buffer | undefined}
   */
  rawBody;
  baseUrl = '';
  /** The connection. Unlike `socket`, it is kept when the stream is destroyed. */
  client = this.socket;

  /** @returns {Record<string, any>} */
  get query() {
    const url = this.url ?? '';
    return (this.query = url.includes('?') ? require('./query.js').parseQuery(url.slice(url.indexOf('?') + 1)) : {});
  }

  set query(value) {
    this.#replace('query', value);
  }

  /**
   * The route's path variables. They travel as headers, so their names are in lower case.
   * @returns {Record<string, unknown>}
   */
  get params() {
    const headers = Object.entries(this.headers).filter(([name]) => name.startsWith(PARAM_HEADER_PREFIX));
    const params = headers.map(([name, value]) => [name.slice(PARAM_HEADER_PREFIX.length), value]);
    return (this.params = Object.fromEntries(params));
  }

  set params(value) {
    this.#replace('params', value);
  }

  get originalUrl() {
    return this.url;
  }

  set originalUrl(value) {
    this.#replace('originalUrl', value);
  }

  get path() {
    return (this.url ?? '').split('?', 1)[0];
  }

  get ips() {
    return this.#list('x-forwarded-for');
  }

  get ip() {
    return this.ips[0] ?? this.socket?.remoteAddress;
  }

  get host() {
    return this.#list('x-forwarded-host')[0] ?? this.headers.host;
  }

  get hostname() {
    return this.host?.replace(/:\d*$/, '');
  }

  get protocol() {
    return this.#list('x-forwarded-proto')[0] ?? 'http';
  }

  get secure() {
    return this.protocol === 'https';
  }

  get xhr() {
    return this.#list('x-requested-with')[0]?.toLowerCase() === 'xmlhttprequest';
  }

  /** @param {string} name */
  get(name) {
    const key = name.toLowerCase();
    return /^referr?er$/.test(key) ? (this.headers.referer ?? this.headers.referrer) : this.headers[key];
  }

  /** @param {string} name */
  header(name) {
    return this.get(name);
  }

  /**
   * Returns the first of the types that the body has, false if none, and null if there is no body.
   * @param {...(string | string[])} types
   */
  is(...types) {
    if (!this.headers['content-length'] && !this.headers['transfer-encoding']) return null;
    const actual = essence(this.headers['content-type'] ?? '');
    if (!actual) return false;
    if (types.length === 0) return actual;
    const match = types.flat().find((type) => matchesType(mediaType(type).toLowerCase(), actual));
    return match !== undefined && (/[*]|^[+]/.test(match) ? actual : match);
  }

  /** @param {...(string | string[])} types */
  accepts(...types) {
    const header = this.headers.accept || '*/*';
    return negotiate(header, types.flat(), (range, offer) => matchesType(range, essence(mediaType(offer))));
  }

  /** @param {...(string | string[])} encodings */
  acceptsEncodings(...encodings) {
    const ranges = [...this.#list('accept-encoding'), 'identity;q=0.001'];
    return negotiate(ranges.join(), encodings.flat(), (range, offer) => ['*', offer.toLowerCase()].includes(range));
  }

  /** @param {...(string | string[])} languages */
  acceptsLanguages(...languages) {
    return negotiate(this.headers['accept-language'] || '*', languages.flat(), (range, offer) => {
      const tag = offer.toLowerCase();
      return range === '*' || `${tag}-`.startsWith(`${range}-`) || range.startsWith(`${tag}-`);
    });
  }

  /**
   * node:http reads this to choose between its 'upgrade' and 'request' events.
   * An offer of any other protocol, such as h2c, is an ordinary request.
   */
  get upgrade() {
    return this.upgradeOffered && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offered) {
    /** @type {boolean | undefined} */
    this.upgradeOffered = offered;
  }

  /** @param {string} name */
  #list(name) {
    const value = this.headers[name];
    const items = value ? String(value).split(',') : [];
    return items.map((item) => item.trim());
  }

  /**
   * Puts a plain property in the place of a computed one.
   * @param {string} name
   * @param {unknown} value
   */
  #replace(name, value) {
    Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
  }
}

module.exports = { Request };
