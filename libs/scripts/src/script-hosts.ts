import type { RunLog } from '#telemetry';
import { ScriptHost } from './script-host.js';
import type { CallOutcome, ScriptCall } from './script-session.js';

/** Calls a script in a process of its own, which is gone when this returns. */
export async function runAlone(call: ScriptCall): Promise<CallOutcome> {
  const host = new ScriptHost(call.definition.memoryBytes, call.log);
  try {
    return await host.call(call);
  } finally {
    host.retire();
    await host.gone;
  }
}

/** Long-lived processes for short calls, which starting a process would cost a thousand times more than. */
export class SharedHosts {
  private readonly hosts = new Map<string, ScriptHost>();

  /** `output` takes what the scripts print, which cannot be told apart. */
  constructor(private readonly output: RunLog) {}

  /** Calls of one group with one memory limit share a process. Within a group, a script's path means one code. */
  hostFor(group: string, memoryBytes: number): ScriptHost {
    const key = `${group} ${memoryBytes}`;
    let host = this.hosts.get(key);
    if (!host || host.retired) {
      const started = new ScriptHost(memoryBytes, this.output);
      void started.gone.then(() => this.hosts.get(key) === started && this.hosts.delete(key));
      this.hosts.set(key, (host = started));
    }
    return host;
  }
}
