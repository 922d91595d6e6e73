// The session is in sessionStorage, which belongs to one origin and one tab. A cookie would go to every port of the
// host, the router's included. Tabs of this origin tell each other of it, so that a link can open in a new one.

/** @typedef {{wanted?: true, begun?: string, ended?: string}} News */

/** A proxy may serve several platforms at one origin, each under its prefix. */
const key = `fission-session ${new URL('..', location.href).pathname}`;
const otherTabs = new BroadcastChannel(key);

/** Fires "adopt" when another tab has supplied a session, and "end" when it is over. */
export const sessionEvents = new EventTarget();

export const currentSession = () => sessionStorage.getItem(key);

/** @param {News} news */
const tell = (news) => otherTabs.postMessage(news);

export const askOtherTabs = () => tell({ wanted: true });

/** @param {string} session */
export function keepSession(session) {
  sessionStorage.setItem(key, session);
  tell({ begun: session });
}

export function endSession() {
  tell({ ended: currentSession() ?? undefined });
  forget();
}

function forget() {
  sessionStorage.removeItem(key);
  sessionEvents.dispatchEvent(new Event('end'));
}

otherTabs.addEventListener('message', (/** @type {MessageEvent<News>} */ { data }) => {
  const own = currentSession();
  if (data.wanted && own) tell({ begun: own });
  if (data.ended === own) forget();
  if (data.begun) {
    sessionStorage.setItem(key, data.begun);
    if (!own) sessionEvents.dispatchEvent(new Event('adopt'));
  }
});
