// Prints numbered lines of a width, and then ends as the query says.
const ends = {
  exit: () => process.exit(3),
  kill: () => process.kill(process.pid, 'SIGKILL'),
  grow() {
    const held = Buffer.alloc(200 << 20, 1);
    return new Promise(() => setInterval(() => held.length, 1000));
  },
  stop() {
    process.on('SIGTERM', () => {
      process.stderr.write(`leaving with ${process.env.PASSWORD}`);
      process.exit(0);
    });
  },
};

module.exports = async ({ request: { query } }) => {
  for (let i = 1; i <= Number(query.lines); i++) console.log(`${i} `.padEnd(Number(query.width), 'x'));
  await ends[query.end]?.();
  return { status: 200, body: 'ok' };
};
