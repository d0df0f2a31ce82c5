/** Names that are reserved for features to come. They are refused, because ignoring one would change what a project means. */
export const notYet = {
  settings: {
    table: ['alternateKeys', 'precedence'],
    import: ['absent', 'maxAbsent', 'transform', 'dataSource', 'nativeKey'],
    source: ['url', 'sql', 'script', 'headers', 'paging', 'incremental', 'rows', 'sheet', 'maxAge'],
    mapping: ['ops', 'values', 'default', 'value'],
  } as Partial<Record<string, string[]>>,
  values: {
    format: ['json', 'jsonl', 'xml', 'xlsx'],
    onMissing: ['create'],
  } as Partial<Record<string, string[]>>,
};

export function notSupportedYet(what: string): string {
  return `${what} is not supported yet.`;
}
