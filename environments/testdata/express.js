// The function behind the tests of Node.js requests and replies. The path picks the behaviour.
const { createReadStream } = require('node:fs');
const { Readable } = require('node:stream');

const ok = (body) => ({ status: 200, body });

const behaviours = {
  '/body': (request) => ok({ body: request.body, raw: request.rawBody?.length }),
  '/query': (request) => ok(request.query),
  '/caller': ({ ip, hostname, protocol, path, originalUrl, params }) =>
    ok([ip, hostname, protocol, path, originalUrl, params]),
  '/negotiate': (request) =>
    ok([request.is('json'), request.is('text/*'), request.accepts('html', 'json'), request.get('ACCEPT')]),
  '/text': () => ok('é'),
  '/buffer': () => ok(Buffer.from('raw')),
  '/headers': () => ({ status: 201, body: 'a', headers: { 'content-type': 'text/csv', 'X-List': ['1', '2'] } }),
  '/empty': () => ({ status: 204, body: 'dropped' }),
  '/web-stream': () => ok(new Blob(['web']).stream()),
  '/bad-stream': () => ok(createReadStream('/no/such/file')),
  '/bad-status': () => ({ status: 'fine' }),
  '/later': (_, response) => void setImmediate(() => response.status(202).type('xml').send('<a/>')),
  '/piped': (_, response) => Readable.from(['piped']).pipe(response),
  '/peek': async (request) => {
    for await (const chunk of request) return ok(chunk.toString('latin1', 0, 1));
  },
  '/send-status': (_, response) => response.append('X-List', '1').append('X-List', '2').sendStatus(404),
  '/redirect': (_, response) => response.redirect(301, '/a b%20é'),
  '/cookies': (_, response) =>
    response.cookie('a', 'b c', { httpOnly: true, sameSite: 'lax' }).clearCookie('d').json(null),
  '/file': (request, response) => response.sendFile(request.query.name, { root: __dirname }),
  '/stray-rejection': () => (Promise.reject(new Error('stray')), ok('fine')),
  '/abandoned': (request, response) =>
    new Promise((resolve) => {
      request.on('aborted', () => console.error('request aborted'));
      response.on('close', () => (console.error('response closed'), resolve()));
      console.error('listening');
    }),
};

module.exports = ({ request, response }) => behaviours[request.path](request, response);
