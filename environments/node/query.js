// Query strings and forms, with Express's bracket notation: a[b]=1&c[]=2&d[0]=3.
'use strict';

// The bounds are those of Express's parser.
const MAX_DEPTH = 5;
const MAX_ARRAY_INDEX = 20;

/** What a query says about one name: its own values, and the names nested in it. */
class Field {
  /** @type {string[]} */
  values = [];
  /** @type {Map<string, Field>} */
  nested = new Map();

  /** @param {string} key */
  child(key) {
    let field = this.nested.get(key);
    if (!field) this.nested.set(key, (field = new Field()));
    return field;
  }

  /** @returns {unknown} */
  toValue() {
    if (this.nested.size === 0) return this.values.length === 1 ? this.values[0] : this.values;
    const keys = [...this.nested.keys()];
    if (!keys.every(isArrayKey)) return this.values.length === 0 ? this.toObject() : [...this.values, this.toObject()];
    keys.sort((a, b) => Number(a || MAX_ARRAY_INDEX + 1) - Number(b || MAX_ARRAY_INDEX + 1));
    const items = keys.flatMap((key) => (key === '' ? this.child(key).toValue() : [this.child(key).toValue()]));
    return [...this.values, ...items];
  }

  /** @returns {Record<string, any>} */
  toObject() {
    return Object.fromEntries([...this.nested].map(([key, field]) => [key, field.toValue()]));
  }
}

/** @param {string} text */
function parseQuery(text) {
  const root = new Field();
  for (const [name, value] of new URLSearchParams(text)) {
    const keys = splitName(name);
    if (name === '' || keys.includes('__proto__')) continue;
    keys.reduce((field, key) => field.child(key), root).values.push(value);
  }
  return root.toObject();
}

/**
 * Turns `a[b][]` into `a`, `b` and an empty key. Whatever is too deep stays one key.
 * @param {string} name
 */
function splitName(name) {
  const open = name.indexOf('[');
  if (open < 1 || !name.endsWith(']')) return [name];
  const keys = name.slice(open + 1, -1).split('][');
  if (keys.length > MAX_DEPTH) keys.push(`[${keys.splice(MAX_DEPTH).join('][')}]`);
  return [name.slice(0, open), ...keys];
}

/** @param {string} key */
function isArrayKey(key) {
  return /^(0|[1-9]\d*)?$/.test(key) && Number(key) <= MAX_ARRAY_INDEX;
}

module.exports = { parseQuery };
