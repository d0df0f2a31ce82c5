import { plural } from '#contracts';
import type { Invocation } from '../invocation.js';
import { loadProject } from '../project/load-project.js';

export default async function validate(cli: Invocation): Promise<void> {
  const { tables, chains, events, scripts } = (await loadProject(cli)).bundle;
  const imports = [...chains.values()].reduce((sum, chain) => sum + chain.imports.size, 0);
  const sizes = [
    plural(tables.size, 'table'),
    plural(chains.size, 'chain'),
    plural(imports, 'import'),
    ...(events.size > 0 ? [plural(events.size, 'event')] : []),
    plural(scripts.size, 'script'),
  ];
  cli.result(
    {
      valid: true,
      tables: [...tables.keys()],
      chains: [...chains.keys()],
      events: [...events.keys()],
      scripts: [...scripts.keys()],
    },
    () => [`The project is valid: ${sizes.join(', ')}.`],
  );
}
