// Everything that the runtime takes from its arguments and environment.
'use strict';

/**
 * @typedef {object} Settings
 * @property {{fd: number} | {port: number}} address Where to listen.
 * @property {string} codePath The code that a version 1 load request means.
 * @property {number} bodyLimit The most bytes in a parsed body or a WebSocket message.
 */

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 * @returns {Settings}
 */
function readSettings(args, env) {
  return {
    address: env.FISSION_LISTEN_FD
      ? { fd: parseNumber('FISSION_LISTEN_FD', env.FISSION_LISTEN_FD) }
      : { port: parseNumber('--port', flag(args, '--port') ?? '8888') },
    codePath: flag(args, '--codepath') ?? (env.FISSION_CODE_PATH || '/userfunc/user'),
    bodyLimit: parseSize('BODY_PARSER_LIMIT', env.BODY_PARSER_LIMIT || '1mb'),
  };
}

/**
 * Applies those of a function's own variables that are settings.
 * @param {Settings} settings
 * @param {Record<string, string>} variables
 * @returns {Settings}
 */
function withVariables(settings, { BODY_PARSER_LIMIT: limit }) {
  return limit ? { ...settings, bodyLimit: parseSize('BODY_PARSER_LIMIT', limit) } : settings;
}

/**
 * Finds `--name value` or `--name=value`.
 * @param {string[]} args
 * @param {string} name
 */
function flag(args, name) {
  if (args.includes(name)) return args[args.indexOf(name) + 1] ?? '';
  return args.find((arg) => arg.startsWith(`${name}=`))?.slice(name.length + 1);
}

/**
 * @param {string} name
 * @param {string} text
 */
function parseNumber(name, text) {
  if (!/^\d+$/.test(text)) throw new Error(`${name} is "${text}", which is not a number`);
  return Number(text);
}

/**
 * @param {string} name
 * @param {string} text
 */
function parseSize(name, text) {
  const match = /^(\d+(?:\.\d+)?) *(b|kb|mb|gb)?$/.exec(text.trim().toLowerCase());
  if (!match) throw new Error(`${name} is not a size such as 512kb or 10mb`);
  return Math.floor(Number(match[1]) * 1024 ** ['b', 'kb', 'mb', 'gb'].indexOf(match[2] ?? 'b'));
}

module.exports = { readSettings, withVariables };
