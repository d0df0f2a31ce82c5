import { z } from 'zod';
import { notify } from '#cluster';
import { type builtInEvents, CatenaError, type ChainEventPayload } from '#contracts';
import type { Queryable } from '#database';
import { type Bundle, didYouMean, parseDuration } from '#definitions';

const MAX_JSON_BYTES = 1 << 20;
const MAX_DELAY_MS = 100 * 365 * 86_400_000;
/** The dispatcher looks at least this often, so it need only be told of events due sooner. */
export const DISPATCH_POLL_MS = 250;

const text = (max: number): z.ZodString =>
  z
    .string()
    .max(max)
    .regex(/^[^\0]*$/, 'must not hold U+0000');
const parm = z
  .union([text(4_000), z.number().transform(String)], 'must be text of up to 4,000 characters, or a number')
  .nullish();

export const delayMs = z
  .string('must be a duration, such as 5m')
  .transform(parseDuration)
  .pipe(z.number('must be a duration, such as 5m').max(MAX_DELAY_MS, 'must be under 100 years'));

const options = z
  .strictObject({
    record: z.strictObject({ table: z.string(), id: z.guid("must be the record's sys_id") }).nullish(),
    parm1: parm,
    parm2: parm,
    payload: z.unknown().optional(),
    queue: z.string().optional(),
    at: z
      .union(
        [z.date(), z.iso.datetime({ offset: true }).transform((at) => new Date(at))],
        'must be a time with a zone, such as 2027-03-01T08:00:00Z',
      )
      .optional(),
    delay: delayMs.optional(),
    idempotencyKey: text(500).optional(),
  })
  .refine(({ at, delay }) => at === undefined || delay === undefined, 'give `at` or `delay`, not both');

export function parseOrRefuse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(' '));
  throw new CatenaError('invalid_request', `${what}: ${problems.join('; ')}.`);
}

export function withinJsonLimit(json: string | undefined, what: string): string | undefined {
  if (json === undefined || Buffer.byteLength(json) <= MAX_JSON_BYTES) return json;
  throw new CatenaError('invalid_request', `${what} is over the limit of 1 MB. Store it in a table, and pass its key.`);
}

function known(kind: string, name: string, names: Map<string, unknown>): void {
  if (!names.has(name))
    throw new CatenaError('not_found', `The project declares no ${kind} "${name}".${didYouMean(name, names.keys())}`);
}

/** Gives the event's id. It commits with `tx`, or never happened. */
export async function queueEvent(tx: Queryable, bundle: Bundle, name: string, given: unknown = {}): Promise<string> {
  known('event', name, bundle.events);
  const {
    record,
    payload,
    queue = bundle.events.get(name)!.queue,
    ...event
  } = parseOrRefuse(options, given, `The event ${name}`);
  known('queue', queue, bundle.queues);
  if (record) known('table', record.table, bundle.tables);
  const json = withinJsonLimit(JSON.stringify(payload), `The payload of ${name}`);

  const [queued] = await tx.query<{ id: string }>(
    `insert into catena.event (name, queue, record, parm1, parm2, payload, idempotency_key, due_at)
     values ($1, $2, $3, $4, $5, $6, $7, coalesce($8, clock_timestamp() + $9 * interval '1 ms'))
     on conflict (name, idempotency_key) where idempotency_key is not null do nothing returning id`,
    [name, queue, record, event.parm1, event.parm2, json, event.idempotencyKey, event.at, event.delay ?? 0],
  );
  if (!queued) {
    const sameKey = 'select id from catena.event where name = $1 and idempotency_key = $2';
    return (await tx.one<{ id: string }>(sameKey, [name, event.idempotencyKey])).id;
  }
  if ((event.at ? event.at.getTime() - Date.now() : (event.delay ?? 0)) < DISPATCH_POLL_MS) await notify(tx, 'due');
  return queued.id;
}

/** Queues one of Catena's own events, if the project gives it an action. */
export async function announce(
  tx: Queryable,
  bundle: Bundle,
  name: (typeof builtInEvents)[number],
  payload: ChainEventPayload,
): Promise<void> {
  if (!bundle.events.get(name)?.actions.some(({ active }) => active)) return;
  await queueEvent(tx, bundle, name, { parm1: payload.chain, parm2: payload.run, payload });
}
