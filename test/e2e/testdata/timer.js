// Tells the test of each call, and answers when the test does.
const http = require('node:http');

module.exports = async ({ request }) => {
  const query = new URLSearchParams({ due: request.get('X-Fission-Timer-Scheduled-Time'), id: request.get('X-Fission-Delivery-Id') });
  await new Promise((answered) => http.get(`${request.query.to}?${query}`, (reply) => answered(reply.resume())));
  return { status: 200, body: '' };
};
