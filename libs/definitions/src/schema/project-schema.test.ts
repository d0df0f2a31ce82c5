import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { projectSchema, SCHEMA_FILE, schemaText } from './project-schema.js';

const root = fileURLToPath(new URL('../../../..', import.meta.url));
const read = (file: string) => readFileSync(join(root, file), 'utf8');
const validate = new Ajv({ allowUnionTypes: true }).compile(projectSchema);
const faultsOf = (project: unknown) => (validate(project) ? [] : validate.errors);

test('the shipped schema is the one that the settings give; `npx vitest run project-schema -u` rewrites it', () =>
  expect(schemaText()).toMatchFileSnapshot(join(root, SCHEMA_FILE)));

test.each(globSync('examples/*/catena.yaml', { cwd: root }))('%s fits it', (file) => {
  expect(faultsOf(parse(read(file), { merge: true }))).toEqual([]);
});

type Block = Record<string, unknown>;
const inImport = (settings: Block) => ({
  chains: { c: { imports: { i: { source: { file: 'f.csv' }, table: 't', ...settings } } } },
});

/** Pages also show the settings of one import, chain or table alone. */
const surroundings = [
  (block: Block) => block,
  inImport,
  (block: Block) => ({ chains: { c: { imports: { i: null }, ...block } } }),
  (block: Block) => ({ tables: { t: block } }),
];

const snippets = globSync(['README.md', 'docs/*.md', 'examples/*/README.md'], {
  cwd: root,
  ignore: 'docs/compose.md',
}).flatMap((page) =>
  [...read(page).matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml], at) => [page, at + 1, yaml!] as const),
);

test.each(snippets)('%s: example %i fits it', (_page, _number, yaml) => {
  const faults = surroundings.map((surround) => faultsOf(surround(parse(yaml, { merge: true }) as Block)));
  expect(faults).toContainEqual([]);
});

test.each([
  { table: {} },
  { tables: { t: { fields: { a: 'txet' } } } },
  { queues: { q: { concurrency: 0 } } },
  { queues: { q: { sequential: 'often' } } },
  inImport({ onFailure: 'retry' }),
  inImport({ source: { flie: 'f.csv' } }),
  inImport({ map: { a: { ops: ['trim', { split: '@' }] } } }),
  inImport({ filter: { a: { not: { match: 'x' } } } }),
  inImport({ preImport: { script: 's.ts', deadline: '1h' } }),
])('%j does not', (project) => expect(faultsOf(project)).not.toEqual([]));

test('every setting has a description', () => {
  const settings: Block[] = [];
  JSON.parse(schemaText(), (key, value: Record<string, Block>) => {
    if (key === 'properties' && !('type' in value && Array.isArray(value.type))) settings.push(...Object.values(value));
    return value;
  });
  expect(settings.length).toBeGreaterThan(100);
  expect(settings.filter(({ description }) => !description)).toEqual([]);
});
