/** The work of one job. Named, so that each connection prepares it once. */
export async function insert(database, { n }) {
  await database.query({ name: 'hit', text: 'insert into hit (n) values ($1)', values: [n] });
}
