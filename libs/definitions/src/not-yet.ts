/** Names that are reserved for features to come. They are refused, because ignoring one would change what a project means. */
export const notYet = {
  settings: {
    table: ['alternateKeys', 'precedence'],
    import: ['absent', 'maxAbsent', 'transform', 'dataSource', 'nativeKey'],
    mapping: ['ops', 'values', 'default', 'value'],
  } as Partial<Record<string, string[]>>,
  values: {
    onMissing: ['create'],
  } as Partial<Record<string, string[]>>,
};

export function notSupportedYet(what: string): string {
  return `${what} is not supported yet.`;
}
