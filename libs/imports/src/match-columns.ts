import {
  didYouMean,
  type ImportDefinition,
  type Mapping,
  type ReferenceMapping,
  type TableDefinition,
} from '#definitions';
import { columnKey, type Layout, SourceError } from '#sources';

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

export const wantedColumns = ({ mappings }: ImportDefinition): string[] => mappings.flatMap(namesFor).flat();

export function matchColumns(definition: ImportDefinition, table: TableDefinition, layout: Layout): MatchedColumns {
  const fail = (message: string): never => {
    throw new SourceError(`${definition.source.file} line ${layout.headerLine}: ${message}`);
  };
  const keys = layout.columns.map(columnKey);

  function find(name: string): number | undefined {
    const key = columnKey(name);
    const alike = [...keys.keys()].filter((column) => keys[column] === key);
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
  const unused = layout.columns.filter(
    (name, column) => name.trim() && !used.has(column) && !(layout.guarded && column === 0),
  );
  const notes = [
    layout.rowsAbove > 0 && `The header is on line ${layout.headerLine}; what stands above it was passed over.`,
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
