// Runs the load and request paths on runtimes that are then thrown away,
// so that the first real request does not wait for them to be compiled.
'use strict';

const path = require('node:path');
const { Duplex } = require('node:stream');
const { calls } = require('./calls.js');
const { createRuntime } = require('./runtime.js');

/** @param {import('./settings.js').Settings} settings */
async function warmUp(settings) {
  for (const name of ['warm-up-function.mjs', 'warm-up-function.js']) {
    const server = createRuntime(settings);
    await post(server, '/v2/specialize', JSON.stringify({ filepath: path.join(__dirname, name) }));
    await post(server, '/?warm=up', '{}');
  }
  calls.forget();
}

/**
 * Sends a request over an in-memory connection, and resolves when the reply starts.
 * @param {import('node:events').EventEmitter} server
 * @param {string} url
 * @param {string} body
 */
function post(server, url, body) {
  return new Promise((resolve) => {
    const connection = new Duplex({ read() {}, write: resolve });
    server.emit('connection', connection);
    const headers = `Host: localhost\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
    connection.push(`POST ${url} HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
  });
}

module.exports = { warmUp };
