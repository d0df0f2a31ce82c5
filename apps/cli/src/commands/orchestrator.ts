import { stateDirOf, writeAddress } from '#local-stack';
import { runOrchestrator } from '../../../orchestrator/src/index.js';
import type { Invocation } from '../invocation.js';
import { loadProject } from '../project/load-project.js';

export default function orchestrator(cli: Invocation, options: { apply?: boolean }): Promise<void> {
  return runOrchestrator({
    readProject: options.apply ? async () => (await loadProject(cli)).source : undefined,
    async onGeneratedToken(address) {
      const stateDir = stateDirOf(cli.projectDir);
      // Never taken back: an address counts only while the process that wrote it lives.
      await writeAddress(stateDir, address);
      cli.say(`CATENA_TOKEN is not set. A token was generated and kept in ${stateDir}, where other commands find it.`);
    },
  });
}
