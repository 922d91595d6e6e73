// The least that starting a Node.js runtime can cost: its standard imports, and one reply on an inherited socket.
for (const name of ['async_hooks', 'fs', 'path', 'url', 'util']) require(`node:${name}`);

require('node:http')
  .createServer((_, response) => response.end('hello\n'))
  .listen({ fd: 3 });
