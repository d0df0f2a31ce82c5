/** Tells the user, in one line, what is going on. */
export type Say = (line: string) => void;
