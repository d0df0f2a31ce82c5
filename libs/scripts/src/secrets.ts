const nodeCredentials = /^(DATABASE_URL|REDIS_URL|CATENA_TOKEN|PGPASSWORD)$/;
// Hiding every "1" or "on" would wreck a log and protect nothing.
const SHORTEST_SECRET = 4;

/** A variable of the worker's environment, as a project may see it. */
function readWorkerEnv(name: string): string | undefined {
  if (nodeCredentials.test(name)) throw new Error(`${name} is the node's own credential, which projects cannot read.`);
  return Object.hasOwn(process.env, name) ? process.env[name] : undefined;
}

/** The secrets that one script has asked for. */
export class Secrets {
  private spellings: string[] = [];

  read(name: string): string | undefined {
    const value = readWorkerEnv(name);
    if (value === undefined) return undefined;
    // Printed output is read a line at a time, so each line of a key must be known too.
    const spellings = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value), ...value.split(/\r?\n/)];
    this.spellings = [...new Set([...this.spellings, ...spellings])]
      .filter(({ length }) => length >= SHORTEST_SECRET)
      .sort((a, b) => b.length - a.length);
    return value;
  }

  scrub(text: string): string {
    return this.spellings.reduce((clean, spelling) => clean.replaceAll(spelling, '[secret]'), text);
  }

  /** Text that stops being JSON had a secret outside a string, and is kept as text. */
  scrubJson(json: string): object {
    const clean = this.scrub(json);
    try {
      return JSON.parse(clean) as object;
    } catch {
      return { text: clean };
    }
  }
}
