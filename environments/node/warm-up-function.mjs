// The function that warm-up.js loads. As an ES module, it warms that loader too.

/** @param {{request: import('./request.js').Request}} context */
export default async function ({ request }) {
  return { status: 200, body: request.query, headers: { 'Cache-Control': 'no-store' } };
}
