import type { Page, RecordView, RejectGroup } from '#contracts';
import { count, duration, median } from '../report/figures.js';
import { markdownTable } from '../report/tables.js';
import { withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { verify } from '../rig/verify.js';
import { makeHistory, SITES } from './api-history.js';
import type { Scenario } from './scenario.js';

const LIMIT_SECONDS = 0.1;
const REQUESTS_A_ROUND = 5;

/** How long the API's lists take over a long history and large tables. */
export const api: Scenario = ({ rows, rounds }) =>
  withRig(async (rig) => {
    const { catena, server } = rig;
    const runs = Math.ceil(rows / 10);
    say('api: importing records and rejects.');
    const run = await makeHistory(rig, rows, runs);
    const idOf = async (sql: string) => (await server.query<{ sys_id: string }>(sql))[0]!.sys_id;
    const site = await idOf(`select sys_id from site where code = 'S${SITES - 1}'`);
    const late = await idOf('select sys_id from asset order by sys_id desc offset 200 limit 1');

    const groups = await catena.request<RejectGroup[]>(`/runs/${run}/rejects`);
    verify(groups.reduce((sum, group) => sum + group.count, 0) === rows, 'The rejects were miscounted.');
    const byKey = `/tables/asset/records?search=A${rows - 1}`;
    verify(
      (await catena.request<Page<RecordView>>(byKey)).items[0]?.values['tag'] === `A${rows - 1}`,
      'The search missed a key.',
    );

    const paths = {
      Status: '/status',
      'Chains, with recent runs': '/chains',
      Runs: '/runs',
      'Runs, far back': '/runs?cursor=150',
      'Runs of a chain that seldom runs': '/runs?chain=assets',
      'Runs in a rare state': '/runs?state=failed',
      'A run': `/runs/${run}`,
      'Its log': `/runs/${run}/logs?level=warn`,
      'Rejects, counted by reason': `/runs/${run}/rejects`,
      'Rejected rows': `/runs/${run}/rejects/rows`,
      'Rejected rows of a rare reason': `/runs/${run}/rejects/rows?reason=malformed_row`,
      Tables: '/tables',
      Records: '/tables/asset/records',
      'Records, near the end': `/tables/asset/records?cursor=${late}`,
      'Search for a key': byKey,
      'Search for common text': '/tables/asset/records?search=number',
      'Search for absent text, one request': '/tables/asset/records?search=nowhere',
      'Records that refer to one': `/tables/asset/records?field=site&refersTo=${site}`,
      'A record, with what refers to it': `/tables/site/records/${site}`,
    };
    const timings = [];
    for (const [name, path] of Object.entries(paths)) {
      const seconds = [];
      for (let i = 0; i < rounds * REQUESTS_A_ROUND; i++) {
        const start = performance.now();
        await catena.request(path);
        seconds.push((performance.now() - start) / 1000);
      }
      timings.push({ name, usual: median(seconds), worst: Math.max(...seconds) });
    }

    const slowest = Math.max(...timings.map(({ usual }) => usual));
    return {
      paragraphs: [
        `Pages of 100, with ${count(runs)} runs, ${count(rows)} records and ${count(rows)} rejects.`,
        markdownTable(
          ['Request', 'Median', 'Worst'],
          timings.map(({ name, usual, worst }) => [name, duration(usual), duration(worst)]),
        ),
      ],
      targets: [
        {
          goal: `API lists: the slowest one's median under ${duration(LIMIT_SECONDS)}`,
          result: { figure: duration(slowest), met: slowest < LIMIT_SECONDS },
        },
      ],
    };
  });
