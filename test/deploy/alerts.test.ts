import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { requireProgram } from './prometheus.js';

interface Rules {
  groups: { rules: { alert?: string; annotations?: { runbook?: string } }[] }[];
}
interface RuleTests {
  tests: { alert_rule_test: { alertname: string; exp_alerts?: unknown[] }[] }[];
}

const root = new URL('../../', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, root), 'utf8');

function promtool(...args: string[]): { status: number | null; output: string } {
  const { status, stdout, stderr } = spawnSync('promtool', args, { cwd: root, encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

test('Prometheus accepts its configuration', (context) => {
  requireProgram(context, 'promtool');
  const { status, output } = promtool('check', 'config', 'deploy/prometheus/prometheus.yml');
  expect({ status, output }).toEqual({ status: 0, output: expect.stringContaining('SUCCESS') });
});

test('the alerts fire and resolve as their cases say', { timeout: 30_000 }, (context) => {
  requireProgram(context, 'promtool');
  const { status, output } = promtool('test', 'rules', 'deploy/prometheus/alerts.test.yml');
  expect({ status, output }).toEqual({ status: 0, output: expect.stringContaining('SUCCESS') });
});

const rules = (parse(read('deploy/prometheus/alerts.yml')) as Rules).groups.flatMap((group) => group.rules);
const cases = (parse(read('deploy/prometheus/alerts.test.yml')) as RuleTests).tests.flatMap((t) => t.alert_rule_test);
const alerts = rules.flatMap(({ alert, annotations }) => (alert ? [{ alert, runbook: annotations?.runbook }] : []));

test.for(alerts)('$alert has a firing case, a quiet case, and a runbook entry ending in a command', (rule) => {
  const fires = cases.filter(({ alertname }) => alertname === rule.alert).map((one) => Boolean(one.exp_alerts));
  expect(new Set(fires)).toEqual(new Set([true, false]));

  expect(rule.runbook).toBe(`docs/operations.md#${rule.alert.toLowerCase()}`);
  const entry = read('docs/operations.md')
    .split(/^#{2,} /m)
    .find((section) => section.startsWith(`${rule.alert}\n`));
  expect(entry).toMatch(/```sh\n[^`]+```\s*$/);
});
