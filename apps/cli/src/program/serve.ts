import type { Command } from 'commander';
import type { Action } from './options.js';

export function defineServeCommands(program: Command, action: Action): void {
  program.commandsGroup('Serve:');
  program
    .command('orchestrator')
    .description('run an orchestrator in this process')
    .option('--apply', 'apply the project first')
    .action(action(() => import('../commands/orchestrator.js')));
  program
    .command('worker')
    .description('run a worker in this process')
    .action(action(() => import('../commands/worker.js')));
}
