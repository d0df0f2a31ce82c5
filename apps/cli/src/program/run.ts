import { type Command, Option } from 'commander';
import { type Action, DATA_HELP, headerText, importFiles } from './options.js';

export function defineRunCommands(program: Command, action: Action): void {
  program.commandsGroup('Run:');
  program
    .command('run <chain>')
    .description('start a run and wait until it ends or stalls')
    .option('--detach', 'only start it')
    .option('--only <import>', 'run this import alone')
    .option('--dry-run', 'show what would change, and change nothing')
    .option('--file <import=path>', "send a file in place of the import's source; may be repeated", importFiles)
    .option('--full', 'read incremental sources from their beginning')
    .option(
      '--idempotency-key <key>',
      'start nothing if a run of the chain has this key, and follow that one',
      headerText,
    )
    .option('--data <dir>', DATA_HELP)
    .action(action(() => import('../commands/run.js')));
  program
    .command('resume <run>')
    .description('go on from where a run failed or stalled')
    .addOption(
      new Option(
        '--from <import>',
        'repeat this import and those after it; the word "import" means the broken one',
      ).conflicts('skip'),
    )
    .option('--skip', 'pass over the broken import')
    .option('--latest', 'take the newest definitions and scripts')
    .addOption(
      new Option('--allow-absent', 'approve, this once, the removals that maxAbsent stopped').conflicts('skip'),
    )
    .option('--detach', 'only resume it')
    .option('--data <dir>', "the local stack's data folder (default: the one that the run was given)")
    .action(action(() => import('../commands/resume.js')));
  program
    .command('cancel <run>')
    .description('stop a run')
    .action(action(() => import('../commands/cancel.js')));
  program
    .command('undo <run>')
    .description("take back a run's imports, and say what had to stay")
    .action(action(() => import('../commands/undo.js')));
  program
    .command('pause <chain>')
    .description("hold a chain's schedule")
    .action(action(() => import('../commands/pause.js')));
  program
    .command('unpause <chain>')
    .description("release a chain's schedule")
    .action(action(() => import('../commands/unpause.js')));
}
