/** Progress goes to stderr, so that stdout is the report alone. */
export const say = (line: string): void => console.error(line);
