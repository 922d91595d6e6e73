// Answers with where it runs, after doing what the query asks.
const fs = require('node:fs');
const os = require('node:os');
const { setTimeout } = require('node:timers/promises');

let running = 0;
let most = 0;

module.exports = async ({ request }) => {
  const { act, work, read, say, lines, width } = request.query;
  most = Math.max(most, ++running);
  if (work) await setTimeout(Number(work));
  running--;
  for (let i = 0; i < Number(lines); i++) console.log(`${say} ${i}`.padEnd(Number(width)));
  if (act === 'exit') process.exit(3);
  for (const hoard = []; act === 'hoard'; ) hoard.push(Buffer.alloc(1 << 20, 1));
  const file = read && fs.existsSync(read) ? fs.readFileSync(read, 'utf8') : '';
  return { status: 200, body: { pod: os.hostname(), router: request.socket.remoteAddress, most, file, colour: process.env.COLOUR } };
};
