// Signs in, and shows the page that the address names.

import { addressedFunction, takeTicket } from './address.js';
import { signIn } from './api.js';
import { html } from './dom.js';
import { sentence } from './format.js';
import { functionPage } from './function.js';
import { health } from './health.js';
import { overviewPage } from './overview.js';
import { askOtherTabs, currentSession, endSession, sessionEvents } from './session.js';
import { commands } from './widgets.js';

const main = html('main');
const account = html('div', { class: 'tools' });
const notices = html('div', { class: 'notices' });
/** These end the work of the page, and of the bar above it. */
let page = new AbortController();
/** @type {AbortController | undefined} */
let bar;

/**
 * @param {string} title
 * @param {(signal: AbortSignal) => HTMLElement[]} build
 */
function show(title, build) {
  page.abort();
  page = new AbortController();
  document.title = `${title} · fission-bundle`;
  main.replaceChildren(...build(page.signal));
  main.querySelector('h1')?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** @param {string} [why] */
function showSignedOut(why) {
  bar?.abort();
  bar = undefined;
  account.replaceChildren();
  notices.replaceChildren();
  show('Sign in', () => [
    html('section', { id: 'signed-out', class: 'card stack' },
      html('h1', { tabindex: -1 }, 'Sign in'),
      why && html('p', { class: 'alarming' }, why),
      html('p', {}, 'Run this in a terminal. It opens the dashboard, signed in:'),
      commands('fission dashboard'),
      html('p', { class: 'aside' }, 'Each link works once. With no browser there, add --print, and paste the link here.')),
  ]);
}

function showSignedIn() {
  if (!bar) {
    bar = new AbortController();
    const { menu, banner } = health(bar.signal);
    account.replaceChildren(menu, html('button', { id: 'sign-out', click: endSession }, 'Sign out'));
    notices.replaceChildren(banner);
  }
  const fn = addressedFunction();
  if (fn) show(fn.name, (signal) => functionPage(fn, signal));
  else show('Overview', overviewPage);
}

async function navigate() {
  const ticket = takeTicket();
  const refusal = ticket === null ? undefined : await signIn(ticket).then(() => undefined, sentence);
  if (currentSession()) return showSignedIn();
  showSignedOut(refusal);
  askOtherTabs();
}

/** @param {KeyboardEvent} event */
function focusFilter(event) {
  const typing = event.target instanceof Element && event.target.matches('input:not([type=radio]), textarea, select');
  const filter = main.querySelector('input[type=search]');
  if (event.key !== '/' || event.ctrlKey || event.metaKey || typing || !(filter instanceof HTMLElement)) return;
  event.preventDefault();
  filter.focus();
}

const brand = html('a', { class: 'brand', href: '#/' }, html('img', { src: 'icon.svg', alt: '', width: 26, height: 26 }), 'fission-bundle');
document.body.replaceChildren(html('header', { class: 'bar' }, brand, account), notices, main);
sessionEvents.addEventListener('adopt', showSignedIn);
sessionEvents.addEventListener('end', () => showSignedOut('Your session has ended.'));
addEventListener('hashchange', navigate);
addEventListener('keydown', focusFilter);
void navigate();
