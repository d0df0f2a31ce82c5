import { CatenaError, messageOf, type SqlResult } from '#contracts';
import { type Database, sqlState } from '#database';

const TIME_LIMIT = '60s';
const MAX_RESULT_MB = 64;

/** For `catena sql`. */
export async function readOnlyQuery(database: Database, query: string): Promise<SqlResult> {
  const tx = await database.begin();
  const rows: unknown[][] = [];
  let size = 0;
  try {
    await tx.query(
      `set transaction read only; set local statement_timeout = '${TIME_LIMIT}'; set local cursor_tuple_fraction = 1`,
    );
    // Only a query can be a cursor, which rules out COPY, DO and the other commands that a read-only transaction allows.
    await tx.streamUserQuery({ text: `declare result no scroll cursor for ${query}` }, () => {});
    const columns = await tx.streamUserQuery({ text: 'fetch all from result', rowMode: 'array' }, (piece) => {
      for (const row of piece as unknown[][]) rows.push(row.map(asJson));
      size += JSON.stringify(rows.slice(-piece.length)).length + 32 * piece.length;
      if (size > MAX_RESULT_MB << 20)
        throw new CatenaError('invalid_request', `The result is over ${MAX_RESULT_MB} MB. Add a limit, or use psql.`);
    });
    return { columns, rows };
  } catch (error) {
    if (sqlState(error) === undefined) throw error;
    const isQuery = /^\W*(select|with|values|table)\b/i.test(query);
    throw new CatenaError(
      'invalid_request',
      `${messageOf(error)}${isQuery ? '' : '. catena sql is read-only, and takes one SELECT'}.`,
    );
  } finally {
    await tx.rollBack();
  }
}

const asJson = (value: unknown): unknown => (Buffer.isBuffer(value) ? `\\x${value.toString('hex')}` : value);
