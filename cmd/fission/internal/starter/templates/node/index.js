/**
 * Answers each request. Try it with ?name=Ada
 * @param {{request: {query: Record<string, string | undefined>}}} context
 */
export default async function ({ request }) {
  const name = request.query.name ?? 'world';
  console.log('greeting', name);
  return { status: 200, body: { message: `Hello, ${name}!` } };
}
