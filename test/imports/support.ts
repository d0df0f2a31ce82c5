import type { RowCounts, RunView } from '#contracts';
import type { TestCluster } from '../support/cluster.js';

/** One chain for each import, named after it and reading `<name>.csv`. */
export function project(tables: Record<string, string>, imports: Record<string, string>) {
  const tableLines = Object.entries(tables).map(([name, table]) => `  ${name}: { ${table} }\n`);
  const chainLines = Object.entries(imports).map(
    ([name, settings]) => `  ${name}: { imports: { ${name}: { source: { file: ${name}.csv }, ${settings} } } }\n`,
  );
  return `tables:\n${tableLines.join('')}chains:\n${chainLines.join('')}`;
}

/** The outcomes that any row had. */
export const outcomes = (rows: RowCounts) =>
  Object.fromEntries(Object.entries(rows).filter(([outcome, count]) => outcome !== 'read' && count > 0));

export function importsOn(cluster: TestCluster) {
  async function summary(run: RunView) {
    const { state, message, rows } = run.imports[0]!;
    const rejected = rows.rejected > 0 ? await cluster.api.rejectedRows(run.id, undefined, 1_000) : [];
    const rejects = rejected.map(({ line, reason }) => `${line} ${reason}`);
    return { id: run.id, state, message, counts: outcomes(rows), rejected, rejects };
  }
  return {
    summary,
    /** In `csv`, ` / ` separates lines. */
    load: async (name: string, csv: string) =>
      summary(await cluster.run(name, { [`${name}.csv`]: csv.replaceAll(' / ', '\n') })),
    /** A query's rows, each as one text, sorted. */
    lines: async (sql: string) => (await cluster.rows(sql)).map((row) => row.map(String).join(' ')).sort(),
  };
}
