import type { EventEmitter } from 'node:events';

const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
type StopSignal = (typeof stopSignals)[number];

export class Interrupted extends Error {
  constructor(readonly signal: StopSignal) {
    super('Interrupted.');
  }
}

export type SignalSource = Pick<EventEmitter, 'on' | 'off'>;

// npm passes on the Ctrl-C that the terminal has sent to us as well, so one key press may arrive twice.
const ECHO_MS = 1000;

/** Turns the first stop signal into an abort whose reason is an Interrupted. A later one kills the process as usual. */
export async function interruptibly<T>(source: SignalSource, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const release = () => {
    for (const name of stopSignals) source.off(name, interrupt);
  };
  const interrupt = (name: StopSignal) => {
    controller.abort(new Interrupted(name));
    setTimeout(release, ECHO_MS).unref();
  };
  for (const name of stopSignals) source.on(name, interrupt);
  try {
    return await work(controller.signal);
  } catch (error) {
    throw controller.signal.aborted ? controller.signal.reason : error;
  } finally {
    release();
  }
}
