// Runs the load and request paths on runtimes that are then thrown away,
// so that the first real request does not wait for them to be compiled.
'use strict';

const path = require('node:path');
const { Duplex } = require('node:stream');
const { setImmediate: nextTurn } = require('node:timers/promises');
const { calls } = require('./calls.js');
const { Runtime } = require('./runtime.js');

const HEADERS = 'Host: localhost\r\nX-Fission-Request-Id: warm-up\r\n';

/**
 * Goes step by step, and stops as soon as the real runtime has been asked to load.
 * @param {import('./settings.js').Settings} settings
 * @param {Runtime} real
 */
async function warmUp(settings, real) {
  for (const step of steps(settings)) {
    if (real.claimed) return;
    await step();
    await nextTurn();
  }
}

/**
 * @param {import('./settings.js').Settings} settings
 * @returns {Generator<() => unknown>}
 */
function* steps(settings) {
  yield () => [process.stdout, process.stderr]; // They are made at their first use.
  for (const name of ['warm-up-function.js', 'warm-up-function.mjs']) {
    const server = new Runtime(settings).createServer();
    yield () => send(server, post('/v2/specialize', { filepath: path.join(__dirname, name) }));
    // A call ends within its turn of the event loop, so no real one begins before it is forgotten.
    yield async () => {
      await send(server, post('/?warm=up', {}));
      await send(server, `GET / HTTP/1.1\r\n${HEADERS}\r\n`);
      calls.forget();
    };
  }
}

/**
 * @param {string} url
 * @param {object} value
 */
function post(url, value) {
  const body = JSON.stringify(value);
  const headers = `${HEADERS}Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
  return `POST ${url} HTTP/1.1\r\n${headers}\r\n\r\n${body}`;
}

/**
 * Sends a request over an in-memory connection, and resolves when the reply starts.
 * @param {import('node:events').EventEmitter} server
 * @param {string} request
 */
function send(server, request) {
  return new Promise((resolve) => {
    const connection = new Duplex({ read() {}, write: resolve });
    server.emit('connection', connection);
    connection.push(request);
  });
}

module.exports = { warmUp };
