// Feeds the Node.js runtime's parsers mutated input: fuzz.js SEED ROUNDS SECONDS. Each runs for at least both.
'use strict';

const assert = require('node:assert/strict');
const { isUtf8 } = require('node:buffer');
const { Socket } = require('node:net');
const { parserFor } = require('../node/body.js');
const { Refusal } = require('../node/errors.js');
const { parseQuery } = require('../node/query.js');
const { Request } = require('../node/request.js');
const { MessageReader, Violation, decodeClose, encodeClose, encodeFrame } = require('../node/websocket-frames.js');

const [seed, rounds, seconds] = process.argv.slice(2).map(Number);
const MAX_MESSAGE = 300;
const WORDS = [...' \t,;=&[]%*/"+:\0~\x7f\x80\xfe\xff', ...'[] ][ %5B q= 21 __proto__ constructor charset='.split(' ')];

let state = seed >>> 0 || 1;

/**
 * A xorshift, since Math.random takes no seed.
 * @param {number} limit
 */
function below(limit) {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 0) % limit;
}

/** @param {string[]} choices */
const pick = (choices) => choices[below(choices.length)];

/** @param {string[]} seeds Each character is a byte. */
function mutate(seeds) {
  let data = pick(seeds);
  for (let left = 1 + below(4); left > 0; left--) {
    const at = below(data.length + 1);
    const flipped = String.fromCharCode(data.charCodeAt(at) ^ (1 << below(8)));
    const stretched = pick(WORDS).repeat(below(1000) === 0 ? 60000 : 2);
    const put = pick(['', flipped, flipped, pick(WORDS), stretched, pick(seeds).slice(below(32)).slice(0, below(32))]);
    data = data.slice(0, at) + put + data.slice(at + below(2));
  }
  return data;
}

/**
 * A client's frame.
 * @param {number} opcode
 * @param {string} payload
 */
function frame(opcode, payload, final = true) {
  const mask = Buffer.of(1, 2, 3, 4);
  const masked = Buffer.from(payload, 'latin1');
  masked.forEach((byte, i) => (masked[i] = byte ^ mask[i % 4]));
  const plain = encodeFrame(opcode, masked, final);
  plain[1] |= 0x80;
  return Buffer.concat([plain.subarray(0, plain.length - masked.length), mask, masked]).toString('latin1');
}

/**
 * RFC 6455 again, for bytes that have all arrived. It stops at the first violation.
 * @param {Buffer} bytes
 * @returns {Generator<[number, string]>}
 */
function* messagesIn(bytes) {
  for (let at = 0, kind = 0, parts = ''; at + 2 <= bytes.length; ) {
    const [final, opcode, short] = [bytes[at] >> 7, bytes[at] & 0x7f, bytes[at + 1] - 0x80];
    const start = at + 6 + (short === 126 ? 2 : 0) + (short === 127 ? 8 : 0);
    const length = short < 126 ? short : parseInt(bytes.toString('hex', at + 2, start - 4), 16);
    const isControl = [8, 9, 10].includes(opcode);
    const inOrder = kind === 0 ? opcode === 1 || opcode === 2 : opcode === 0;
    const fits = isControl ? final && length <= 125 : inOrder && parts.length + length <= MAX_MESSAGE;
    if (short < 0 || !fits || start + length > bytes.length) return;
    at = start + length;
    const unmasked = bytes.subarray(start, at).map((byte, i) => byte ^ bytes[start - 4 + (i % 4)]);
    const payload = String.fromCharCode(...unmasked);
    if (isControl) {
      yield [opcode, payload];
      continue;
    }
    [kind, parts] = [kind || opcode, parts + payload];
    if (!final) continue;
    if (kind === 1 && !isUtf8(Buffer.from(parts, 'latin1'))) return;
    yield [kind, parts];
    [kind, parts] = [0, ''];
  }
}

/**
 * However the bytes arrive, the messages are the RFC's, and later bytes do not alter them.
 * @param {string} data
 */
function checkFrames(data) {
  const bytes = Buffer.from(data, 'latin1');
  const reader = new MessageReader(MAX_MESSAGE);
  const messages = [];
  try {
    for (let at = 0; at < bytes.length; ) {
      for (const message of reader.read(bytes.subarray(at, (at += 1 + below(40))))) messages.push(message);
    }
    for (const { payload } of messages.filter(({ opcode }) => opcode === 8)) {
      const { code, reason } = decodeClose(payload);
      assert.deepEqual(encodeClose(code, reason).subarray(2), payload);
    }
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
  }
  const got = messages.map(({ opcode, payload }) => [opcode, payload.toString('latin1')]);
  assert.deepEqual(got, [...messagesIn(bytes)]);
}

/**
 * @param {unknown} value
 * @returns {unknown[]}
 */
function leavesOf(value, depth = 0) {
  if (typeof value === 'string') return [value];
  assert.ok(depth < 16, 'it is too deep');
  assert.ok([Object.prototype, Array.prototype].includes(Object.getPrototypeOf(value)), 'a prototype was replaced');
  return Object.values(/** @type {object} */ (value)).flatMap((inner) => leavesOf(inner, depth + 1));
}

/**
 * Every value is kept once, and no prototype is touched.
 * @param {string} data
 */
function checkQuery(data) {
  const got = leavesOf(parseQuery(data)).sort();
  const sent = [...new URLSearchParams(data)].filter(([name]) => name !== '');
  if (!sent.some(([name]) => name.includes('__proto__'))) assert.deepEqual(got, sent.map(([, value]) => value).sort());
  assert.deepEqual([Object.keys(Object.prototype), Object.keys(Array.prototype)], [[], []]);
}

const socket = new Socket();

/**
 * Whatever a header says, one of the offers is chosen or none, and a body is read or refused.
 * @param {string} data
 */
function checkHeaders(data) {
  const request = new Request(socket);
  const names = ['accept', 'accept-encoding', 'accept-language', 'content-type', 'host', 'x-forwarded-for'];
  request.headers = { 'content-length': '2', ...Object.fromEntries(names.map((name) => [name, data])) };
  const chosen = [request.accepts('json'), request.acceptsEncodings('br'), request.acceptsLanguages('en')];
  chosen.push(request.is('html') ?? 'no body');
  ['json', 'br', 'en', 'html'].forEach((offer, i) => assert.ok(chosen[i] === offer || chosen[i] === false));
  assert.equal(request.ips.join().replace(/\s/g, ''), data.replace(/\s/g, ''));
  assert.ok(data.startsWith(request.hostname ?? ''));
  try {
    parserFor(request)?.(Buffer.from('{}'), request);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

/**
 * @param {(data: string) => void} check
 * @param {string[]} seeds
 * @param {string[]} kept The inputs that once failed.
 */
function fuzz(check, seeds, kept = []) {
  const first = [...seeds, ...kept];
  let done = 0;
  for (const end = Date.now() + 1000 * seconds; done < rounds || Date.now() < end; done++) {
    const data = first[done] ?? mutate(seeds);
    try {
      const before = process.cpuUsage();
      check(data);
      // Only a search for new faults judges speed. A slow input is kept at a size that would outlast the test.
      if (seconds > 0) assert.ok(process.cpuUsage(before).user < 200_000 + 10 * data.length, 'it takes too long');
    } catch (error) {
      console.error(`${check.name} fails on ${JSON.stringify(data).slice(0, 2000)}`);
      throw error;
    }
  }
  console.log(`${check.name}: ${done} inputs`);
}

fuzz(checkFrames, [
  frame(1, 'caf\xc3', false) + frame(9, 'ping') + frame(0, '\xa9') + frame(8, '\x03\xe8bye'),
  frame(2, 'x'.repeat(126), false) + frame(0, 'y'.repeat(174)) + frame(10, '') + frame(1, ''),
  '\x82\xff\0\0\0\0\0\0\0\x02maskhi' + frame(8, ''),
]);
fuzz(checkQuery, ['a[b]=1&c[]=2&c[]=3&d[0]=4&d[x]=5&d=6', 'a[1][2][3][4][5][6][7]=%ff&__proto__[x]=1&b[][c]=2+3']);
fuzz(
  checkHeaders,
  ['text/html;q=0, */*; q=.5', 'br, en-GB, *', 'application/json; charset="utf-16"', 'text/x;charset=l1', '[::1]:80'],
  [`a${' '.repeat(1 << 20)}b`],
);
