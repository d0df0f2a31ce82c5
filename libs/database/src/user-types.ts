import pg, { type CustomTypesConfig } from 'pg';

/** For rows handed to users: pg would make a date, or a time with no zone, depend on the node's time zone. */
export const userTypes: CustomTypesConfig = new pg.TypeOverrides();

const { DATE, TIMESTAMP, INTERVAL } = pg.types.builtins;
for (const type of [DATE, TIMESTAMP, INTERVAL]) (userTypes as pg.TypeOverrides).setTypeParser(type, String);
