// Requests to the apiserver, and the session that they carry. It is in sessionStorage, which belongs to
// one origin and one tab. A cookie would go to every port of the host, the router's included.

const storageKey = 'fission-session';
/** Each try for a ticket's issuer may reach any replica. */
const ticketTries = 40;
/** A connection can die without a word. */
const defaultPatience = 30_000;

/** Fires "end" when the session is over. */
export const session = new EventTarget();

export class ApiError extends Error {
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

export const isSignedIn = () => sessionStorage.getItem(storageKey) !== null;

export function signOut() {
  sessionStorage.removeItem(storageKey);
  session.dispatchEvent(new Event('end'));
}

/** @param {string} ticket */
export async function signIn(ticket) {
  if (!/^[\w.]+$/.test(ticket)) throw new Error('the link is damaged; copy all of it, and nothing more');
  for (let tries = 1; ; tries++) {
    try {
      const reply = await send('v2/dashboard/sessions', ticket, { method: 'POST', signal: AbortSignal.timeout(defaultPatience) });
      return sessionStorage.setItem(storageKey, reply.session);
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
  return request(path, query, { signal: AbortSignal.any([signal, AbortSignal.timeout(defaultPatience)]) });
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
  const credential = sessionStorage.getItem(storageKey) ?? '';
  try {
    return await send(`${path}?${new URLSearchParams(query)}`, credential, options);
  } catch (error) {
    if (statusOf(error) === 401 && sessionStorage.getItem(storageKey) === credential) signOut();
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
