import type { Socket } from 'node:net';
import pg, { type PoolClient, type QueryConfig } from 'pg';
import { asDatabaseFault } from './faults.js';

export interface UserQuery {
  text: string;
  values?: unknown[] | undefined;
  rowMode?: 'array';
}

const PIECE_ROWS = 1_000;
const PIECE_BYTES = 1 << 20;
const MAX_ROW_BYTES = 64 << 20;

// pg would make a date, or a time with no zone, depend on the node's time zone.
const types = new pg.TypeOverrides();
const { DATE, TIMESTAMP, INTERVAL } = pg.types.builtins;
for (const type of [DATE, TIMESTAMP, INTERVAL]) types.setTypeParser(type, String);

/**
 * Runs one statement that a user wrote, and gives its columns. Rows are passed on in pieces, no faster than `onRows`
 * takes them, so that no result can fill this process's memory. If `onRows` throws, the connection is broken.
 */
export async function streamUserQuery(
  client: PoolClient,
  userQuery: UserQuery,
  onRows: (rows: unknown[]) => Promise<void> | void,
): Promise<string[]> {
  const socket = client.connection.stream as Socket;
  let rows: unknown[] = [];
  let passedOnAt = socket.bytesRead;
  let passedOn = Promise.resolve();
  let refusal: unknown;

  function refuse(reason: unknown): void {
    refusal ??= reason;
    socket.destroy();
  }
  function passOn(): void {
    const piece = rows;
    [rows, passedOnAt] = [[], socket.bytesRead];
    socket.pause();
    passedOn = passedOn.then(() => onRows(piece)).then(() => void socket.resume(), refuse);
  }
  function limitRow(): void {
    if (socket.bytesRead - passedOnAt > MAX_ROW_BYTES)
      refuse(new Error(`A row is over the limit of ${MAX_ROW_BYTES >> 20} MB.`));
  }

  // pg turns down COPY FROM STDIN but sends no Sync after that, so the connection would never answer again.
  const endCopy = (): void => client.connection.sync();

  socket.on('data', limitRow);
  client.connection.on('copyInResponse', endCopy);
  try {
    // The extended protocol takes one statement only, so none can follow with a commit.
    const query = client.query(new pg.Query({ ...userQuery, types, queryMode: 'extended' } as QueryConfig));
    query.on('row', (row) => {
      if (rows.push(row) >= PIECE_ROWS || socket.bytesRead - passedOnAt >= PIECE_BYTES) passOn();
    });
    const { fields } = await new Promise<pg.ResultBuilder>((resolve, reject) =>
      query.on('end', resolve).on('error', reject),
    );
    if (rows.length > 0) passOn();
    await passedOn;
    if (refusal) throw refusal;
    return fields.map(({ name }) => name);
  } catch (error) {
    if (refusal) throw refusal;
    // With the connection alive, the fault is in the statement or in a parameter that pg could not send.
    if (!socket.destroyed && !(error instanceof pg.DatabaseError)) throw error;
    return asDatabaseFault(error);
  } finally {
    socket.off('data', limitRow);
    client.connection.off('copyInResponse', endCopy);
  }
}
