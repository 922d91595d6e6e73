// What becomes of a reply whose caller has gone away.
'use strict';

const { ServerResponse } = require('node:http');

/** @import { Request } from './request.js' */

/** @extends {ServerResponse<Request>} */
class AbandonableResponse extends ServerResponse {
  #abandoned = false;
  #handlerFinished = false;
  #handlerAwaited = false;

  /** Tells the function that its caller has gone, and closes the connection once the function is done with it. */
  abandon() {
    if (this.#abandoned || this.writableEnded) return;
    this.#abandoned = true;
    // A function with a callback, once it answers through the response, never says that it has finished.
    if (this.#handlerFinished || (this.headersSent && !this.#handlerAwaited)) {
      this.destroy();
      return;
    }
    // Loops that write a stream look at these.
    if (this.headersSent) Object.assign(this, { destroyed: true, _closed: true });
    abortWithoutClosing(this.req);
    this.emit('close');
    // They must not hear it again when the connection does close.
    this.removeAllListeners('close');
  }

  /** Records that the function's end will be known, since it returns its result. */
  handlerAwaited() {
    this.#handlerAwaited = true;
  }

  /** Records that the function has returned, or called its callback. */
  handlerFinished() {
    this.#handlerFinished = true;
    if (this.#abandoned) this.hangUp();
  }

  /** Closes the connection, after giving what was written a turn to leave. */
  hangUp() {
    setImmediate(() => this.req.client.destroy());
  }

  /**
   * Every way of answering passes through here.
   * @override
   * @param {number} status
   * @param {any} [reason]
   * @param {any} [headers]
   */
  writeHead(status, reason, headers) {
    if (this.#abandoned && !this.#handlerAwaited) this.hangUp();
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

module.exports = { AbandonableResponse };
