import { API_PREFIX, CatenaError, type ErrorCode, type ErrorReply } from '#contracts';

export type Query = Record<string, string | number | null | undefined>;

/** A tag for paths, which escapes what is put into them. */
export const path = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

export function withQuery(address: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${address}?${search}` : address;
}

export const hasCode = (error: unknown, code: ErrorCode): boolean =>
  error instanceof CatenaError && error.code === code;

/** Gives a 2xx reply, or throws the API's refusal. */
export async function request(token: string, address: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set('authorization', `Bearer ${token}`);
  const response = await fetch(API_PREFIX + address, { ...init, headers }).catch(() => {
    throw new CatenaError('unavailable', 'The orchestrator does not answer. It may be restarting.');
  });
  if (response.ok) return response;
  // A proxy's refusal is not JSON.
  const reply = (await response.json().catch(() => null)) as Partial<ErrorReply> | null;
  if (!reply?.error?.message) throw new CatenaError('unavailable', `The server answered ${response.status}.`);
  throw new CatenaError(reply.error.code as ErrorCode, reply.error.message);
}
