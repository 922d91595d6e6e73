// Answers with the request's headers, and echoes a WebSocket's messages. It also tells the server at WITNESS
// of every request as it reaches the runtime, since a function is shown neither trailers nor a handshake.
const { Server } = require('node:http');

const { WITNESS, FISSION_API_TOKEN: token } = process.env;
const { emit } = Server.prototype;

Server.prototype.emit = function (event, request, ...rest) {
  const report = () => fetch(WITNESS, { method: 'POST', body: JSON.stringify({ token, seen: [request.rawHeaders, request.rawTrailers] }) });
  if (WITNESS && event === 'upgrade') report();
  if (WITNESS && event === 'request') request.headers['transfer-encoding'] ? request.once('end', report) : report();
  return emit.call(this, event, request, ...rest);
};

module.exports = async (context) => {
  if (context.request) return { status: 200, body: context.request.headers };
  context.on('message', (message) => context.send(String(message)));
};
