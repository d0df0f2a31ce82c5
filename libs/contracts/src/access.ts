/** Each may do all that those before it may. */
export const roles = ['viewer', 'operator', 'admin'] as const;
export type Role = (typeof roles)[number];

/** GET /me. */
export interface Caller {
  /** Null for the orchestrator's CATENA_TOKEN, which is not stored. */
  id: string | null;
  name: string;
  role: Role;
}

/** GET /tokens gives a page of these, newest first, and POST /tokens/:token/revoke gives one. */
export interface TokenView {
  id: string;
  name: string;
  role: Role;
  createdAt: string;
  /** To the minute. */
  lastUsedAt: string | null;
  revokedAt: string | null;
}

/** POST /tokens. The token itself is given this once. */
export interface NewToken extends TokenView {
  token: string;
}

/** GET /audit gives a page of these, newest first. */
export interface AuditEntry {
  id: string;
  time: string;
  /** The name of the token. */
  actor: string;
  role: Role;
  address: string;
  /** Such as `POST /runs/42/cancel`. */
  action: string;
  /** The request's plain values, and the `id` or `version` that it gave. */
  details: Record<string, unknown>;
  /** `ok`, or an error's code. Null while it is under way, or where the orchestrator died meanwhile. */
  outcome: string | null;
}

/** Browsers send a fragment to no server, so the token reaches no log and no Referer. */
export const signInLink = (url: string, token: string): string => `${url}/#token=${encodeURIComponent(token)}`;
