# After a death these imports take back their inserts and updates, and start from row one.
queues:
  fresh: { restart: beginning, maxRestarts: 1, concurrency: 8 }

tables:
  fresh_asset: { key: [code], fields: { code: text, cost: integer, site: text } }
  fresh_reading: { fields: { code: text, cost: integer } }

chains:
  fresh:
    imports:
      assets: { source: { file: assets.csv }, table: fresh_asset, queue: fresh, batchSize: 25 }
      changes: { after: assets, source: { file: asset-changes.csv }, table: fresh_asset, queue: fresh, batchSize: 25 }
      readings: { after: changes, source: { file: assets.csv }, table: fresh_reading, queue: fresh, batchSize: 25 }
