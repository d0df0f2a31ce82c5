import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { compileProject } from '#definitions';
import { blocksOf, pages, read } from './pages.js';

const CONTAINERS = 'docs/compose.md';

/** The tables for examples that show only an import's settings. */
const TABLES = `
tables:
  computer: { key: [serial], fields: { serial: text } }
  device: { key: [name], fields: { name: text, version: text, first_port: integer, computer: { references: computer } } }
  laptop: { extends: device }
  server: { extends: device }
`;

function asProjectFile(yaml: string, at: number): string {
  const settings = parse(yaml);
  if (!('source' in settings || 'map' in settings)) return yaml;
  const example = { source: { file: 'devices.csv' }, table: 'device', ...settings };
  return stringify({ chains: { [`example-${at}`]: { imports: { example } } } });
}

const withDefinitions = pages.filter((page) => page !== CONTAINERS && blocksOf(page, 'yaml').length > 0);

test.each(withDefinitions)('the YAML of %s makes one valid project', (page) => {
  const blocks = blocksOf(page, 'yaml');
  const texts = blocks.map(asProjectFile);
  if (texts.some((text, at) => text !== blocks[at])) {
    // Beside a page's own tables, the names would clash.
    const own = texts.flatMap((text) => Object.keys(parse(text).tables ?? {}));
    const lent = Object.entries(parse(TABLES).tables).filter(([name]) => !own.includes(name));
    texts.push(stringify({ tables: Object.fromEntries(lent) }));
  }
  const files = Object.fromEntries(texts.map((text, at) => [at ? `block-${at + 1}.yaml` : 'catena.yaml', text]));
  const scripts = Object.fromEntries((read(page).match(/scripts\/[\w-]+\.ts/g) ?? []).map((path) => [path, '']));
  expect(() => compileProject({ files, scripts })).not.toThrow();
});

test(`the YAML of ${CONTAINERS} overrides what the deployment files have`, () => {
  const [override, overlay, ...others] = blocksOf(CONTAINERS, 'yaml').map((yaml) => parse(yaml));
  expect(others).toEqual([]);
  const { services } = parse(read('docker-compose.yml'), { merge: true });
  expect(Object.keys(services)).toEqual(expect.arrayContaining(Object.keys(override.services)));

  const base = `deploy/production/${overlay.resources[0]}`;
  const { resources } = parse(read(`${base}/kustomization.yaml`)) as { resources: string[] };
  const manifests = resources.map((file) => read(`${base}/${file}`)).join('');
  expect(manifests).toContain(`metadata: { name: ${overlay.replicas[0].name} }`);
  expect(manifests).toMatch(new RegExp(`image: ${overlay.images[0].name}[:\n]`));
});
