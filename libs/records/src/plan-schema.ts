import { createHash } from 'node:crypto';
import type { Place } from '#contracts';
import { quote } from '#database';
import type { Bundle, FieldDefinition, TableDefinition } from '#definitions';
import { comparable, keyFields, sqlType, tableSql } from './columns.js';

export interface SchemaChange {
  table: string;
  place: Place;
  /** What it does, to follow "Catena would" or stand as a line in a list. Undefined for one that users need not hear of. */
  description: string | undefined;
  sql: string;
  /** Whether a run that started under the earlier definitions could break. */
  disruptive?: boolean;
  /** A query that gives a row where the change would lose data. */
  wouldLoseData?: string;
}

const onDeleteSql = { restrict: 'no action', clear: 'set null', cascade: 'cascade' };

/** The statements that take users' tables from one version of the definitions to the next. */
export function planSchema(before: Bundle | undefined, after: Bundle): SchemaChange[] {
  const [rulesBefore, rulesAfter] = [before ? rulesOf(before) : new Map<string, Rule>(), rulesOf(after)];
  const dropped = [...rulesBefore].filter(([name]) => !rulesAfter.has(name)).map(([, rule]) => rule.drop);
  const added = [...rulesAfter].filter(([name]) => !rulesBefore.has(name)).map(([, rule]) => rule.add);
  const removedTables = [...(before?.tables.values() ?? [])].filter(({ name }) => !after.tables.has(name));
  const tables = [...after.tables.values()].flatMap((table) => {
    const earlier = before?.tables.get(table.name);
    return earlier ? changeTable(earlier, table) : createTable(table);
  });
  // A rule that comes or goes with its table is no news.
  const told = (change: SchemaChange): SchemaChange =>
    before?.tables.has(change.table) && after.tables.has(change.table)
      ? change
      : { ...change, description: undefined, disruptive: false };
  return [...dropped.map(told), ...removedTables.map(dropTable), ...tables, ...added.map(told)];
}

const columnSql = (field: FieldDefinition): string => `${quote(field.name)} ${sqlType(field)}`;

function createTable({ name, place, fields }: TableDefinition): SchemaChange {
  const sql = `create table ${tableSql(name)} (
    sys_id uuid primary key default catena.new_record_id(),
    ${[...fields.values()].map(columnSql).join(', ')},
    sys_created_at timestamptz not null default now(),
    sys_updated_at timestamptz not null default now(),
    sys_import_set bigint,
    sys_seal xid default pg_current_xact_id()::xid,
    sys_fingerprint bytea)`;
  return { table: name, place, description: `create the table ${name}`, sql };
}

function dropTable({ name, place }: TableDefinition): SchemaChange {
  return {
    table: name,
    place,
    description: `drop the table ${name}`,
    sql: `drop table ${tableSql(name)}`,
    disruptive: true,
    wouldLoseData: `select from ${tableSql(name)} limit 1`,
  };
}

function changeTable(before: TableDefinition, after: TableDefinition): SchemaChange[] {
  const table = after.name;
  const alter = `alter table ${tableSql(table)}`;
  const kind = (field: FieldDefinition): string =>
    field.type === 'reference' ? `a reference to ${field.references}` : field.type;
  const lossy = (field: FieldDefinition): Pick<SchemaChange, 'disruptive' | 'wouldLoseData'> => ({
    disruptive: true,
    wouldLoseData: `select from ${tableSql(table)} where ${quote(field.name)} is not null limit 1`,
  });
  const changes: SchemaChange[] = [];
  for (const field of before.fields.values()) {
    if (after.fields.has(field.name)) continue;
    const sql = `${alter} drop ${quote(field.name)}`;
    changes.push({
      table,
      place: after.place,
      description: `drop the field ${table}.${field.name}`,
      sql,
      ...lossy(field),
    });
  }
  for (const field of after.fields.values()) {
    const { name, place } = field;
    const earlier = before.fields.get(name);
    if (!earlier) {
      changes.push({
        table,
        place,
        description: `add the field ${table}.${name}`,
        sql: `${alter} add ${columnSql(field)}`,
      });
    } else if (kind(earlier) !== kind(field)) {
      const description = `change ${table}.${name} from ${kind(earlier)} to ${kind(field)}`;
      const retype = `${alter} alter ${quote(name)} type ${sqlType(field)}`;
      const keepsEveryValue = earlier.type === 'integer' && field.type === 'decimal';
      const how = keepsEveryValue
        ? { sql: retype, disruptive: true }
        : { sql: `${retype} using null`, ...lossy(field) };
      changes.push({ table, place, description, ...how });
    }
  }
  return changes;
}

/** A key, foreign key, index or `not null`. Each is named after its own definition, so a changed one is a new one. */
interface Rule {
  add: SchemaChange;
  drop: SchemaChange;
}

function rulesOf({ tables, chains }: Bundle): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  const nameOf = (table: string, suffix: string, definition: string): string =>
    quote(`${table}_${suffix}_${createHash('sha256').update(definition).digest('hex').slice(0, 8)}`);

  function index(table: TableDefinition, fields: FieldDefinition[], unique = false): void {
    const columns = fields.map((field) => comparable(field, quote(field.name))).join(', ');
    // A hash index takes values of any length, so looking records up by a field never limits what it may hold.
    const method = !unique && fields[0]?.type === 'text' ? 'hash' : 'btree';
    const name = nameOf(table.name, unique ? 'key' : 'by', `${method} ${columns}`);
    const key = `(${fields.map((field) => field.name).join(', ')})`;
    const change = (verb: string, sql: string): SchemaChange => ({
      table: table.name,
      place: table.place,
      description: unique ? `${verb} the key ${key} of ${table.name}` : undefined,
      sql,
      disruptive: unique,
    });
    rules.set(name, {
      add: change(
        'add',
        `create ${unique ? 'unique' : ''} index ${name} on ${tableSql(table.name)} using ${method} (${columns})`,
      ),
      drop: change('drop', `drop index if exists public.${name}`),
    });
  }
  const indexUnlessKey = (table: TableDefinition, field: FieldDefinition): void => {
    if (table.key[0] !== field.name) index(table, [field]);
  };

  for (const table of tables.values()) {
    if (table.key.length > 0) index(table, keyFields(table), true);
    for (const field of table.fields.values()) {
      const [column, path] = [quote(field.name), `${table.name}.${field.name}`];
      const alter = (description: string | undefined, clause: string): SchemaChange => ({
        table: table.name,
        place: field.place,
        description,
        sql: `alter table ${tableSql(table.name)} ${clause}`,
      });
      if (field.required || table.key.includes(field.name)) {
        rules.set(`${path} required`, {
          add: { ...alter(`make ${path} required`, `alter ${column} set not null`), disruptive: true },
          drop: alter(undefined, `alter ${column} drop not null`),
        });
      }
      if (field.type !== 'reference') continue;
      // The search for refused rows writes records before the ones they refer to.
      const timing = field.references === table.name ? ' deferrable' : '';
      const foreignKey = `foreign key (${column}) references ${tableSql(field.references)} on delete ${onDeleteSql[field.onDelete]}${timing}`;
      const name = nameOf(table.name, 'ref', foreignKey);
      rules.set(name, {
        add: alter(`refer from ${path} to ${field.references}`, `add constraint ${name} ${foreignKey}`),
        drop: alter(undefined, `drop constraint if exists ${name}`),
      });
      // Without it, deleting each target would scan this whole table.
      indexUnlessKey(table, field);
    }
  }

  const imports = [...chains.values()].flatMap((chain) => [...chain.imports.values()]);
  for (const mapping of imports.flatMap(({ mappings }) => mappings)) {
    if (mapping.kind !== 'reference' || mapping.byKey) continue;
    for (const { through, field } of mapping.by) {
      indexUnlessKey(tables.get((through.at(-1) ?? mapping.field).references)!, field);
    }
  }
  return rules;
}
