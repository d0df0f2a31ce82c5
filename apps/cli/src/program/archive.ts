import { type Command, Option } from 'commander';
import type { Action } from './options.js';

export function defineArchiveCommands(program: Command, action: Action): void {
  program.commandsGroup('Archive:');
  const archive = program.command('archive').description('list archive rules, run one, or restore its records');
  archive
    .command('list', { isDefault: true })
    .description('list the rules, each with its last job (the default)')
    .action(action(() => import('../commands/archive/list.js')));
  archive
    .command('run <rule>')
    .description('archive what the rule matches, and wait for it')
    .option('--dry-run', 'only count')
    .action(action(() => import('../commands/archive/run.js')));
  archive
    .command('restore <rule>')
    .description("bring the rule's records back, and wait for it")
    .addOption(new Option('--where <sql>', 'only archived records that meet this condition').conflicts('record'))
    .option('--record <id-or-key>', 'only the record with this sys_id, or this key with commas between its parts')
    .action(action(() => import('../commands/archive/restore.js')));

  const migration = program.command('migration').description('show or retry reference migrations');
  migration
    .command('status', { isDefault: true })
    .description('show progress, and values that must be settled (the default)')
    .action(action(() => import('../commands/migration/status.js')));
  migration
    .command('retry [name]')
    .description('try an unfinished migration again now, or all of them')
    .action(action(() => import('../commands/migration/retry.js')));
}
