import { type Command, Option } from 'commander';
import { roles } from '#contracts';
import { type Action, wholeNumber } from './options.js';

export function defineAccessCommands(program: Command, action: Action): void {
  program.commandsGroup('Access:');
  const token = program.command('token').description('create, list or revoke API tokens');
  token
    .command('create <name>')
    .description('create a token, and print it this once')
    .addOption(new Option('--role <role>', 'what it may do').choices(roles).default('viewer'))
    .action(action(() => import('../commands/token/create.js')));
  token
    .command('list', { isDefault: true })
    .description('list tokens, newest first (the default)')
    .action(action(() => import('../commands/token/list.js')));
  token
    .command('revoke <name>')
    .description('revoke a token, by its name or id')
    .action(action(() => import('../commands/token/revoke.js')));
  program
    .command('audit')
    .description('list who did what, newest first')
    .option('--actor <name>', 'only what the token of this name did')
    .option('--limit <n>', 'the most entries to list', wholeNumber(1), 50)
    .action(action(() => import('../commands/audit.js')));
}
