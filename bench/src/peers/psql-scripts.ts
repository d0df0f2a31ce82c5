import { columnsOf, delimiterOf, type Feed, type Field, fileOf } from '../feeds/feed.js';
import { referencesOf, sqlTypeOf } from './peer-table.js';

function copyInto(target: string, feed: Feed): string {
  const options = `format csv, header, delimiter '${delimiterOf(feed)}'`;
  return `\\copy ${target} (${columnsOf(feed.table).join(', ')}) from '${fileOf(feed.table)}' with (${options})\n`;
}

const hasDecimalComma = (feed: Feed, field: Field): boolean => field === 'decimal' && feed.continental === true;

/** Copies the file into the temporary table `stage`, with the memory to keep it and its joins off the disk. */
function stage(feed: Feed, extraColumns: string[] = []): string {
  const columns = Object.entries(feed.table.fields).map(
    ([name, field]) =>
      `${name} ${typeof field !== 'string' || hasDecimalComma(feed, field) ? 'text' : sqlTypeOf(field)}`,
  );
  return `set temp_buffers = '1GB';
    set work_mem = '1GB';
    set datestyle = 'ISO, DMY';
    create temporary table stage (${[...columns, ...extraColumns].join(', ')});
    ${copyInto('stage', feed)}`;
}

export const copyScript = (feed: Feed): string => copyInto(`peer.${feed.table.name}`, feed);

/** Writes only the rows that are new or differ. */
export function mergeScript(feed: Feed): string {
  const { name, key } = feed.table;
  const columns = columnsOf(feed.table);
  const values = columns.filter((column) => !key.includes(column));
  const of = (alias: string, names: string[]) => names.map((column) => `${alias}.${column}`).join(', ');
  return `${stage(feed)}
    analyze stage (${key.join(', ')});
    merge into peer.${name} t using stage s on (${of('t', key)}) = (${of('s', key)})
    when matched and (${of('t', values)}) is distinct from (${of('s', values)}) then
      update set (${values.join(', ')}, sys_updated_at) = (${of('s', values)}, now())
    when not matched then
      insert (${columns.join(', ')}) values (${of('s', columns)});`;
}

/** A first load that `\copy` cannot do alone: it has references to look up, or decimal commas. */
export function insertScript(feed: Feed, idDefault: string): string {
  const { table } = feed;
  const values = Object.entries(table.fields).map(([name, field]) => {
    if (typeof field !== 'string') return `${name}_target.sys_id`;
    return hasDecimalComma(feed, field) ? `replace(s.${name}, ',', '.')::numeric` : `s.${name}`;
  });
  // Ids are given in the stage, so that self references are written with their rows and need no second pass.
  const joins = referencesOf(table).map(
    ({ name, target }) =>
      `left join ${target === table.name ? 'stage' : `peer.${target}`} ${name}_target on ${name}_target.code = s.${name}`,
  );
  return `${stage(feed, [`sys_id uuid default ${idDefault}`])}
    insert into peer.${table.name} (sys_id, ${columnsOf(table).join(', ')})
    select s.sys_id, ${values.join(', ')} from stage s ${joins.join(' ')};`;
}
