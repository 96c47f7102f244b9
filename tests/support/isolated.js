import { execFileSync } from 'node:child_process';
import { deserialize, serialize } from 'node:v8';
import { fileURLToPath } from 'node:url';

/**
 * Calls `body(pulsify, data, memoryBytes)` in a new Node process, which has an engine of its own, and returns its
 * result. `body` is sent as text, so it can use nothing around it. `memoryBytes()` is the size of the engine's memory.
 */
export function isolated(body, data, flags = []) {
  const script = `
    import { readFileSync } from 'node:fs';
    import { deserialize, serialize } from 'node:v8';
    let memory;
    WebAssembly.Instance = class extends WebAssembly.Instance {
      constructor(...args) {
        super(...args);
        memory = Object.values(this.exports).find((value) => value instanceof WebAssembly.Memory);
      }
    };
    const data = deserialize(readFileSync(0));
    process.stdout.write(serialize(await (${body})(await import('pulsify'), data, () => memory.buffer.byteLength)));`;
  const options = { cwd: fileURLToPath(new URL('../..', import.meta.url)), input: serialize(data), timeout: 120_000 };
  return deserialize(execFileSync(process.execPath, [...flags, '--input-type=module', '--eval', script], options));
}
