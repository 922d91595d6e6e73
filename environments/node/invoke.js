// One call of the function, in either calling style.
'use strict';

const { handlerAwaited, handlerFinished, hangUp } = require('./abandonable-response.js');
const { parseBody, parserFor } = require('./body.js');
const { calls } = require('./calls.js');
const { describeError, Refusal } = require('./errors.js');

/** @import { Handler } from './loader.js' */
/** @import { Request } from './request.js' */
/** @import { Response } from './response.js' */

/**
 * @param {Handler} handler
 * @param {Request} request
 * @param {Response} response
 * @param {number} bodyLimit
 */
function invoke(handler, request, response, bodyLimit) {
  const style = handler.length < 2 ? callForResult : callWithCallback;
  calls.begin(request, response, style === callWithCallback ? (error) => fail(response, error) : undefined);
  const call = () => calls.run(response, () => style(handler, request, response));
  const parser = parserFor(request);
  if (!parser) {
    if (request.method !== 'GET') calls.adopt(response, request); // The function may read the body itself.
    call();
    return;
  }
  parseBody(request, parser, bodyLimit).then(call, (error) =>
    sendText(response, error instanceof Refusal ? error.status : 400, error.message),
  );
}

/**
 * @param {Handler} handler
 * @param {Request} request
 * @param {Response} response
 */
async function callForResult(handler, request, response) {
  handlerAwaited(response);
  try {
    const result = await handler({ request, response });
    // "return source.pipe(response)" returns the response, whose status is a method.
    if (result === response) reply(response);
    else reply(response, result?.status, result?.body, result?.headers);
  } catch (error) {
    fail(response, error);
    handlerFinished(response);
  }
}

/**
 * @param {Handler} handler
 * @param {Request} request
 * @param {Response} response
 */
async function callWithCallback(handler, request, response) {
  try {
    await handler({ request, response }, reply.bind(null, response));
  } catch (error) {
    fail(response, error);
  }
}

/**
 * Without a status nothing is sent: the function answers through the response.
 * @param {Response} response
 * @param {number} [status]
 * @param {any} [body]
 * @param {Record<string, string | string[]>} [headers]
 */
function reply(response, status, body, headers) {
  try {
    if (status && !response.headersSent) {
      if (headers) response.set(headers);
      response.status(status);
      if (typeof body?.pipe === 'function') stream(response, body);
      else if (typeof body?.getReader === 'function') stream(response, require('node:stream').Readable.fromWeb(body));
      else response.send(body);
    }
    handlerFinished(response);
  } catch (error) {
    fail(response, error);
  }
}

/**
 * Unlike stream.pipeline, this can still answer 500 if the source fails before its first byte.
 * @param {Response} response
 * @param {import('node:stream').Readable} source
 */
function stream(response, source) {
  response.on('close', () => source.destroy?.());
  source.on('error', (error) => fail(response, error)).pipe(response);
}

/**
 * @param {Response} response
 * @param {unknown} error
 */
function fail(response, error) {
  calls.run(response, () => console.error(describeError(error)));
  if (!response.headersSent) {
    response.getHeaderNames().forEach((name) => response.removeHeader(name));
    sendText(response, 500, 'Internal server error');
  } else if (!response.writableEnded) {
    // A cut connection is the only way left to say that the reply is incomplete.
    hangUp(response);
  }
}

/**
 * Keeps the process, and its other requests, alive after an exception that nothing caught.
 * @param {unknown} error
 */
function reportUncaught(error) {
  const onUncaught = calls.current()?.onUncaught;
  if (onUncaught) onUncaught(error);
  else console.error(describeError(error));
}

/**
 * @param {Response} response
 * @param {number} status
 * @param {string} text
 */
function sendText(response, status, text) {
  response.status(status).type('text/plain').send(text);
}

module.exports = { invoke, reportUncaught, sendText };
