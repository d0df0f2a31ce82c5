import type { Attempt } from '#cluster';
import { isDeadlock, isRefusedData, type Transaction } from '#database';
import {
  ConcurrentWrite,
  copyRecords,
  linkSelfReferences,
  lockOutWriters,
  mergeStage,
  newRecordIds,
  Stage,
} from '#records';
import { findRefused } from './find-refused.js';
import type { ImportPlan } from './import-plan.js';
import type { BatchPreparer } from './prepare-batch.js';
import { type BatchCounts, writeReceipt, writeUnloadedRows } from './receipts.js';
import { Rejection, unresolvedReference } from './rejection.js';
import type { Scan } from './scan.js';

/**
 * Each way is slower and surer than the one before, and is tried when that one fails: straight COPY, as if every
 * record were new; comparing through the stage; the same with other writers locked out; and looking for guilty rows.
 */
type Way = 'copy' | 'merge' | 'merge-alone' | 'find-refused';

const MAX_COLLISIONS = 20;
// Fewer new records than this say little about the next batch.
const ALL_NEW_SAMPLE = 1_000;

/** Writes batches, each group of them in one transaction with one receipt. */
export class BatchWriter {
  private readonly linksToItself: boolean;

  constructor(
    private readonly attempt: Attempt,
    private readonly plan: ImportPlan,
    private readonly scan: Scan,
    private readonly preparer: BatchPreparer,
    private expectNew: boolean,
  ) {
    this.linksToItself = plan.target.selfReferences.length > 0;
  }

  async write(batches: number[]): Promise<BatchCounts> {
    const refused = new Map<number, Rejection>();
    let way: Way = this.linksToItself ? 'merge-alone' : this.expectNew ? 'copy' : 'merge';
    for (let collisions = 0; ;) {
      const tx = await this.attempt.begin();
      try {
        if (way === 'merge-alone' || way === 'find-refused') await lockOutWriters(tx, this.plan.table);
        if (way === 'find-refused') {
          await this.findRefused(tx, batches, refused);
          way = 'merge-alone';
        } else {
          const counts = await this.tryWrite(tx, batches, refused, way === 'copy');
          if (counts) {
            await this.attempt.commit(tx, 'receipt', 1);
            for (const batch of batches) this.scan.forget(batch);
            return counts;
          }
        }
        await tx.rollBack();
      } catch (error) {
        await tx.rollBack();
        const collided = isDeadlock(error) || error instanceof ConcurrentWrite;
        if (!(collided || isRefusedData(error)) || ++collisions > MAX_COLLISIONS) throw error;
        this.preparer.forgetReferences();
        if (way === 'copy') this.expectNew = false;
        way = way === 'copy' ? 'merge' : way === 'merge' || collided ? 'merge-alone' : 'find-refused';
      }
    }
  }

  /** Undefined where it has added to `refused`, and must be rolled back and tried again without those rows. */
  private async tryWrite(
    tx: Transaction,
    batches: number[],
    refused: Map<number, Rejection>,
    expectNew: boolean,
  ): Promise<BatchCounts | undefined> {
    const { target } = this.plan;
    const importSet = this.scan.set.id;
    const ids = newRecordIds();
    const counts: BatchCounts = { inserted: 0, updated: 0, unchanged: 0, skipped: 0, rejected: 0 };
    let stage: Stage | undefined;
    const pass = { ids, refused, importSet: expectNew ? importSet : undefined };
    let sent = 0;

    for (const batch of batches) {
      const { records, count, unloaded, unchanged } = await this.preparer.prepare(tx, batch, pass);
      counts.unchanged += unchanged;
      for (const { why } of unloaded) counts[why.outcome]++;
      await writeUnloadedRows(tx, importSet, unloaded);
      sent += count;
      if (count === 0) continue;
      if (expectNew) await copyRecords(tx, target, records);
      else await (stage ??= await Stage.create(tx, target)).add(records);
      this.attempt.reportProgress();
    }
    let written = { inserted: sent, updated: 0 };
    if (stage) {
      if (await this.refuseFromStage(tx, stage, refused)) return undefined;
      written = await mergeStage(tx, target, importSet, batches[0]!);
      this.expectNew = this.plan.keyless || (written.inserted === sent && sent >= ALL_NEW_SAMPLE);
    }

    Object.assign(counts, written).unchanged += sent - written.inserted - written.updated;
    const { chain = '', import: name = '' } = this.attempt.claim.labels;
    await writeReceipt(tx, { importSet, batch: batches[0]!, counts, ids, labels: { chain, import: name } });
    return counts;
  }

  /** Whether any staged row turns out unable to load. */
  private async refuseFromStage(tx: Transaction, stage: Stage, refused: Map<number, Rejection>): Promise<boolean> {
    const incomplete = await stage.findIncomplete();
    for (const { line, field } of incomplete) {
      refused.set(line, new Rejection('missing_value', `the record is new, and needs a value for ${field}.`, field));
    }
    if (incomplete.length > 0 || !this.linksToItself) return incomplete.length > 0;

    const unlinked = await linkSelfReferences(tx, this.plan.target);
    for (const { line, mapping, lookup, matches } of unlinked) {
      const column = this.scan.reader.columnNames((slot) => slot.mapping === mapping);
      refused.set(line, unresolvedReference(mapping, column, lookup, matches));
    }
    return unlinked.length > 0;
  }

  private async findRefused(tx: Transaction, batches: number[], refused: Map<number, Rejection>): Promise<void> {
    await tx.query('set constraints all immediate');
    const stage = await Stage.create(tx, this.plan.target);
    const add = (records: string[]): Promise<void> => stage.add([Buffer.from(`${records.join('\n')}\n`)]);
    const merging = (fill: typeof add) => async (records: string[]) => {
      this.attempt.reportProgress();
      await stage.clear();
      await fill(records);
      await mergeStage(tx, this.plan.target, this.scan.set.id, batches[0]!);
    };
    // A constraint may concern a self reference, so such records are all staged and linked before any is tried.
    const write = this.linksToItself ? add : merging(add);
    const refusedBefore = refused.size;
    const ids = newRecordIds();
    for (const batch of batches) {
      const { records } = await this.preparer.prepare(tx, batch, { ids, refused });
      await findRefused(tx, Buffer.concat(records).toString().split('\n').slice(0, -1), write, refused);
      this.attempt.reportProgress();
    }
    if (!this.linksToItself || refused.size > refusedBefore || (await this.refuseFromStage(tx, stage, refused))) return;
    const restore = (lines: string[]): Promise<void> => stage.restore(lines[0]!, lines.at(-1)!);
    await findRefused(tx, await stage.setAside(), merging(restore), refused);
  }
}
