import { Play } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import type { ChainView, RunView } from '#contracts';
import { useApi, write } from '../api/queries.js';
import { path } from '../api/request.js';
import { Action } from '../ui/action.js';
import { Choice, type Values } from '../ui/form.js';
import { Notice } from '../ui/notice.js';
import { Loaded } from '../ui/page.js';

function RunOptions({ name }: { name: string }) {
  // Trying again after a lost reply starts no second run. A page on plain HTTP has no randomUUID.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join('-'));
  return (
    <Loaded from={useApi<ChainView>(path`/chains/${name}`)}>
      {({ imports, lastRun, overlap }) => (
        <>
          {lastRun?.state === 'stalled' && (
            <Notice tone="warn">Run {lastRun.id} is stalled. Once a new run has started, it cannot be resumed.</Notice>
          )}
          {lastRun?.state === 'running' && overlap === 'replace' && (
            <Notice tone="warn">Run {lastRun.id} is still going, and a new run stops it.</Notice>
          )}
          <input type="hidden" name="key" value={key} />
          <Choice label="Imports" name="only" none="All of them" options={imports.map((each) => each.name)} />
        </>
      )}
    </Loaded>
  );
}

export function StartRun({ chain, look }: { chain: string; look?: 'primary' }) {
  const [, navigate] = useLocation();
  async function start({ only, key }: Values) {
    const run = await write<RunView>(path`POST /chains/${chain}/runs`, { only }, key ? { 'idempotency-key': key } : {});
    navigate(path`/runs/${run.id}`);
  }
  return (
    <Action label="Run" icon={Play} look={look} question={`Run ${chain} now?`} answer="Start run" perform={start}>
      <RunOptions name={chain} />
    </Action>
  );
}
