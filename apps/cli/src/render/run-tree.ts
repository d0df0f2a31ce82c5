import { elapsed, type ImportView, type RunView } from '#contracts';
import type { Page } from '../invocation.js';
import { importDetails } from './import-details.js';
import { importTree, type Branch } from './import-tree.js';
import { pack, padEnd, truncate, widthOf } from './layout.js';
import { isBroken, runStateWord, stateMark, stateWord } from './states.js';
import type { Style } from './style.js';
import { harmless } from './text.js';

const STATE_WIDTH = 'succeeded'.length;
const GAP = '  ';

interface Row extends Branch {
  /** The guide, the name and the state, of one width in every row. */
  lead: string;
  details: string[];
}

/** The whole tree. Details that do not fit beside their import go under it. */
export function runTree(run: RunView, { style, width }: Page): string[] {
  const lines = rowsOf(run, style, width, Infinity).flatMap(({ lead, details, guide, guideBelow }) => {
    const line = (lead + details.join(GAP)).trimEnd();
    if (widthOf(line) <= width) return [line];
    const margin = padEnd(style('dim', guideBelow), guide.length + 2);
    return [lead.trimEnd(), ...pack(details, GAP, width - widthOf(margin)).map((more) => margin + more)];
  });
  return [heading(run, style), ...lines];
}

/** The tree in at most `height` lines of at most `width` cells, so that it can be drawn over. */
export function runFrame(run: RunView, style: Style, width: number, height: number): string[] {
  const rows = rowsOf(run, style, width, Math.max(12, Math.floor(width / 2)));
  const shown = rows.length < height ? rows : mostTelling(rows, Math.max(0, height - 2));
  const lines = shown.map(({ lead, details }) =>
    (lead + (pack(details, GAP, width - widthOf(lead))[0] ?? '')).trimEnd(),
  );
  const hidden = rows.filter((row) => !shown.includes(row));
  if (hidden.length > 0) lines.push(style('dim', `and ${tally(hidden.map(({ view }) => view))}`));
  return [heading(run, style), ...lines].slice(0, height).map((line) => truncate(line, width));
}

function heading(run: RunView, style: Style): string {
  const title = style('bold', `${harmless(run.chain)}, run ${run.id}`);
  return [title, runStateWord(style, run), style('dim', elapsed(run.durationMs))].join(GAP);
}

function rowsOf(run: RunView, style: Style, width: number, widestLabel: number): Row[] {
  const branches = importTree(run.imports).map((branch) => {
    const { guide, view } = branch;
    const label = `${style('dim', guide)}${stateMark(style, view.state)} ${harmless(view.name)}`;
    return { ...branch, label: truncate(label, widestLabel) };
  });
  const labelWidth = Math.max(0, ...branches.map(({ label }) => widthOf(label)));
  const barWidth = Math.max(6, Math.min(24, width - labelWidth - 52));
  return branches.map(({ label, ...branch }) => {
    const { view, alsoAfter } = branch;
    const parents = alsoAfter.length > 0 ? [style('dim', `also after ${harmless(alsoAfter.join(', '))}`)] : [];
    return {
      ...branch,
      lead: padEnd(label, labelWidth) + GAP + padEnd(stateWord(style, view.state), STATE_WIDTH) + GAP,
      details: [...importDetails(style, view, barWidth), ...parents],
    };
  });
}

/** Trouble, then work in progress, then what comes next; in the tree's order. */
function mostTelling(rows: Row[], room: number): Row[] {
  const rank = ({ view }: Row) =>
    isBroken(view) ? 0 : view.state === 'running' || view.state === 'waiting' ? 1 : view.state === 'pending' ? 2 : 3;
  const chosen = new Set(rows.toSorted((a, b) => rank(a) - rank(b)).slice(0, room));
  return rows.filter((row) => chosen.has(row));
}

function tally(views: ImportView[]): string {
  const counts = new Map<string, number>();
  for (const { state } of views) counts.set(state, (counts.get(state) ?? 0) + 1);
  return `${views.length} more: ${[...counts].map(([state, n]) => `${n} ${state}`).join(', ')}`;
}
