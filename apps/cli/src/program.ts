import { Command, InvalidArgumentError, Option } from 'commander';
import { eventStates, logLevels, roles, runStates } from '#contracts';
import type { Host, Invocation } from './invocation.js';

type Perform = (command: (cli: Invocation) => Promise<number | void>) => Promise<void>;

const wholeNumber = (least: number) => (text: string) => {
  if (!/^\d{1,9}$/.test(text) || Number(text) < least) {
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  }
  return Number(text);
};

const headerText = (text: string) => {
  if (!/^[!-~]{1,200}$/.test(text)) throw new InvalidArgumentError('Give 1 to 200 ASCII characters, with no space.');
  return text;
};

const DATA_HELP = "the local stack's data folder (default: CATENA_DATA_DIR, the project's data/, or the project)";

/** The commands and their options. Each command's code is loaded only when it is run, to keep start-up short. */
export function defineProgram(host: Host, perform: Perform): Command {
  const action =
    <Args extends unknown[]>(
      load: () => Promise<{ default: (cli: Invocation, ...args: Args) => Promise<number | void> }>,
    ) =>
    (...args: Args) =>
      perform(async (cli) => (await load()).default(cli, ...args));

  const program = new Command('catena')
    .description('Scheduled, hierarchical data imports into PostgreSQL')
    .option('--project <dir>', "the project's folder (default: the current folder)")
    .option('--json', 'print the result as JSON')
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeOut: (text) => host.stdout.write(text), writeErr: (text) => host.stderr.write(text) })
    .addHelpText(
      'after',
      '\nExit status: 0 succeeded; 1 failed, stalled or cancelled;\n2 wrong usage or definitions; 3 succeeded with rejected rows.',
    );

  program.commandsGroup('Run:');
  program
    .command('run <chain>')
    .description('start a run and wait until it ends or stalls')
    .option('--detach', 'only start it')
    .option('--only <import>', 'run this import alone')
    .option(
      '--idempotency-key <key>',
      'start nothing if a run of the chain has this key, and follow that one',
      headerText,
    )
    .option('--data <dir>', DATA_HELP)
    .action(action(() => import('./commands/run.js')));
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
    .option('--detach', 'only resume it')
    .option('--data <dir>', "the local stack's data folder (default: the one that the run was given)")
    .action(action(() => import('./commands/resume.js')));
  program
    .command('cancel <run>')
    .description('stop a run')
    .action(action(() => import('./commands/cancel.js')));
  program
    .command('pause <chain>')
    .description("hold a chain's schedule")
    .action(action(() => import('./commands/pause.js')));
  program
    .command('unpause <chain>')
    .description("release a chain's schedule")
    .action(action(() => import('./commands/unpause.js')));

  const events = program.command('events').description('list, show, queue, cancel or reprocess events');
  events
    .command('list', { isDefault: true })
    .description('list events, newest first (the default)')
    .option('--name <name>', 'only events of this name')
    .addOption(new Option('--state <state>', 'only events in this state').choices(eventStates))
    .option('--limit <n>', 'the most events to list', wholeNumber(1), 20)
    .action(action(() => import('./commands/events/list.js')));
  events
    .command('show <id>')
    .description("show an event's values, finished actions and last failure")
    .action(action(() => import('./commands/events/show.js')));
  events
    .command('queue <name>')
    .description('queue a declared event')
    .option('--record <table:sys_id>', 'the record that it is about')
    .option('--parm1 <text>', 'its first parameter')
    .option('--parm2 <text>', 'its second parameter')
    .option('--payload <json>', 'any JSON value')
    .option('--queue <queue>', 'in place of the queue that it is declared with')
    .addOption(new Option('--at <time>', 'when it is due: ISO 8601 with a zone').conflicts('delay'))
    .option('--delay <duration>', 'how long until it is due, such as 5m')
    .option('--idempotency-key <key>', 'queue nothing if an event has this name and key, and print that one')
    .action(action(() => import('./commands/events/queue.js')));
  events
    .command('cancel <id>')
    .description('cancel an event that is waiting')
    .action(action(() => import('./commands/events/cancel.js')));
  events
    .command('reprocess <id>')
    .description('make an event that has ended ready again')
    .action(action(() => import('./commands/events/reprocess.js')));

  program.commandsGroup('Look:');
  program
    .command('status')
    .description('show trouble, chains, queues and nodes')
    .action(action(() => import('./commands/status.js')));
  program
    .command('runs [chain]')
    .description('list runs, newest first')
    .addOption(new Option('--state <state>', 'only runs in this state').choices(runStates))
    .option('--limit <n>', 'the most runs to list', wholeNumber(1), 20)
    .action(action(() => import('./commands/runs.js')));
  program
    .command('show <run>')
    .description("show a run's imports, counts and trouble")
    .action(action(() => import('./commands/show.js')));
  program
    .command('logs <run>')
    .description("print a run's log")
    .option('--import <import>', "only this import's lines")
    .addOption(new Option('--level <level>', 'only lines of this level and above').choices(logLevels))
    .option('--text <text>', 'only lines that hold this text')
    .action(action(() => import('./commands/logs.js')));
  program
    .command('rejects <run>')
    .description("show a run's rejected rows, by reason")
    .option('--import <import>', "only this import's rows")
    .option('--csv', 'print the rows as CSV, to mend and import again')
    .option('--limit <n>', 'the most rows that --json lists', wholeNumber(0), 1000)
    .action(action(() => import('./commands/rejects.js')));
  program
    .command('nodes')
    .description('list the living nodes')
    .action(action(() => import('./commands/nodes.js')));
  program
    .command('sql <query>')
    .description('run a read-only query')
    .action(action(() => import('./commands/sql.js')));

  program.commandsGroup('Develop:');
  program
    .command('dev')
    .description('run a local cluster, and apply the project as it changes')
    .option('--workers <n>', 'how many workers to start', wholeNumber(0), 2)
    .option('--data <dir>', DATA_HELP)
    .action(action(() => import('./commands/dev.js')));
  program
    .command('validate')
    .description("check the project's definitions and scripts")
    .action(action(() => import('./commands/validate.js')));
  program
    .command('apply')
    .description('publish the project, and change the tables to fit')
    .action(action(() => import('./commands/apply.js')));
  program
    .command('setup')
    .description('install PostgreSQL and Redis, where missing')
    .action(action(() => import('./commands/setup.js')));

  program.commandsGroup('Access:');
  const token = program.command('token').description('create, list or revoke API tokens');
  token
    .command('create <name>')
    .description('create a token, and print it this once')
    .addOption(new Option('--role <role>', 'what it may do').choices(roles).default('viewer'))
    .action(action(() => import('./commands/token/create.js')));
  token
    .command('list', { isDefault: true })
    .description('list tokens, newest first (the default)')
    .action(action(() => import('./commands/token/list.js')));
  token
    .command('revoke <name>')
    .description('revoke a token, by its name or id')
    .action(action(() => import('./commands/token/revoke.js')));
  program
    .command('audit')
    .description('list who did what, newest first')
    .option('--actor <name>', 'only what the token of this name did')
    .option('--limit <n>', 'the most entries to list', wholeNumber(1), 50)
    .action(action(() => import('./commands/audit.js')));

  program.commandsGroup('Serve:');
  program
    .command('orchestrator')
    .description('run an orchestrator in this process')
    .option('--apply', 'apply the project first')
    .action(action(() => import('./commands/orchestrator.js')));
  program
    .command('worker')
    .description('run a worker in this process')
    .action(action(() => import('./commands/worker.js')));

  program.commandsGroup('Help:').helpCommand('help [command]', "show a command's options");
  return program;
}
