// The form that calls a function. Request and reply travel as JSON, so the browser acts on neither.

/** @import {CallResult, Named} from './types.js' */
import { post } from './api.js';
import { html, update } from './dom.js';
import { bodyText, headerLines, latency, sentence } from './format.js';
import { badge, field, output, panel } from './widgets.js';

const methods = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];
const cuts = {
  size: 'This is the first 256 KiB of the reply.',
  time: 'This is the first ten seconds of the reply.',
  broken: 'The reply broke off here.',
};

/** @param {string} text */
function parseHeaders(text) {
  return text.split('\n').filter((line) => line.trim()).map((line) => {
    const match = /^([^:]+):(.*)$/.exec(line);
    if (!match) throw new Error(`“${line}” is not a header; write NAME: VALUE`);
    return [match[1].trim(), match[2].trim()];
  });
}

/**
 * @param {Named} fn
 * @param {AbortSignal} signal
 * @param {(requestId: string) => void} showLines
 */
export function callPanel(fn, signal, showLines) {
  /** @type {AbortController | undefined} */
  let running;

  /** @param {CallResult} result */
  function show(result) {
    const requestId = result.headers['X-Fission-Request-Id']?.[0];
    const tone = result.status >= 500 ? 'bad' : result.status >= 400 ? 'warn' : 'good';
    update(verdict, badge(`${result.status} ${result.statusText}`, tone), ` in ${latency(result.seconds)}`);
    update(reply,
      bodyText(result) ? output('Body of the reply', bodyText(result)) : html('p', { class: 'aside' }, 'The reply has no body.'),
      result.cut && html('p', { class: 'aside' }, cuts[result.cut]),
      html('details', {}, html('summary', {}, 'Headers of the reply'), output('Headers of the reply', headerLines(result.headers).join('\n'))),
      requestId && html('button', { 'data-key': requestId, click: () => showLines(requestId) }, 'Show this call’s log lines'));
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (running) return;
    running = new AbortController();
    cancel.hidden = false;
    update(verdict, 'Calling…');
    update(reply);
    try {
      const call = { method: method.value, target: target.value.trim(), headers: parseHeaders(headers.value), body: body.value };
      show(await post(`v2/dashboard/functions/${fn.name}/call`, { namespace: fn.namespace }, call, AbortSignal.any([signal, running.signal])));
    } catch (error) {
      update(verdict, running.signal.aborted ? 'Cancelled. The function may still finish.' : html('span', { class: 'alarming' }, sentence(error)));
    }
    running = undefined;
    if (document.activeElement === cancel) send.focus();
    cancel.hidden = true;
  }

  const code = { spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off' };
  const method = html('select', { name: 'method' }, ...methods.map((name) => html('option', {}, name)));
  const target = html('input', { ...code, name: 'target', placeholder: '/?name=value' });
  const headers = html('textarea', { ...code, name: 'headers', rows: 2, placeholder: 'Content-Type: application/json' });
  const body = html('textarea', { ...code, name: 'body', rows: 3 });
  const send = html('button', { class: 'primary', type: 'submit' }, 'Call');
  const cancel = html('button', { type: 'button', hidden: true, click: () => running?.abort() }, 'Cancel');
  const verdict = html('span', { role: 'status' });
  const reply = html('div', { id: 'reply', class: 'stack' });
  /** @param {KeyboardEvent} event */
  const keydown = ({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && form.requestSubmit();
  const form = html('form', { class: 'stack', submit, keydown },
    html('div', { class: 'request-line' }, field('Method', method), field('Path and query', target)),
    field('Headers', headers), field('Body', body), html('div', { class: 'tools' }, send, cancel, verdict));

  const card = panel('call', 'Call');
  card.body.replaceChildren(html('div', { class: 'stack' }, form, reply));
  return card.element;
}
