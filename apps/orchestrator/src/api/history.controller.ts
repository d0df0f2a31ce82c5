import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { RunUndo } from '#chains';
import { Versions } from '#cluster';
import { Database } from '#database';
import { readHistory } from '#imports';
import { differences } from './routing/replies.js';
import { type Call, Route } from './routing/route.js';

const [text, maybeText] = [z.string(), z.string().nullable()];
const link = z.object({ table: text, id: text, display: text });
const origin = z.object({ run: text, chain: text, import: text, source: text, at: text });

const history = link.extend({
  retiredAt: maybeText,
  changedSince: z.boolean(),
  fields: z.array(
    z.object({
      field: text,
      value: maybeText,
      setBy: origin.nullable(),
      refused: z.array(z.object({ source: text, value: maybeText, why: text })),
    }),
  ),
  changes: z.array(origin.extend({ kind: z.enum(['created', 'updated']), fields: differences })),
});

const undo = z.object({
  run: text,
  state: z.enum(['queued', 'running', 'succeeded', 'failed']),
  message: maybeText,
  imports: z.array(z.object({ name: text, reverted: z.int(), left: z.int(), examples: z.array(link) })),
});

const ofRecord = z.object({ key: z.string().regex(/^[^\0]{1,4000}$/, "Give a record's key or sys_id.") });

@Controller()
export class HistoryController {
  constructor(
    private readonly database: Database,
    private readonly versions: Versions,
    private readonly undoing: RunUndo,
  ) {}

  @Route('GET /tables/:table/history', 'viewer', "Show which run and source set each of a record's values", {
    query: ofRecord,
    reply: history,
  })
  async history({ params, input }: Call<typeof ofRecord>) {
    return readHistory(this.database, (await this.versions.required(this.database)).bundle, params.table, input.key);
  }

  @Route('POST /runs/:run/undo', 'operator', "Take back a run's imports", { reply: undo })
  async undo({ params }: Call) {
    await this.undoing.start(params.run);
    return this.undoing.show(params.run);
  }

  @Route('GET /runs/:run/undo', 'viewer', 'Show how far an undo has got, and what it left', { reply: undo })
  showUndo({ params }: Call) {
    return this.undoing.show(params.run);
  }
}
