// What the page shows is in its address, after the #, so that reloading and going back keep it.

/** @import {Named} from './types.js' */

function current() {
  const [, path, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path, query: new URLSearchParams(query) };
}

/** @param {string} name */
export const setting = (name) => current().query.get(name) ?? '';

/**
 * @param {string} name
 * @param {string} value Empty for the default.
 */
export function changeSetting(name, value) {
  const { path, query } = current();
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, '', address(path || '/', query));
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 */
const address = (path, query) => `#${path}${query.size ? `?${query}` : ''}`;

/** @param {string} path */
const keepingWindow = (path) => address(path, new URLSearchParams(setting('window') ? { window: setting('window') } : {}));

export const overviewAddress = () => keepingWindow('/');

/** @param {Named} fn */
export const functionAddress = (fn) => keepingWindow(`/functions/${fn.namespace}/${fn.name}`);

/** @returns {Named | undefined} */
export function addressedFunction() {
  const match = /^\/functions\/([a-z0-9-]+)\/([a-z0-9][a-z0-9.-]*)$/.exec(current().path);
  return match ? { namespace: match[1], name: match[2] } : undefined;
}

/** Removes a ticket from the address, and so from the tab's history. */
export function takeTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get('ticket');
  if (ticket !== null) history.replaceState(null, '', '#/');
  return ticket;
}
