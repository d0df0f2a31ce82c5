import type {
  FieldDefinition,
  LookupPart,
  Mapping,
  ReferenceField,
  ReferenceMapping,
  TableDefinition,
  ValueField,
  ValueMapping,
} from './bundle.js';
import type { Entry } from './entry.js';
import { limits } from './limits.js';
import { describePath, isWholeKey, resolvePath } from './lookups.js';
import { checkCount, unknown } from './names.js';
import { forbid, nested, readSettings, readValue, type Settings } from './settings.js';
import { readSpelling, spellingSettings } from './spelling.js';
import type { Tables } from './tables.js';
import { oneOf, text } from './values.js';

export const blank = oneOf('clear', 'keep');

const mappingSettings = {
  from: text,
  by: nested,
  onMissing: oneOf('reject', 'blank'),
  blank,
  ...spellingSettings,
} as const;
type WrittenMapping = Settings<typeof mappingSettings>;

/** The import that a map belongs to. */
interface Importing {
  table: TableDefinition;
  blank: Mapping['blank'];
  tables: Tables;
}

export function readMappings(map: Entry | undefined, importing: Importing): Mapping[] {
  const { name, fields } = importing.table;
  const entries = new Map(map?.named().map((entry) => [entry.name, entry]));
  for (const entry of entries.values()) {
    if (!fields.has(entry.name)) {
      entry.refuse(
        `${unknown('field', entry.name, fields.keys(), `the table "${name}"`)} A map reads "field: column".`,
      );
    } else if (entry.value === null) {
      entry.refuse(`Name the column that fills "${entry.name}", or leave the field out of the map.`);
    }
  }
  return [...fields.values()].map((field) => readMapping(field, entries.get(field.name)?.shortFor('from'), importing));
}

function readMapping(field: FieldDefinition, block: Entry | undefined, importing: Importing): Mapping {
  const written = { blank: importing.blank, ...(block && readSettings(block, 'mapping', mappingSettings)) };
  return field.type === 'reference' ? mapReference(field, block, written, importing) : mapValue(field, block, written);
}

function mapValue(field: ValueField, block: Entry | undefined, written: WrittenMapping): ValueMapping {
  if (block)
    forbid(block, ['by', 'onMissing'], `applies only to references, and "${field.name}" is ${field.type}. Remove it.`);
  const { format, timezone } = block ? readSpelling(block, written, field.type, field) : field;
  const { from: column = field.name, blank = 'clear' } = written;
  return { kind: 'value', field, column, named: block !== undefined, blank, format, timezone };
}

function mapReference(
  field: ReferenceField,
  block: Entry | undefined,
  written: WrittenMapping,
  importing: Importing,
): ReferenceMapping {
  const { onMissing = 'reject', blank = 'clear' } = written;
  if (block) {
    forbid(
      block,
      ['format', 'timezone'],
      'does not apply to a reference. Set it on the field that the target is found by.',
    );
    if (written.by) forbid(block, ['from'], 'cannot go with "by", which names its own columns. Keep one of them.');
    if (onMissing === 'blank' && (field.required || importing.table.key.includes(field.name))) {
      const why = field.required ? 'required' : 'part of the key';
      block.at('onMissing').refuse(`"onMissing: blank" would empty "${field.name}", which is ${why}. Use reject.`);
    }
  }
  const by = written.by ? readBy(written.by, field, importing) : bySingleKey(field, block, written.from, importing);
  const byKey = isWholeKey(field.references, by, importing.tables);
  return { kind: 'reference', field, by, byKey, onMissing, named: block !== undefined, blank };
}

function bySingleKey(
  field: ReferenceField,
  block: Entry | undefined,
  column: string | undefined,
  { table, tables }: Importing,
): LookupPart[] {
  const path = resolvePath(table.name, field, [], tables);
  if (!('fault' in path))
    return [{ ...path, columns: column === undefined ? [field.name, `${field.name}_id`] : [column] }];
  // Where the map does not name the field, the import simply leaves it alone.
  if (path.fault) block?.refuse(path.fault);
  return [];
}

function readBy(by: Entry, field: ReferenceField, { table, tables }: Importing): LookupPart[] {
  if (!(by.value instanceof Map) || by.isEmptyBlock) {
    by.refuse(`"by" pairs fields of "${field.references}" with columns, as in { FIELD: COLUMN }.`);
    return [];
  }
  checkCount(by.named(), limits.lookupParts, 'parts in this lookup');
  const parts = new Map<string, LookupPart>();
  for (const entry of by.named()) {
    const column = readValue(entry, text);
    const path = resolvePath(table.name, field, entry.name.split('.'), tables);
    if ('fault' in path) {
      if (path.fault) entry.refuse(path.fault);
    } else if (parts.has(describePath(path))) {
      entry.refuse(`"by" names ${describePath(path)} twice. Remove one.`);
    } else if (column !== undefined) {
      parts.set(describePath(path), { ...path, columns: [column] });
    }
  }
  return [...parts.values()];
}
