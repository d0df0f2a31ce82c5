import { appendFileSync, readFileSync } from 'node:fs';
import type { ActionContext, PostImportContext } from 'catena';

type Context = ActionContext | PostImportContext;

/** An event's name starts with its scenario's. */
const scenarioOf = (ctx: Context): string => ('event' in ctx ? ctx.event.name.split('.')[0]! : ctx.run.chain);

/** Says what is to happen later, in the transaction that asks for it. The checker wants each effect exactly once. */
export async function promise(ctx: Context, effects: string[]): Promise<void> {
  await ctx.db.query(`insert into ${scenarioOf(ctx)}_promise (effect) select unnest($1::text[])`, [effects]);
}

export async function keep(ctx: Context, effect: string): Promise<void> {
  await ctx.db.query(`insert into ${scenarioOf(ctx)}_effect (effect) values ($1)`, [effect]);
}

/** Writes to a file, which no rollback undoes and Catena knows nothing of. */
export function note(ctx: Context, line: string): void {
  appendFileSync(ctx.env('CHAOS_JOURNAL')!, `${line}\n`);
}

export const isNoted = (ctx: Context, line: string): boolean =>
  readFileSync(ctx.env('CHAOS_JOURNAL')!, 'utf8').includes(`\n${line}\n`);

/** Each call of a post-import script or of its `later` exports has a name of its own. */
export const noteEntry = (ctx: PostImportContext, call = 'script'): void =>
  note(ctx, `${ctx.run.id} ${ctx.run.import} ${call}`);
