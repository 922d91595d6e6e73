// Media types: their short names, and matching them against Content-Type and Accept headers.
'use strict';

/** @type {ReadonlyMap<string, string>} */
const BY_SHORT_NAME = new Map(
  Object.entries({
    avif: 'image/avif',
    bin: 'application/octet-stream',
    css: 'text/css',
    csv: 'text/csv',
    gif: 'image/gif',
    gz: 'application/gzip',
    htm: 'text/html',
    html: 'text/html',
    ico: 'image/x-icon',
    jpeg: 'image/jpeg',
    jpg: 'image/jpeg',
    js: 'text/javascript',
    json: 'application/json',
    map: 'application/json',
    md: 'text/markdown',
    mjs: 'text/javascript',
    mp3: 'audio/mpeg',
    mp4: 'video/mp4',
    multipart: 'multipart/*',
    pdf: 'application/pdf',
    png: 'image/png',
    svg: 'image/svg+xml',
    text: 'text/plain',
    ttf: 'font/ttf',
    txt: 'text/plain',
    urlencoded: 'application/x-www-form-urlencoded',
    wasm: 'application/wasm',
    wav: 'audio/wav',
    webm: 'video/webm',
    webp: 'image/webp',
    woff: 'font/woff',
    woff2: 'font/woff2',
    xml: 'application/xml',
    yaml: 'text/yaml',
    yml: 'text/yaml',
    zip: 'application/zip',
  }),
);

/**
 * Expands a short name or a file name; a full type is returned as it is.
 * @param {string} name
 */
function mediaType(name) {
  if (name.includes('/')) return name;
  if (name.startsWith('+')) return `*/*${name}`;
  return BY_SHORT_NAME.get(name.slice(name.lastIndexOf('.') + 1).toLowerCase()) ?? 'application/octet-stream';
}

/**
 * Drops a header value's parameters.
 * @param {string} value
 */
function essence(value) {
  return value.split(';', 1)[0].trim().toLowerCase();
}

/**
 * Says that a textual type is UTF-8, unless it names a charset.
 * @param {string} type
 */
function withCharset(type) {
  const textual = /^(text\/|application\/(json|javascript)\b)/i.test(type);
  return textual && !/;\s*charset=/i.test(type) ? `${type}; charset=utf-8` : type;
}

/**
 * @param {string} pattern A type, in which either half may be `*`, and the second `*+suffix`.
 * @param {string} type
 */
function matchesType(pattern, type) {
  const [wantMajor, wantMinor = '*'] = pattern.split('/');
  const [major, minor = ''] = type.split('/');
  if (wantMajor !== '*' && wantMajor !== major) return false;
  return wantMinor.startsWith('*') ? minor.endsWith(wantMinor.slice(1)) : wantMinor === minor;
}

/**
 * Picks the offer that an Accept-style header likes best. With no offers, lists what it accepts, best first.
 * @param {string} header
 * @param {string[]} offers
 * @param {(range: string, offer: string) => boolean} matches
 * @returns {string | string[] | false}
 */
function negotiate(header, offers, matches) {
  const ranges = header.split(',').map((item, position) => {
    const range = essence(item);
    const quality = Number(/;\s*q=([\d.]+)/i.exec(item)?.[1] ?? 1);
    return { range, quality, position, wildcards: range.split('*').length - 1 };
  });
  const candidates =
    offers.length === 0
      ? ranges.map((range) => ({ ...range, wildcards: 0, offer: range.range }))
      : offers.flatMap((offer) => {
          // The most specific range decides, so that "text/html;q=0, */*" excludes HTML.
          const matching = ranges.filter(({ range }) => matches(range, offer));
          const [closest] = matching.sort((a, b) => a.wildcards - b.wildcards);
          return closest ? [{ ...closest, offer }] : [];
        });
  const ranked = candidates
    .filter(({ quality }) => quality > 0)
    .sort((a, b) => b.quality - a.quality || a.wildcards - b.wildcards || a.position - b.position)
    .map(({ offer }) => offer);
  return offers.length === 0 ? ranked : (ranked[0] ?? false);
}

module.exports = { essence, matchesType, mediaType, negotiate, withCharset };
