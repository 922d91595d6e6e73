// The HTTP server, and when it closes a connection.
//
// The router half-closes a connection whose caller has gone, and counts the
// instance as busy until the other half closes too. Node.js would close it at
// once, with the function still running.
'use strict';

const http = require('node:http');
const { abandon } = require('./abandonable-response.js');
const { Request } = require('./request.js');
const { Response } = require('./response.js');

/** @import { Duplex } from 'node:stream' */

/** As much as the router lets through. */
const MAX_HEADER_BYTES = 1 << 20;

const LATEST_RESPONSE = Symbol('latest response');

/** @typedef {Duplex & {[LATEST_RESPONSE]?: Response, destroySoon?: () => void}} Connection */

/** @param {(request: Request, response: Response) => void} serve */
function createServer(serve) {
  const server = http.createServer({
    IncomingMessage: Request,
    ServerResponse: /** @type {any} */ (Response),
    maxHeaderSize: MAX_HEADER_BYTES,
    // Time limits are the router's.
    requestTimeout: 0,
    headersTimeout: 0,
    keepAliveTimeout: 0,
  });
  return Object.assign(server, { httpAllowHalfOpen: true })
    .on('connection', watch)
    .on('clientError', rejectMalformed)
    .on('request', (request, /** @type {any} */ response) => {
      /** @type {Connection} */ (request.socket)[LATEST_RESPONSE] = response;
      response.on('finish', dropUnreadBody);
      serve(request, response);
    });
}

/** @param {Connection} connection */
function watch(connection) {
  connection.on('end', () => {
    const response = connection[LATEST_RESPONSE];
    if (response) abandon(response);
  });
  // node:http calls this after a connection's last reply. Closing on an unread
  // body would reset the connection, and could lose that reply.
  connection.destroySoon = () => {
    if (connection[LATEST_RESPONSE]?.req.complete) connection.end(() => connection.destroy());
    else connection.end();
  };
}

/**
 * node:http does this only for a body that was never touched. One that was read in part would stall its sender.
 * @this {Response}
 */
function dropUnreadBody() {
  const { req: request } = this;
  if (request.complete || request.listenerCount('data') > 0) return;
  if (request.listenerCount('readable') > 0 && !request.destroyed) return;
  /** @type {any} */ (request)._dump();
  request.client.resume();
}

/**
 * @param {NodeJS.ErrnoException} error
 * @param {Connection} connection
 */
function rejectMalformed(error, connection) {
  const response = connection[LATEST_RESPONSE];
  const unanswered = response !== undefined && !response.writableEnded;
  if (!connection.writable) {
    connection.destroy();
  } else if (unanswered) {
    abandon(response);
  } else if (response && !response.req.complete) {
    connection.end(() => connection.destroy());
  } else {
    const reply = `HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n${error.message}\n`;
    connection.end(reply, () => connection.destroy());
  }
}

module.exports = { createServer };
