import { setTimeout as pause } from 'node:timers/promises';
import type { WorkConnection } from '../cluster/working-cluster.js';
import type { Invocation } from '../invocation.js';
import { rideOut } from './ride-out.js';

const POLL_MS = 50;
const REMARK_MS = 1000;

interface Watch<View> {
  read(): Promise<View>;
  isBusy(view: View): boolean;
  progress(view: View): string;
}

/** Reads until the work has stopped, and says at most once a second how far it is. If interrupted, gives the last reading. */
export async function poll<View>(
  cli: Invocation,
  connection: WorkConnection,
  first: View,
  watch: Watch<View>,
): Promise<View> {
  const { signal, reconnect } = connection;
  let view = first;
  let said = { text: '', at: performance.now() };
  try {
    while (watch.isBusy(view)) {
      const text = watch.progress(view);
      if (text !== said.text && performance.now() - said.at >= REMARK_MS) {
        cli.say(text);
        said = { text, at: performance.now() };
      }
      await pause(POLL_MS, undefined, { signal });
      view = await rideOut(() => watch.read(), { say: cli.say, signal, reconnect });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return view;
}
