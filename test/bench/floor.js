// The least that a cold start can cost: a started server that loads a file on its first real request.
const server = require('node:http').createServer((request, response) => {
  response.end(request.url === '/healthz' ? 'ok' : require(process.argv[2])().body);
});
server.listen(0, '127.0.0.1', () => {
  console.log(/** @type {import('node:net').AddressInfo} */ (server.address()).port);
});
