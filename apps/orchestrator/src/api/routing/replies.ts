// The replies, for OpenAPI. @Route makes the compiler check each handler's result against its schema.
import { z } from 'zod';
import {
  attemptOutcomes,
  eventStates,
  importStates,
  logLevels,
  phases,
  roles,
  runStates,
  stallReasons,
} from '#contracts';

const text = z.string();
const texts = z.array(text);
const maybeText = text.nullable();
const time = z.string().meta({ format: 'date-time' });
const count = z.int();
const values = z.record(text, z.unknown());

export const page = <Item extends z.ZodType>(item: Item) => z.object({ items: z.array(item), next: maybeText });

export const ok = z.object({ status: text });

export const errorReply = z.object({
  error: z.object({
    code: text,
    message: text,
    problems: z.array(z.object({ file: text, line: count, message: text })).optional(),
  }),
});

export const runSummary = z.object({
  id: text,
  chain: text,
  state: z.enum(runStates),
  trigger: text,
  dryRun: z.boolean(),
  undone: z.boolean(),
  message: maybeText,
  createdAt: time,
  durationMs: z.number(),
});

const attempt = z.object({
  phase: z.enum(phases),
  node: text,
  pid: count,
  outcome: z.enum(attemptOutcomes).nullable(),
  startedAt: time,
  endedAt: time.nullable(),
});

export const differences = z.record(text, z.tuple([maybeText, maybeText]));

const runImport = z.object({
  name: text,
  table: text,
  after: texts,
  state: z.enum(importStates),
  reason: z.enum(stallReasons).nullable(),
  message: maybeText,
  phase: z.enum(phases).nullable(),
  rows: z.object({ read: count, inserted: count, updated: count, unchanged: count, skipped: count, rejected: count }),
  totalRows: count.nullable(),
  removed: count,
  preview: z
    .array(
      z.object({
        kind: z.enum(['insert', 'update', 'retire', 'delete']),
        table: text,
        record: text,
        fields: differences,
      }),
    )
    .nullable(),
  notes: texts,
  wakeAt: time.nullable(),
  checkpoint: z.unknown(),
  durationMs: z.number().nullable(),
  attempts: z.array(attempt),
});

export const run = runSummary.extend({ version: count, imports: z.array(runImport) });

export const logEntry = z.object({
  id: text,
  time,
  level: z.enum(logLevels),
  import: maybeText,
  attempt: maybeText,
  node: text,
  message: text,
  data: values.nullable(),
});

const rejectKind = z.object({ import: text, reason: text, column: maybeText });
export const rejectedRow = rejectKind.extend({
  file: text,
  unit: z.enum(['line', 'row']).optional(),
  line: count,
  value: maybeText,
  message: text,
});
export const rejectGroup = rejectKind.extend({ count, examples: z.array(rejectedRow) });

export const chainStatus = z.object({
  name: text,
  paused: z.boolean(),
  schedule: maybeText,
  nextRunAt: time.nullable(),
  lastRun: runSummary.nullable(),
  lastSuccessAt: time.nullable(),
  failedRun: maybeText,
  stalls: z.array(
    z.object({ run: text, import: text, reason: z.enum(stallReasons), since: time, resumable: z.boolean() }),
  ),
});
export const chainOverview = chainStatus.extend({ recentRuns: z.array(runSummary) });
export const chain = chainOverview.extend({
  overlap: text,
  imports: z.array(z.object({ name: text, table: text, after: texts, queue: text, postImport: maybeText })),
});

export const queue = z.object({
  name: text,
  thread: text,
  queued: count,
  running: count,
  oldestQueuedSeconds: z.number(),
});
export const node = z.object({ id: count, name: text, role: text, pid: count, joinedAt: time, running: count });
export const status = z.object({
  version: count.nullable(),
  chains: z.array(chainStatus),
  queues: z.array(queue),
  nodes: z.array(node),
});
export const applied = z.object({ version: count, changed: z.boolean(), schemaChanges: texts });
export const sqlResult = z.object({ columns: texts, rows: z.array(z.array(z.unknown())) });

export const event = z.object({
  id: text,
  name: text,
  queue: text,
  state: z.enum(eventStates),
  record: z.object({ table: text, id: text }).nullable(),
  parm1: maybeText,
  parm2: maybeText,
  payload: z.unknown(),
  later: maybeText,
  createdAt: time,
  dueAt: time,
  endedAt: time.nullable(),
  done: texts,
  failures: count,
  error: maybeText,
});

export const table = z.object({
  name: text,
  key: texts,
  fields: z.array(z.object({ name: text, type: text, required: z.boolean(), references: maybeText })),
  records: count,
  estimated: z.boolean(),
});
const link = z.object({ table: text, id: text, display: text });
export const record = link.extend({
  values: z.record(text, z.union([text, link, z.null()])),
  createdAt: time,
  updatedAt: time,
});
export const recordDetail = record.extend({
  inbound: z.array(z.object({ table: text, field: text, count, more: z.boolean(), examples: z.array(link) })),
});

const role = z.enum(roles);
export const caller = z.object({ id: maybeText, name: text, role });
export const token = z.object({
  id: text,
  name: text,
  role,
  createdAt: time,
  lastUsedAt: time.nullable(),
  revokedAt: time.nullable(),
});
export const newToken = token.extend({ token: text });
export const auditEntry = z.object({
  id: text,
  time,
  actor: text,
  role,
  address: text,
  action: text,
  details: values,
  outcome: maybeText,
});
