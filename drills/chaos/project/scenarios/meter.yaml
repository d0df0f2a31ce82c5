# No key to hide a batch written twice, scheduler-thread scripts, and stalls by the clock that must clear themselves.
queues:
  # One death is enough to hold a task here.
  strict: { maxRestarts: 0, concurrency: 8 }

tables:
  meter_reading: { fields: { code: text, cost: integer } }
  meter_ledger: { fields: { import: text, step: integer, seen: integer } }

chains:
  meter:
    imports:
      first: &readings
        source: { file: assets.csv }
        table: meter_reading
        batchSize: 15
        stallAfter: 3s
        postImport: { script: scripts/ledger.ts, queue: imports }
      second:
        <<: *readings
        after: first
        queue: strict
        source: { file: asset-changes.csv }
        preImport: scripts/count-ledger.ts
