import type { Attempt } from '#cluster';
import type { Transaction } from '#database';
import { isTransactionControl } from './transaction-control.js';

/** The transaction behind `ctx.db`. It opens at the first use, and commits at a checkpoint or with the outcome. */
export class ScriptTransaction {
  private open: Transaction | undefined;
  private failure: Error | undefined;

  constructor(private readonly attempt: Attempt) {}

  async current(): Promise<Transaction> {
    this.assertSound();
    return (this.open ??= await this.attempt.begin());
  }

  async query(sql: unknown, params: unknown, onRows: (rows: unknown[]) => Promise<void>): Promise<void> {
    if (typeof sql !== 'string' || !(params === undefined || Array.isArray(params))) {
      throw new Error('ctx.db.query takes a statement and an array of parameters.');
    }
    if (isTransactionControl(sql)) {
      throw new Error(
        'ctx.db refuses transaction control. Writes commit at ctx.checkpoint(), or when the script returns.',
      );
    }
    const tx = await this.current();
    await tx.streamUserQuery({ text: sql, values: params }, onRows).catch((error: Error) => {
      throw (this.failure = error);
    });
    this.attempt.reportProgress();
  }

  async checkpoint(record: (tx: Transaction) => Promise<boolean>): Promise<void> {
    const tx = await this.current();
    try {
      const movedOn = await record(tx);
      await this.attempt.commit(tx, 'checkpoint', movedOn ? 1 : 0);
      this.open = undefined;
    } catch (error) {
      throw (this.failure = error as Error);
    }
  }

  /** What is still to be committed. */
  lastWork(): Transaction | undefined {
    this.assertSound();
    return this.open;
  }

  private assertSound(): void {
    if (!this.failure) return;
    throw new Error(
      `An earlier statement failed, which undid the writes since the last checkpoint: ${this.failure.message}`,
    );
  }
}
