// Prints the lines of a JSON array in the body, or else the numbers from ?from to ?to.
module.exports = async ({ request }) => {
  if (Array.isArray(request.body)) {
    for (const line of request.body) process.stdout.write(`${line}\n`);
  } else {
    for (let n = Number(request.query.from); n <= Number(request.query.to); n++) console.log(n);
  }
  return { status: 200, body: 'printed' };
};
