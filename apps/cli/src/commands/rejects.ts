import { StringDecoder } from 'node:string_decoder';
import { CatenaError } from '#contracts';
import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { rejectsReport } from '../render/rejects.js';
import { harmlessText } from '../render/text.js';

interface Options {
  import?: string;
  csv?: boolean;
  limit: number;
}

export default function rejects(cli: Invocation, id: string, options: Options): Promise<void> {
  if (options.csv && cli.json) throw new CatenaError('invalid_request', 'Give --csv or --json, not both.');
  return withCluster(cli, async ({ api }) => {
    if (options.csv) return printCsv(cli, api.rejectsCsv(id, options.import));
    const groups = await api.rejectGroups(id, options.import);
    if (!cli.json) return cli.print(rejectsReport(id, groups, cli));

    const rows = await api.rejectedRows(id, options.import, options.limit);
    const total = groups.reduce((sum, { count }) => sum + count, 0);
    if (rows.length < total) cli.say(`Listing ${rows.length} of ${total} rejected rows. For more, raise --limit.`);
    cli.printJson({ groups, rows });
  });
}

/** A file or pipe gets the very bytes, to be imported again; a terminal must not be driven by them. */
async function printCsv(cli: Invocation, chunks: AsyncIterable<Buffer>): Promise<void> {
  const decoder = new StringDecoder();
  for await (const chunk of chunks) {
    if (!(await cli.stream(cli.host.stdout.isTTY ? harmlessText(decoder.write(chunk)) : chunk))) return;
  }
}
