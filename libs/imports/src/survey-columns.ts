import type { Convention } from '#records';
import type { ImportSet } from './import-set.js';
import type { Conventions, RowReader } from './row-reader.js';

/** Settles the order of 03/04/2026 and the meaning of 1,234 where a column's other values all point one way. */
export async function surveyColumns(set: ImportSet, reader: RowReader, onBatch: () => void): Promise<Conventions> {
  const { settled = {}, columns: names } = set.layout;
  const columns = reader.slots.map((slot) => {
    const name = names[slot.columns[0]!] ?? '';
    // A file of rejected rows brings along what the rest of its source proved.
    const proved = new Set(Object.hasOwn(settled, name) ? [settled[name] as Convention] : []);
    return { slot, proved, allPlain: proved.size === 0 };
  });
  const surveyed = columns.filter((column) => column.slot.reader.survey);
  for await (const [, rows] of set.allRows()) {
    rows.forEachReadable(set.layout, (cells) => {
      for (const column of surveyed) {
        const survey = column.slot.reader.survey!;
        const cell = column.slot.cell(cells);
        if (typeof cell !== 'string') continue;
        const text = cell.trim();
        const isPlain = survey.isPlain(text);
        // A decimal point is all that a plain value can prove.
        if (isPlain && column.proved.has('point')) continue;
        column.allPlain &&= isPlain;
        const convention = survey.proves(text);
        if (convention && convention !== 'either') column.proved.add(convention);
      }
    });
    onBatch();
  }
  return columns.map(({ proved, allPlain }) => (!allPlain && proved.size === 1 ? [...proved][0] : undefined));
}
