import { setTimeout as sleep } from 'node:timers/promises';

/** Slow enough for its import to be shared among workers. */
export default (row: object): Promise<object> => sleep(10, row);
