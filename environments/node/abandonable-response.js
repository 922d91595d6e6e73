// What becomes of a reply whose caller has gone away.
'use strict';

const { ServerResponse } = require('node:http');

/** @import { Request } from './request.js' */

/**
 * The methods are static, since an Express app gives the response a prototype of its own.
 * @extends {ServerResponse<Request>}
 */
class AbandonableResponse extends ServerResponse {
  #abandoned = false;
  #handlerFinished = false;
  #handlerAwaited = false;

  /**
   * Tells the function that its caller has gone, and closes the connection once the function is done with it.
   * @param {AbandonableResponse} response
   */
  static abandon(response) {
    if (response.#abandoned || response.writableEnded) return;
    response.#abandoned = true;
    // A function with a callback, once it answers through the response, never says that it has finished.
    if (response.#handlerFinished || (response.headersSent && !response.#handlerAwaited)) {
      response.destroy();
      return;
    }
    // Loops that write a stream look at these.
    if (response.headersSent) Object.assign(response, { destroyed: true, _closed: true });
    abortWithoutClosing(response.req);
    response.emit('close');
    // They must not hear it again when the connection does close.
    response.removeAllListeners('close');
  }

  /**
   * Records that the function's end will be known, since it returns its result.
   * @param {AbandonableResponse} response
   */
  static handlerAwaited(response) {
    response.#handlerAwaited = true;
  }

  /**
   * Records that the function has returned, or called its callback.
   * @param {AbandonableResponse} response
   */
  static handlerFinished(response) {
    response.#handlerFinished = true;
    if (response.#abandoned) AbandonableResponse.hangUp(response);
  }

  /**
   * Closes the connection, after giving what was written a turn to leave.
   * @param {AbandonableResponse} response
   */
  static hangUp(response) {
    setImmediate(() => response.req.client.destroy());
  }

  /**
   * Every way of answering passes through here.
   * @override
   * @param {number} status
   * @param {any} [reason]
   * @param {any} [headers]
   */
  writeHead(status, reason, headers) {
    if (this.#abandoned && !this.#handlerAwaited) AbandonableResponse.hangUp(this);
    return super.writeHead(status, reason, headers);
  }
}

/**
 * Raises 'aborted', 'error' and 'close' as Node.js does, but hides the socket that it would destroy too.
 * @param {Request} request
 */
function abortWithoutClosing(request) {
  const { socket } = request;
  Object.assign(request, { socket: null });
  try {
    request.destroy(Object.assign(new Error('aborted'), { code: 'ECONNRESET' }));
  } finally {
    request.socket = socket;
  }
}

const { abandon, handlerAwaited, handlerFinished, hangUp } = AbandonableResponse;

module.exports = { AbandonableResponse, abandon, handlerAwaited, handlerFinished, hangUp };
