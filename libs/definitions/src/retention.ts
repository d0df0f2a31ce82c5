import type { Retention } from './bundle.js';
import { formatDuration } from './duration.js';
import type { Entry } from './entry.js';
import { readValue } from './settings.js';
import { DAY_MS, duration } from './values.js';

const period = duration(1000, 36_500 * DAY_MS);

export function readRetention(retain: Entry | undefined, retainAudit: Entry | undefined): Retention {
  const historyMs = (retain && readValue(retain, period)) ?? 30 * DAY_MS;
  const auditMs = retainAudit && readValue(retainAudit, period);
  if (auditMs !== undefined && auditMs < historyMs) {
    retainAudit?.refuse(`"retainAudit" must be at least as long as "retain", which is ${formatDuration(historyMs)}.`);
  }
  return { historyMs, auditMs };
}
