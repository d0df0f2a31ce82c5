import {
  didYouMean,
  type ImportDefinition,
  type Mapping,
  type ReferenceMapping,
  type TableDefinition,
} from '#definitions';
import {
  columnKey,
  isRootColumn,
  type Layout,
  type PartSpan,
  plainLayout,
  SourceError,
  type WantedColumn,
} from '#sources';

/** A mapping that the source has columns for: one for a value, and one for each part of a reference's lookup. */
export interface MatchedMapping {
  mapping: Mapping;
  columns: number[];
}

export interface MatchedColumns {
  matched: MatchedMapping[];
  notes: string[];
}

/** For each column that a mapping needs, the names that would do. */
function namesFor(mapping: Mapping): string[][] {
  return mapping.kind === 'value' ? [[mapping.column]] : mapping.by.map((part) => part.columns);
}

export function wantedColumns({ mappings, source }: ImportDefinition): WantedColumn[] {
  const wanted = new Map<string, WantedColumn>();
  for (const mapping of mappings) {
    for (const names of namesFor(mapping)) {
      const other = wanted.get(names[0]!);
      const json = mapping.field.type === 'json' && (other?.json ?? true);
      wanted.set(names[0]!, { names: [...new Set([...(other?.names ?? []), ...names])], json });
    }
  }
  const marked = source.incremental?.column;
  if (marked !== undefined && !wanted.has(marked)) wanted.set(marked, { names: [marked] });
  return [...wanted.values()];
}

/** Throws where the header will not do, and otherwise gives notes on it. */
export function checkHeader(
  definition: ImportDefinition,
  table: TableDefinition,
  part: PartSpan,
  header: Layout,
): string[] {
  const place = header.headerLine > 0 ? `${part.name} ${part.unit} ${header.headerLine}` : part.name;
  const above =
    header.rowsAbove > 0
      ? [`The header is on ${part.unit} ${header.headerLine}; what stands above it was passed over.`]
      : [];
  return [...above, ...matchColumns(definition, table, header, place).notes];
}

/** The same for the columns that any row of JSON or XML has had. A few changed rows may well all omit one. */
export function checkDocuments(
  definition: ImportDefinition,
  table: TableDefinition,
  name: string,
  columns: string[],
  incremental: boolean,
): string[] {
  const mappings = definition.mappings.map((mapping) => ({ ...mapping, named: mapping.named && !incremental }));
  try {
    return matchColumns({ ...definition, mappings }, table, plainLayout(columns), name).notes;
  } catch (error) {
    if (!(error instanceof SourceError) || definition.source.rows !== undefined || definition.source.kind === 'script')
      throw error;
    throw new SourceError(`${error.message} If the rows are a list within the document, set \`rows\` to its path.`);
  }
}

export function matchColumns(
  definition: ImportDefinition,
  table: TableDefinition,
  layout: Layout,
  place = 'The source',
): MatchedColumns {
  const fail = (message: string): never => {
    throw new SourceError(`${place}: ${message}`);
  };
  const keys = layout.columns.map(columnKey);

  function find(name: string): number | undefined {
    const key = columnKey(name);
    const alike = [...keys.keys()].filter(
      (column) => keys[column] === key && isRootColumn(layout.columns[column]!) === isRootColumn(name),
    );
    const exact = alike.filter((column) => layout.columns[column]!.trim() === name);
    if (alike.length > 1 && exact.length !== 1) {
      fail(`columns ${alike.map((column) => column + 1).join(' and ')} are both called "${name}". Rename one.`);
    }
    return exact[0] ?? alike[0];
  }

  const matched: MatchedMapping[] = [];
  const unfilled: string[] = [];
  for (const mapping of definition.mappings) {
    const { name } = mapping.field;
    const isKey = table.key.includes(name);
    const needed = namesFor(mapping);
    if (mapping.kind === 'reference' && needed.length === 0 && (isKey || find(name) !== undefined))
      fail(needsBy(mapping));
    const columns = needed.map((names) =>
      names.reduce<number | undefined>((found, each) => found ?? find(each), undefined),
    );
    const missing = needed[columns.indexOf(undefined)]?.[0];
    if (missing !== undefined && (isKey || mapping.named)) {
      const purpose = isKey ? `the key of ${table.name} needs` : `the map names for ${name}`;
      fail(`there is no column "${missing}", which ${purpose}.${hint(missing, layout)}`);
    }
    if (missing !== undefined || needed.length === 0) unfilled.push(name);
    else matched.push({ mapping, columns: columns as number[] });
  }
  if (matched.length === 0) fail(`no column is named like a field of ${table.name}.${hint(unfilled[0]!, layout)}`);

  const used = new Set(matched.flatMap(({ columns }) => columns));
  const marked = definition.source.incremental?.column;
  if (marked !== undefined) used.add(find(marked) ?? -1);
  const unused = layout.columns.filter(
    (name, column) => name.trim() && !used.has(column) && !(layout.guarded && column === 0),
  );
  const notes = [
    unfilled.length > 0 && `Fields with no column, left as they are: ${unfilled.join(', ')}.`,
    unused.length > 0 && `Unused columns: ${listed(unused)}.`,
  ];
  return { matched, notes: notes.filter((note) => note !== false) };
}

const needsBy = ({ field }: ReferenceMapping): string =>
  `no single column can find a ${field.references} for ${field.name}. Say how in the map: \`${field.name}: { by: { field: column } }\`.`;

function hint(missing: string, { columns }: Layout): string {
  if (columns.some((column) => column.includes('\0'))) return ' The file looks like UTF-16; set `encoding: utf-16le`.';
  return didYouMean(missing, columns.map(shortened)) || ` The header has: ${listed(columns)}.`;
}

const shortened = (name: string): string => name.trim().slice(0, 100);

const listed = (names: string[]): string =>
  names.slice(0, 30).map(shortened).join(', ') + (names.length > 30 ? ` and ${names.length - 30} more` : '');
