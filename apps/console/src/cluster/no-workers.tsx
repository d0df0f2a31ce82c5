import type { StatusView } from '#contracts';
import { useApi } from '../api/queries.js';
import { Notice } from '../ui/notice.js';

export function NoWorkers() {
  const nodes = useApi<StatusView>('/status').data?.nodes;
  if (!nodes || nodes.some(({ role }) => role === 'worker')) return null;
  return (
    <Notice tone="bad">
      <b>No worker is running</b>, so no work can go on. Start one with <code>catena worker</code>.
    </Notice>
  );
}
