// Lines over time, in SVG that stretches to its box. All text is HTML, so that it does not stretch.

import { html, svg } from './dom.js';

/**
 * @typedef {(number | null)[]} Values One for each step, or null where there is none.
 * @typedef {{name: string, values: Values}} Series
 */

const height = 100;

/**
 * The least round number that is no less than a value, and whose half is round too.
 * @param {number} value
 */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 3, 4, 6, 8].find((multiple) => multiple * unit >= value) ?? 10);
}

/** @param {Values} values */
export const peak = (values) => Math.max(0, ...values.map((value) => value ?? 0));

/**
 * @param {Values} values
 * @param {number} top
 */
function paths(values, top) {
  let line = '', area = '', dots = '', run = '';
  values.forEach((value, x) => {
    if (value === null) return;
    const point = `${x} ${(height * (1 - value / top)).toFixed(1)}`;
    run += run ? `L${point}` : point;
    if ((values[x + 1] ?? null) !== null) return;
    if (run === point) dots += `M${point}h0`; // A lone point shows as a round cap.
    line += `M${run}`;
    area += `M${run}V${height}H${parseInt(run)}z`;
    run = '';
  });
  return [svg('path', { class: 'area', d: area }), svg('path', { class: 'line', d: line }), svg('path', { class: 'dots', d: dots })];
}

/**
 * @param {number} steps
 * @param {SVGElement[]} marks
 */
const canvas = (steps, ...marks) =>
  svg('svg', { viewBox: `0 0 ${Math.max(1, steps - 1)} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' }, ...marks);

/** @param {Values} values */
export const sparkline = (values) => canvas(values.length, svg('g', { class: 'series calls' }, ...paths(values, peak(values) || 1)));

/**
 * @param {Series[]} series
 * @param {(value: number) => string} format
 * @param {number} quietTop The scale, when there is nothing but zeroes.
 * @param {number} [cursor] The step to mark.
 */
export function plot(series, format, quietTop, cursor) {
  const steps = series[0].values.length;
  const top = roundUp(Math.max(...series.map(({ values }) => peak(values))) || quietTop);
  return [
    canvas(
      steps,
      svg('path', { class: 'grid', d: [0, height / 2, height].map((y) => `M0 ${y}H${steps - 1}`).join('') }),
      ...series.toReversed().map(({ name, values }) => svg('g', { class: `series ${name}` }, ...paths(values, top))),
      svg('path', { class: 'cursor', d: cursor === undefined ? '' : `M${cursor} 0V${height}` }),
    ),
    html('div', { class: 'scale' }, ...[format(top), format(top / 2), '0'].map((label) => html('span', {}, label))),
  ];
}
