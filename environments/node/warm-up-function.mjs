// The ES module function that warm-up.js loads.

/** @param {{request: import('./request.js').Request}} context */
export default async function ({ request }) {
  return { status: 200, body: request.query, headers: { 'Cache-Control': 'no-store' } };
}
