// Prints and answers what the dashboard's tests ask for.
const markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
let printed = 0;

module.exports = async ({ request }) => {
  const { act, lines = 0 } = request.query;
  for (let i = 0; i < Number(lines); i++) console.log(`line ${++printed}`);
  if (act === 'controls') console.log('\x1b[31mred\x1b[0m \x07 \u202edeined');
  if (act === 'markup' || act === 'fail') console.error(markup);
  if (act === 'page') return { status: 200, headers: { 'Content-Type': 'text/html' }, body: '<!doctype html><link rel=icon href="?act=page"><h1>A page</h1>' };
  return {
    status: act === 'fail' ? 500 : 200,
    headers: { 'Content-Type': 'text/html', 'X-Markup': markup, 'Set-Cookie': 'planted=1' },
    body: `${markup} ${request.method} word=${request.headers['x-word']} authorization=${request.headers.authorization}`,
  };
};
