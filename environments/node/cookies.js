// Set-Cookie values, from Express's options.
'use strict';

/**
 * @typedef {object} CookieOptions
 * @property {number} [maxAge] In milliseconds.
 * @property {Date} [expires]
 * @property {string} [domain]
 * @property {string} [path]
 * @property {boolean} [httpOnly]
 * @property {boolean} [secure]
 * @property {boolean} [partitioned]
 * @property {boolean} [signed]
 * @property {boolean | string} [sameSite]
 * @property {(value: string) => string} [encode]
 */

/**
 * @param {string} name
 * @param {unknown} value
 * @param {CookieOptions} options
 */
function formatCookie(name, value, options) {
  const { maxAge, domain, path = '/', sameSite, encode = encodeURIComponent } = options;
  if (options.signed) throw new TypeError('signed cookies are not supported: sign the value yourself');
  if (!/^[!-:<>-~]+$/.test(name)) throw new TypeError(`"${name}" is not a valid cookie name`);

  const lasts = maxAge !== undefined && maxAge !== null;
  const expires = lasts ? new Date(Date.now() + Number(maxAge)) : options.expires;
  const site = sameSite === true ? 'strict' : sameSite;
  const parts = [
    `${name}=${encode(typeof value === 'object' ? `j:${JSON.stringify(value)}` : String(value))}`,
    lasts && `Max-Age=${Math.floor(maxAge / 1000)}`,
    domain && `Domain=${domain}`,
    path && `Path=${path}`,
    expires && `Expires=${expires.toUTCString()}`,
    options.httpOnly && 'HttpOnly',
    options.secure && 'Secure',
    options.partitioned && 'Partitioned',
    site && `SameSite=${site[0].toUpperCase()}${site.slice(1).toLowerCase()}`,
  ].filter(Boolean);
  if (parts.join('').includes(';')) throw new TypeError(`cookie "${name}" has a semicolon in its value or options`);
  return parts.join('; ');
}

module.exports = { formatCookie };
