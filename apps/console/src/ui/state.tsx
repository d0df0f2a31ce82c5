import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleX,
  Clock,
  CornerDownRight,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  Pause,
  Radio,
  RotateCw,
  SkipForward,
  TriangleAlert,
  Unplug,
} from 'lucide-react';
import { inWords } from './in-words.js';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'idle';

/** Each state has a shape and a word as well as a colour. */
const looks = {
  pending: ['idle', CircleDashed],
  queued: ['idle', Clock],
  ready: ['busy', Clock],
  running: ['busy', LoaderCircle],
  migrating: ['busy', LoaderCircle],
  waiting: ['busy', Hourglass],
  succeeded: ['good', CircleCheck],
  processed: ['good', CircleCheck],
  completed: ['good', CircleCheck],
  active: ['good', CircleCheck],
  failed: ['bad', CircleX],
  error: ['bad', CircleX],
  stalled: ['warn', TriangleAlert],
  unsettled: ['warn', TriangleAlert],
  skipped: ['idle', SkipForward],
  superseded: ['idle', CornerDownRight],
  cancelled: ['idle', Ban],
  revoked: ['idle', Ban],
  paused: ['idle', Pause],
  restarted: ['warn', RotateCw],
  retried: ['warn', RotateCw],
  abandoned: ['bad', Unplug],
  held: ['bad', Pause],
  handed_over: ['idle', CornerDownRight],
  connecting: ['idle', CircleDashed],
  live: ['good', Radio],
  lost: ['warn', Unplug],
} satisfies Record<string, [Tone, LucideIcon]>;

export type AnyState = keyof typeof looks;

export const toneOf = (state: AnyState): Tone => looks[state][0];

export const isBroken = ({ state }: { state: AnyState }): boolean => state === 'stalled' || state === 'failed';

export function StateIcon({ state }: { state: AnyState }) {
  const [tone, Icon] = looks[state];
  return <Icon className={`state-icon ${tone} ${Icon === LoaderCircle ? 'spin' : ''}`} />;
}

export function State({ state, label, plain }: { state: AnyState; label?: string; plain?: boolean }) {
  return (
    <span className={`state ${toneOf(state)} ${plain ? '' : 'badge'}`}>
      <StateIcon state={state} />
      {label ?? inWords(state)}
    </span>
  );
}
