import { plural } from '#contracts';
import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { rowObjects, sqlTable } from '../render/sql-result.js';

export default function sql(cli: Invocation, query: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const result = await api.sql(query);
    if (cli.json) return cli.printJson(rowObjects(result));
    cli.print(sqlTable(result, cli));
    cli.say(`(${plural(result.rows.length, 'row')})`);
  });
}
