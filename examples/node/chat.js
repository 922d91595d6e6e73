/** @typedef {import('node:events').EventEmitter & {send(text: string): void}} Socket */

/**
 * Passes each WebSocket message to everyone who is connected to this instance.
 * @param {Socket} socket
 * @param {Set<Socket>} everyone
 */
module.exports = (socket, everyone) => {
  socket.on('message', (message) => everyone.forEach((other) => other.send(String(message))));
};
