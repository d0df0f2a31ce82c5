import type { Command } from 'commander';
import type { Action } from './options.js';

export function definePropertyCommands(program: Command, action: Action): void {
  const property = program.command('property').description('list, get, set or unset run-time properties');
  const scope = ['--scope <scope>', 'CHAIN or CHAIN/IMPORT, in place of everything'] as const;
  property
    .command('list', { isDefault: true })
    .description('list properties, and where they are set (the default)')
    .action(action(() => import('../commands/property/list.js')));
  property
    .command('get <name>')
    .description('print the value that is in force')
    .option(...scope)
    .action(action(() => import('../commands/property/get.js')));
  property
    .command('set <name> <value>')
    .description('set a property on every node, with no restart')
    .option(...scope)
    .action(action(() => import('../commands/property/set.js')));
  property
    .command('unset <name>')
    .description('remove a setting, so that a wider one or the default applies')
    .option(...scope)
    .action(action(() => import('../commands/property/unset.js')));
}
