// Numbers, times and bodies as people read them.

/** @import {Content, Header} from './types.js' */

const whole = new Intl.NumberFormat('en');
const brief = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const dayOfYear = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric' });
const clockTime = new Intl.DateTimeFormat('en', { timeStyle: 'medium', hourCycle: 'h23' });

/** @param {number} n */
export const count = (n) => whole.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

/** @param {number} perSecond */
export const rate = (perSecond) => `${brief.format(Number(perSecond.toFixed(perSecond < 0.1 ? 3 : 2)))}/s`;

/**
 * @param {number} part
 * @param {number} total
 */
export function percentage(part, total) {
  const share = total && (100 * part) / total;
  return share > 0 && share < 0.1 ? '<0.1%' : `${Number(share.toFixed(1))}%`;
}

/** @param {number} seconds */
export const latency = (seconds) => (seconds < 0.9995 ? `${brief.format(Number((seconds * 1000).toFixed(2)))} ms` : `${brief.format(seconds)} s`);

/** @param {string | number} time */
export const clock = (time) => clockTime.format(new Date(time));

/**
 * The time to the millisecond, after its date unless that is today's.
 * @param {string} time
 */
export function moment(time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? '' : `${dayOfYear.format(date)} `;
  return `${day}${clock(time)}.${String(date.getMilliseconds()).padStart(3, '0')}`;
}

/** @param {string} time */
export function ago(time) {
  const seconds = Math.max(0, (Date.now() - Date.parse(time)) / 1000);
  if (seconds < 60) return `${Math.floor(seconds)} s ago`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)} h ago`;
  return `${counted(Math.floor(seconds / 86400), 'day')} ago`;
}

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Drops a terminal's colours, and gives the other control characters a visible sign, those that would reorder text too.
 * @param {string} text
 */
export function printable(text) {
  /* eslint-disable no-control-regex */
  return text
    .replace(/\x1b\[[\d;]*m|\r(?=\n|$)/g, '')
    .replace(/[\0-\x08\x0b-\x1f]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)))
    .replace(/\p{Bidi_Control}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
  /* eslint-enable no-control-regex */
}

/** @param {Header} header */
export const headerLines = (header) => Object.entries(header).flatMap(([name, values]) => values.map((value) => `${name}: ${value}`));

/** @param {Content} content */
export function bodyText({ body, bodyBase64 }) {
  if (!bodyBase64) return body ?? '';
  return `(${counted(atob(bodyBase64).length, 'byte')} of binary data, in base64)\n${bodyBase64}`;
}
