// The calls of a function that have been given up.

/** @import {DeadLetter, Named} from './types.js' */
import { get } from './api.js';
import { html, update } from './dom.js';
import { bodyText, counted, headerLines, sentence } from './format.js';
import { poll } from './poll.js';
import { commands, empty, naming, output, panel, timeAgo } from './widgets.js';

const pageSize = 20;
const maxBodyCharacters = 64 * 1024;

/**
 * @param {DeadLetter} letter
 * @param {Named} fn
 */
function contents({ invocationId, error, request, reply }, fn) {
  const body = request ? bodyText(request) : '';
  const shownBody = body.length > maxBodyCharacters ? `${body.slice(0, maxBodyCharacters)}…` : body;
  return [
    error && output('Error', error),
    request && html('h3', {}, 'Request'),
    request && output('Request', [`${request.method} ${request.target}`, ...headerLines(request.headers ?? {}), '', shownBody].join('\n')),
    reply && html('h3', {}, `Last reply: ${reply.status}`),
    reply && output('Last reply', bodyText(reply)),
    html('h3', {}, 'To try it again'),
    commands(`fission fn dlq redrive ${naming('id', { ...fn, name: invocationId })}`),
  ];
}

/**
 * @param {Named} fn
 * @param {AbortSignal} signal
 */
export function lettersPanel(fn, signal) {
  const { namespace, name } = fn;
  /** @type {{items: DeadLetter[] | null, next?: number}} */
  let page = { items: [] };
  /** @type {Map<string, DeadLetter | string>} Each open letter in full, or why it cannot be had. */
  const opened = new Map();

  /**
   * @param {string} id
   * @param {boolean} open
   */
  async function toggle(id, open) {
    if (open) opened.set(id, await get(`v2/deadletters/${encodeURIComponent(id)}`, { namespace }, signal).catch(sentence));
    else opened.delete(id);
    draw();
  }

  /** @param {DeadLetter} letter */
  function row({ invocationId: id, origin, reason, attempts, updatedAt }) {
    const whole = opened.get(id) ?? 'Loading…';
    return html('details', { class: 'letter', 'data-key': id, toggle: (event) => void toggle(id, event.target.open) },
      html('summary', {}, html('code', {}, reason), html('span', { class: 'aside' }, `${origin}, ${counted(attempts, 'attempt')}, `, timeAgo(updatedAt))),
      html('div', { class: 'stack' }, ...(typeof whole === 'string' ? [whole] : contents(whole, fn))));
  }

  function draw() {
    if (!page.items?.length) return update(body, empty('No queued call, message or event has been given up.'));
    update(body, ...page.items.map(row), page.next !== undefined && html('p', { class: 'footnote' },
      `These are the oldest ${pageSize}. For all: `, html('code', {}, `fission fn dlq list ${naming('name', fn)} --limit 0`)));
  }

  const { element, body, report } = panel('letters', 'Dead letters');
  poll(signal, {
    load: (round) => get('v2/deadletters', { namespace, function: name, limit: String(pageSize) }, round),
    show(latest) {
      page = latest;
      draw();
    },
    report,
    every: 5000,
  });
  return element;
}
