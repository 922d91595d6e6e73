// Answers with its process id, after doing what the query asks.
const http = require('node:http');

module.exports = async ({ request, response }) => {
  const { gate, act } = request.query;
  const pass = () => new Promise((passed) => http.get(`${gate}?pid=${process.pid}`, (reply) => passed(reply.resume())));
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
  if (act === 'child') return { status: 200, body: `${require('node:child_process').spawn('sleep', ['600']).pid}` };
  return { status: 200, body: `${process.pid}` };
};
