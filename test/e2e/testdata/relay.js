// Hands each request to the test, and answers as the test does.
const http = require('node:http');
const { text } = require('node:stream/consumers');

const agent = new http.Agent({ keepAlive: true });

module.exports = ({ request }) =>
  new Promise((answer, fail) => {
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => name.startsWith('x-fission-')));
    http
      .request(process.env.RELAY_TO, { method: 'POST', agent, headers }, async (reply) => answer({ status: reply.statusCode, body: await text(reply) }))
      .on('error', fail)
      .end(request.body);
  });
