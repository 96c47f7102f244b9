// A user's program. It says in the page's title how it went.
import { PulsifyNode } from 'pulsify/web';

async function play(thread) {
  const context = new AudioContext();
  const node = await PulsifyNode.create(context, 'denoise', { thread });
  node.connect(context.destination);
  await new Promise((resolve, reject) => {
    node.addEventListener('stats', resolve);
    node.addEventListener('error', reject);
  });
  return node.thread;
}

Promise.all([play('worklet'), play('worker')]).then(
  (threads) => (document.title = `played in ${threads.join(' and ')}`),
  (error) => (document.title = `failed: ${error.message}`),
);
