import { Counter, Gauge, Registry } from 'prom-client';
import type { Tally, TallyName } from './tally.js';

type Labels = Record<string, string>;

/** Catena's metrics, as one scrape finds them. */
export class Scrape {
  readonly registry = new Registry();

  constructor(private readonly tallies: Tally[] = []) {}

  gauge(name: string, help: string, labelNames: string[], samples: (readonly [Labels, number])[]): void {
    const gauge = new Gauge({ name: `catena_${name}`, help, labelNames, registers: [this.registry] });
    for (const [labels, value] of samples) gauge.set(labels, value);
  }

  /** Each subject has a series for each of `by`'s values from the start, since `increase()` misses a series' first step. */
  counter(name: TallyName, help: string, subjects: Labels[], by: Record<string, readonly string[]> = {}): void {
    const series = Object.entries(by).reduce(
      (all, [label, values]) => all.flatMap((labels) => values.map((value) => ({ ...labels, [label]: value }))),
      subjects,
    );
    const labelNames = Object.keys(series[0] ?? {});
    if (labelNames.length === 0) return;
    const counter = new Counter({ name: `catena_${name}_total`, help, labelNames, registers: [this.registry] });
    const keyOf = (labels: Labels): string => labelNames.map((label) => labels[label]).join(' ');
    const amounts = new Map(
      this.tallies.filter((tally) => tally.name === name).map(({ labels, amount }) => [keyOf(labels), amount]),
    );
    for (const labels of series) counter.inc(labels, amounts.get(keyOf(labels)) ?? 0);
  }
}
