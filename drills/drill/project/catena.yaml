tables:
  # No key, so a batch that was written twice would show as duplicates.
  reading:
    fields: { number: integer }
  note:
    fields: { text: text }
  sensor:
    key: [code]
    fields: { code: text }

chains:
  restart:
    imports:
      readings:
        source: { file: readings.csv }
        table: reading
        batchSize: 1000
        preImport: scripts/hang-once.ts

  abandon:
    imports:
      parent:
        source: { file: parent.csv }
        table: sensor
        postImport: scripts/take-notes.ts
      child:
        after: parent
        source: { file: child.csv }
        table: sensor
