import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Attempt, Ending } from '#cluster';
import { messageOf } from '#contracts';
import { ConnectionLost, sqlState, type Transaction } from '#database';
import { formatDuration, type ScriptDefinition } from '#definitions';
import type { FromChild } from './messages.js';
import { ScriptLog } from './script-log.js';
import { ScriptProcess } from './script-process.js';
import { ScriptTransaction } from './script-transaction.js';
import { Secrets } from './secrets.js';

/** What a supplied method can use. */
export interface CallScope {
  /** The script's own transaction. */
  transaction(): Promise<Transaction>;
  /** Takes secrets out of the script's text before it is stored. */
  clean(text: string): string;
}

export interface ScriptCall {
  definition: ScriptDefinition;
  code: string;
  /** The context's properties and methods, beyond those that every script has. */
  properties: object;
  methods: Record<string, (scope: CallScope, ...args: unknown[]) => unknown>;
  /** Records a checkpoint's state, and says whether it differs from the last. */
  saveState(tx: Transaction, json: string | undefined): Promise<boolean>;
}

/** Calls a script in a process of its own. Where it succeeds, its last writes are still to be committed. */
export async function runScript(attempt: Attempt, call: ScriptCall): Promise<Ending> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'catena-script-')));
  try {
    const file = join(folder, 'script.mjs');
    await writeFile(file, call.code);
    attempt.signal.throwIfAborted();
    return await new ScriptSession(attempt, call).run(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

class ScriptSession {
  private readonly secrets = new Secrets();
  private readonly log: ScriptLog;
  private readonly transaction: ScriptTransaction;
  private readonly process: ScriptProcess;
  /** Calls are carried out one at a time, in order, since they share a connection. */
  private calls = Promise.resolve();
  private outcome: Ending | ConnectionLost | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly call: ScriptCall,
  ) {
    this.log = new ScriptLog(attempt.log, this.secrets);
    this.transaction = new ScriptTransaction(attempt);
    this.process = new ScriptProcess(call.definition.memoryBytes, {
      message: (message) => this.hear(message),
      printed: (level, line) => this.log.write(level, line),
      env: (name) => this.secrets.read(name),
    });
  }

  async run(file: string): Promise<Ending> {
    const { definition, properties, methods } = this.call;
    const overTime = setTimeout(
      () => this.end(this.failure(`passed its time limit of ${formatDuration(definition.timeoutMs)}.`)),
      definition.timeoutMs,
    );
    this.attempt.signal.addEventListener('abort', () => this.process.kill());
    void this.process.send({ kind: 'start', file, properties, methods: Object.keys(methods) });
    const { outOfMemory, how } = await this.process.exited.finally(() => clearTimeout(overTime));

    this.outcome ??= this.failure(
      outOfMemory
        ? `passed its memory limit of ${definition.memoryBytes / 2 ** 20} MB.`
        : `ended (${how}) before it had returned.`,
    );
    if (this.outcome instanceof ConnectionLost) throw this.outcome;
    return this.outcome;
  }

  private hear(message: FromChild): void {
    if (message.kind === 'log') this.log.write(message.level, message.message, message.json);
    else if (message.kind === 'threw') this.end(this.failure(`threw: ${message.message}`));
    else if (message.kind === 'call') this.calls = this.calls.then(() => this.answer(message));
    else if (message.kind === 'returned') this.end(this.success());
  }

  private async answer({ call, method, args }: Extract<FromChild, { kind: 'call' }>): Promise<void> {
    if (this.outcome) return;
    try {
      await this.process.send({ kind: 'reply', call, value: await this.carryOut(call, method, args) });
    } catch (error) {
      // Not the script's to catch: nobody knows whether its last commit happened.
      if (error instanceof ConnectionLost) this.end(error);
      else
        await this.process.send({ kind: 'reply', call, error: { message: messageOf(error), code: sqlState(error) } });
    }
  }

  private async carryOut(call: number, method: string, args: unknown[]): Promise<unknown> {
    if (method === 'query') {
      return this.transaction.query(args[0], args[1], (rows) => this.process.send({ kind: 'rows', call, rows }));
    }
    if (method === 'checkpoint') {
      await this.transaction.checkpoint((tx) => this.call.saveState(tx, args[0] as string | undefined));
      if (this.attempt.handOver.aborted) this.end({ kind: 'hand-over' });
      return undefined;
    }
    const scope: CallScope = { transaction: () => this.transaction.current(), clean: (text) => this.log.clean(text) };
    return this.call.methods[method]!(scope, ...args);
  }

  private success(): Ending {
    try {
      return { kind: 'succeeded', lastWork: this.transaction.lastWork() };
    } catch (error) {
      return this.failure(`cannot commit. ${messageOf(error)}`);
    }
  }

  private failure(what: string): Ending {
    return { kind: 'failed', message: this.log.clean(`${this.call.definition.script} ${what}`) };
  }

  /** The first outcome stands. */
  private end(outcome: Ending | ConnectionLost): void {
    this.outcome ??= outcome;
    this.process.kill();
  }
}
