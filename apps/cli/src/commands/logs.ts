import { collect } from '../api/client.js';
import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { logLines } from '../render/lists.js';

export default function logs(
  cli: Invocation,
  id: string,
  options: { import?: string; level?: string; text?: string },
): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const pages = api.logs(id, options.import, { level: options.level, text: options.text });
    if (cli.json) return cli.printJson(await collect(pages));
    let printed = 0;
    for await (const entries of pages) {
      printed += entries.length;
      const text = entries.flatMap((entry) => logLines(entry, cli).map((line) => `${line}\n`)).join('');
      if (!(await cli.stream(text))) return;
    }
    if (printed === 0) cli.say(options.level || options.text ? 'No line matches.' : 'Nothing has been logged.');
  });
}
