/** Emscripten's loader, which the build writes. It instantiates the engine, and adds its exports to the object given. */
export default function instantiate(module: {
  compiled: WebAssembly.Module;
  locateFile(name: string): string;
}): unknown;
