// Which call the running code is working for.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');

/** @import { EventEmitter } from 'node:events' */

/**
 * @typedef {object} Call
 * @property {string} id The request id, if the router has given one.
 * @property {EventEmitter & {destroyed: boolean}} channel The response or the socket, which closes at the call's end.
 * @property {(error: unknown) => void} [onUncaught] Takes an exception from a nested callback.
 */

/** @type {AsyncLocalStorage<Call>} */
const calls = new AsyncLocalStorage();

/** @type {Call | undefined} */
let latest;

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {Call['channel']} channel
 * @returns {Call}
 */
function beginCall(request, channel) {
  latest = { id: String(request.headers['x-fission-request-id'] ?? ''), channel, onUncaught: undefined };
  return latest;
}

/**
 * Makes an emitter's listeners part of a call. Events from the network would belong to none.
 * @param {Call} call
 * @param {EventEmitter} emitter
 */
function adopt(call, emitter) {
  const emit = emitter.emit.bind(emitter);
  emitter.emit = (...event) => calls.run(call, emit, ...event);
}

/**
 * A timer or a connection that one call has made may go on to serve others. So what outlasts
 * its call is that call's only until the next begins.
 */
function responsibleCall() {
  const call = calls.getStore();
  return call && (call === latest || !call.channel.destroyed) ? call : undefined;
}

module.exports = { adopt, beginCall, calls, responsibleCall };
