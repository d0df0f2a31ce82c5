import type { Tally, TallyName } from './tally.js';

type Labels = Record<string, string>;

const ESCAPES: Record<string, string> = { '\\': '\\\\', '"': '\\"', '\n': '\\n' };
const pair = (name: string, value = ''): string => `${name}="${value.replace(/[\\"\n]/g, (char) => ESCAPES[char]!)}"`;
const pairs = (names: string[], labels: Labels): string => names.map((name) => pair(name, labels[name])).join(',');

/**
 * Catena's metrics, as one scrape finds them, in Prometheus's text format. A thousand chains have some 30,000 series,
 * and prom-client would hold up the chains' callbacks while it checked and hashed each one.
 */
export class Scrape {
  text = '';

  constructor(private readonly tallies: Tally[] = []) {}

  gauge(name: string, help: string, labelNames: string[], samples: (readonly [Labels, number])[]): void {
    const values = new Map(samples.map(([labels, value]) => [pairs(labelNames, labels), value]));
    this.begin(name, help, 'gauge');
    for (const [labels, value] of values) this.text += `catena_${name}${labels && `{${labels}}`} ${value}\n`;
  }

  /** Each subject has a series for each of `by`'s values from the start, since `increase()` misses a series' first step. */
  counter(name: TallyName, help: string, subjects: Labels[], by: Record<string, readonly string[]> = {}): void {
    if (subjects.length === 0) return;
    const subjectNames = Object.keys(subjects[0]!);
    const labelNames = [...subjectNames, ...Object.keys(by)];
    const amounts = new Map(
      this.tallies
        .filter((tally) => tally.name === name)
        .map(({ labels, amount }) => [pairs(labelNames, labels), amount]),
    );
    const endings = Object.entries(by).reduce(
      (all, [label, values]) => all.flatMap((start) => values.map((value) => `${start},${pair(label, value)}`)),
      [''],
    );
    this.begin(`${name}_total`, help, 'counter');
    for (const subject of new Set(subjects.map((labels) => pairs(subjectNames, labels)))) {
      for (const ending of endings) {
        const labels = subject + ending;
        this.text += `catena_${name}_total{${labels}} ${amounts.get(labels) ?? 0}\n`;
      }
    }
  }

  private begin(name: string, help: string, type: string): void {
    this.text += `\n# HELP catena_${name} ${help}\n# TYPE catena_${name} ${type}\n`;
  }
}
