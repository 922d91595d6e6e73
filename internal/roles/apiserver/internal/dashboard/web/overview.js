// The first page: all traffic, and the table of functions.

/** @import {FunctionRow, FunctionTraffic, Instance, State, Traffic} from './types.js' */
import { changeSetting, functionAddress, setting } from './address.js';
import { get } from './api.js';
import { html, update } from './dom.js';
import { count, counted, latency, percentage, rate } from './format.js';
import { sparkline } from './plot.js';
import { poll } from './poll.js';
import { isKnown, knownSeconds, trafficPlots } from './traffic.js';
import { badge, commands, empty, panel, table } from './widgets.js';

const pageSize = 50;
const worstFirst = ['failing', 'degraded', 'pending', 'building', 'ready'];

/**
 * @typedef {FunctionRow & {instances?: number, traffic?: FunctionTraffic}} Row
 * @typedef {{id: string, title: string, class?: string, rank: (row: Row) => number | string}} Column
 */

/** @type {Column[]} Numbers sort from the largest. */
const columns = [
  { id: 'name', title: 'Function', rank: (row) => row.name },
  { id: 'state', title: 'State', rank: (row) => -worstFirst.indexOf(row.state.phase) },
  { id: 'serving', title: 'Serving', class: 'minor', rank: (row) => parseInt(row.serving?.slice(1) ?? '0', 10) },
  { id: 'environment', title: 'Environment', class: 'minor', rank: (row) => row.environment },
  { id: 'instances', title: 'Instances', class: 'number minor', rank: (row) => row.instances ?? 0 },
  { id: 'calls', title: 'Call rate', class: 'number', rank: (row) => row.traffic?.summary.calls ?? 0 },
  { id: 'errors', title: 'Errors', class: 'number', rank: ({ traffic }) => (traffic ? traffic.summary.errors / traffic.summary.calls : -1) },
  { id: 'latency', title: 'p95', class: 'number minor', rank: (row) => row.traffic?.summary.p95 ?? 0 },
];
const sortColumn = () => columns.find(({ id }) => id === setting('sort')) ?? columns[0];

/**
 * @param {string} namespace
 * @param {string} [name]
 */
const keyOf = (namespace, name) => `${namespace}/${name}`;

/** @param {Row[]} rows */
function sorted(rows) {
  const { rank } = sortColumn();
  return rows.toSorted((a, b) => {
    const [first, second] = [rank(a), rank(b)];
    if (typeof first === 'number') return Number(second) - first;
    return Number(first > String(second)) - Number(first < String(second));
  });
}

/** @param {State} state */
function stateWithReason({ phase, reason, message }) {
  const words = reason?.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  return [badge(phase), words !== phase && words && html('span', { class: 'aside reason', title: message }, words)];
}

/**
 * @param {Row} row
 * @param {Traffic | undefined} all
 * @param {boolean} withNamespace
 */
function tableRow(row, all, withNamespace) {
  const summary = row.traffic?.summary;
  const calls = all && row.traffic?.calls.map((value, step) => (isKnown(all, step) ? value : null));
  return html('tr', { 'data-key': keyOf(row.namespace, row.name) },
    html('th', { scope: 'row' }, html('a', { href: functionAddress(row) }, row.name), withNamespace && html('span', { class: 'aside' }, row.namespace)),
    html('td', {}, ...stateWithReason(row.state)),
    html('td', { class: 'minor' }, row.serving ?? '–'),
    html('td', { class: 'minor' }, row.environment || '–'),
    html('td', { class: 'number minor' }, row.instances === undefined ? '–' : count(row.instances)),
    html('td', { class: 'number' }, html('div', { class: 'spark' },
      calls && sparkline(calls), html('span', {}, all && summary ? rate(summary.calls / knownSeconds(all)) : '–'))),
    html('td', { class: summary?.errors ? 'number alarming' : 'number' }, summary ? percentage(summary.errors, summary.calls) : '–'),
    html('td', { class: 'number minor' }, summary ? latency(summary.p95) : '–'));
}

/** @param {FunctionRow[]} functions */
function census(functions) {
  const phases = Map.groupBy(functions, (fn) => fn.state.phase);
  const others = worstFirst.filter((phase) => phase !== 'ready' && phases.has(phase));
  const notes = others.map((phase) => `${count(phases.get(phase)?.length ?? 0)} ${phase}`);
  return [counted(functions.length, 'function'), ...notes].join(' · ');
}

const firstSteps = () => empty('There are no functions yet. Deploy one, and it will appear here:', commands(
  `echo 'module.exports = async () => ({ status: 200, body: "Hello" })' > hello.js`,
  'fission env create --name node --image node',
  'fission fn create --name hello --env node --code hello.js --url /hello',
));

/** @param {AbortSignal} signal */
export function overviewPage(signal) {
  /** @type {FunctionRow[] | undefined} */
  let functions;
  /** @type {Map<string, Instance[]> | undefined} */
  let instances;
  /** @type {Traffic | undefined} */
  let traffic;
  let page = 0;

  /**
   * @param {string} name
   * @param {string} value
   */
  function choose(name, value) {
    changeSetting(name, value);
    page = 0;
    draw();
  }

  function matchingRows(/** @type {FunctionRow[]} */ candidates) {
    const words = setting('filter').toLowerCase().split(/\s+/);
    const called = new Map(traffic?.functions.map((fn) => [keyOf(fn.namespace, fn.name), fn]));
    return candidates
      .filter((fn) => words.every((word) => `${keyOf(fn.namespace, fn.name)} ${fn.environment} ${fn.state.phase}`.includes(word)))
      .map((fn) => {
        const key = keyOf(fn.namespace, fn.name);
        return { ...fn, traffic: called.get(key), instances: instances && (instances.get(key)?.length ?? 0) };
      });
  }

  function heading(/** @type {Column} */ column) {
    const order = ['name', 'environment'].includes(column.id) ? 'ascending' : 'descending';
    return html('th', { scope: 'col', class: column.class, 'aria-sort': column === sortColumn() && order },
      html('button', { 'data-key': column.id, click: () => choose('sort', column.id) }, column.title));
  }

  function pager(/** @type {number} */ rows) {
    /** @type {(label: string, by: number, atEnd: boolean) => HTMLElement} */
    const turn = (label, by, atEnd) => {
      const click = () => {
        page += by;
        draw();
      };
      return html('button', { 'data-key': label, 'aria-disabled': String(atEnd), click }, label); // A disabled one would lose the focus.
    };
    const end = Math.min(rows, (page + 1) * pageSize);
    return html('nav', { class: 'pager', 'aria-label': 'Pages' },
      html('span', { role: 'status' }, `${count(page * pageSize + 1)}–${count(end)} of ${count(rows)}`),
      turn('Previous', -1, page === 0), turn('Next', 1, end === rows));
  }

  function draw() {
    if (!functions) return;
    const chosen = setting('namespace');
    const known = [...new Set([...functions.map((fn) => fn.namespace), chosen].filter(Boolean))].sort();
    update(namespaces, ...['', ...known].map((value) => html('option', { value, 'data-key': value }, value || 'All namespaces')));
    if (namespaces.value !== chosen) namespaces.value = chosen;

    const candidates = functions.filter((fn) => !chosen || fn.namespace === chosen);
    const rows = sorted(matchingRows(candidates));
    page = Math.max(0, Math.min(page, Math.ceil(rows.length / pageSize) - 1));
    update(subtitle, census(candidates));
    if (functions.length === 0) return update(list.body, firstSteps());
    if (candidates.length === 0) return update(list.body, empty(`Namespace “${chosen}” has no functions.`));
    if (rows.length === 0) return update(list.body, empty(`No function matches “${setting('filter')}”.`));
    const shown = rows.slice(page * pageSize, (page + 1) * pageSize).map((row) => tableRow(row, traffic, !chosen && known.length > 1));
    update(list.body, table(columns.map(heading), shown), rows.length > pageSize && pager(rows.length));
  }

  const subtitle = html('p', { class: 'subtitle' });
  const namespaces = html('select', {
    'aria-label': 'Namespace',
    change() {
      choose('namespace', namespaces.value);
      plots.refresh();
    },
  }, html('option', { value: '' }, 'All namespaces'));
  const filter = html('input', {
    type: 'search', 'aria-label': 'Filter functions', 'aria-keyshortcuts': '/', placeholder: 'Filter by name, environment or state',
    value: setting('filter'), input: () => choose('filter', filter.value),
  });
  const list = panel('functions', 'Functions', filter);
  const plots = trafficPlots(signal, () => ({ namespace: setting('namespace') }), (latest) => {
    traffic = latest;
    draw();
  });
  poll(signal, {
    load: (round) => get('v2/dashboard/functions', {}, round),
    show(/** @type {FunctionRow[]} */ latest) {
      functions = latest;
      draw();
    },
    report: list.report,
    every: 3000,
  });
  poll(signal, {
    load: (round) => get('v2/instances', {}, round),
    show(/** @type {Instance[] | null} */ latest) {
      instances = Map.groupBy(latest ?? [], (instance) => keyOf(instance.namespace, instance.function));
    },
    report(error) {
      if (error) instances = undefined; // The plots say why, since they are the pool manager's too.
      draw();
    },
    every: 3000,
  });

  return [
    html('div', { class: 'title' },
      html('div', {}, html('h1', { tabindex: -1 }, 'Overview'), subtitle), html('div', { class: 'tools' }, namespaces, plots.chooser)),
    plots.element, list.element,
  ];
}
