import { assets } from '../feeds/assets.js';
import type { Feed } from '../feeds/feed.js';
import { continental, devicesAndPorts, halfSpoilt, parts, wide } from '../feeds/shapes.js';
import { copyScript, insertScript, mergeScript } from '../peers/psql-scripts.js';
import type { ExpectedCounts } from '../rig/verify.js';

export interface Input {
  title: string;
  /** Loaded into both sides first, untimed. */
  before?: Feed;
  feed: Feed;
  /** By default, every row is inserted. */
  expected?: ExpectedCounts;
  /** A peer that cannot read the feed is given another, with the rows that should load. */
  peer: { name: string; script: string; feed?: Feed };
}

export function unplannedInputs(rows: number, idDefault: string): Input[] {
  const copied = (feed: Feed) => ({ feed, peer: { name: '`\\copy`', script: copyScript(feed) } });
  const inserted = (feed: Feed) => ({
    feed,
    peer: { name: '`COPY` + `INSERT`', script: insertScript(feed, idDefault) },
  });
  const merged = (feed: Feed) => ({ feed, peer: { name: '`COPY` + `MERGE`', script: mergeScript(feed) } });
  const { devices, ports } = devicesAndPorts(rows);
  const { spoilt, sound } = halfSpoilt(rows);
  return [
    {
      title: 'Every row changed',
      before: assets('changed', rows),
      ...merged(assets('changed', rows, () => true)),
      expected: { updated: rows },
    },
    { title: 'A compound key with a reference', before: devices, ...inserted(ports) },
    { title: 'A self reference', ...inserted(parts(rows)) },
    { title: '100 columns', ...copied(wide(rows, 100)) },
    {
      title: 'Half the rows rejected',
      feed: spoilt,
      expected: { inserted: sound.rows, rejected: rows - sound.rows },
      peer: { name: '`\\copy` of the sound half', script: copyScript(sound), feed: sound },
    },
    { title: 'Semicolons, decimal commas, dd.MM.yyyy, CRLF', ...inserted(continental(rows)) },
    { title: 'A small file', ...copied(assets('small', 10)) },
  ];
}
