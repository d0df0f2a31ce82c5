import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { catena, writeFiles } from '../support/catena.js';

const project = (site: string) => `
tables:
  site: { key: [code], fields: { code: text } }
  asset: { key: [tag], fields: { tag: text, site: ${site} } }
chains: { nightly: { imports: { sites: { source: { file: sites.csv }, table: site }, assets: { source: { file: assets.csv }, table: asset } } } }`;

test('a stack that lives as long as the command leaves no migration lying', { timeout: 120_000 }, async () => {
  const dir = await mkdtemp(join(tmpdir(), 'catena-test-'));
  onTestFinished(() => rm(dir, { recursive: true, force: true, maxRetries: 5 }));
  const cli = (...args: string[]) => catena([...args, '--project', dir]);
  await writeFiles(dir, {
    'catena.yaml': project('text'),
    'sites.csv': 'code\nN\n',
    'assets.csv': 'tag,site\na,N\nb,West\n',
  });
  await cli('run', 'nightly');

  await writeFiles(dir, { 'catena.yaml': project('{ references: site }'), 'sites.csv': 'code\nN\nWest\n' });
  expect(await cli('apply')).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/asset.site: unsettled[^]*"West" +1 +0/),
  });
  await cli('run', 'nightly');
  const { status, stdout } = await cli('migration', 'retry', '--json');
  expect([status, JSON.parse(stdout)]).toMatchObject([0, [{ name: 'asset.site', state: 'completed' }]]);
});
