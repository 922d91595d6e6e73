// The opening handshake of RFC 6455, and the call of a WebSocket function.
'use strict';

const { createHash } = require('node:crypto');
const { STATUS_CODES } = require('node:http');
const { describeError } = require('./errors.js');
const { CloseCode } = require('./websocket-frames.js');
const { WebSocket } = require('./websocket.js');

/** @import { Duplex } from 'node:stream' */

const ACCEPT_SUFFIX = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';

/**
 * @param {import('./request.js').Request} request
 * @param {Duplex} socket
 * @param {Buffer} head Bytes that arrived after the handshake.
 * @param {{handler: import('./loader.js').Handler, clients: Set<WebSocket>, maxMessageBytes: number}} target
 */
async function acceptWebSocket(request, socket, head, { handler, clients, maxMessageBytes }) {
  const key = request.headers['sec-websocket-key'] ?? '';
  if (request.method !== 'GET' || !/^[\w+/]{22}==$/.test(key) || request.headers['sec-websocket-version'] !== '13') {
    refuseWebSocket(socket, 400, 'a WebSocket handshake needs GET, a Sec-WebSocket-Key and Sec-WebSocket-Version 13');
    return;
  }
  const protocol = request.headers['sec-websocket-protocol']?.split(',')[0].trim() ?? '';
  const accept = createHash('sha1').update(`${key}${ACCEPT_SUFFIX}`).digest('base64');
  socket.write(
    'HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n' +
      `Sec-WebSocket-Accept: ${accept}\r\n${protocol && `Sec-WebSocket-Protocol: ${protocol}\r\n`}\r\n`,
  );
  if (head.length > 0) socket.unshift(head);

  const client = new WebSocket(socket, { protocol, maxMessageBytes });
  clients.add(client);
  client.on('close', () => clients.delete(client));
  try {
    await handler(client, clients);
  } catch (error) {
    console.error(describeError(error));
    client.close(CloseCode.INTERNAL_ERROR, 'Internal server error');
  }
}

/**
 * @param {Duplex} socket
 * @param {number} status
 * @param {string} reason
 */
function refuseWebSocket(socket, status, reason) {
  const headers = 'Connection: close\r\nContent-Type: text/plain\r\nSec-WebSocket-Version: 13';
  socket.on('error', () => socket.destroy());
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${reason}`, () => socket.destroy());
}

module.exports = { acceptWebSocket, refuseWebSocket };
