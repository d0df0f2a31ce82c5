import { ensurePrograms } from '#local-stack';
import type { Invocation } from '../invocation.js';

export default async function setup(cli: Invocation): Promise<void> {
  await ensurePrograms(cli.say);
  cli.result({ ready: true }, () => ['PostgreSQL and Redis are ready for a local stack.']);
}
