import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#contracts';
import { Dice } from './dice.js';
import type { Fault } from './faults/fault.js';
import { type FaultPoint, faultPoints } from './faults/fault-points.js';
import { networkFaults } from './faults/network-faults.js';
import { processFaults } from './faults/process-faults.js';
import { serverFaults } from './faults/server-faults.js';
import type { Findings } from './findings.js';
import type { Options } from './options.js';
import type { ChaosNode, Role } from './rig/node.js';
import type { Rig } from './rig/rig.js';

export const faults: Fault[] = [...processFaults, ...networkFaults, ...serverFaults];

const POLL_MS = 100;
/** How long an armed node gets to reach its fault point. */
const ARMED_MS = 30_000;

/** Deals out faults, which overlap, until enough have landed or an invariant has broken. */
export class Storm {
  private readonly inProgress = new Map<Promise<void>, Fault>();

  constructor(
    private readonly rig: Rig,
    private readonly findings: Findings,
    private readonly options: Options,
  ) {}

  get isOver(): boolean {
    return this.findings.faultCount >= this.options.faults || this.findings.violations.length > 0;
  }

  /** Resolves once every fault has been lifted. */
  async blow(): Promise<void> {
    await Promise.all([this.dealFaults(), this.dealFaultPoints('worker'), this.dealFaultPoints('orchestrator')]);
    await Promise.all(this.inProgress.keys());
  }

  private isWanted(kind: string): boolean {
    return this.options.only?.includes(kind) ?? true;
  }

  private async dealFaults(): Promise<void> {
    const deck = faults
      .filter(({ kind }) => this.isWanted(kind))
      .flatMap((fault) => Array<Fault>(fault.weight).fill(fault));
    let dealt = 0;
    for (const fault of new Dice(this.options.seed, 'faults').deal(deck)) {
      const dice = new Dice(this.options.seed, `fault ${dealt++}`);
      await sleep(dice.between(200, 1_600));
      while (!this.isOver && !(await this.tryToStrike(fault, dice))) await sleep(POLL_MS);
      if (this.isOver) return;
    }
  }

  /** False where the fault must wait: for work to be in progress, or for a node to be free. */
  private async tryToStrike(fault: Fault, dice: Dice): Promise<boolean> {
    const busy = await this.rig.query<{ name: string }>(
      `select n.name from catena.attempt a join catena.task t on t.id = a.task_id join catena.node n on n.id = a.node_id
       where a.outcome is null and n.role = 'worker' and t.queue <> 'errands' order by a.id`,
    );
    // A take-over needs an orchestrator and another worker, so it could not be timed without these two rules.
    const clashes = [...this.inProgress.values()].some(
      (other) => fault.long && other.long && other.target !== fault.target,
    );
    const workers = this.rig.freeNodes('worker');
    if (busy.length === 0 || clashes || (fault.target === 'worker' && workers.length < 2)) return false;

    const scene = (target: string) => {
      const landed = (): void => this.findings.landed(fault.kind, target);
      return { rig: this.rig, findings: this.findings, dice, landed };
    };
    if (fault.target === 'servers') {
      this.follow(fault, fault.strike(scene('')));
      return true;
    }
    const busyWorkers = busy.flatMap(({ name }) => workers.filter(({ plan }) => plan.name === name));
    const node = dice.pick(fault.target === 'worker' ? busyWorkers : this.rig.freeNodes('orchestrator'));
    if (!node) return false;
    node.taken = true;
    this.follow(
      fault,
      fault.strike(scene(node.plan.name), node).finally(() => (node.taken = false)),
    );
    return true;
  }

  private follow(fault: Fault, striking: Promise<void>): void {
    const lifted: Promise<void> = striking
      .catch((error: unknown) => this.findings.broken(`${fault.kind}: ${messageOf(error)}`))
      .finally(() => this.inProgress.delete(lifted));
    this.inProgress.set(lifted, fault);
  }

  /** One extra node of the role at a time, armed to kill itself. */
  private async dealFaultPoints(role: Role): Promise<void> {
    const dice = new Dice(this.options.seed, `${role} fault points`);
    for (const point of dice.deal(faultPoints.filter((each) => each.role === role && this.isWanted(each.name)))) {
      // The pause leaves stretches with a lone orchestrator.
      await sleep(dice.between(0, role === 'worker' ? 500 : 3_000));
      if (this.isOver) return;
      const node = await this.rig.addNode(role, `${point.name}:${dice.between(0, point.within ?? 1) + 1}`);
      await this.provoke(point, node);
      if (node.exit?.signal === 'SIGKILL' && !node.stopped) this.findings.landed(point.name, node.plan.name);
      else this.findings.note(`${point.name} did not fire on ${node.plan.name}`);
      await node.stop();
    }
  }

  private async provoke({ provoke }: FaultPoint, node: ChaosNode): Promise<void> {
    const deadline = performance.now() + ARMED_MS;
    while (!node.exit && !this.isOver && performance.now() < deadline) {
      await provoke?.(this.rig, node).catch(() => {});
      await Promise.race([node.exited, sleep(3 * POLL_MS)]);
    }
  }
}
