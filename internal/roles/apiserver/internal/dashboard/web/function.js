// One function's page.

/** @import {Build, FunctionFacts, Instance, Named, Trigger} from './types.js' */
import { overviewAddress } from './address.js';
import { get, statusOf } from './api.js';
import { callPanel } from './call.js';
import { html, update } from './dom.js';
import { lettersPanel } from './letters.js';
import { logPanel } from './logs.js';
import { poll } from './poll.js';
import { trafficPlots } from './traffic.js';
import { badge, commands, empty, naming, output, panel, problemLine, table, timeAgo } from './widgets.js';

/** @param {FunctionFacts} fn */
function factList(fn) {
  const facts = {
    Serving: fn.serving, Aliases: fn.aliases?.join(' · '),
    Environment: fn.environment, Package: fn.package, 'Entry point': fn.entryPoint, Executor: fn.executor,
    Instances: `${fn.minInstances} to ${fn.maxInstances}`, Timeout: `${fn.timeoutSeconds} s`, Created: timeAgo(fn.created),
  };
  return html('dl', { class: 'facts' },
    ...Object.entries(facts).map(([term, value]) => value && html('div', {}, html('dt', {}, term), html('dd', {}, value))));
}

/** @param {Trigger} trigger */
function triggerRow({ kind, name, source, notes, state, lastDelivery, lastError }) {
  const failedLast = lastError && (!lastDelivery || Date.parse(lastError.time) >= Date.parse(lastDelivery.time));
  return html('tr', { 'data-key': `${kind}/${name}` },
    html('th', { scope: 'row' }, kind, html('div', { class: 'cause' }, name)),
    html('td', {}, html('code', {}, source), notes && html('div', { class: 'cause' }, notes.join(', '))),
    html('td', {}, badge(state.phase), state.message && html('div', { class: 'cause' }, state.message),
      lastDelivery && html('div', { class: 'cause' }, 'delivered ', timeAgo(lastDelivery.time)),
      failedLast && html('div', { class: 'cause alarming' }, 'failed ', timeAgo(lastError.time), `: ${lastError.message ?? lastError.statusCode}`)));
}

/**
 * @param {Trigger[]} triggers
 * @param {Named} fn
 */
function triggerTable(triggers, fn) {
  if (triggers.length > 0) return table(['Trigger', 'Source', 'State'], triggers.map(triggerRow));
  return empty('Nothing calls this function yet. To give it a URL:', commands(`fission route create ${naming('function', fn)} --url /${fn.name}`));
}

/** @param {Instance[] | null} instances */
function instanceTable(instances) {
  if (!instances?.length) return empty('None is running. The next call starts one.');
  return table(['Instance', 'Version', 'State', instances[0].pid ? 'Process' : 'Address', 'Started'], instances.map((instance) =>
    html('tr', { 'data-key': instance.name },
      html('th', { scope: 'row' }, html('code', {}, instance.name)),
      html('td', {}, instance.version?.split('-').at(-1) ?? '–'),
      html('td', {}, badge(instance.state)),
      html('td', {}, String(instance.pid ?? instance.address ?? '–')),
      html('td', {}, timeAgo(instance.started)))));
}

/** @param {Build} build */
function buildLog({ status, log }) {
  if (status === 'none') return empty('This function is deployed as it is, with no build.');
  return html('div', { class: 'stack' },
    html('p', {}, badge(status)), log ? output('Build log', log) : html('p', { class: 'aside' }, 'The build has printed nothing.'));
}

/**
 * @param {Named} fn
 * @param {AbortSignal} signal
 */
export function functionPage(fn, signal) {
  const { namespace, name } = fn;
  const path = `v2/dashboard/functions/${name}`;

  /** @type {(id: string, title: string, path: string, view: (reply: any) => HTMLElement, every?: number) => HTMLElement} */
  const livePanel = (id, title, source, view, every) => {
    const { element, body, report } = panel(id, title);
    poll(signal, { load: (round) => get(source, { namespace, function: name }, round), show: (reply) => update(body, view(reply)), report, every });
    return element;
  };

  const state = html('span', { id: 'state' });
  const about = html('div', { class: 'body stack' });
  const problem = problemLine();
  poll(signal, {
    load: (round) => get(path, { namespace }, round),
    show(/** @type {FunctionFacts} */ facts) {
      update(state, badge(facts.state.phase));
      update(about, factList(facts),
        facts.update && html('p', { class: 'aside' }, 'The stored spec is not the one serving:'),
        facts.update && output('Why the update is not live', facts.update),
        facts.state.message !== facts.update && facts.state.message && output(`Why it is ${facts.state.phase}`, facts.state.message),
        facts.ignored && html('p', { class: 'aside' }, facts.ignored));
    },
    report(error) {
      if (statusOf(error) === 404) update(state, badge('not found'));
      problem.report(error);
    },
  });

  const plots = trafficPlots(signal, () => ({ namespace, function: name }));
  const logs = logPanel(fn, signal);
  return [
    html('div', { class: 'title' },
      html('div', {},
        html('nav', { class: 'subtitle', 'aria-label': 'Breadcrumb' }, html('a', { href: overviewAddress() }, 'Overview'), ` / ${namespace}`),
        html('div', { class: 'tools' }, html('h1', { tabindex: -1 }, name), state)),
      plots.chooser),
    html('section', { id: 'about', 'aria-label': 'About' }, problem.element, about),
    plots.element,
    html('div', { class: 'columns' },
      logs.element, callPanel(fn, signal, logs.showRequest),
      livePanel('triggers', 'Triggers', `${path}/triggers`, (triggers) => triggerTable(triggers, fn), 5000),
      livePanel('instances', 'Instances', 'v2/instances', instanceTable)),
    lettersPanel(fn, signal), livePanel('build', 'Build log', `${path}/build`, buildLog),
  ];
}
