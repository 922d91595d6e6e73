// Which call the running code is working for.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');

/**
 * @typedef {object} Call
 * @property {string} id The request id, if the router has given one.
 * @property {Channel} channel
 * @property {(error: unknown) => void} [onUncaught] Takes an exception from a nested callback.
 */

const CALL = Symbol('call');

/**
 * The response or the socket, which closes at the call's end.
 * @typedef {import('node:events').EventEmitter & {destroyed: boolean, [CALL]?: Call}} Channel
 */

/**
 * Following calls through promises and callbacks slows every one of those. So it stops for a function
 * that has printed nothing in its first so many calls, and resumes for good if it ever does.
 */
const SILENT_CALLS = 1000;

class Calls {
  /** @type {AsyncLocalStorage<Call | undefined>} */
  #followed = new AsyncLocalStorage();
  /** How many more calls are followed. */
  #allowance = SILENT_CALLS;
  /** @type {Call | undefined} The call on the stack, while none is followed. */
  #direct;
  /** @type {Call | undefined} */
  #latest;

  /**
   * @param {import('node:http').IncomingMessage} request
   * @param {Channel} channel
   * @param {Call['onUncaught']} [onUncaught]
   */
  begin(request, channel, onUncaught) {
    if (onUncaught) this.#allowance = Infinity;
    else if (this.#allowance > 0 && --this.#allowance === 0) this.#followed.disable();
    const id = /** @type {string} */ (request.headers['x-fission-request-id'] ?? '');
    this.#latest = channel[CALL] = { id, channel, onUncaught };
  }

  /**
   * Runs something as part of a channel's call.
   * @template T
   * @param {Channel} channel
   * @param {() => T} work
   */
  run(channel, work) {
    if (this.#allowance > 0) return this.#followed.run(channel[CALL], work);
    const outer = this.#direct;
    this.#direct = channel[CALL];
    try {
      return work();
    } finally {
      this.#direct = outer;
    }
  }

  /**
   * Makes an emitter's listeners part of a channel's call. Events from the network would belong to none.
   * @param {Channel} channel
   * @param {import('node:events').EventEmitter} emitter
   */
  adopt(channel, emitter) {
    const { emit } = emitter;
    emitter.emit = (...event) => this.run(channel, () => emit.apply(emitter, event));
  }

  current() {
    return this.#followed.getStore() ?? this.#direct;
  }

  /**
   * Returns the call that is printing now. A timer or a connection that one call has made may go on
   * to serve others, so what outlasts its call is that call's only until the next begins.
   */
  author() {
    if (this.#latest) this.#allowance = Infinity;
    const call = this.current();
    return call && (call === this.#latest || !call.channel.destroyed) ? call : undefined;
  }

  /** Forgets the calls of the warm-up, and spares loading the cost of following. */
  forget() {
    this.#latest = undefined;
    this.#followed.disable();
  }
}

module.exports = { calls: new Calls() };
