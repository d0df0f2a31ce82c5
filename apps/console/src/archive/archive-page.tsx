import type { ArchiveRuleView, MigrationView } from '#contracts';
import { AGEING_MS, useApi } from '../api/queries.js';
import { Empty, Header, Loaded, Section } from '../ui/page.js';
import { Migration } from './migration.js';
import { Rule } from './rule.js';

/** The stream of changes says nothing of jobs and migrations. */
const soonIf = (underWay: boolean) => (underWay ? 1_000 : AGEING_MS);

export function ArchivePage() {
  const rules = useApi<ArchiveRuleView[]>('/archive/rules', {
    poll: (all) => soonIf(all.some(({ jobs }) => jobs.some(({ endedAt }) => endedAt === null))),
  });
  const migrations = useApi<MigrationView[]>('/migrations', {
    poll: (all) => soonIf(all.some(({ state }) => state === 'waiting' || state === 'migrating')),
  });
  return (
    <>
      <Header
        title="Archive"
        about="Rules move old records out of live tables. Migrations turn stored text into references."
      />
      <Section title="Rules">
        <Loaded from={rules}>
          {(all) =>
            all.length > 0 ? (
              all.map((rule) => <Rule key={rule.name} rule={rule} />)
            ) : (
              <Empty title="No archive rules">
                Define them under <code>archive</code> in <code>catena.yaml</code>.
              </Empty>
            )
          }
        </Loaded>
      </Section>
      <Section title="Reference migrations">
        <Loaded from={migrations}>
          {(all) =>
            all.length > 0 ? (
              all.map((migration) => <Migration key={migration.name} migration={migration} />)
            ) : (
              <Empty title="No migrations">
                One starts when a rule changes to <code>references: retain</code>, or a text field becomes a reference.
              </Empty>
            )
          }
        </Loaded>
      </Section>
    </>
  );
}
