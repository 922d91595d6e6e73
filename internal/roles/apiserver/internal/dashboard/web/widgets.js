// The small parts that pages share.

/** @import {Child} from './dom.js' */
/** @import {Named} from './types.js' */
import { statusOf } from './api.js';
import { html, update } from './dom.js';
import { ago, printable, sentence } from './format.js';

/** @type {Record<string, string | undefined>} */
const tones = {
  ready: 'good', succeeded: 'good',
  building: 'busy', running: 'busy', loading: 'busy', pending: 'busy',
  degraded: 'warn', draining: 'warn',
  failing: 'bad', failed: 'bad',
};

/**
 * @param {string} word
 * @param {string} [tone]
 */
export const badge = (word, tone = tones[word]) => html('span', { class: `badge ${tone ?? ''}` }, word);

/** @param {string} time */
export const timeAgo = (time) => html('time', { datetime: time, title: new Date(time).toString() }, ago(time));

/** @param {string[]} lines */
export const commands = (...lines) => html('pre', { class: 'commands' }, lines.join('\n'));

/**
 * The flags that name something of a namespace in a command.
 * @param {string} flag
 * @param {Named} named
 */
export const naming = (flag, { namespace, name }) => `--${flag} ${name}${namespace === 'default' ? '' : ` -n ${namespace}`}`;

/**
 * @param {string} text
 * @param {Child[]} help
 */
export const empty = (text, ...help) => html('div', { class: 'empty' }, html('p', {}, text), ...help);

/**
 * Text that is not ours, in a box that the keyboard can scroll.
 * @param {string} label
 * @param {string} text
 */
export const output = (label, text) => html('pre', { class: 'output', tabindex: 0, role: 'group', 'aria-label': label }, printable(text));

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => html('label', { class: 'field' }, html('span', {}, label), control);

/**
 * @param {(string | HTMLElement)[]} headings
 * @param {HTMLElement[]} rows
 */
export function table(headings, rows) {
  const cells = headings.map((heading) => (typeof heading === 'string' ? html('th', { scope: 'col' }, heading) : heading));
  return html('div', { class: 'table', 'data-key': 'table' }, html('table', {}, html('thead', {}, html('tr', {}, ...cells)), html('tbody', {}, ...rows)));
}

/** A place for the reason why something is out of date. */
export function problemLine() {
  const element = html('p', { class: 'problem', role: 'status' });
  /** @param {unknown} [error] */
  const report = (error) => {
    // That the apiserver is away is said once, at the top of the page.
    update(element, error !== undefined && statusOf(error) !== 0 && sentence(error));
    element.parentElement?.classList.toggle('stale', error !== undefined);
  };
  return { element, report };
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} tools
 */
export function panel(id, title, ...tools) {
  const body = html('div', { class: 'body' }, html('div', { class: 'empty waiting' }));
  const problem = problemLine();
  const heading = html('header', {}, html('h2', { id: `${id}-title` }, title), html('div', { class: 'tools' }, ...tools));
  const element = html('section', { id, class: 'card', 'aria-labelledby': `${id}-title` }, heading, problem.element, body);
  return { element, body, report: problem.report };
}
