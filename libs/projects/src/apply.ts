import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { publishChains } from '#chains';
import { notify, publishQueues, Versions } from '#cluster';
import { type ApplyResult, CatenaError, type ProjectSource } from '#contracts';
import { Database, isDeadlock, sqlState, type Transaction } from '#database';
import { type Bundle, compileProject } from '#definitions';
import { changeSchema } from '#records';

const BUSY_TABLE_TRIES = 20;
const LOCK_NOT_AVAILABLE = '55P03';

/** Publishes a project and changes the tables to fit: all of it, or nothing. */
@Injectable()
export class Projects {
  constructor(
    private readonly database: Database,
    private readonly versions: Versions,
  ) {}

  async apply(source: ProjectSource): Promise<ApplyResult> {
    const bundle = compileProject(source);
    for (let tries = 1; ; tries++) {
      try {
        return await this.database.transaction('apply', (tx) => this.publish(tx, JSON.stringify(source), bundle));
      } catch (error) {
        if (sqlState(error) !== LOCK_NOT_AVAILABLE && !isDeadlock(error)) throw error;
        if (tries === BUSY_TABLE_TRIES) {
          throw new CatenaError(
            'conflict',
            'A table that must change is held by a long transaction. Nothing was applied; try again once it ends.',
          );
        }
        // Lets the readers through that queued behind the try.
        await sleep(300);
      }
    }
  }

  private async publish(tx: Transaction, source: string, bundle: Bundle): Promise<ApplyResult> {
    await tx.query(`select pg_advisory_xact_lock(hashtextextended('catena.apply', 0))`);
    const latest = await this.versions.latest(tx);
    const [same] = await tx.query('select from catena.version where id = $1 and source::text = $2', [
      latest?.number,
      source,
    ]);
    if (latest && same) return { version: latest.number, changed: false, schemaChanges: [] };

    // No run starts or resumes until this commits.
    await tx.query('select from catena.chain order by name for no key update');
    const unfinished = await tx.query<{ id: string; chain: string; version: number }>(
      `select r.id, r.chain, r.version from catena.chain c
       join catena.run r on r.chain = c.name and r.state in ('queued', 'running', 'stalled')`,
    );
    const queues = new Map(bundle.queues);
    const tablesInUse = new Map<string, string>();
    for (const { id, chain, version } of unfinished) {
      if (!bundle.chains.has(chain)) {
        throw new CatenaError(
          'conflict',
          `Cannot remove the chain ${chain}: run ${id} is unfinished. Let it finish, or \`catena cancel ${id}\`.`,
        );
      }
      const itsBundle = await this.versions.get(tx, version);
      for (const table of tablesUsedBy(itsBundle, chain)) tablesInUse.set(table, id);
      for (const [name, queue] of itsBundle.queues) if (!queues.has(name)) queues.set(name, queue);
    }

    const schemaChanges = await changeSchema(tx, latest?.bundle, bundle, tablesInUse);
    const { id } = await tx.one<{ id: number }>('insert into catena.version (source) values ($1) returning id', [
      source,
    ]);
    await publishQueues(tx, [...queues.values()]);
    await publishChains(tx, [...bundle.chains.values()]);
    await notify(tx, 'applied', String(id));
    return { version: id, changed: true, schemaChanges };
  }
}

/** The tables that a chain's imports write, or look references up in. */
function tablesUsedBy(bundle: Bundle, chain: string): string[] {
  return [...bundle.chains.get(chain)!.imports.values()].flatMap(({ table, mappings }) => [
    table,
    ...mappings
      .flatMap((mapping) =>
        mapping.kind === 'reference' ? [mapping.field, ...mapping.by.flatMap(({ through }) => through)] : [],
      )
      .map(({ references }) => references),
  ]);
}
