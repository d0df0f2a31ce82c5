import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const libs = fileURLToPath(new URL('libs', import.meta.url));

export default defineConfig({
  resolve: { alias: [{ find: /^#([a-z-]+)$/, replacement: `${libs}/$1/src/index.ts` }] },
  test: {
    projects: [{ extends: true, test: { name: 'unit', include: ['{apps,libs}/**/*.test.ts'] } }],
  },
});
