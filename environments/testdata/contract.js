// The function behind TestContract. The query's "do" picks the behaviour.
const { existsSync } = require('node:fs');
const { Readable } = require('node:stream');
const { setTimeout: sleep } = require('node:timers/promises');

async function gate(request) {
  console.error(`waiting at ${request.query.gate}`);
  while (!existsSync(request.query.gate)) await sleep(5);
}

const behaviours = {
  async count(request) {
    let size = 0;
    for await (const chunk of request) size += chunk.length;
    return String(size);
  },
  fail() {
    throw new Error('out of luck');
  },
  async wait(request) {
    await gate(request);
    return 'released';
  },
  async talk(request) {
    console.log(`${request.query.gate} begins`);
    await gate(request);
    console.error('%s goes on\n%s ends', request.query.gate, request.query.gate);
    return 'released';
  },
  async *stream(request) {
    yield 'first\n';
    await gate(request);
    yield 'second\n';
  },
  async *endless() {
    for (;;) yield await sleep(5, 'more\n');
  },
  async *break() {
    yield 'first\n';
    await sleep(5);
    throw new Error('broken stream');
  },
};

module.exports = async ({ request }) => {
  const body = (await behaviours[request.query.do]?.(request)) ?? `${request.method} ${request.url}`;
  return { status: 200, body: body.next ? Readable.from(body) : body };
};
