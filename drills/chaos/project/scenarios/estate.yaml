# Keyed tables, references, several parents, updates of earlier data, and user-thread scripts.
tables:
  estate_site: { key: [code], fields: { code: text, name: text } }
  estate_person: { key: [code], fields: { code: text, manager: { references: estate_person } } }
  estate_asset:
    key: [code]
    fields:
      code: text
      cost: integer
      site: { references: estate_site }
      owner: { references: estate_person }
  estate_ledger: { fields: { import: text, step: integer, seen: integer } }

chains:
  estate:
    imports:
      sites: { source: { file: sites.csv }, table: estate_site, batchSize: 5, postImport: scripts/ledger.ts }
      people: { source: { file: people.csv }, table: estate_person, batchSize: 10 }
      assets:
        after: [sites, people]
        source: { file: assets.csv }
        table: estate_asset
        batchSize: 20
        preImport: scripts/count-ledger.ts
      changes:
        after: assets
        source: { file: asset-changes.csv }
        table: estate_asset
        batchSize: 20
        onDuplicate: last
        postImport: scripts/ledger.ts
