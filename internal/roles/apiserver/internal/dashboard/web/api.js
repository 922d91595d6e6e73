// Requests to the apiserver.

import { currentSession, endSession, keepSession } from './session.js';

/** Each try for a ticket's issuer may reach any replica. */
const ticketTries = 40;
/** A connection can die without a word. */
const patience = 30_000;

class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no reply.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof ApiError ? error.status : undefined);

/** @param {string} ticket */
export async function signIn(ticket) {
  if (!/^[\w.]+$/.test(ticket)) throw new Error('the link is damaged; copy all of it, and nothing more');
  for (let tries = 1; ; tries++) {
    try {
      const reply = await send('v2/dashboard/sessions', ticket, { method: 'POST', signal: AbortSignal.timeout(patience) });
      return keepSession(reply.session);
    } catch (error) {
      if (statusOf(error) !== 421 || tries === ticketTries) throw error;
    }
  }
}

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 */
export function get(path, query, signal) {
  return request(path, query, { signal: AbortSignal.any([signal, AbortSignal.timeout(patience)]) });
}

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {object} body
 * @param {AbortSignal} signal
 */
export function post(path, query, body, signal) {
  return request(path, query, { method: 'POST', body: JSON.stringify(body), signal });
}

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {RequestInit} options
 */
async function request(path, query, options) {
  const session = currentSession() ?? '';
  try {
    return await send(`${path}?${new URLSearchParams(query)}`, session, options);
  } catch (error) {
    if (statusOf(error) === 401 && currentSession() === session) endSession();
    throw error;
  }
}

/**
 * @param {string} target From the apiserver's root, to which a proxy may have added a prefix.
 * @param {string} credential
 * @param {RequestInit} options
 * @returns {Promise<any>}
 */
async function send(target, credential, options) {
  let reply, text;
  try {
    reply = await fetch(`../${target}`, { ...options, headers: { Authorization: `Bearer ${credential}` }, cache: 'no-store' });
    text = await reply.text();
  } catch {
    throw new ApiError(0, 'the apiserver does not answer');
  }
  if (!reply.ok) throw new ApiError(reply.status, text.trim().slice(0, 1000) || `the apiserver answered ${reply.status}`);
  return JSON.parse(text);
}
