import { TestEnvironment } from 'jest-environment-node';

const SHARED = Object.getOwnPropertyNames(globalThis).filter((name) => /^(\w+Array|ArrayBuffer|DataView)$/.test(name));

/** Gives tests Node's own binary types, so that `instanceof` holds for arrays that Node or a native library made. */
export default class extends TestEnvironment {
  constructor(config, context) {
    super(config, context);
    for (const name of SHARED) this.global[name] = globalThis[name];
  }
}
