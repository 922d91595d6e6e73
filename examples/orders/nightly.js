/**
 * Publishes the price list. It has no route: only its timer calls it.
 * @returns {Promise<{status: number}>}
 */
module.exports = async () => {
  const { FISSION_API_URL: api, FISSION_API_TOKEN: token } = process.env;
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  const prices = await fetch(`${api}/functions/prices`, { headers });
  if (!prices.ok) {
    return { status: prices.status };
  }
  const published = await fetch(`${api}/topics/price-lists`, { method: 'POST', headers, body: await prices.text() });
  return { status: published.status };
};
