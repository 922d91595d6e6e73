// A function's log, as it grows. The store's cursor rules out gaps and repeats, across failures and pauses too.

/** @import {LogLine, LogPage, Named} from './types.js' */
import { get, statusOf } from './api.js';
import { html, update } from './dom.js';
import { moment, printable } from './format.js';
import { pause, watched } from './poll.js';
import { commands, empty, naming, panel } from './widgets.js';

const firstLines = 200;
const maxLines = 1000;
const maxCharacters = 1_000_000;
/** A page of fewer lines has caught up with the function, so the next can wait. */
const fewLines = 100;

/** @param {LogLine} line */
function lineRow(line) {
  const origin = [line.instance, line.stream, line.requestId && `request ${line.requestId}`].filter(Boolean).join(', ');
  return html('div', { class: `line ${line.stream}${line.partial ? ' partial' : ''}` },
    html('time', { datetime: line.time, title: origin }, moment(line.time)),
    line.stream !== 'stdout' && html('b', {}, line.stream),
    html('span', {}, printable(line.message)));
}

/** The latest lines, in a box that stays at its end unless the reader has scrolled away. */
function tail() {
  // A busy log that was read aloud would drown all else.
  const element = html('div', { class: 'lines', role: 'log', 'aria-live': 'off', 'aria-label': 'Log lines', tabindex: 0 });
  /** @type {number[]} */
  let lengths = [];
  /** Where it was last put. A box that shrinks is no longer at its end, though nobody has scrolled. */
  let pinnedAt = 0;
  const isFollowing = () => element.scrollTop >= pinnedAt || element.scrollHeight - element.scrollTop - element.clientHeight < 8;
  /** @param {boolean} following */
  const pin = (following) => {
    if (following) element.scrollTop = element.scrollHeight;
    pinnedAt = following ? element.scrollTop : Infinity;
  };
  new ResizeObserver(() => pin(isFollowing())).observe(element);
  return {
    element,
    clear() {
      element.replaceChildren();
      lengths = [];
    },
    /**
     * @param {LogLine[]} lines
     * @returns {boolean} Whether any had to go.
     */
    append(lines) {
      const following = isFollowing();
      const shown = lengths.length;
      lengths = lengths.concat(lines.map((line) => line.message.length));
      let characters = lengths.reduce((sum, length) => sum + length, 0);
      let excess = 0;
      while (lengths.length - excess > maxLines || characters > maxCharacters) characters -= lengths[excess++];
      lengths = lengths.slice(excess);
      for (let i = 0; i < Math.min(excess, shown); i++) element.firstChild?.remove();
      element.append(...lines.slice(Math.max(0, excess - shown)).map(lineRow));
      pin(following);
      return excess > 0;
    },
  };
}

/**
 * @param {Named} fn
 * @param {AbortSignal} signal
 */
export function logPanel(fn, signal) {
  let reading = new AbortController();
  let cursor = '';
  let requestId = '';
  let paused = false;

  /** @param {LogPage} page */
  function show(page) {
    const begunLate = !cursor && page.lines.length === firstLines;
    if (lines.append(page.lines) || begunLate) earlier.hidden = false;
    cursor = page.cursor;
    if (lines.element.hasChildNodes()) update(note);
    else if (filter.value || requestId) update(note, empty('No line matches yet.'));
    else update(note, empty('The function has printed nothing yet. Call it here, or with:', commands(`fission fn test ${naming('name', fn)}`)));
  }

  async function follow() {
    reading.abort();
    reading = new AbortController();
    const own = AbortSignal.any([signal, reading.signal]);
    const query = { namespace: fn.namespace, contains: filter.value, requestId, last: String(firstLines), wait: '15s' };
    for (let failing = false; await watched(own); ) {
      try {
        // After a failure, an answer at once shows that it is over.
        /** @type {LogPage} */
        const page = await get(`v2/functions/${fn.name}/logs`, { ...query, cursor, ...(failing && { wait: '0s' }) }, own);
        if (own.aborted) return;
        show(page);
        report();
        failing = false;
        if (page.lines.length < fewLines) await pause(200, own);
      } catch (error) {
        if (own.aborted) return;
        report(error);
        failing = true;
        await pause(2000, own);
        if (statusOf(error) === 400 && !own.aborted) forget(); // The cursor is of a store that has been replaced.
      }
    }
  }

  function forget() {
    cursor = '';
    lines.clear();
    earlier.hidden = true;
  }

  /** @param {boolean} wanted */
  function setPaused(wanted) {
    paused = wanted;
    update(pauser, paused ? 'Resume' : 'Pause');
    if (paused) reading.abort();
    else void follow();
  }

  /** @param {string} id Empty for all. */
  function restart(id) {
    requestId = id;
    everyRequest.hidden = !id;
    forget();
    setPaused(false);
  }

  const lines = tail();
  const note = html('div');
  const earlier = html('p', { class: 'footnote', hidden: true }, 'For earlier lines: ', html('code', {}, `fission fn logs ${naming('name', fn)} --recordcount 5000`));
  const pauser = html('button', { click: () => setPaused(!paused) });
  const everyRequest = html('button', {
    click() {
      restart('');
      filter.focus();
    },
  }, 'Show all calls');
  let typing = 0;
  const filter = html('input', {
    type: 'search', 'aria-label': 'Filter log lines', 'aria-keyshortcuts': '/', placeholder: 'Lines that contain…',
    input() {
      clearTimeout(typing);
      typing = setTimeout(() => restart(requestId), 250);
    },
  });
  const { element, body, report } = panel('logs', 'Logs', everyRequest, filter, pauser);
  body.replaceChildren(note, lines.element, earlier);
  restart('');

  return {
    element,
    /** @param {string} id */
    showRequest(id) {
      filter.value = '';
      restart(id);
      everyRequest.focus();
    },
  };
}
