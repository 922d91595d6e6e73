/**
 * Prices one order from the queue. The reply goes to the trigger's response topic.
 * @param {{request: {body: {item: string, count: number}, headers: Record<string, string>}}} context
 */
module.exports = async ({ request }) => {
  const reply = await fetch(`${process.env.FISSION_API_URL}/functions/prices`, {
    headers: { Authorization: `Bearer ${process.env.FISSION_API_TOKEN}` },
  });
  if (!reply.ok) {
    throw new Error(`no prices: ${await reply.text()}`);
  }
  const prices = /** @type {Record<string, number>} */ (await reply.json());
  const { item, count } = request.body;
  if (!Object.hasOwn(prices, item)) {
    return { status: 422, body: `we do not sell ${item}` };
  }
  // An order can come twice, but with the same id: whoever reads the receipts can drop the second.
  return { status: 200, body: { receipt: request.headers['x-fission-delivery-id'], item, total: prices[item] * count } };
};
