// An open WebSocket, with the commonly used part of the ws package's interface.
'use strict';

const { EventEmitter } = require('node:events');
const { describeError } = require('./errors.js');
const frames = require('./websocket-frames.js');

const { CloseCode, Opcode } = frames;

/** @typedef {(error?: Error | null) => void} SendCallback */
/** @typedef {(event: object) => void} BrowserListener */

/** How long a peer has to answer a close frame. */
const CLOSE_TIMEOUT_MS = 30_000;

class WebSocket extends EventEmitter {
  CONNECTING = 0;
  OPEN = 1;
  CLOSING = 2;
  CLOSED = 3;
  readyState = this.OPEN;

  /** @type {BrowserListener | null} */
  onmessage = null;
  /** @type {BrowserListener | null} */
  onclose = null;
  /** @type {BrowserListener | null} */
  onerror = null;

  #socket;
  #reader;
  #reading = true;
  #sendingFragments = false;
  /** @type {{code: number, reason: Buffer}} */
  #ending = { code: CloseCode.ABNORMAL, reason: Buffer.alloc(0) };
  /** @type {NodeJS.Timeout | undefined} */
  #closeTimer;
  /** Carries the browser's form of each event. */
  #browserEvents = new EventEmitter();

  /**
   * @param {import('node:stream').Duplex} socket
   * @param {{protocol: string, maxMessageBytes: number}} options
   */
  constructor(socket, { protocol, maxMessageBytes }) {
    super({ captureRejections: true });
    this.protocol = protocol;
    this.#socket = socket;
    this.#reader = new frames.MessageReader(maxMessageBytes);
    socket.on('data', (chunk) => this.#receive(chunk));
    socket.on('end', () => this.#hangUp());
    socket.on('error', () => socket.destroy());
    socket.on('close', () => this.#closed());
  }

  get bufferedAmount() {
    return this.#socket.writableLength;
  }

  /**
   * @param {unknown} data
   * @param {{binary?: boolean, fin?: boolean} | SendCallback} [options]
   * @param {SendCallback} [callback]
   */
  send(data, options = {}, callback) {
    if (typeof options === 'function') {
      this.send(data, {}, options);
      return;
    }
    const { binary = typeof data === 'object', fin = true } = options;
    const kind = binary ? Opcode.BINARY : Opcode.TEXT;
    this.#write(frames.encodeFrame(this.#sendingFragments ? Opcode.CONTINUATION : kind, toBuffer(data), fin), callback);
    this.#sendingFragments = !fin;
  }

  /** @param {...unknown} args Data and a callback, each optional. */
  ping(...args) {
    this.#sendControl(Opcode.PING, args);
  }

  /** @param {...unknown} args Data and a callback, each optional. */
  pong(...args) {
    this.#sendControl(Opcode.PONG, args);
  }

  /**
   * @param {number} [code]
   * @param {string | Buffer} [reason]
   */
  close(code, reason = '') {
    if (this.readyState !== this.OPEN) return;
    this.#write(frames.encodeClose(code, reason));
    this.readyState = this.CLOSING;
    this.#closeTimer = setTimeout(() => this.terminate(), CLOSE_TIMEOUT_MS);
  }

  terminate() {
    if (this.readyState === this.OPEN) this.readyState = this.CLOSING;
    this.#socket.destroy();
  }

  pause() {
    this.#socket.pause();
  }

  resume() {
    this.#socket.resume();
  }

  /**
   * @param {string} type
   * @param {BrowserListener} listener
   * @param {{once?: boolean}} [options]
   */
  addEventListener(type, listener, options) {
    this.#browserEvents[options?.once ? 'once' : 'on'](type, listener);
  }

  /**
   * @param {string} type
   * @param {BrowserListener} listener
   */
  removeEventListener(type, listener) {
    this.#browserEvents.off(type, listener);
  }

  /**
   * A listener that throws or rejects costs its own connection and nothing else.
   * @override
   * @param {unknown} error
   */
  [EventEmitter.captureRejectionSymbol](error) {
    this.#listenerFailed(error);
  }

  /** @param {unknown} error */
  #listenerFailed(error) {
    console.error(describeError(error));
    this.close(CloseCode.INTERNAL_ERROR, 'Internal server error');
  }

  /**
   * @param {number} opcode
   * @param {unknown[]} args
   */
  #sendControl(opcode, args) {
    const callback = /** @type {SendCallback | undefined} */ (args.find((arg) => typeof arg === 'function'));
    this.#write(frames.encodeFrame(opcode, toBuffer(args[0] === callback ? '' : args[0])), callback);
  }

  /**
   * @param {Buffer} frame
   * @param {SendCallback} [callback]
   */
  #write(frame, callback) {
    if (this.readyState === this.OPEN) this.#socket.write(frame, callback);
    else if (callback) process.nextTick(callback, new Error('the WebSocket is not open'));
  }

  /** @param {Buffer} chunk */
  #receive(chunk) {
    if (!this.#reading) return;
    try {
      for (const message of this.#reader.read(chunk)) {
        this.#dispatch(message);
        if (!this.#reading) break;
      }
    } catch (error) {
      if (!(error instanceof frames.Violation)) throw error;
      this.close(error.closeCode, error.message);
      // The peer may still be sending. Its bytes are dropped until it closes, so that it can read why.
      this.#reading = false;
      this.#socket.end();
      this.#announce('error', [error], { error, message: error.message });
    }
  }

  /** @param {import('./websocket-frames.js').Message} message */
  #dispatch({ opcode, payload }) {
    if (opcode === Opcode.CLOSE) {
      const { code, reason } = frames.decodeClose(payload);
      this.#ending = { code: code ?? CloseCode.NONE_GIVEN, reason };
      this.close(code, reason);
      this.#hangUp();
    } else if (opcode === Opcode.PING) {
      this.pong(payload);
      this.#announce('ping', [payload]);
    } else if (opcode === Opcode.PONG) {
      this.#announce('pong', [payload]);
    } else {
      const binary = opcode === Opcode.BINARY;
      this.#announce('message', [payload, binary], { data: binary ? payload : payload.toString() });
    }
  }

  #hangUp() {
    this.#reading = false;
    if (this.readyState === this.OPEN) this.readyState = this.CLOSING;
    this.#socket.end(() => this.#socket.destroy());
  }

  #closed() {
    clearTimeout(this.#closeTimer);
    this.readyState = this.CLOSED;
    const { code, reason } = this.#ending;
    this.#announce('close', [code, reason], { code, reason: reason.toString(), wasClean: code !== CloseCode.ABNORMAL });
  }

  /**
   * Raises an event for listeners of both styles. An error that nobody listens for is not an exception.
   * @param {'message' | 'close' | 'error' | 'ping' | 'pong'} type
   * @param {unknown[]} args
   * @param {object} [browserFields]
   */
  #announce(type, args, browserFields) {
    try {
      if (this.listenerCount(type) > 0) this.emit(type, ...args);
      if (type === 'ping' || type === 'pong') return;
      const event = { type, target: this, ...browserFields };
      this[`on${type}`]?.(event);
      if (this.#browserEvents.listenerCount(type) > 0) this.#browserEvents.emit(type, event);
    } catch (error) {
      this.#listenerFailed(error);
    }
  }
}

/** @param {any} data */
function toBuffer(data) {
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return Buffer.from(typeof data === 'number' ? String(data) : (data ?? ''));
}

module.exports = { WebSocket };
