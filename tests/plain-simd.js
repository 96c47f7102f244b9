import { readFileSync } from 'node:fs';
import { configure } from 'pulsify';

configure({ wasm: readFileSync(new URL('../dist/core/wasm/pulsify.wasm', import.meta.url)) });
