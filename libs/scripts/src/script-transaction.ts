import { CatenaError } from '#contracts';
import type { Transaction } from '#database';
import { isTransactionControl } from './transaction-control.js';

/** The transaction behind `ctx.db`. It opens at the first use. */
export class ScriptTransaction {
  private open: Transaction | undefined;
  private failure: Error | undefined;

  constructor(private readonly begin: () => Promise<Transaction>) {}

  /** Once a statement has failed, PostgreSQL commits none of the transaction, whether or not the script caught it. */
  async use<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    this.assertSound();
    const tx = (this.open ??= await this.begin());
    try {
      return await work(tx);
    } catch (error) {
      if (!(error instanceof CatenaError)) this.failure = error as Error;
      throw error;
    }
  }

  async query(sql: unknown, params: unknown, onRows: (rows: unknown[]) => Promise<void> | void): Promise<void> {
    if (typeof sql !== 'string' || !(params === undefined || Array.isArray(params))) {
      throw new Error('ctx.db.query takes a statement and an array of parameters.');
    }
    if (isTransactionControl(sql)) {
      throw new Error(
        'ctx.db refuses transaction control. Writes commit at ctx.checkpoint(), or when the script returns.',
      );
    }
    await this.use((tx) => tx.streamUserQuery({ text: sql, values: params }, onRows));
  }

  /** `commit` ends the transaction; the next use opens another. */
  async checkpoint(commit: (tx: Transaction) => Promise<void>): Promise<void> {
    await this.use(commit);
    this.open = undefined;
  }

  /** What is still to be committed. */
  get lastWork(): Transaction | undefined {
    return this.open;
  }

  assertSound(): void {
    if (this.failure)
      throw new Error(`An earlier statement failed, which undid the uncommitted writes: ${this.failure.message}`);
  }
}
