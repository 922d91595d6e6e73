// Asking again and again, for as long as someone is looking.

/**
 * Resolves after a time, or as soon as the signal aborts.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
    signal.addEventListener('abort', end);
  });
}

/**
 * Waits while the tab is hidden, and tells whether to go on.
 * @param {AbortSignal} signal
 */
export async function watched(signal) {
  while (document.hidden && !signal.aborted) await pause(250, signal);
  return !signal.aborted;
}

/**
 * @template T
 * @typedef {object} Poll
 * @property {(signal: AbortSignal) => Promise<T>} load
 * @property {(value: T) => void} show
 * @property {(error?: unknown) => void} report Is told of each failure, and with no error, of each success.
 * @property {number} [every] The least pause, in milliseconds. It grows when replies are slow.
 */

/**
 * @template T
 * @param {AbortSignal} signal
 * @param {Poll<T>} poll
 * @returns {() => void} Asks again at once, and disregards a reply that is on its way.
 */
export function poll(signal, { load, show, report, every = 2000 }) {
  let round = new AbortController();
  signal.addEventListener('abort', () => round.abort());
  void (async () => {
    while (await watched(signal)) {
      round = new AbortController();
      const began = performance.now();
      try {
        const value = await load(round.signal);
        if (round.signal.aborted) continue;
        show(value);
        report();
      } catch (error) {
        if (!round.signal.aborted) report(error);
      }
      await pause(Math.max(every, Math.min(4 * (performance.now() - began), 15_000)), round.signal);
    }
  })();
  return () => round.abort();
}
