// Tells the soak of each request, which holds it for a while. The soak declares `self` above this.
/* global self */
const { randomUUID } = require('node:crypto');
const http = require('node:http');
const { text } = require('node:stream/consumers');

const agent = new http.Agent({ keepAlive: true });
const instance = randomUUID();
let running = 0;

module.exports = async ({ request }) => {
  const job = typeof request.body === 'string' ? request.body : '';
  const due = request.headers['x-fission-timer-scheduled-time'];
  const run = { function: self.name, instance, running: ++running, job, due };
  try {
    await new Promise((resolve, reject) => {
      http
        .request(self.witness, { method: 'POST', agent }, (reply) => resolve(text(reply)))
        .on('error', reject)
        .end(JSON.stringify(run));
    });
  } finally {
    running--;
  }
  return { status: 200, body: { function: self.name, version: self.version, job } };
};
