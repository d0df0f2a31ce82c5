import { messageOf } from '#contracts';
import { type Options, readOptions } from './options.js';
import { describeMachine } from './report/machine.js';
import { targetsTable } from './report/targets.js';
import { scenarios } from './scenarios/index.js';
import type { Target } from './scenarios/scenario.js';

let options: Options;
try {
  options = readOptions(process.argv.slice(2), [...scenarios.keys()]);
} catch (error) {
  console.error(`${messageOf(error)}\nUsage: npm run bench [-- SCENARIO... --rows N --rounds N]`);
  process.exit(2);
}

console.log(await describeMachine());
const targets: Target[] = [];
for (const name of options.scenarios) {
  // Printed as each ends, so that a later failure loses no figures.
  const findings = await scenarios.get(name)!(options);
  console.log(`\n## ${name}\n\n${findings.paragraphs.join('\n\n')}`);
  targets.push(...findings.targets);
}
if (targets.length > 0) console.log(`\n## Targets\n\n${targetsTable(targets, options.rows)}`);
