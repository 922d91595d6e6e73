// Stands for any function of a small shop: it takes a while, says what it did, and now and then fails.
const items = ['tea', 'cake', 'scones', 'jam', 'coffee'];
let orders = 4100;

module.exports = async ({ request }) => {
  const { work = 8, failing = 0, item = items[Math.floor(Math.random() * items.length)] } = request.query;
  await new Promise((done) => setTimeout(done, work * (1 - Math.log(1 - Math.random()) / 2)));
  const order = ++orders;
  if (Math.random() < failing) {
    console.error(`order ${order}: the payment provider timed out`);
    return { status: 502, body: { order, error: 'payment timed out' } };
  }
  const total = item.length * 1.5;
  console.log(`order ${order}: ${item}, paid ${total.toFixed(2)}`);
  return { status: 200, body: { order, item, total } };
};
