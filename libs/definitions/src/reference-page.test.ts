import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compileProject } from './index.js';

test('the examples of docs/catena-yaml.md make one valid project', () => {
  const page = readFileSync(new URL('../../../docs/catena-yaml.md', import.meta.url), 'utf8');
  const examples = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml = '']) => yaml);
  const files = Object.fromEntries(examples.map((yaml, at) => [at ? `example-${at}.yaml` : 'catena.yaml', yaml]));
  const scripts = Object.fromEntries([...page.matchAll(/scripts\/[\w-]+\.ts/g)].map(([script]) => [script, '']));
  expect(compileProject({ files, scripts }).chains.size).toBeGreaterThan(1);
});
