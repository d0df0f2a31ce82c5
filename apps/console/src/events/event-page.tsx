import { type EventView, plural } from '#contracts';
import { useApi } from '../api/queries.js';
import { path } from '../api/request.js';
import { ToRecord } from '../ui/links.js';
import { Notice } from '../ui/notice.js';
import { Facts, Header, Json, Loaded } from '../ui/page.js';
import { State } from '../ui/state.js';
import { Time } from '../ui/time.js';
import { EventAction } from './event-action.js';

export function EventPage({ id }: { id: string }) {
  return (
    <Loaded from={useApi<EventView>(path`/events/${id}`)}>
      {(event) => (
        <>
          <Header
            title={event.name}
            trail={[['Events', '/events']]}
            badge={<State state={event.state} />}
            about={`Event ${id}, on the queue ${event.queue}`}
          >
            <EventAction event={event} />
          </Header>
          {event.error && (
            <Notice tone="bad">
              <b>Failed {plural(event.failures, 'time')}</b>
              <p className="message">{event.error}</p>
            </Notice>
          )}
          <div className="card padded">
            <Facts
              of={{
                Queued: <Time time={event.createdAt} />,
                Due: <Time time={event.dueAt} />,
                Ended: event.endedAt && <Time time={event.endedAt} />,
                Record: event.record && (
                  <ToRecord record={{ ...event.record, display: `${event.record.table} ${event.record.id}` }} />
                ),
                parm1: event.parm1,
                parm2: event.parm2,
                Calls: event.later,
                'Actions done': event.done.join(', ') || 'None',
                Payload: event.payload !== null && <Json value={event.payload} />,
              }}
            />
          </div>
        </>
      )}
    </Loaded>
  );
}
