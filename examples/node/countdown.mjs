import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Sends server-sent events, each as it happens.
 * @param {{response: import('node:http').ServerResponse}} context
 */
export default async function countdown({ response }) {
  response.writeHead(200, { 'Content-Type': 'text/event-stream' });
  for (const count of [3, 2, 1]) {
    response.write(`data: ${count}\n\n`);
    await sleep(200);
  }
  response.end('data: lift-off\n\n');
}
