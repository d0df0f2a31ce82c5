import { Ban, RotateCw } from 'lucide-react';
import type { EventView } from '#contracts';
import { write } from '../api/queries.js';
import { path } from '../api/request.js';
import { Action } from '../ui/action.js';

export function EventAction({ event: { id, name, state, later } }: { event: EventView }) {
  if (state === 'ready') {
    return (
      <Action
        key="cancel"
        label="Cancel"
        icon={Ban}
        look="danger"
        question={`Cancel event ${id}, ${name}?`}
        answer="Cancel event"
        perform={() => write(path`POST /events/${id}/cancel`)}
      >
        <p>
          {later ? `The call of ${later} will not be made.` : 'Its actions will not run.'} You can reprocess it
          afterwards.
        </p>
      </Action>
    );
  }
  return (
    <Action
      key="reprocess"
      label="Reprocess"
      icon={RotateCw}
      question={`Reprocess event ${id}, ${name}?`}
      perform={() => write(path`POST /events/${id}/reprocess`)}
    >
      <p>
        {state === 'processed'
          ? 'It has been processed. All of its actions will run a second time.'
          : 'The actions that have not committed will run now.'}
      </p>
    </Action>
  );
}
