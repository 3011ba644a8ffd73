import { defineConfig } from 'vite';

export default defineConfig({
  // Relative addresses, so that the built site works in any folder of any host.
  base: './',
  worker: { format: 'es' },
  // three.js finds its decoders beside its own modules, so it must stay where it is.
  optimizeDeps: { exclude: ['three'] },
  server: { fs: { allow: ['..', '../../assets'] } },
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 1024 },
});
