// The load protocol: control requests until a function is loaded, and only the function after.
'use strict';

const { calls } = require('./calls.js');
const { createServer } = require('./connections.js');
const { describeError, Refusal } = require('./errors.js');
const { invoke, sendText } = require('./invoke.js');
const { readLoadRequest } = require('./load-request.js');
const { loadFunction } = require('./loader.js');
const { endLines } = require('./output.js');
const { withVariables } = require('./settings.js');

/** @import { LoadRequest } from './load-request.js' */
/** @import { Handler } from './loader.js' */
/** @import { Request } from './request.js' */
/** @import { Response } from './response.js' */
/** @import { Settings } from './settings.js' */
/** @import { WebSocket } from './websocket.js' */

const NOT_LOADED = 'no function is loaded yet: send POST /v2/specialize first';

class Runtime {
  /** @type {Handler | undefined} */
  #handler;
  #loading = false;
  /** @type {Set<WebSocket>} */
  #clients = new Set();
  #settings;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  /** Whether it holds a function, or is loading one. */
  get claimed() {
    return this.#loading || this.#handler !== undefined;
  }

  /** Returns its server, not yet listening. */
  createServer() {
    return createServer(this.#serve.bind(this)).on('upgrade', this.#upgrade.bind(this));
  }

  /**
   * @param {Request} request
   * @param {Response} response
   */
  #serve(request, response) {
    if (this.#handler) {
      invoke(this.#handler, request, response, this.#settings.bodyLimit);
      return;
    }
    if (request.method === 'POST' && !isLocal(request.socket)) {
      sendText(response, 403, 'only the fetcher, on loopback, may load a function');
      return;
    }
    switch (`${request.method} ${request.path}`) {
      case 'GET /healthz':
        sendText(response, 200, 'ok');
        break;
      case 'POST /specialize':
        this.#load(response, async () => ({ filepath: this.#settings.codePath, functionName: '', variables: {} }));
        break;
      case 'POST /v2/specialize':
        this.#load(response, () => readLoadRequest(request));
        break;
      default:
        sendText(response, 503, NOT_LOADED);
    }
  }

  /**
   * @param {Request} request
   * @param {import('node:stream').Duplex} socket
   * @param {Buffer} head Bytes that arrived after the handshake.
   */
  #upgrade(request, socket, head) {
    // Most functions never see a WebSocket, and node:crypto is slow to load.
    const { acceptWebSocket, refuseWebSocket } = require('./websocket-handshake.js');
    if (!this.#handler) {
      refuseWebSocket(socket, 503, NOT_LOADED);
      return;
    }
    const maxMessageBytes = this.#settings.bodyLimit;
    const target = { handler: this.#handler, clients: this.#clients, maxMessageBytes };
    calls.begin(request, socket);
    calls.adopt(socket, socket);
    calls.run(socket, () => acceptWebSocket(request, socket, head, target));
  }

  /**
   * @param {Response} response
   * @param {() => Promise<LoadRequest>} readTarget
   */
  async #load(response, readTarget) {
    if (this.#loading) {
      sendText(response, 409, 'a function is being loaded already');
      return;
    }
    this.#loading = true;
    try {
      const { filepath, functionName, variables } = await readTarget();
      Object.assign(process.env, variables); // Node.js notices a new TZ by itself.
      this.#settings = withVariables(this.#settings, variables);
      this.#handler = await loadFunction(filepath, functionName);
      response.statusCode = 202;
      response.end();
    } catch (error) {
      const description = describeError(error);
      console.error(description);
      sendText(response, error instanceof Refusal ? error.status : 500, description);
    } finally {
      this.#loading = false;
      endLines();
    }
  }
}

/**
 * A Unix socket, which has no port, counts as local.
 * @param {import('node:net').Socket} socket
 */
function isLocal(socket) {
  return !socket.localPort || /^(::1$|(::ffff:)?127\.)/.test(socket.remoteAddress ?? '');
}

module.exports = { Runtime };
