# An abandoned script repeats its import, which must first take its rows back, as the table has no key.
tables:
  rerun_reading: { fields: { code: text, cost: integer } }
  rerun_site: { key: [code], fields: { code: text, name: text } }
  rerun_ledger: { fields: { import: text, step: integer, seen: integer } }

chains:
  rerun:
    imports:
      readings:
        source: { file: assets.csv }
        table: rerun_reading
        batchSize: 30
        onAbandon: rerun-import
        postImport: scripts/ledger.ts
      sites:
        after: readings
        source: { file: sites.csv }
        table: rerun_site
        preImport: scripts/count-ledger.ts
