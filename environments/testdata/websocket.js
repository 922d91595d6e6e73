// The function behind the WebSocket tests: it echoes, unless a message is a command.
module.exports = (socket, clients) => {
  socket.on('message', async (data, isBinary) => {
    const command = String(data);
    if (command === 'throw') throw new Error('out of luck');
    if (command === 'close') socket.close(4000, 'as asked');
    else if (command === 'everyone') clients.forEach((client) => client.send(`${clients.size} here`));
    else socket.send(data, { binary: isBinary });
  });
  socket.addEventListener('close', ({ code, reason }) => console.error(`closed: ${code} ${reason}`));
};
