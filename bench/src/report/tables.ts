import { duration, median, ratio } from './figures.js';

export function markdownTable(header: string[], rows: string[][]): string {
  const widths = header.map((title, column) => Math.max(3, title.length, ...rows.map((row) => row[column]!.length)));
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export interface Timings {
  name: string;
  /** One for each round. */
  seconds: number[];
}

/** Above 1 where Catena is the faster. */
export const speedBeside = (catena: Timings, peer: Timings): number => median(peer.seconds) / median(catena.seconds);

export function timingsTable(catena: Timings, peers: Timings[]): string {
  return markdownTable(
    ['Command', 'Median', 'Rounds', "Catena's speed"],
    [catena, ...peers].map((each) => [
      each.name,
      duration(median(each.seconds)),
      each.seconds.map(duration).join(', '),
      each === catena ? '' : ratio(speedBeside(catena, each)),
    ]),
  );
}
