import type { RunView } from '#contracts';
import { ChoiceFilter } from '../ui/filters.js';

export function ImportFilter({ run }: { run: RunView }) {
  return <ChoiceFilter name="import" label="Import" none="All" options={run.imports.map(({ name }) => name)} />;
}
