// The platform's own health, as fission check gives it.

/** @import {Check} from './types.js' */
import { get, statusOf } from './api.js';
import { html, update } from './dom.js';
import { counted, sentence } from './format.js';
import { poll } from './poll.js';
import { badge } from './widgets.js';

/** @param {Check} check */
const checkRow = ({ name, healthy, detail }) =>
  html('li', {}, badge(healthy ? 'ok' : 'failing', healthy ? 'good' : 'bad'), html('b', {}, name), html('span', {}, detail));

/** @param {AbortSignal} signal */
export function health(signal) {
  const summary = html('summary', {}, badge('Checking'));
  const list = html('ul');
  const version = html('p', { class: 'aside' });
  /** @param {KeyboardEvent} event */
  const keydown = ({ key }) => key === 'Escape' && menu.removeAttribute('open');
  const menu = html('details', { id: 'health', keydown }, summary, html('div', { class: 'card stack' }, list, version));
  for (const type of ['pointerdown', 'focusin']) {
    addEventListener(type, (event) => event.composedPath().includes(menu) || menu.removeAttribute('open'), { signal });
  }
  const banner = html('p', { id: 'banner', class: 'problem', role: 'alert' });

  const recheck = poll(signal, {
    load: (round) => get('v2/checks', {}, round),
    show(/** @type {Check[]} */ checks) {
      const failing = checks.filter((check) => !check.healthy).length;
      update(summary, failing ? badge(counted(failing, 'problem'), 'bad') : badge('Platform healthy', 'good'));
      update(list, ...checks.map(checkRow));
    },
    report(error) {
      if (error) update(summary, badge('No answer', 'bad'));
    },
    every: 15_000,
  });
  // The checks are too dear, and too slow when a role is away, to ask for this often.
  let away = false;
  poll(signal, {
    load: (round) => get('', {}, round),
    show: (/** @type {{version: string}} */ info) => update(version, `fission-bundle ${info.version}`),
    report(error) {
      const remedy = statusOf(error) === 0 ? ' Is fission-bundle still running, and for a cluster, fission dashboard too?' : '';
      update(banner, error !== undefined && `${sentence(error)}, so this page is out of date.${remedy}`);
      if (away !== (error !== undefined)) recheck();
      away = error !== undefined;
    },
  });
  return { menu, banner };
}
