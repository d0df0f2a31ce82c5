import type { Dice } from '../dice.js';
import type { Findings } from '../findings.js';
import type { ChaosNode } from '../rig/node.js';
import type { Rig } from '../rig/rig.js';

export interface Scene {
  rig: Rig;
  dice: Dice;
  findings: Findings;
  /** To be called once the fault has really happened; only then does it count. */
  landed: () => void;
}

/** `strike` resolves once the fault has been lifted. */
export type Fault = {
  kind: string;
  /** Its cards in the deck. */
  weight: number;
  /** It puts its target out of action until the node's lock has timed out. */
  long?: boolean;
} & (
  | { target: 'worker' | 'orchestrator'; strike(scene: Scene, node: ChaosNode): Promise<void> }
  | { target: 'servers'; strike(scene: Scene): Promise<void> }
);
