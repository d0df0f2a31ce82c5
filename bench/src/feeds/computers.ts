import { assets } from './assets.js';
import type { Feed } from './feed.js';
import { codeOf, scatter } from './random.js';

const [SITES, OWNERS] = [500, 20_000];

/** The model of every row of the second source. */
export const WEAKER_MODEL = 'Unlisted';
export const ALTERNATE_KEYS = ['uuid', 'hostname'];

const targets = (name: string, rows: number): Feed => ({
  table: { name, key: ['code'], fields: { code: 'text' } },
  rows,
  row: (index) => [codeOf(index)],
});

export const [sites, owners] = [targets('site', SITES), targets('owner', OWNERS)];

/** The assets' columns, then two alternate keys and two references. */
export function computers(name: string, rows: number, isRevised?: (index: number) => boolean): Feed {
  const feed = assets(name, rows, isRevised);
  const more = {
    uuid: 'text',
    hostname: 'text',
    site: { references: 'site' },
    owner: { references: 'owner' },
  } as const;
  return {
    table: { ...feed.table, fields: { ...feed.table.fields, ...more } },
    rows,
    row: (index) => [
      ...feed.row(index),
      `${scatter(~index).toString(16).padStart(8, '0')}-0000-4000-8000-${index.toString(16).padStart(12, '0')}`,
      `pc-${scatter(scatter(index)).toString(36)}`,
      codeOf(scatter(index) % SITES),
      codeOf(scatter(index) % OWNERS),
    ],
  };
}

/** The same computers, each with another model and another owner. A revised row has a third owner. */
export function disagreeing(name: string, rows: number, isRevised: (index: number) => boolean = () => false): Feed {
  const feed = computers(name, rows);
  const model = Object.keys(feed.table.fields).indexOf('model');
  const owner = (index: number) => codeOf((scatter(index) + (isRevised(index) ? 2 : 1)) % OWNERS);
  return { ...feed, row: (index) => feed.row(index).with(model, WEAKER_MODEL).with(-1, owner(index)) };
}
