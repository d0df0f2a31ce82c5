import { type Command, Option } from 'commander';
import { eventStates } from '#contracts';
import { type Action, wholeNumber } from './options.js';

export function defineEventCommands(program: Command, action: Action): void {
  const events = program.command('events').description('list, show, queue, cancel or reprocess events');
  events
    .command('list', { isDefault: true })
    .description('list events, newest first (the default)')
    .option('--name <name>', 'only events of this name')
    .addOption(new Option('--state <state>', 'only events in this state').choices(eventStates))
    .option('--limit <n>', 'the most events to list', wholeNumber(1), 20)
    .action(action(() => import('../commands/events/list.js')));
  events
    .command('show <id>')
    .description("show an event's values, finished actions and last failure")
    .action(action(() => import('../commands/events/show.js')));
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
    .action(action(() => import('../commands/events/queue.js')));
  events
    .command('cancel <id>')
    .description('cancel an event that is waiting')
    .action(action(() => import('../commands/events/cancel.js')));
  events
    .command('reprocess <id>')
    .description('make an event that has ended ready again')
    .action(action(() => import('../commands/events/reprocess.js')));
}
