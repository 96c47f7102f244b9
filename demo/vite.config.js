import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  // An inlined asset is a data: URL, which a strict content security policy refuses.
  build: { outDir: '../dist/demo', emptyOutDir: true, assetsInlineLimit: 0 },
});
