// Answers with its process id, after doing what the query asks.
const fs = require('node:fs');
const http = require('node:http');
const { text } = require('node:stream/consumers');

// In the sandbox, a process has another id than the one that the test sees.
const namespace = fs.existsSync('/proc/self/ns/pid') ? fs.readlinkSync('/proc/self/ns/pid') : '';
const outsideId = (pid) =>
  new Promise((told) => http.get(`${process.env.PID_SERVER}?pid=${pid}&namespace=${namespace}`, (reply) => told(text(reply))));
const ownId = outsideId(process.pid);

module.exports = async ({ request, response }) => {
  const { gate, act } = request.query;
  const pid = await ownId;
  const pass = () => new Promise((passed) => http.get(`${gate}?pid=${pid}`, (reply) => passed(reply.resume())));
  if (act === 'echo') {
    response.flushHeaders();
    return void request.pipe(response);
  }
  if (act === 'events' || act === 'crash-in-reply') {
    response.type('text/event-stream').write('data: first\n\n');
  }
  if (act === 'read') await request.toArray();
  if (act === 'print') console.log('a line'.repeat(1000).concat('\n').repeat(100));
  if (gate) await pass();
  if (act === 'events') return void response.end('data: last\n\n');
  if (act === 'crash' || act === 'crash-in-reply') process.kill(process.pid, 'SIGKILL');
  while (act === 'wedge');
  if (act === 'child') return { status: 200, body: await outsideId(require('node:child_process').spawn('sleep', ['600']).pid) };
  return { status: 200, body: pid };
};
