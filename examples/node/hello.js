/**
 * Greets the caller by the name in the query: /hello?name=Ada
 * @param {{request: {query: Record<string, string>}}} context
 */
module.exports = async ({ request }) => ({
  status: 200,
  headers: { 'Content-Type': 'text/plain; charset=utf-8' },
  body: `Hello, ${request.query.name ?? 'world'}!\n`,
});
