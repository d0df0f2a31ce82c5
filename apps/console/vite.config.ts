import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  resolve: { conditions: ['catena-source', ...defaultClientConditions] },
  build: {
    outDir: '../../dist/apps/console/public',
    emptyOutDir: true,
    // The first with light-dark() and AbortSignal.any.
    target: ['chrome123', 'firefox124', 'safari17.5'],
    reportCompressedSize: false,
    license: { fileName: 'licenses.txt' },
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
  // With its own host name kept, the orchestrator sees a request from the same site.
  server: { proxy: { '/api': { target: process.env.CATENA_URL ?? 'http://127.0.0.1:4700' } } },
});
