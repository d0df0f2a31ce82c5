import { type AttemptOutcome, type AttemptView, elapsed, localTime, type RunView } from '#contracts';
import { Empty, Section } from '../ui/page.js';
import { State, StateIcon, toneOf } from '../ui/state.js';
import { type Column, Table } from '../ui/table.js';
import { Time, useNow } from '../ui/time.js';
import { intoLanes, type Span, timeScale } from './timeline-layout.js';

type Attempt = AttemptView & Span & { name: string; state: AttemptOutcome | 'running' };

const meanings: Partial<Record<Attempt['state'], string>> = {
  restarted: 'Its node died or was cut off. A new attempt took over.',
  abandoned: 'Its node died. A user thread is not restarted unasked.',
  held: 'Its node died once more than maxRestarts allows.',
  handed_over: 'Its node was told to stop, and passed the work on.',
  retried: 'It met a passing fault, and was tried again.',
};

const nodeDied = ({ state }: Attempt) => state === 'restarted' || state === 'abandoned' || state === 'held';
const processOf = ({ node, pid }: Attempt) => `${node} ${pid}`;
const clock = (time: number) => localTime(new Date(time).toISOString());

const columns: Column<Attempt>[] = [
  ['Started', ({ startedAt }) => <Time time={startedAt} />],
  ['Import', ({ name }) => <b>{name}</b>],
  ['Phase', ({ phase }) => phase],
  ['Node', ({ node }) => node],
  ['Took', ({ start, end }) => elapsed(end - start), 'number'],
  ['Outcome', ({ state }) => <State state={state} plain />],
  ['What happened', ({ state }) => meanings[state], 'prose'],
];

function Chart({ attempts }: { attempts: Attempt[] }) {
  const { place, cuts, start, end } = timeScale(attempts);
  const across = (span: Span) => ({
    left: `${100 * place(span.start)}%`,
    width: `${100 * (place(span.end) - place(span.start))}%`,
  });
  return (
    <figure className="card timeline" aria-label="Attempts by node. The table below lists the same.">
      {[...new Set(attempts.map(processOf))].map((process) => {
        const own = attempts.filter((attempt) => processOf(attempt) === process);
        return (
          <div key={process} className="track">
            <div>
              <b>{own[0]!.node}</b>
              <small className="muted">pid {own[0]!.pid}</small>
              {own.some(nodeDied) && <State state="abandoned" label="Died" plain />}
            </div>
            <div className="lanes">
              {cuts.map((cut) => (
                <span key={cut.start} className="cut" style={across(cut)} />
              ))}
              {intoLanes(own).map((lane, index) => (
                <div key={index} className="lane">
                  {lane.map((attempt, position) => (
                    <span
                      key={position}
                      className={`bar ${toneOf(attempt.state)} ${nodeDied(attempt) ? 'died' : ''}`}
                      style={across(attempt)}
                      title={`${attempt.name}, ${attempt.phase}: ${attempt.state}, ${elapsed(attempt.end - attempt.start)}`}
                    >
                      <span>
                        <StateIcon state={attempt.state} /> {attempt.name}
                        {attempt.phase.endsWith('-import') && ' script'}
                        {attempt.state in meanings && ` · ${attempt.state.replace('_', ' ')}`}
                      </span>
                    </span>
                  ))}
                </div>
              ))}
            </div>
          </div>
        );
      })}
      <div className="track axis">
        <div />
        <div className="lanes">
          <div className="lane">
            {cuts.map((cut) => (
              <span key={cut.start} className="idle-for" style={across(cut)}>
                {elapsed(cut.end - cut.start)} idle
              </span>
            ))}
          </div>
          <div className="row spread">
            <span>{clock(start)}</span>
            <span>{elapsed(end - start)} later</span>
          </div>
        </div>
      </div>
    </figure>
  );
}

export function TimelineTab({ run }: { run: RunView }) {
  const now = useNow();
  const attempts = run.imports
    .flatMap(({ name, attempts: own }) =>
      own.map((attempt): Attempt => {
        const start = Date.parse(attempt.startedAt);
        const end = Math.max(start, attempt.endedAt ? Date.parse(attempt.endedAt) : now);
        return { ...attempt, name, start, end, state: attempt.outcome ?? 'running' };
      }),
    )
    .sort((a, b) => a.start - b.start);
  if (attempts.length === 0) return <Empty title="No attempts">No worker has taken any of this run’s work.</Empty>;
  return (
    <>
      <Chart attempts={attempts} />
      <Section title="Attempts">
        <Table rows={attempts} columns={columns} />
      </Section>
    </>
  );
}
