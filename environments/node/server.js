// The Node.js runtime: reads its settings, and warms up while it waits for a function.
'use strict';

module.require = require('./own-modules.js').requireOwn;

const { markOutput } = require('./output.js');
const { Runtime } = require('./runtime.js');
const { readSettings } = require('./settings.js');
const { reportUncaught } = require('./invoke.js');

/** A runtime that was started for a waiting call is asked to load sooner than this, and so never warms up. */
const IDLE_MILLISECONDS = 20;

function main() {
  const settings = readSettings(process.argv.slice(2), process.env);
  // The descriptor is not inherited by children, so its number would mislead them.
  delete process.env.FISSION_LISTEN_FD;
  silenceModuleTypeAdvice();
  markOutput();

  const runtime = new Runtime(settings);
  const server = runtime.createServer();
  server.on('error', exit);
  server.listen({ ...settings.address, backlog: 4096 });
  process.on('uncaughtException', reportUncaught);
  setTimeout(() => runtime.claimed || require('./warm-up.js').warmUp(settings, runtime), IDLE_MILLISECONDS);
}

/** Node.js warns of ES modules that it detects by syntax, which here is a supported way to write them. */
function silenceModuleTypeAdvice() {
  const printers = process.listeners('warning');
  process.removeAllListeners('warning');
  process.on('warning', (/** @type {NodeJS.ErrnoException} */ warning) => {
    if (warning.code !== 'MODULE_TYPELESS_PACKAGE_JSON') printers.forEach((print) => print(warning));
  });
}

/** @param {Error} error */
function exit(error) {
  console.error(`Node.js runtime: ${error.message}`);
  process.exit(1);
}

try {
  main();
} catch (error) {
  exit(/** @type {Error} */ (error));
}
