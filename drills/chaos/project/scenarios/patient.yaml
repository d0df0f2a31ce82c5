# Imports that wait: for `later` calls in both thread classes, for an action's `ctx.complete`, and for a callback URL.
queues:
  # The run waits for these events, so they must never need a person.
  replies: { maxRestarts: 1000 }

tables:
  patient_site: { key: [code], fields: { code: text, name: text } }
  patient_ledger: { fields: { import: text, step: integer, seen: integer } }
  patient_promise: { fields: { effect: text } }
  patient_effect: { fields: { effect: text } }

events:
  patient.asked: { queue: replies, actions: [scripts/actions/reply.ts] }

chains:
  patient:
    imports:
      split: &sites { source: { file: sites.csv }, table: patient_site, postImport: scripts/put-off.ts }
      ask: { <<: *sites, after: split, postImport: scripts/ask.ts }
      split-again:
        <<: *sites
        after: ask
        preImport: scripts/count-ledger.ts
        postImport: { script: scripts/put-off.ts, queue: imports }
