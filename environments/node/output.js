// Standard output and error, with markers that tell the log each line's time and call.
'use strict';

const { writeSync } = require('node:fs');
const { calls } = require('./calls.js');

/** @import { Call } from './calls.js' */

const NEWLINE = 0x0a;
const REQUEST_ID = /^[!-~]{1,128}$/;

/** Writes at once: Node.js would queue what a full pipe refuses, and lose it in a crash. */
class MarkedStream {
  #fd;
  #block;
  /** Whether the last line has yet to end. */
  #open = false;
  /** @type {Call | undefined} */
  #author;
  /** @type {WeakSet<Call>} */
  #watched = new WeakSet();

  /** @param {NodeJS.WriteStream & {fd: number, _handle?: {setBlocking?: (on: boolean) => void}}} stream */
  constructor(stream) {
    this.#fd = stream.fd;
    this.#block = () => stream._handle?.setBlocking?.(true);
    this.#block();
  }

  /** @param {string | Buffer} text */
  write(text) {
    if (text.length === 0) return;
    const call = calls.author();
    if (call !== this.#author) this.endLine();
    if (this.#open) {
      // The rest of that line has its marker already.
      const length = text.indexOf('\n') + 1 || text.length;
      this.#send(text.slice(0, length));
      this.#open = !endsLine(text.slice(0, length));
      this.write(text.slice(length));
      return;
    }
    this.#author = call;
    this.#open = !endsLine(text);
    const id = call && REQUEST_ID.test(call.id) ? ` ${call.id}` : '';
    const marker = `\x1efission1 ${microseconds()} ${countLines(text)}${id}\n`;
    this.#send(typeof text === 'string' ? marker + text : Buffer.concat([Buffer.from(marker), text]));
    if (this.#open && call) this.#endLineAfter(call);
  }

  endLine() {
    if (this.#open) this.#send('\n');
    this.#open = false;
  }

  /** @param {Call} call */
  #endLineAfter(call) {
    if (this.#watched.has(call)) return;
    this.#watched.add(call);
    call.channel.once('close', () => this.#author === call && this.endLine());
  }

  /** @param {string | Buffer} text */
  #send(text) {
    for (let rest = text; rest.length > 0; ) {
      try {
        const sent = writeSync(this.#fd, /** @type {string} */ (rest));
        if (sent === Buffer.byteLength(rest)) return;
        rest = (typeof rest === 'string' ? Buffer.from(rest) : rest).subarray(sent);
      } catch (error) {
        if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') return; // Nobody is reading.
        this.#block(); // A child process shares the setting, and has changed it.
      }
    }
  }
}

/** @param {string | Buffer} text */
function endsLine(text) {
  return (typeof text === 'string' ? text.charCodeAt(text.length - 1) : text[text.length - 1]) === NEWLINE;
}

/** @param {string | Buffer} text */
function countLines(text) {
  let count = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < text.length - 1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

let origin = 0;
let lastTime = 0;

/** The time of day. It never repeats, so it puts the two streams' lines in order. */
function microseconds() {
  const elapsed = process.uptime() * 1000;
  // The finer clock does not follow when the machine sleeps, or its time is set.
  if (Math.abs(origin + elapsed - Date.now()) > 2) origin = Date.now() - elapsed;
  const time = Math.floor((origin + elapsed) * 1000);
  lastTime = time === lastTime ? time + 1 : time;
  return lastTime;
}

/** @type {MarkedStream[]} */
const marked = [];

/** Takes over both streams. Node.js makes each at its first use, which is slow, so that is left until then. */
function markOutput() {
  for (const name of ['stdout', 'stderr']) {
    const make = /** @type {() => any} */ (Object.getOwnPropertyDescriptor(process, name)?.get);
    /** @type {NodeJS.WriteStream | undefined} */
    let stream;
    Object.defineProperty(process, name, { get: () => (stream ??= mark(make.call(process))) });
  }
}

/**
 * Leaves a terminal alone. Libraries such as pino look for a replaced write.
 * @param {NodeJS.WriteStream & {fd: number}} stream
 */
function mark(stream) {
  if (stream.isTTY) return stream;
  const output = new MarkedStream(stream);
  const original = stream.write.bind(stream);
  marked.push(output);
  stream.write = (chunk, /** @type {any} */ encoding, /** @type {any} */ done = encoding) => {
    if (typeof chunk === 'string') output.write(typeof encoding === 'string' ? Buffer.from(chunk, /** @type {any} */ (encoding)) : chunk);
    else if (chunk instanceof Uint8Array) output.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    else return original(chunk, encoding, done); // For its error.
    if (typeof done === 'function') process.nextTick(done, null);
    return true;
  };
  return stream;
}

/** Ends any line that has no end, so that the log need not wait for one. */
function endLines() {
  marked.forEach((output) => output.endLine());
}

module.exports = { endLines, markOutput };
