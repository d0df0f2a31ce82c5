events:
  # Catena queues this for every chain of the project.
  chain.stalled:
    actions:
      - { script: scripts/post-webhook.ts, retries: 8, timeout: 30s }

# The rest only provides a stall.
tables:
  shipment:
    key: [code]
    fields: { code: text, parcels: integer }

chains:
  shipping:
    imports:
      shipments:
        source: { file: shipments.csv }
        table: shipment
        postImport: scripts/await-carrier.ts
