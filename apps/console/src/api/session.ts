import { useSyncExternalStore } from 'react';
import { messageOf } from '#contracts';
import { queryClient } from './query-client.js';
import { hasCode, request } from './request.js';

const KEY = 'catena.token';

interface Session {
  token: string | null;
  /** Why the last sign-in failed or ended. */
  problem: string | null;
}

let session: Session = { token: localStorage.getItem(KEY), problem: null };
const listeners = new Set<() => void>();

function become(next: Session): void {
  // What one token has read is not for the next.
  if (next.token !== session.token) queryClient.clear();
  session = next;
  for (const listener of listeners) listener();
}

// Other tabs follow a sign-in or a sign-out.
addEventListener('storage', () => become({ token: localStorage.getItem(KEY), problem: null }));

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useSession = (): Session => useSyncExternalStore(subscribe, () => session);

/** A token replaces the stored one only once the API has accepted it, so a stale link signs nobody out. */
export async function signIn(token: string): Promise<void> {
  try {
    await request(token, '/me');
    localStorage.setItem(KEY, token);
    become({ token, problem: null });
  } catch (error) {
    const problem = hasCode(error, 'unauthorized') ? 'That token is wrong, or has been revoked.' : messageOf(error);
    become({ ...session, problem });
  }
}

export function signOut(problem: string | null = null): void {
  localStorage.removeItem(KEY);
  become({ token: null, problem });
}

export const dismissProblem = (): void => become({ ...session, problem: null });

export const tokenInFragment = (link: string) => new URLSearchParams(link.split('#')[1]).get('token');

export async function acceptSignInLink(): Promise<void> {
  const token = tokenInFragment(location.hash);
  if (!token) return;
  history.replaceState(null, '', location.pathname + location.search);
  await signIn(token);
}

/** A request as whoever is signed in. */
export async function send(address: string, init?: RequestInit): Promise<Response> {
  const { token } = session;
  return request(token ?? '', address, init).catch((error: unknown) => {
    if (hasCode(error, 'unauthorized') && token === session.token) signOut('Your token is no longer accepted.');
    throw error;
  });
}
