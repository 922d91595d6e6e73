// The plots of call rate, errors and latency, which share a window of time and a cursor.

/** @import {Traffic, TrafficPoint} from './types.js' */
import { changeSetting, setting } from './address.js';
import { get } from './api.js';
import { html, update } from './dom.js';
import { clock, counted, latency, percentage, rate } from './format.js';
import { peak, plot } from './plot.js';
import { poll } from './poll.js';
import { problemLine } from './widgets.js';

const windows = new Map([['5m', '5 min'], ['15m', '15 min'], ['1h', '1 hour']]);
const chosenWindow = () => (windows.has(setting('window')) ? setting('window') : '5m');

/**
 * @typedef {object} Measure
 * @property {string} id
 * @property {string} title
 * @property {(value: number) => string} format
 * @property {number} quietTop
 * @property {Record<string, (point: TrafficPoint, seconds: number) => number | null>} series
 * @property {(point: TrafficPoint, seconds: number) => string[]} figures A headline and its notes, for a step or for the window.
 */

/** @type {Measure[]} */
const measures = [
  {
    id: 'rate', title: 'Call rate', format: rate, quietTop: 1,
    series: { calls: (point, seconds) => point.calls / seconds },
    figures: (point, seconds) => [rate(point.calls / seconds), counted(point.calls, 'call')],
  },
  {
    id: 'errors', title: 'Errors', format: rate, quietTop: 1,
    series: { errors: (point, seconds) => point.errors / seconds },
    figures: (point) => [percentage(point.errors, point.calls), counted(point.errors, 'error')],
  },
  {
    id: 'latency', title: 'Latency', format: latency, quietTop: 0.1,
    series: {
      p50: (point) => (point.calls ? point.p50 : null),
      p95: (point) => (point.calls ? point.p95 : null),
      p99: (point) => (point.calls ? point.p99 : null),
    },
    figures: (point) => (point.calls ? [latency(point.p50), 'p50', `p95 ${latency(point.p95)}`, `p99 ${latency(point.p99)}`] : ['–', 'no calls']),
  },
];

/**
 * @param {Traffic} traffic
 * @param {number} step
 */
const endOf = (traffic, step) => Date.parse(traffic.start) + (step + 1) * traffic.stepSeconds * 1000;

/**
 * Before counting began, a step is unknown rather than quiet.
 * @param {Traffic} traffic
 * @param {number} step
 */
export const isKnown = (traffic, step) => endOf(traffic, step) > Date.parse(traffic.since);

/** @param {Traffic} traffic */
export const knownSeconds = (traffic) => traffic.stepSeconds * Math.max(1, traffic.total.filter((_, step) => isKnown(traffic, step)).length);

/**
 * A plot is a slider over time, so that the arrow keys and screen readers reach each of its values.
 * @param {Measure} measure
 * @param {Traffic} traffic
 * @param {number} [cursor]
 */
function figure(measure, traffic, cursor) {
  const last = traffic.total.length - 1;
  const series = Object.entries(measure.series).map(([name, read]) => ({
    name, values: traffic.total.map((point, step) => (isKnown(traffic, step) ? read(point, traffic.stepSeconds) : null)),
  }));
  /** @param {number} step */
  const figuresAt = (step) => (isKnown(traffic, step) ? measure.figures(traffic.total[step], traffic.stepSeconds) : ['–', 'not counted']);
  const overall = measure.figures(traffic.summary, knownSeconds(traffic));
  const [headline, ...notes] = cursor === undefined ? overall : figuresAt(cursor);
  const span = `last ${windows.get(chosenWindow())}`;
  const step = cursor ?? last;
  const slider = {
    class: 'plot', role: 'slider', tabindex: 0, 'aria-valuemin': 0, 'aria-valuemax': last, 'aria-valuenow': step,
    'aria-label': `${measure.title}, ${span}: ${overall.join(', ')}; peak ${measure.format(peak(series.flatMap(({ values }) => values)))}`,
    'aria-valuetext': `${clock(endOf(traffic, step))}: ${figuresAt(step).join(', ')}`,
  };
  /** @param {number} i */
  const swatch = (i) => series.length > 1 && notes.length > 1 && `swatch ${series[i].name}`;
  return html('figure', { id: measure.id, class: 'card' },
    html('figcaption', {},
      html('h2', {}, measure.title),
      html('span', { class: 'when' }, cursor === undefined ? span : `at ${clock(endOf(traffic, cursor))}`),
      html('p', {}, html('strong', {}, headline), ...notes.map((note, i) => html('span', { class: swatch(i) }, note)))),
    html('div', slider, ...plot(series, measure.format, measure.quietTop, cursor)),
    html('div', { class: 'times', 'aria-hidden': 'true' },
      ...[0, Math.round(last / 2), last].map((at) => html('span', {}, clock(endOf(traffic, at))))));
}

/** @param {() => void} changed */
function windowChooser(changed) {
  const choices = [...windows].map(([value, label]) => {
    const change = () => {
      changeSetting('window', value);
      changed();
    };
    return html('label', {}, html('input', { type: 'radio', name: 'window', value, checked: value === chosenWindow(), change }), label);
  });
  return html('div', { class: 'segments', role: 'radiogroup', 'aria-label': 'Window of time' }, ...choices);
}

/**
 * @param {AbortSignal} signal
 * @param {() => Record<string, string>} selection
 * @param {(traffic: Traffic) => void} [loaded]
 */
export function trafficPlots(signal, selection, loaded) {
  /** @type {Traffic | undefined} */
  let traffic;
  /** @type {number | undefined} A time, since steps move on. */
  let marked;

  const markedStep = () => {
    const step = traffic?.total.findIndex((_, i) => traffic && endOf(traffic, i) === marked) ?? -1;
    return step < 0 ? undefined : step;
  };
  const draw = () => update(plots, ...measures.map((measure) => traffic && figure(measure, traffic, markedStep())));
  /** @param {number} [step] */
  const mark = (step) => {
    marked = traffic && step !== undefined ? endOf(traffic, Math.max(0, Math.min(step, traffic.total.length - 1))) : undefined;
    draw();
  };
  /** @param {PointerEvent} event */
  const pointermove = ({ target, clientX }) => {
    const box = target instanceof Element ? target.closest('.plot')?.getBoundingClientRect() : undefined;
    mark(box && traffic && Math.round(((clientX - box.left) / box.width) * (traffic.total.length - 1)));
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    const from = markedStep() ?? traffic?.total.length ?? 0;
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowLeft: from - 1, ArrowDown: from - 1, ArrowRight: from + 1, ArrowUp: from + 1,
      PageDown: from - 10, PageUp: from + 10, Home: 0, End: Infinity, Escape: undefined,
    };
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    mark(moves[event.key]);
  };
  /** @param {FocusEvent} event */
  const focusout = ({ relatedTarget }) => relatedTarget instanceof Node && plots.contains(relatedTarget) || mark();

  const plots = html('div', { class: 'plots body', pointermove, pointerleave: () => mark(), keydown, focusout });
  const problem = problemLine();
  const refresh = poll(signal, {
    load: (round) => get('v2/traffic', { ...selection(), window: chosenWindow() }, round),
    show(/** @type {Traffic} */ latest) {
      traffic = latest;
      draw();
      loaded?.(latest);
    },
    report: problem.report,
  });
  return { element: html('section', { id: 'traffic', 'aria-label': 'Traffic' }, problem.element, plots), chooser: windowChooser(refresh), refresh };
}
