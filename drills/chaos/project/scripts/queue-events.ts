import type { PostImportContext } from 'catena';
import { noteEntry, promise } from './effects.js';

interface Kind {
  name: string;
  count: number;
  /** What its actions add to its label, one effect each, besides a stumble. */
  effects: string[];
  stumbles?: (index: number) => boolean;
  delayMs?: (index: number) => number;
}

const kinds: Kind[] = [
  { name: 'steps', count: 6, effects: ['', ' lingered'], stumbles: (n) => n % 3 === 0, delayMs: (n) => (n >> 2) * 900 },
  // The second half falls due while the first is at work, and must not overtake it.
  { name: 'turn', count: 20, effects: [''], stumbles: (n) => n === 4, delayMs: (n) => (n < 10 ? 0 : 1_000) },
  { name: 'poll', count: 3, effects: [' 1', ' 2', ' 3'] },
  { name: 'audit', count: 2, effects: ['', ' later'], delayMs: (n) => n * 700 },
  { name: 'flock', count: 40, effects: [''], delayMs: (n) => (n >> 4) * 300 },
  { name: 'burst', count: 300, effects: [''] },
];

/** Commits each kind by itself, so that a death leaves some events queued and others never queued. */
export default async function (ctx: PostImportContext<number>) {
  noteEntry(ctx);
  for (let step = ctx.state ?? 0; step < kinds.length; step++) {
    if (step > 0) await ctx.checkpoint(step);
    await queueAll(ctx, kinds[step]!);
  }
}

async function queueAll(ctx: PostImportContext, { name, count, effects, ...kind }: Kind): Promise<void> {
  const promised: string[] = [];
  for (let index = 0; index < count; index++) {
    const [label, stumbles, delayMs] = [`${name} ${index}`, kind.stumbles?.(index) ?? false, kind.delayMs?.(index)];
    promised.push(...effects.map((effect) => label + effect), ...(stumbles ? [`${label} stumbled`] : []));
    await ctx.events.queue(`signal.${name}`, {
      parm1: label,
      parm2: ctx.run.id,
      payload: { stumbles },
      ...(delayMs ? { delay: `${delayMs}ms` } : {}),
    });
  }
  await promise(ctx, promised);
}
