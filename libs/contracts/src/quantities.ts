// Shared, so that the console and the command line word numbers and times alike.
// Written without Intl, whose first use costs more than the rest of a short command.

export function count(n: number): string {
  return String(Math.round(n)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
}

/** Rounded for reading: 812ms, 3.2s, 4m 05s, 2h 10m, 3d 4h. */
export function elapsed(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.floor(ms))}ms`;
  if (ms < 60_000) return `${(Math.floor(ms / 100) / 10).toFixed(1)}s`;
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours === 0) return `${minutes}m ${twoDigits(seconds % 60)}s`;
  return hours < 24 ? `${hours}h ${twoDigits(minutes % 60)}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** "3m ago" or "in 7h". */
export function relativeTime(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  const distance = Math.abs(ahead);
  const span = distance < 60_000 ? `${Math.floor(distance / 1000)}s` : elapsed(distance).split(' ')[0];
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/** 2026-03-04 02:00:00, in the reader's zone. */
export function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

const twoDigits = (n: number) => String(n).padStart(2, '0');
