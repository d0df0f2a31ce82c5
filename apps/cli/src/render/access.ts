import { type AuditEntry, localTime, type TokenView } from '#contracts';
import type { Page } from '../invocation.js';
import { truncate } from './layout.js';
import { table } from './table.js';
import { harmless } from './text.js';

const LONGEST_DETAILS = 80;

export function tokenTable(tokens: TokenView[], { style }: Page): string[] {
  const rows = tokens.map(({ id, name, role, createdAt, lastUsedAt, revokedAt }) => [
    id,
    harmless(name),
    role,
    localTime(createdAt),
    lastUsedAt ? localTime(lastUsedAt) : 'never',
    revokedAt ? localTime(revokedAt) : '-',
  ]);
  return table(style, ['ID', 'NAME', 'ROLE', 'CREATED', 'LAST USED', 'REVOKED'], rows, ['ID']);
}

export function auditTable(entries: AuditEntry[], { style }: Page): string[] {
  const rows = entries.map(({ time, actor, address, action, outcome, details }) => {
    const values = Object.entries(details).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    const cells = [actor, address, action, outcome ?? 'unknown'].map((cell) => harmless(cell));
    return [localTime(time), ...cells, truncate(harmless(values.join(' ')), LONGEST_DETAILS)];
  });
  return table(style, ['TIME', 'WHO', 'FROM', 'ACTION', 'OUTCOME', 'DETAILS'], rows);
}
