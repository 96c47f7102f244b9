import { restoreSessions } from '../../core/image.js';
import { describeFailure, type Block, type Report, type WorkerCommand } from '../protocol.js';
import { Runner } from './runner.js';

function send(report: Report): void {
  postMessage(report);
}

/** A message handler that tells the page of its exceptions. */
function guarded<T>(handle: (data: T) => void): (event: MessageEvent<T>) => void {
  return ({ data }) => {
    try {
      handle(data);
    } catch (error) {
      send(describeFailure(error));
    }
  };
}

/** Computes a worklet's blocks in this worker. Audio goes back to the worklet, and the rest straight to the page. */
export function serveBlocks(): void {
  let runner: Runner;
  globalThis.onmessage = guarded((command: WorkerCommand) => {
    if (command.type === 'set') return runner.set(command.controls);
    const { image, wasm, layout, port } = command;
    const restoring = restoreSessions(image, wasm);
    let step = restoring.next();
    while (!step.done) step = restoring.next();
    runner = new Runner(step.value, layout, send);
    port.onmessage = guarded((block: Block) => {
      const start = performance.now();
      const result = runner.process(block);
      result.milliseconds = performance.now() - start;
      port.postMessage(result);
    });
    send({ type: 'ready' });
  });
}
