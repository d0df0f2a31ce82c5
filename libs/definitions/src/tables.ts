import type { FieldDefinition, TableDefinition } from './bundle.js';
import { depthFirst } from './depth-first.js';
import type { Entry } from './entry.js';
import { readField } from './fields.js';
import { limits } from './limits.js';
import { checkCount, checkIdentifier, unknown } from './names.js';
import { nested, readList, readSettings, requireOneOf } from './settings.js';

export interface Tables {
  definitions: Map<string, TableDefinition>;
  /** Tables with a field or key that could not be read. Maps are not checked against these: that would only echo. */
  broken: Set<string>;
}

export function readTables(entries: Map<string, Entry>): Tables {
  const names = new Set(entries.keys());
  const tables: Tables = { definitions: new Map(), broken: new Set() };
  for (const [name, entry] of entries) {
    const { table, whole } = readTable(entry, names);
    tables.definitions.set(name, table);
    if (!whole) tables.broken.add(name);
  }

  const keyTargets = new Map([...tables.definitions].map(([name, table]) => [name, tablesInKey(table)]));
  for (const cycle of depthFirst(keyTargets).cycles) {
    entries
      .get(cycle[0] ?? '')
      ?.at('key')
      .refuse(
        cycle.length === 2
          ? `The key of "${cycle[0]}" holds a self reference, so no first record could exist. Take it out of the key.`
          : `These tables' keys refer to each other in a cycle: ${cycle.join(' -> ')}. Take one reference out of its key.`,
      );
    for (const name of cycle) tables.broken.add(name);
  }
  return tables;
}

function readTable(entry: Entry, tableNames: Set<string>): { table: TableDefinition; whole: boolean } {
  checkIdentifier(entry, 'table');
  const written = readSettings(entry, 'table', { key: nested, fields: nested });
  const noFields = `The table "${entry.name}" needs "fields", such as { name: text }.`;
  requireOneOf(entry, ['fields', 'extends'], noFields);
  if (written.fields?.isEmptyBlock) written.fields.refuse(noFields);

  const fieldEntries = written.fields?.named() ?? [];
  checkCount(fieldEntries, limits.fieldsInTable, `fields in the table "${entry.name}"`);
  const fields = new Map<string, FieldDefinition>();
  for (const fieldEntry of fieldEntries) {
    const field = readField(fieldEntry, tableNames);
    if (field) fields.set(field.name, field);
  }

  const fieldNames = fieldEntries.map(({ name }) => name);
  const key = readList(written.key);
  checkCount([...key.values()], limits.keyFields, 'fields in this key');
  for (const [name, item] of key) {
    const field = fields.get(name);
    if (field) checkKeyField(field, item);
    else if (fieldNames.length > 0 && !fieldNames.includes(name)) {
      item.refuse(unknown('field', name, fieldNames, `the key of "${entry.name}"`));
    }
  }

  const table = { name: entry.name, place: entry.place, key: [...key.keys()], fields };
  const hasAllFields = fields.size > 0 && fields.size === fieldEntries.length && !entry.has('extends');
  return { table, whole: hasAllFields && table.key.every((name) => fields.has(name)) };
}

function checkKeyField(field: FieldDefinition, item: Entry): void {
  if (field.type === 'json') {
    item.refuse(`The json field "${field.name}" cannot be part of a key. Make it text, or choose another field.`);
  } else if (field.type === 'reference' && field.onDelete === 'clear') {
    item.refuse(`"onDelete: clear" on "${field.name}" would empty a part of the key. Use restrict or cascade.`);
  }
}

function tablesInKey({ key, fields }: TableDefinition): string[] {
  return key.map((name) => fields.get(name)).flatMap((field) => (field?.type === 'reference' ? field.references : []));
}
