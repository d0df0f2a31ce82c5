import type { FieldHistory, HistoryView, Origin } from '#contracts';
import { FieldDifferences } from '../ui/differences.js';
import { ChoiceFilter, useFilter } from '../ui/filters.js';
import { RunLink, Value } from '../ui/links.js';
import { Empty, Section } from '../ui/page.js';
import { inWords } from '../ui/in-words.js';
import { type Column, Table } from '../ui/table.js';
import { Time } from '../ui/time.js';

export function SetBy({ origin }: { origin: Origin | null | undefined }) {
  if (!origin) return <Value value={null} />;
  return (
    <>
      <RunLink id={origin.run} /> <span className="muted">from {origin.source}</span>
    </>
  );
}

export function Refused({ values = [] }: { values?: FieldHistory['refused'] }) {
  return values.map(({ source, value, why }) => (
    <p key={source} className="muted">
      {source} offers{' '}
      <samp>
        <Value value={value} />
      </samp>
      : {why}
    </p>
  ));
}

const columns: Column<HistoryView['changes'][number]>[] = [
  ['When', ({ at }) => <Time time={at} />],
  ['By', (origin) => <SetBy origin={origin} />],
  ['Change', ({ kind }) => inWords(kind)],
  ['Fields', ({ fields }) => <FieldDifferences fields={fields} />, 'prose'],
];

export function History({ history: { fields, changes } }: { history: HistoryView }) {
  const [field] = useFilter('field');
  const shown = changes.flatMap((change) => {
    if (!field) return change;
    const difference = change.fields[field];
    return difference ? { ...change, fields: { [field]: difference } } : [];
  });
  const filter = <ChoiceFilter name="field" label="Field" none="All" options={fields.map((each) => each.field)} />;
  return (
    <Section title="History" aside={<div className="filters">{filter}</div>}>
      <Table
        rows={shown}
        columns={columns}
        empty={
          <Empty title="No changes on record">
            Changes by imports are kept for the project’s <code>retain</code>.
          </Empty>
        }
      />
    </Section>
  );
}
