import type { ActionContext } from 'catena';

interface Stall {
  chain: string;
  run: string;
  import: string;
  reason: string;
}

export default async function (ctx: ActionContext<Stall>) {
  // A webhook's URL is usually its secret. Read this way, it is scrubbed from logs and errors.
  const url = ctx.env('STALL_WEBHOOK_URL');
  if (!url) throw new Error("Set STALL_WEBHOOK_URL in the workers' environment.");

  const { chain, run, import: link, reason } = ctx.event.payload;
  const response = await fetch(url, {
    method: 'POST',
    // A request cannot be rolled back, so a retry may repeat it. The key lets the receiver tell.
    headers: { 'content-type': 'application/json', 'idempotency-key': ctx.event.id },
    body: JSON.stringify({ text: `${chain}, run ${run}, stalled at ${link} (${reason})` }),
  });
  await response.body?.cancel();
  // Throwing has the action tried again, with back-off.
  if (!response.ok) throw new Error(`The webhook answered with status ${response.status}.`);
}
