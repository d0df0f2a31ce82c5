import { Plus } from 'lucide-react';
import { Link } from 'wouter';
import { eventStates, type EventView } from '#contracts';
import { usePages, write } from '../api/queries.js';
import { path } from '../api/request.js';
import { Action } from '../ui/action.js';
import { ChoiceFilter, TextFilter, useFilter } from '../ui/filters.js';
import { Field } from '../ui/form.js';
import { Empty, Header } from '../ui/page.js';
import { State } from '../ui/state.js';
import { type Column, PagedTable } from '../ui/table.js';
import { Ago } from '../ui/time.js';
import { EventAction } from './event-action.js';

const columns: Column<EventView>[] = [
  [
    'Event',
    ({ id, name }) => (
      <>
        <Link href={path`/events/${id}`}>{name}</Link> <span className="muted">{id}</span>
      </>
    ),
  ],
  ['State', ({ state }) => <State state={state} />],
  ['Due', ({ dueAt }) => <Ago time={dueAt} />],
  ['Queue', ({ queue }) => queue],
  ['Parameters', ({ parm1, parm2 }) => <span className="clipped">{[parm1, parm2].filter(Boolean).join(', ')}</span>],
  ['Last failure', ({ error }) => error?.split('\n')[0], 'prose'],
  ['Actions', (event) => <EventAction event={event} />, 'actions'],
];

export function EventsPage() {
  const filter = { name: useFilter('name')[0], state: useFilter('state')[0] };
  return (
    <>
      <Header title="Events" about="Queued by scripts, by people and by Catena itself, newest first.">
        <Action
          label="Queue an event"
          icon={Plus}
          question="Queue an event"
          answer="Queue"
          perform={(values) => write('POST /events', values)}
        >
          <Field label="Name" name="name" required />
          <Field label="parm1" name="parm1" />
          <Field label="parm2" name="parm2" />
          <Field label="Delay" name="delay" hint="Such as 5m. With none, it is due now." />
        </Action>
      </Header>
      <div className="filters">
        <TextFilter name="name" label="Name" placeholder="An event’s whole name" />
        <ChoiceFilter name="state" label="State" none="Any" options={eventStates} />
      </div>
      <PagedTable
        pages={usePages<EventView>('/events', filter)}
        columns={columns}
        keyOf={({ id }) => id}
        empty={
          filter.name || filter.state ? (
            <Empty title="No event matches these filters" />
          ) : (
            <Empty title="No events yet">
              Declare them under <code>events</code> in <code>catena.yaml</code>, and queue them with{' '}
              <code>ctx.events.queue</code>.
            </Empty>
          )
        }
      />
    </>
  );
}
