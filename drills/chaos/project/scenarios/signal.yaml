# Events on each kind of queue. Few restarts are allowed, so that batches get held and must be split or reprocessed.
queues:
  signals: { maxRestarts: 1, concurrency: 4 }
  turns: { sequential: true, maxRestarts: 0 }
  audits: { thread: user, concurrency: 2 }

tables:
  signal_site: { key: [code], fields: { code: text, name: text } }
  signal_promise: { fields: { effect: text } }
  signal_effect: { fields: { effect: text } }

events:
  signal.burst: { queue: signals, actions: [scripts/actions/insert.ts] }
  signal.flock: { queue: signals, actions: [{ script: scripts/actions/insert-all.ts, batch: true }] }
  signal.steps:
    queue: signals
    actions:
      - scripts/actions/insert.ts
      - { script: scripts/actions/stumble.ts, condition: event.payload.stumbles }
      - scripts/actions/linger.ts
  signal.poll: { queue: signals, actions: [scripts/actions/poll.ts] }
  signal.turn:
    queue: turns
    actions:
      - { script: scripts/actions/stumble.ts, condition: event.payload.stumbles }
      - scripts/actions/insert.ts
  signal.audit: { queue: audits, actions: [scripts/actions/audit.ts] }

chains:
  signal:
    imports:
      sites: { source: { file: sites.csv }, table: signal_site, postImport: scripts/queue-events.ts }
