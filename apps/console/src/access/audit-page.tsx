import type { AuditEntry } from '#contracts';
import { usePages } from '../api/queries.js';
import { TextFilter, useFilter } from '../ui/filters.js';
import { Empty, Header } from '../ui/page.js';
import { inWords } from '../ui/in-words.js';
import { State } from '../ui/state.js';
import { type Column, PagedTable } from '../ui/table.js';
import { Time } from '../ui/time.js';

function Outcome({ outcome }: { outcome: string | null }) {
  if (outcome === null) return <State state="pending" label="Not known" plain />;
  return outcome === 'ok' ? (
    <State state="succeeded" label="Done" plain />
  ) : (
    <State state="failed" label={inWords(outcome)} plain />
  );
}

const inLine = (details: AuditEntry['details']) =>
  Object.entries(details)
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join(', ');

const columns: Column<AuditEntry>[] = [
  ['Time', ({ time }) => <Time time={time} />],
  [
    'Who',
    ({ actor, role }) => (
      <>
        <b>{actor}</b> <span className="muted">{role}</span>
      </>
    ),
  ],
  [
    'Did',
    ({ action, details }) => (
      <samp>
        {action} <span className="muted">{inLine(details)}</span>
      </samp>
    ),
    'prose',
  ],
  ['Outcome', ({ outcome }) => <Outcome outcome={outcome} />],
  ['From', ({ address }) => <span className="muted">{address}</span>],
];

export function AuditPage() {
  const [actor] = useFilter('actor');
  return (
    <>
      <Header title="Audit trail" about="Who did what, newest first." />
      <div className="filters">
        <TextFilter name="actor" label="Who" placeholder="A token’s whole name" />
      </div>
      <PagedTable
        pages={usePages<AuditEntry>('/audit', { actor })}
        columns={columns}
        empty={<Empty title={actor ? `Nothing by ${actor}` : 'Nothing has been done yet'} />}
      />
    </>
  );
}
